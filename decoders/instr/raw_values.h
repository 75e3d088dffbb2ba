/** The value data of a raw profile, whose targets are addresses in the process that wrote it. */
#ifndef DECODERS_INSTR_RAW_VALUES_H
#define DECODERS_INSTR_RAW_VALUES_H

#include "instr/raw_layout.h"

/**
 * Reads the value data at `file` for the profile's records, which start at `records`. The blocks
 * are copied into the arena of `instr`, little-endian and with GUIDs for addresses.
 */
bool pfs_raw_read_values(struct pfs_cursor *file, const struct raw_profile *raw,
			 struct pfs_record *records, struct pfs_instr *instr);

#endif
