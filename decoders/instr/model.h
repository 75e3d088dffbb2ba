/** What the readers, the writers and the merge of instrumentation profiles share. */
#ifndef DECODERS_INSTR_MODEL_H
#define DECODERS_INSTR_MODEL_H

#include "base/cursor.h"
#include "kind.h"

#include <profilefs/instr.h>

#define PFS_INSTR_KNOWN_FLAGS (~(PFS_INSTR_LOOP_ENTRIES - 1))
#define PFS_UNIFORMITY "GPU uniformity data"

extern const struct pfs_kind pfs_instr_kind;
extern const struct pfs_format pfs_instr_raw_format;
extern const struct pfs_format pfs_instr_indexed_format;
extern const struct pfs_format pfs_instr_text_format;

/** The names section of one profile in a raw file, and the records that it names. */
struct pfs_packed_names {
	struct pfs_cursor section;
	size_t first_record;
	size_t num_records;
};

/** Gives a profile that is being decoded its instrumentation part. NULL on failure. */
struct pfs_instr *pfs_instr_attach(struct pfs_profile *profile, struct pfs_error *err);

/** What `pseudo` stands for. */
static inline bool pfs_record_has_mark(const struct pfs_record *record)
{
	return record->num_counters && pfs_record_counter(record, 0) > PFS_MAX_COUNT;
}

/** Appends a record that a reader has filled in but for `pseudo`. */
bool pfs_instr_add_record(struct pfs_instr *instr, const struct pfs_record *record,
			  struct pfs_error *err);

/** Splits a version word, and refuses a version above `newest` or a flag that we do not know. */
bool pfs_instr_read_version(struct pfs_cursor *cursor, const char *format, unsigned newest,
			    unsigned *version, uint64_t *flags);
/** Fails if counters with these flags mean different things. */
bool pfs_instr_check_flags(uint64_t held, uint64_t incoming, struct pfs_error *err);

/** As `subtract` in struct pfs_format. */
bool pfs_instr_subtract(struct pfs_profile *profile, const struct pfs_profile *earlier,
			struct pfs_error *err);

/** Reads a whole section of build ids. */
bool pfs_instr_read_build_ids(struct pfs_cursor section, struct pfs_instr *instr);
/** Reads a whole section of vtable names. */
bool pfs_instr_read_vtable_names(struct pfs_cursor section, struct pfs_instr *instr);

#endif
