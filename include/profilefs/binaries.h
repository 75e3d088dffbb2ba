/**
 * The ELF files that profiles were taken from. They symbolize raw MemProf, hold the records of
 * correlated raw profiles, and name GUIDs. Several threads may use one set at once.
 */
#ifndef PROFILEFS_BINARIES_H
#define PROFILEFS_BINARIES_H

#include <profilefs/error.h>
#include <profilefs/names.h>

struct pfs_binaries;

/** Opens every file now, and reads their contents when they are first needed. NULL on failure. */
struct pfs_binaries *pfs_binaries_open(const char *const *paths, size_t count,
				       struct pfs_error *err);
/** Accepts NULL. */
void pfs_binaries_close(struct pfs_binaries *binaries);

/**
 * Every function in the debug information and the symbol tables, under its exact name and its
 * canonical one. The table is built on first use and lives as long as the set. NULL on failure.
 */
const struct pfs_names *pfs_binaries_names(struct pfs_binaries *binaries, struct pfs_error *err);

/** The name that MemProf hashes: without a final `.llvm.N`, and then without a final `.part.N`. */
struct pfs_text pfs_canonical_function_name(struct pfs_text name);

#endif
