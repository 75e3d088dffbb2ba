/** Finds the innermost of some address ranges that holds an address. A zeroed struct is empty. */
#ifndef DECODERS_BINARY_RANGES_H
#define DECODERS_BINARY_RANGES_H

#include <profilefs/memory.h>

struct pfs_range {
	uint64_t start;
	uint64_t end;
	uint32_t value;
};

struct pfs_ranges {
	/** Add outer ranges before those inside them. Sealing makes them sorted and disjoint. */
	PFS_VECTOR(struct pfs_range) list;
};

/** Call it once, after the last range is added. False if memory ran out. */
bool pfs_ranges_seal(struct pfs_ranges *ranges);
bool pfs_ranges_find(const struct pfs_ranges *ranges, uint64_t address, uint32_t *value);
void pfs_ranges_deinit(struct pfs_ranges *ranges);

#endif
