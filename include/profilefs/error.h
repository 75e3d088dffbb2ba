/**
 * Errors: a code for programs and a message for people, in a struct that the caller owns.
 * Each pfs_fail macro fills it and yields false, so `return pfs_fail(...)` ends a function.
 */
#ifndef PROFILEFS_ERROR_H
#define PROFILEFS_ERROR_H

#include <profilefs/basics.h>

enum pfs_code {
	PFS_OK,
	PFS_TRUNCATED,
	PFS_MALFORMED,
	PFS_UNSUPPORTED,  /**< Not a profile, or a version or feature that we do not read. */
	PFS_INCOMPATIBLE, /**< A sound profile that cannot join this one, or be written as asked. */
	PFS_TOO_BIG,
	PFS_NO_MEMORY,
	PFS_IO,
};

struct pfs_error {
	enum pfs_code code;
	int errnum;	   /**< With PFS_IO. */
	uint64_t position; /**< The offset or line, if there is one. The message begins with it. */
	char message[640];
};

void pfs_error_set(struct pfs_error *err, enum pfs_code code, const char *format, ...)
	PFS_PRINTF(3, 4);
/** Sets PFS_IO from errno, and ends the message with errno's text. */
void pfs_error_set_errno(struct pfs_error *err, const char *format, ...) PFS_PRINTF(2, 3);
/** Puts text and ": " before the message. */
void pfs_error_prefix(struct pfs_error *err, const char *format, ...) PFS_PRINTF(2, 3);
void pfs_error_at_offset(struct pfs_error *err, uint64_t offset);
void pfs_error_at_line(struct pfs_error *err, uint64_t line);

static inline bool pfs_failed(void)
{
	return false;
}

#define pfs_fail(err, code, ...) (pfs_error_set(err, code, __VA_ARGS__), pfs_failed())
#define pfs_fail_at(err, code, offset, ...) \
	(pfs_error_set(err, code, __VA_ARGS__), pfs_error_at_offset(err, offset), pfs_failed())
#define pfs_fail_line(err, code, line, ...) \
	(pfs_error_set(err, code, __VA_ARGS__), pfs_error_at_line(err, line), pfs_failed())
#define pfs_fail_errno(err, ...) (pfs_error_set_errno(err, __VA_ARGS__), pfs_failed())
#define pfs_fail_memory(err) pfs_fail(err, PFS_NO_MEMORY, "out of memory")

struct pfs_quoted {
	char text[200];
};

/**
 * A name made fit for a message: shortened in the middle, with control bytes and broken UTF-8 as
 * \xNN. Use it in place: `pfs_fail(err, code, "in %s", pfs_quote(name).text)`.
 */
struct pfs_quoted pfs_quote(struct pfs_text name);

/** Size of the printable UTF-8 character that `text` starts with, or 0 if there is none. */
size_t pfs_printable_size(struct pfs_text text);

#endif
