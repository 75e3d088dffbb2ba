#include "instr/raw_names.h"

#include "base/compress.h"

#include <profilefs/limits.h>
#include <profilefs/parallel.h>

enum { BYTES_PER_TASK = 256 << 10, NAMES_PER_TASK = 2048 };

/** A run of chunks that one task inflates, into names with separators between them. */
struct share {
	struct pfs_cursor chunks;
	struct pfs_buffer plain;
	struct pfs_error err;
};

struct unpacking {
	struct share shares[PFS_MAX_THREADS];
	size_t num_shares;
	PFS_VECTOR(struct pfs_name) unknown;
	size_t num_hashers;
};

static void unpacking_deinit(struct unpacking *unpacking)
{
	for (size_t i = 0; i < unpacking->num_shares; i++)
		pfs_buffer_deinit(&unpacking->shares[i].plain);
	pfs_vector_deinit(&unpacking->unknown);
}

/** Steps over chunks until `end` is passed, and adds up their plain sizes with a separator each. */
static bool measure_chunks(struct pfs_cursor *section, const uint8_t *end, uint64_t *plain_size)
{
	struct pfs_chunk chunk;
	for (*plain_size = 0; pfs_cursor_skip_zeros(section) && section->next < end;
	     *plain_size += chunk.plain_size + 1)
		if (!pfs_chunk_read(section, "names", &chunk))
			return false;
	return true;
}

bool pfs_packed_names_check(struct pfs_cursor section)
{
	uint64_t plain_size;
	return measure_chunks(&section, section.end, &plain_size) &&
	       (plain_size <= PFS_MAX_INFLATED_SIZE ||
		pfs_cursor_fail(&section, PFS_TOO_BIG,
				"the names would inflate past the limit of %u GiB",
				(unsigned)(PFS_MAX_INFLATED_SIZE >> 30)));
}

static bool share_out(struct pfs_cursor section, struct unpacking *unpacking)
{
	unpacking->num_shares = pfs_num_tasks(pfs_cursor_left(&section), BYTES_PER_TASK);
	for (size_t i = 0; i < unpacking->num_shares; i++) {
		struct share *share = &unpacking->shares[i];
		uint64_t plain_size;
		share->chunks = section;
		if (!measure_chunks(&section,
				    section.next +
					    pfs_cursor_left(&section) / (unpacking->num_shares - i),
				    &plain_size))
			return false;
		share->chunks.end = section.next;
		share->chunks.err = &share->err;
		if (!pfs_buffer_reserve(&share->plain, (size_t)plain_size))
			return pfs_fail_memory(section.err);
	}
	return true;
}

static void inflate_share(void *context, size_t number)
{
	struct share *share = &((struct unpacking *)context)->shares[number];
	struct pfs_chunk chunk;
	while (pfs_cursor_skip_zeros(&share->chunks) &&
	       pfs_chunk_read(&share->chunks, "names", &chunk) &&
	       pfs_chunk_unpack(&chunk, "names", &share->plain))
		pfs_buffer_char(&share->plain, PFS_NAME_SEPARATOR);
}

static void hash_share(void *context, size_t number)
{
	const struct unpacking *unpacking = context;
	const size_t count = unpacking->unknown.count, num_tasks = unpacking->num_hashers;
	for (size_t i = count * number / num_tasks; i < count * (number + 1) / num_tasks; i++)
		unpacking->unknown.items[i].guid = pfs_guid(unpacking->unknown.items[i].text);
}

/** Names mostly come in the order of their records, so a comparison can stand in for MD5. */
static bool list_unknown(const struct pfs_packed_names *packed, pfs_known_name *known,
			 const void *context, struct unpacking *unpacking, struct pfs_error *err)
{
	size_t record = 0;
	for (size_t i = 0; i < unpacking->num_shares; i++) {
		const struct share *share = &unpacking->shares[i];
		if (share->err.code != PFS_OK) {
			*err = share->err;
			return false;
		}
		struct pfs_text rest = pfs_buffer_as_text(&share->plain);
		for (struct pfs_text name; pfs_chunk_next_name(&rest, &name);) {
			if (name.size > PFS_MAX_NAME_SIZE)
				return pfs_fail_at(err, PFS_TOO_BIG,
						   pfs_cursor_offset(&packed->section),
						   "a name is over the limit of %u MiB",
						   PFS_MAX_NAME_SIZE >> 20);
			struct pfs_text expected = { 0 };
			if (known && record < packed->num_records)
				expected = known(context, packed->first_record + record);
			const bool matches = pfs_text_equal(name, expected);
			record += matches || !expected.data;
			if (!matches && name.size &&
			    !pfs_vector_push(&unpacking->unknown,
					     (struct pfs_name){ .text = name }))
				return pfs_fail_memory(err);
		}
	}
	return true;
}

bool pfs_packed_names_unpack(const struct pfs_packed_names *packed, pfs_known_name *known,
			     const void *context, struct pfs_names *names, struct pfs_error *err)
{
	PFS_AUTO(unpacking_deinit) struct unpacking unpacking = { 0 };
	struct pfs_cursor section = packed->section;
	section.err = err;
	if (!share_out(section, &unpacking))
		return false;
	pfs_parallel(unpacking.num_shares, inflate_share, &unpacking);
	if (!list_unknown(packed, known, context, &unpacking, err))
		return false;
	unpacking.num_hashers = pfs_num_tasks(unpacking.unknown.count, NAMES_PER_TASK);
	pfs_parallel(unpacking.num_hashers, hash_share, &unpacking);

	if (!pfs_index_reserve(&names->index,
			       PFS_MIN(unpacking.unknown.count, packed->num_records)))
		return pfs_fail_memory(err);
	for (size_t i = 0; i < unpacking.unknown.count; i++)
		if (!pfs_names_add(names, unpacking.unknown.items[i].guid,
				   unpacking.unknown.items[i].text))
			return pfs_fail_memory(err);
	return true;
}
