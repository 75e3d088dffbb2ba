/**
 * Bounds-checked reading. Every read names what it reads, for the message, and the cursor
 * remembers where the last value began, so that a value rejected later is blamed at its own offset.
 */
#ifndef DECODERS_BASE_CURSOR_H
#define DECODERS_BASE_CURSOR_H

#include <profilefs/error.h>

struct pfs_cursor {
	const uint8_t *origin; /**< Offsets count from here. */
	const uint8_t *next;
	const uint8_t *end;
	const uint8_t *last;
	bool big_endian;
	/** The end is a section's, so passing it is damage, not truncation. */
	bool in_section;
	struct pfs_error *err;
};

static inline struct pfs_cursor pfs_cursor_of(struct pfs_bytes bytes, struct pfs_error *err)
{
	const uint8_t *start = bytes.data ? bytes.data : (const uint8_t *)"";
	return (struct pfs_cursor){ start, start, start + bytes.size, start, .err = err };
}

static inline size_t pfs_cursor_left(const struct pfs_cursor *cursor)
{
	return (size_t)(cursor->end - cursor->next);
}

static inline size_t pfs_cursor_offset(const struct pfs_cursor *cursor)
{
	return (size_t)(cursor->next - cursor->origin);
}

/** Fails at the offset of the value last read. */
#define pfs_cursor_fail(cursor, code, ...) \
	pfs_fail_at((cursor)->err, code, (uint64_t)((cursor)->last - (cursor)->origin), __VA_ARGS__)
#define pfs_cursor_reject(cursor, ...) pfs_cursor_fail(cursor, PFS_MALFORMED, __VA_ARGS__)

void pfs_cursor_report_overrun(const struct pfs_cursor *cursor, const char *what);

/** Borrows `count` items of `item_size` bytes each. */
static inline bool pfs_cursor_array(struct pfs_cursor *cursor, const char *what, uint64_t count,
				    size_t item_size, const uint8_t **data)
{
	size_t size;
	if (__builtin_mul_overflow(count, item_size, &size) || size > pfs_cursor_left(cursor)) {
		pfs_cursor_report_overrun(cursor, what);
		return false;
	}
	*data = cursor->last = cursor->next;
	cursor->next += size;
	return true;
}

static inline bool pfs_cursor_skip(struct pfs_cursor *cursor, const char *what, uint64_t size)
{
	const uint8_t *data;
	return pfs_cursor_array(cursor, what, size, 1, &data);
}

/** Fails unless `count` items of at least `min_size` bytes can follow. Call it before allocating.
 */
static inline bool pfs_cursor_expect(const struct pfs_cursor *cursor, const char *what,
				     uint64_t count, size_t min_size)
{
	struct pfs_cursor ahead = *cursor;
	const uint8_t *data;
	return pfs_cursor_array(&ahead, what, count, min_size, &data);
}

static inline bool pfs_cursor_u8(struct pfs_cursor *cursor, const char *what, uint8_t *value)
{
	const uint8_t *data;
	if (!pfs_cursor_array(cursor, what, 1, sizeof(*value), &data))
		return false;
	*value = *data;
	return true;
}

static inline bool pfs_cursor_u16(struct pfs_cursor *cursor, const char *what, uint16_t *value)
{
	const uint8_t *data;
	if (!pfs_cursor_array(cursor, what, 1, sizeof(*value), &data))
		return false;
	*value = cursor->big_endian ? __builtin_bswap16(pfs_load16(data)) : pfs_load16(data);
	return true;
}

static inline bool pfs_cursor_u32(struct pfs_cursor *cursor, const char *what, uint32_t *value)
{
	const uint8_t *data;
	if (!pfs_cursor_array(cursor, what, 1, sizeof(*value), &data))
		return false;
	*value = cursor->big_endian ? __builtin_bswap32(pfs_load32(data)) : pfs_load32(data);
	return true;
}

static inline bool pfs_cursor_u64(struct pfs_cursor *cursor, const char *what, uint64_t *value)
{
	const uint8_t *data;
	if (!pfs_cursor_array(cursor, what, 1, sizeof(*value), &data))
		return false;
	*value = cursor->big_endian ? __builtin_bswap64(pfs_load64(data)) : pfs_load64(data);
	return true;
}

bool pfs_cursor_long_uleb(struct pfs_cursor *cursor, const char *what, uint64_t *value);

static inline bool pfs_cursor_uleb(struct pfs_cursor *cursor, const char *what, uint64_t *value)
{
	if (cursor->next == cursor->end || *cursor->next >= 0x80)
		return pfs_cursor_long_uleb(cursor, what, value);
	cursor->last = cursor->next;
	*value = *cursor->next++;
	return true;
}

/** Takes the next `size` bytes as a cursor of their own, which keeps offsets and byte order. */
static inline bool pfs_cursor_section(struct pfs_cursor *cursor, const char *what, uint64_t size,
				      struct pfs_cursor *section)
{
	if (!pfs_cursor_skip(cursor, what, size))
		return false;
	*section = *cursor;
	section->next = cursor->last;
	section->end = cursor->next;
	section->in_section = true;
	return true;
}

/** Skips padding, and tells whether anything follows it. */
bool pfs_cursor_skip_zeros(struct pfs_cursor *cursor);

/** Moves to an offset from the origin. */
bool pfs_cursor_seek(struct pfs_cursor *cursor, const char *what, uint64_t offset);

/** Borrows a name of `size` bytes, within the limit for names. */
bool pfs_cursor_name(struct pfs_cursor *cursor, const char *what, uint64_t size,
		     struct pfs_text *name);
/** The same for a name that ends with a zero byte. */
bool pfs_cursor_string(struct pfs_cursor *cursor, const char *what, struct pfs_text *name);

#endif
