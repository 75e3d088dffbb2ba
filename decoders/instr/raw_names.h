/**
 * The names of a raw profile. Inflating and hashing them costs more than all the rest, and runs
 * of one binary repeat them, so they stay packed until a merge meets a function that it lacks.
 */
#ifndef DECODERS_INSTR_RAW_NAMES_H
#define DECODERS_INSTR_RAW_NAMES_H

#include "instr/model.h"

/** Checks that a names section is a series of chunks. */
bool pfs_packed_names_check(struct pfs_cursor section);

/** The name of the section's record with this number, if it is known; else `data` is NULL. */
typedef struct pfs_text pfs_known_name(const void *context, size_t record);

/** Adds the section's names to `names`. `known`, which may be NULL, only saves time. */
bool pfs_packed_names_unpack(const struct pfs_packed_names *packed, pfs_known_name *known,
			     const void *context, struct pfs_names *names, struct pfs_error *err);

#endif
