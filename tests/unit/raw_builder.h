/**
 * Builds raw profiles of one small program. It shares no table with the reader, so that a mistake
 * in one does not hide in the other.
 *
 *	main  hash 1  counters 1 0 7  two call sites, a memop site and a vtable site
 *	leaf  hash 2  counter  5      two bitmap bytes
 *	idle  hash 3  counters 0 0
 */
#ifndef TESTS_UNIT_RAW_BUILDER_H
#define TESTS_UNIT_RAW_BUILDER_H

#include <profilefs/buffer.h>

struct raw_recipe {
	unsigned version;
	bool narrow; /**< Pointers have 32 bits. */
	bool big_endian;
	uint64_t flags;
	/** Adds the value sites, or the bitmap, if the version has a place for them. */
	bool sites;
	bool bitmap;
	/** Declares the sites and writes no value data, as continuous mode does. */
	bool continuous;
	bool uniform_counters;
	/** Extra bytes wherever the header has a field for padding. */
	size_t padding;
	/** If not 0, it replaces the last counter of main. */
	uint64_t last_count;
};

void raw_build(const struct raw_recipe *recipe, struct pfs_buffer *out);

#endif
