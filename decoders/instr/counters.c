#include "instr/counters.h"

/** Counters go by groups. If all of a group are below 2^SMALL_BITS, no sum of them can wrap. */
enum { WORD = sizeof(uint64_t), GROUP = 32, SMALL_BITS = 58 };

static void survey_each(const uint8_t *counters, size_t count, struct pfs_survey *survey)
{
	for (size_t i = 0; i < count; i++) {
		survey->sum = pfs_saturating_add(survey->sum, pfs_load64(counters + i * WORD));
		survey->bits |= pfs_load64(counters + i * WORD);
	}
}

struct pfs_survey pfs_counters_survey(const uint8_t *counters, size_t count)
{
	struct pfs_survey survey = { 0 };
	for (; count >= GROUP; count -= GROUP, counters += (size_t)GROUP * WORD) {
		uint64_t sum = 0, bits = 0;
#pragma GCC unroll 16
		for (size_t i = 0; i < GROUP; i++) {
			sum += pfs_load64(counters + i * WORD);
			bits |= pfs_load64(counters + i * WORD);
		}
		if (bits >> SMALL_BITS)
			survey_each(counters, GROUP, &survey);
		else
			survey = (struct pfs_survey){ pfs_saturating_add(survey.sum, sum),
						      survey.bits | bits };
	}
	survey_each(counters, count, &survey);
	return survey;
}

static bool add_each(uint8_t *sums, const uint8_t *counts, size_t count, uint64_t weight)
{
	bool saturated = false;
	for (size_t at = 0; at < count * WORD; at += WORD) {
		const uint64_t sum = pfs_saturating_add(
			pfs_load64(sums + at),
			pfs_saturating_multiply(pfs_load64(counts + at), weight));
		saturated |= sum > PFS_MAX_COUNT;
		pfs_store64(sums + at, PFS_MIN(sum, PFS_MAX_COUNT));
	}
	return saturated;
}

static bool add_group(uint8_t *restrict sums, const uint8_t *restrict counts)
{
	uint64_t bits = 0;
#pragma GCC unroll 16
	for (size_t i = 0; i < GROUP; i++)
		bits |= pfs_load64(sums + i * WORD) | pfs_load64(counts + i * WORD);
	if (bits >> SMALL_BITS)
		return add_each(sums, counts, GROUP, 1);
#pragma GCC unroll 16
	for (size_t i = 0; i < GROUP; i++)
		pfs_store64(sums + i * WORD,
			    pfs_load64(sums + i * WORD) + pfs_load64(counts + i * WORD));
	return false;
}

bool pfs_counters_add(uint8_t *restrict sums, const uint8_t *restrict counts, size_t count,
		      uint64_t weight)
{
	bool saturated = false;
	size_t done = 0;
	for (; weight == 1 && count - done >= GROUP; done += GROUP)
		saturated |= add_group(sums + done * WORD, counts + done * WORD);
	return add_each(sums + done * WORD, counts + done * WORD, count - done, weight) ||
	       saturated;
}
