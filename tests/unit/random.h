/** Seeded numbers for property tests. Any value is a seed. */
#ifndef TESTS_UNIT_RANDOM_H
#define TESTS_UNIT_RANDOM_H

#include <profilefs/index.h>

static inline uint64_t random_word(uint64_t *seed)
{
	*seed += UINT64_C(0x9e3779b97f4a7c15);
	return pfs_hash_word(pfs_hash_word(*seed));
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
	return (size_t)(random_word(seed) % limit);
}

/** Of any magnitude up to `max_bits`, with small ones as likely as large ones. */
static inline uint64_t random_count(uint64_t *seed, size_t max_bits)
{
	const size_t bits = random_below(seed, max_bits + 1);
	return bits ? random_word(seed) >> (64 - bits) : 0;
}

#endif
