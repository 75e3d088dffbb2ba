/**
 * For tests of instrumentation profiles. They spell profiles as words: LLVM's text form with a
 * space for each newline, no comments, and `?` for an unresolved target. "f 7 2 10 20" is the
 * function f, with hash 7 and the two counters 10 and 20.
 */
#ifndef TESTS_UNIT_INSTR_SUPPORT_H
#define TESTS_UNIT_INSTR_SUPPORT_H

#include "support.h"

#include <profilefs/instr.h>

/** Every fixture that is a whole profile by itself. It ends with NULL. */
extern const char *const instr_fixtures[];
struct pfs_bytes instr_fixture(const char *name);

/** The text profile that the words stand for. */
struct pfs_bytes instr_text(const char *words);
const char *instr_words(const struct pfs_profile *profile);

/** A new profile with this as its one input. */
struct pfs_profile *instr_load(struct pfs_bytes bytes);
/** What a commit would write. */
struct pfs_bytes instr_write(const struct pfs_profile *profile);
/** The profile as an indexed file of any version, whether or not a merge would choose it. */
struct pfs_bytes instr_indexed(struct pfs_bytes bytes, unsigned version);

struct pfs_bytes instr_join(struct pfs_bytes first, struct pfs_bytes second);
/** A copy with one little-endian word replaced. */
struct pfs_bytes instr_patch(struct pfs_bytes bytes, size_t offset, uint64_t word);

#endif
