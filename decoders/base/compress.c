#include "base/compress.h"

#include <profilefs/limits.h>
#include <profilefs/memory.h>

#include <inttypes.h>
#include <libdeflate.h>

/** Deflate cannot pack better: a match of 258 bytes takes at least 2 bits. */
#define MAX_DEFLATE_RATIO 1032
#define COMPRESSION_LEVEL 6

bool pfs_chunk_read(struct pfs_cursor *cursor, const char *what, struct pfs_chunk *chunk)
{
	uint64_t plain_size, packed_size;
	if (!pfs_cursor_uleb(cursor, what, &plain_size) ||
	    !pfs_cursor_uleb(cursor, what, &packed_size) ||
	    !pfs_cursor_section(cursor, what, packed_size ? packed_size : plain_size,
				&chunk->payload))
		return false;
	if (packed_size && plain_size / MAX_DEFLATE_RATIO > packed_size)
		return pfs_cursor_reject(cursor,
					 "%" PRIu64 " compressed bytes of %s cannot hold %" PRIu64,
					 packed_size, what, plain_size);
	if (plain_size > PFS_MIN(PFS_MAX_INFLATED_SIZE, SIZE_MAX))
		return pfs_cursor_fail(cursor, PFS_TOO_BIG,
				       "the %s would inflate past the limit of %" PRIu64 " GiB",
				       what, PFS_MAX_INFLATED_SIZE >> 30);
	chunk->plain_size = (size_t)plain_size;
	chunk->packed = packed_size != 0;
	return true;
}

bool pfs_chunk_unpack(const struct pfs_chunk *chunk, const char *what, struct pfs_buffer *out)
{
	const struct pfs_cursor *payload = &chunk->payload;
	uint8_t *plain = pfs_buffer_extend(out, chunk->plain_size);
	if (!plain)
		return pfs_fail_memory(payload->err);
	if (!chunk->packed) {
		memcpy(plain, payload->next, chunk->plain_size);
		return true;
	}
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		return pfs_fail_memory(payload->err);
	const enum libdeflate_result result = libdeflate_zlib_decompress(
		inflater, payload->next, pfs_cursor_left(payload), plain, chunk->plain_size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS ||
	       pfs_cursor_reject(payload, "the zlib stream of the %s is damaged", what);
}

void pfs_chunk_write(struct pfs_buffer *out, struct pfs_bytes plain, bool pack)
{
	pfs_buffer_uleb(out, plain.size);
	if (!pack) {
		pfs_buffer_uleb(out, 0);
		pfs_buffer_append(out, plain.data, plain.size);
		return;
	}
	struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	const size_t bound = libdeflate_zlib_compress_bound(NULL, plain.size);
	PFS_AUTO_FREE uint8_t *packed = pfs_allocate(bound, 1);
	if (deflater && packed) {
		const size_t size =
			libdeflate_zlib_compress(deflater, plain.data, plain.size, packed, bound);
		pfs_buffer_uleb(out, size);
		pfs_buffer_append(out, packed, size);
	} else {
		out->failed = true;
	}
	libdeflate_free_compressor(deflater);
}

bool pfs_chunk_next_name(struct pfs_text *rest, struct pfs_text *name)
{
	if (rest->size == 0)
		return false;
	const char *separator = memchr(rest->data, PFS_NAME_SEPARATOR, rest->size);
	*name = pfs_text_slice(*rest, 0, separator ? (size_t)(separator - rest->data) : rest->size);
	*rest = pfs_text_slice(*rest, name->size + (separator != NULL), rest->size);
	return true;
}
