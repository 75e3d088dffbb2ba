/** Which indexed version to write. */
#ifndef DECODERS_INSTR_VERSION_H
#define DECODERS_INSTR_VERSION_H

#include "instr/model.h"

/** The indexed version that a release writes. */
unsigned pfs_indexed_version_of_llvm(unsigned llvm);
/** The release of the file that holds the profile, if that is one of LLVM 15 to 18; else 0. */
unsigned pfs_stored_release(const struct pfs_profile *profile);

/**
 * Dates a decoded input from its records. `version` is the indexed version that its compiler
 * pairs with it; if `or_later`, the input does not tell that compiler from LLVM 22 and later.
 */
void pfs_instr_date(struct pfs_instr *instr, unsigned version, bool or_later);

/** The dating that `held` will have once `incoming` is merged. Fails if no version suits both. */
bool pfs_dating_combine(const struct pfs_instr *held, const struct pfs_instr *incoming,
			struct pfs_merge *merge, struct pfs_dating *combined,
			struct pfs_error *err);

unsigned pfs_dating_version(const struct pfs_dating *dating, bool has_memprof,
			    const struct pfs_write_options *options);
void pfs_dating_mark_stored(struct pfs_dating *dating, bool has_memprof,
			    const struct pfs_write_options *options);

/**
 * Refuses a merge that would put MemProf beside front-end counters, or leave a stored file that
 * its compiler cannot read. Notes a new version.
 */
bool pfs_instr_admit_memprof(const struct pfs_profile *profile, const struct pfs_profile *input,
			     struct pfs_merge *merge, struct pfs_error *err);

#endif
