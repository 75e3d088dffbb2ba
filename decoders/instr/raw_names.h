/**
 * The names of a raw profile. Inflating and hashing them costs more than all the rest, and runs
 * of one binary repeat them, so they stay packed until a merge meets a function that it lacks.
 */
#ifndef DECODERS_INSTR_RAW_NAMES_H
#define DECODERS_INSTR_RAW_NAMES_H

#include "instr/model.h"

/** Checks that a names section is a series of chunks. */
bool pfs_packed_names_check(struct pfs_cursor section);

/**
 * Adds the section's names to `names`. `fingerprints`, which may be NULL, is the caller's to keep
 * beside `names`. It saves the MD5 of known names, and may very rarely pass over a new one.
 */
bool pfs_packed_names_unpack(struct pfs_cursor section, struct pfs_names *names,
			     struct pfs_index *fingerprints, struct pfs_error *err);

#endif
