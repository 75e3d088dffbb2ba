/** Arithmetic on arrays of little-endian counters, in loops that compilers vectorize. */
#ifndef DECODERS_INSTR_COUNTERS_H
#define DECODERS_INSTR_COUNTERS_H

#include <profilefs/instr.h>

struct pfs_survey {
	uint64_t sum;  /**< It saturates. */
	uint64_t bits; /**< All the counters, or-ed together. */
};

struct pfs_survey pfs_counters_survey(const uint8_t *counters, size_t count);

static inline bool pfs_counters_are_zero(const uint8_t *counters, size_t count)
{
	size_t i = 0;
	while (i < count && pfs_load64(counters + i * sizeof(uint64_t)) == 0)
		i++;
	return i == count;
}

/** Adds `weight` times each of `counts` to `sums`. Returns whether one hit PFS_MAX_COUNT. */
bool pfs_counters_add(uint8_t *restrict sums, const uint8_t *restrict counts, size_t count,
		      uint64_t weight);

#endif
