/** The layout of indexed files, which reader and writer share. */
#ifndef DECODERS_INSTR_INDEXED_H
#define DECODERS_INSTR_INDEXED_H

#include "base/disk_table.h"
#include "instr/model.h"

#include <stdatomic.h>

#define PFS_INDEXED_MAGIC UINT64_C(0x8169666f72706cff)

/** The version that brought each feature. */
enum {
	PFS_INDEXED_SHARED_NAMES = 2, /**< Records state their size, so a name can have several. */
	PFS_INDEXED_VALUES = 3,
	PFS_INDEXED_SUMMARY = 4,
	PFS_INDEXED_MEMPROF = 8,
	PFS_INDEXED_BUILD_IDS = 9,
	PFS_INDEXED_TRACES = 10,
	PFS_INDEXED_BITMAPS = 11,
	PFS_INDEXED_VTABLES = 12,
	PFS_INDEXED_UNIFORMITY = 14, /**< Also packs the bitmaps. */
	PFS_NEWEST_INDEXED_VERSION = 14,
};

/** The header's words after the magic and the version, in file order. */
enum pfs_header_word {
	PFS_MAX_ENTRY_COUNT,
	PFS_HASH_TYPE,
	PFS_BUCKETS_OFFSET,
	PFS_MEMPROF_OFFSET,
	PFS_BUILD_IDS_OFFSET,
	PFS_TRACES_OFFSET,
	PFS_VTABLE_NAMES_OFFSET,
	PFS_NUM_HEADER_WORDS,
};

static inline bool pfs_header_has(unsigned version, enum pfs_header_word word)
{
	static const unsigned since[PFS_NUM_HEADER_WORDS] = {
		[PFS_MEMPROF_OFFSET] = PFS_INDEXED_MEMPROF,
		[PFS_BUILD_IDS_OFFSET] = PFS_INDEXED_BUILD_IDS,
		[PFS_TRACES_OFFSET] = PFS_INDEXED_TRACES,
		[PFS_VTABLE_NAMES_OFFSET] = PFS_INDEXED_VTABLES,
	};
	return version >= since[word];
}

static inline size_t pfs_header_offset(enum pfs_header_word word)
{
	return (2 + (size_t)word) * sizeof(uint64_t);
}

struct pfs_indexed_table {
	struct pfs_disk_table items;
	unsigned version;
	/** 0 until pfs_instr_has_bitmaps() has looked, then 1 for no and 2 for yes. */
	atomic_int has_bitmaps;
};

bool pfs_instr_write_indexed(const struct pfs_profile *profile,
			     const struct pfs_write_options *options, struct pfs_buffer *out,
			     struct pfs_buffer *notes, struct pfs_error *err);

#endif
