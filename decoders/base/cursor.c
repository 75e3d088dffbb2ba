#include "base/cursor.h"

#include <profilefs/limits.h>

#include <inttypes.h>

void pfs_cursor_report_overrun(const struct pfs_cursor *cursor, const char *what)
{
	if (cursor->in_section)
		pfs_error_set(cursor->err, PFS_MALFORMED, "the section ends inside the %s", what);
	else
		pfs_error_set(cursor->err, PFS_TRUNCATED, "truncated: the file ends inside the %s",
			      what);
	pfs_error_at_offset(cursor->err, pfs_cursor_offset(cursor));
}

bool pfs_cursor_long_uleb(struct pfs_cursor *cursor, const char *what, uint64_t *value)
{
	uint64_t number = 0;
	cursor->last = cursor->next;
	const uint8_t *next = cursor->next;
	for (unsigned shift = 0; next < cursor->end; shift += 7) {
		const uint8_t byte = *next++;
		if (shift == 63 && byte > 1)
			return pfs_cursor_reject(cursor, "the %s has more than 64 bits", what);
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			cursor->next = next;
			*value = number;
			return true;
		}
	}
	pfs_cursor_report_overrun(cursor, what);
	return false;
}

bool pfs_cursor_skip_zeros(struct pfs_cursor *cursor)
{
	while (cursor->next < cursor->end && *cursor->next == 0)
		cursor->next++;
	return cursor->next < cursor->end;
}

bool pfs_cursor_seek(struct pfs_cursor *cursor, const char *what, uint64_t offset)
{
	if (offset <= (size_t)(cursor->end - cursor->origin)) {
		cursor->next = cursor->origin + offset;
		return true;
	}
	if (cursor->in_section)
		return pfs_cursor_reject(cursor, "the %s at 0x%" PRIx64 " is outside its section",
					 what, offset);
	return pfs_cursor_fail(cursor, PFS_TRUNCATED,
			       "truncated: the file ends before the %s at 0x%" PRIx64, what,
			       offset);
}

bool pfs_cursor_name(struct pfs_cursor *cursor, const char *what, uint64_t size,
		     struct pfs_text *name)
{
	if (!pfs_cursor_skip(cursor, what, size))
		return false;
	if (size > PFS_MAX_NAME_SIZE)
		return pfs_cursor_fail(cursor, PFS_TOO_BIG, "the %s is over the limit of %u MiB",
				       what, PFS_MAX_NAME_SIZE >> 20);
	*name = (struct pfs_text){ (const char *)cursor->last, (size_t)size };
	return true;
}

bool pfs_cursor_string(struct pfs_cursor *cursor, const char *what, struct pfs_text *name)
{
	const size_t size = strnlen((const char *)cursor->next, pfs_cursor_left(cursor));
	if (!pfs_cursor_expect(cursor, what, size + 1, 1) ||
	    !pfs_cursor_name(cursor, what, size, name))
		return false;
	cursor->next++;
	return true;
}
