/** What each kind of data gives to profile.c, which merges and encodes without knowing kinds. */
#ifndef DECODERS_KIND_H
#define DECODERS_KIND_H

#include <profilefs/profile.h>

struct pfs_kind {
	/** For messages: "a sample profile". */
	const char *description;
	/** Kinds of one container can share a file. */
	enum pfs_kind_id container;

	/** An empty part to merge into, or NULL. */
	void *(*create)(void);
	void (*destroy)(void *part);

	/**
	 * The half of a merge that can fail: checks that the input may join and that the output can
	 * hold it, finds the records to skip, and reserves all the memory that `apply` needs. It
	 * changes nothing that an encoder sees, since `apply` may never follow. Both profiles have
	 * a part of this kind.
	 */
	bool (*prepare)(struct pfs_profile *profile, const struct pfs_profile *input,
			struct pfs_merge *merge, struct pfs_error *err);
	void (*apply)(struct pfs_profile *profile, const struct pfs_profile *input,
		      struct pfs_merge *merge);

	/** As pfs_profile_mark_stored(). */
	void (*mark_stored)(struct pfs_profile *profile, const struct pfs_write_options *options);
	/** As pfs_profile_encode(), for the whole file. Only a container's own kind has it. */
	bool (*encode)(const struct pfs_profile *profile, const struct pfs_write_options *options,
		       struct pfs_buffer *out, struct pfs_buffer *notes, struct pfs_error *err);
};

/** A text's first name may pass for the start of another format. If so, puts `preamble` first. */
void pfs_text_shield(struct pfs_buffer *text, const struct pfs_format *format,
		     struct pfs_text preamble);

/** NULL-terminated, in the order in which they are tried. */
extern const struct pfs_format *const pfs_formats[];
extern const struct pfs_kind *const pfs_kinds[PFS_NUM_KINDS];

#endif
