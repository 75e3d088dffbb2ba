/** The value data of a raw profile, where targets are addresses in the process that wrote it. */
#ifndef DECODERS_INSTR_RAW_VALUES_H
#define DECODERS_INSTR_RAW_VALUES_H

#include "instr/raw_layout.h"

/** The numbers of a profile's records that have value sites. */
struct raw_sited {
	PFS_VECTOR(uint32_t) numbers;
};

/** Reads a block for each of the sited `records`, with GUIDs in place of its addresses. */
bool pfs_raw_read_values(struct pfs_cursor *file, const struct raw_profile *raw,
			 const struct raw_sited *sited, struct pfs_record *records,
			 struct pfs_instr *instr);

#endif
