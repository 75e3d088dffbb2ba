#include "base/compress.h"
#include "instr/indexed.h"
#include "instr/selection.h"
#include "instr/summary.h"
#include "instr/values.h"
#include "instr/version.h"
#include "memprof/section.h"

#include <profilefs/parallel.h>

struct writer {
	struct pfs_selection selection;
	unsigned version;
	struct pfs_buffer *out;
	struct pfs_error *err;
	uint64_t header[PFS_NUM_HEADER_WORDS];
	struct pfs_instr_summary summaries[PFS_NUM_SUMMARIES];
	size_t num_summaries;
	bool wrote_table;
	bool summarized;
};

static void writer_deinit(struct writer *writer)
{
	pfs_selection_deinit(&writer->selection);
	for (size_t id = 0; id < PFS_NUM_SUMMARIES; id++)
		pfs_vector_deinit(&writer->summaries[id].cutoffs);
}

static void write_bitmap(const struct pfs_record *record, unsigned version, struct pfs_buffer *out)
{
	const bool packed = version >= PFS_INDEXED_UNIFORMITY;
	pfs_buffer_u64(out, record->num_bitmap_bytes);
	for (size_t i = 0; i < record->num_bitmap_bytes; i++) {
		if (packed)
			pfs_buffer_u8(out, pfs_record_bitmap_byte(record, i));
		else
			pfs_buffer_u64(out, pfs_record_bitmap_byte(record, i));
	}
	if (packed) {
		pfs_buffer_zeros(out, -record->num_bitmap_bytes % 8);
		pfs_buffer_u64(out, 0); // No uniformity data.
	}
}

static void write_record(const struct pfs_record *record, unsigned version, struct pfs_buffer *out)
{
	pfs_buffer_u64(out, record->hash);
	if (version >= PFS_INDEXED_SHARED_NAMES)
		pfs_buffer_u64(out, record->num_counters);
	pfs_buffer_append(out, record->counters, record->num_counters * sizeof(uint64_t));
	if (version >= PFS_INDEXED_BITMAPS)
		write_bitmap(record, version, out);
	if (version >= PFS_INDEXED_VALUES && record->values)
		pfs_buffer_append(out, record->values, pfs_values_size(record->values));
	else if (version >= PFS_INDEXED_VALUES)
		pfs_buffer_u64(out, PFS_EMPTY_BLOCK_SIZE);
}

/** Hash order jumps about in memory: fetch a record early, and then what it points to. */
static void prefetch_ahead(const struct pfs_selection *selection, size_t number)
{
	enum { DISTANCE = 8, CACHE_LINE = 64 };
	if (number + 2 * (size_t)DISTANCE >= selection->num_names)
		return;
	const struct pfs_record *records = selection->instr->records.items;
	const struct pfs_record *far =
		&records[selection->names[number + 2 * (size_t)DISTANCE].position];
	const struct pfs_record *near = &records[selection->names[number + DISTANCE].position];
	__builtin_prefetch(far);
	__builtin_prefetch(&far->num_bitmap_bytes);
	__builtin_prefetch(near->name);
	__builtin_prefetch(near->name + near->name_size / 2);
	__builtin_prefetch(near->name + near->name_size);
	__builtin_prefetch(near->counters);
	__builtin_prefetch(near->counters +
			   PFS_MIN(near->num_counters * sizeof(uint64_t), CACHE_LINE));
	__builtin_prefetch(near->values);
}

static void write_item(const void *context, size_t number, struct pfs_buffer *out)
{
	const struct writer *writer = context;
	const struct pfs_selection *selection = &writer->selection;
	const struct pfs_record *records = selection->instr->records.items;
	const size_t first = selection->names[number].position;
	prefetch_ahead(selection, number);
	pfs_buffer_u64(out, records[first].name_size);
	const size_t size_offset = out->size;
	pfs_buffer_u64(out, 0);
	pfs_buffer_text(out, pfs_record_name(&records[first]));
	const size_t start = out->size;
	for (size_t at = first; at != PFS_LAST_OF_NAME; at = selection->next[at])
		write_record(&records[at], writer->version, out);
	pfs_buffer_patch64(out, size_offset, out->size - start);
}

/** Close enough that the buffer need not grow, which would copy it. */
static size_t estimate_size(const struct pfs_selection *selection)
{
	enum { PER_RECORD = 96 };
	size_t size = 0;
	for (size_t i = 0; i < selection->instr->records.count; i++) {
		const struct pfs_record *record = &selection->instr->records.items[i];
		if (!selection->dropped[i])
			size += PER_RECORD + record->name_size + pfs_values_size(record->values) +
				((size_t)record->num_counters + record->num_bitmap_bytes) *
					sizeof(uint64_t);
	}
	return size;
}

static bool write_table(struct writer *writer)
{
	const struct pfs_selection *selection = &writer->selection;
	const size_t num_buckets = pfs_disk_table_num_buckets(selection->num_names);
	if (!pfs_buffer_reserve(writer->out, estimate_size(selection)) ||
	    !pfs_disk_table_sort(selection->names, selection->num_names, num_buckets))
		return pfs_fail_memory(writer->err);
	return pfs_disk_table_write(selection->names, selection->num_names, num_buckets, write_item,
				    writer, writer->out, &writer->header[PFS_BUCKETS_OFFSET],
				    writer->err);
}

static bool summarize(struct writer *writer)
{
	for (enum pfs_summary_id id = 0; id < writer->num_summaries; id++)
		if (!pfs_summary_compute(writer->selection.instr, writer->selection.dropped, id,
					 &writer->summaries[id]))
			return false;
	return true;
}

static void write_table_or_summarize(void *context, size_t number)
{
	struct writer *writer = context;
	if (number == 0)
		writer->wrote_table = write_table(writer);
	else
		writer->summarized = summarize(writer);
}

static struct pfs_text name_at(const void *names, size_t position)
{
	return ((const struct pfs_names *)names)->list.items[position].text;
}

/** Hands each name to `write`, in bytewise order, so that the order of the inputs does not show. */
static void write_sorted(const struct pfs_names *names, struct pfs_buffer *out,
			 void (*write)(struct pfs_text name, struct pfs_buffer *out))
{
	const size_t count = names->list.count;
	PFS_AUTO_FREE struct pfs_keyed *order = pfs_allocate(count, sizeof(*order));
	for (size_t i = 0; order && i < count; i++)
		order[i].position = i;
	if (!order || !pfs_sort_by_text(order, count, name_at, names)) {
		out->failed = true;
		return;
	}
	for (size_t i = 0; i < count; i++)
		write(name_at(names, order[i].position), out);
}

static void write_build_id(struct pfs_text id, struct pfs_buffer *out)
{
	pfs_buffer_u64(out, id.size);
	pfs_buffer_text(out, id);
	pfs_buffer_zeros(out, -id.size % 8);
}

static void write_build_ids(const struct pfs_instr *instr, struct pfs_buffer *out)
{
	write_sorted(&instr->build_ids, out, write_build_id);
}

static void join_name(struct pfs_text name, struct pfs_buffer *out)
{
	if (out->size)
		pfs_buffer_char(out, PFS_NAME_SEPARATOR);
	pfs_buffer_text(out, name);
}

static void write_vtable_names(const struct pfs_instr *instr, struct pfs_buffer *out)
{
	PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer plain = { 0 };
	write_sorted(&instr->vtable_names, &plain, join_name);
	out->failed |= plain.failed;
	// Plain, because an LLVM built without zlib refuses compressed names.
	if (plain.size)
		pfs_chunk_write(out, pfs_buffer_bytes(&plain), false);
}

/** Even an empty section must be there: readers follow its offset without looking. */
static void write_sized_section(struct writer *writer, enum pfs_header_word offset,
				void (*write)(const struct pfs_instr *instr,
					      struct pfs_buffer *out))
{
	struct pfs_buffer *out = writer->out;
	if (!pfs_header_has(writer->version, offset))
		return;
	const size_t start = out->size;
	writer->header[offset] = start;
	pfs_buffer_u64(out, 0);
	write(writer->selection.instr, out);
	const size_t size = out->size - start - sizeof(uint64_t);
	pfs_buffer_patch64(out, start, size);
	pfs_buffer_zeros(out, -size % 8);
}

static void write_traces(const struct pfs_instr *instr, struct pfs_buffer *out)
{
	pfs_buffer_u64(out, instr->traces.count);
	pfs_buffer_u64(out, instr->num_traces_seen);
	for (size_t i = 0; i < instr->traces.count; i++) {
		const struct pfs_trace *trace = &instr->traces.items[i];
		pfs_buffer_u64(out, trace->weight);
		pfs_buffer_u64(out, trace->length);
		pfs_buffer_append(out, trace->guids, trace->length * sizeof(uint64_t));
	}
}

static void write_sections(struct writer *writer)
{
	const struct pfs_instr *instr = writer->selection.instr;
	write_sized_section(writer, PFS_BUILD_IDS_OFFSET, write_build_ids);
	write_sized_section(writer, PFS_VTABLE_NAMES_OFFSET, write_vtable_names);
	if (instr->flags & PFS_INSTR_TEMPORAL) {
		writer->header[PFS_TRACES_OFFSET] = writer->out->size;
		write_traces(instr, writer->out);
	}
}

static void fill_in_header(struct writer *writer, size_t header_size)
{
	if (writer->version < PFS_INDEXED_SUMMARY)
		writer->header[PFS_MAX_ENTRY_COUNT] =
			writer->summaries[PFS_MAIN_SUMMARY].max_entry_count;
	else
		for (size_t id = 0; id < writer->num_summaries; id++)
			pfs_summary_patch(writer->out, header_size + id * PFS_SUMMARY_SIZE,
					  &writer->summaries[id]);
	for (enum pfs_header_word word = 0; pfs_header_offset(word) < header_size; word++)
		pfs_buffer_patch64(writer->out, pfs_header_offset(word), writer->header[word]);
}

bool pfs_instr_write_indexed(const struct pfs_profile *profile,
			     const struct pfs_write_options *options, struct pfs_buffer *out,
			     struct pfs_buffer *notes, struct pfs_error *err)
{
	PFS_AUTO(writer_deinit) struct writer writer = { .out = out, .err = err };
	if (!pfs_selection_init(&writer.selection, profile, options, err))
		return false;
	const struct pfs_instr *instr = writer.selection.instr;
	const bool has_memprof = profile->parts[PFS_MEMPROF] != NULL;
	writer.version = pfs_dating_version(&instr->dating, has_memprof, options);
	if (writer.version < PFS_INDEXED_SHARED_NAMES && writer.selection.has_shared_names) {
		writer.version = PFS_INDEXED_SHARED_NAMES;
		pfs_note(notes, "version 1 becomes 2, which names with several hashes need");
	}
	writer.num_summaries = instr->flags & PFS_INSTR_CONTEXT_SENSITIVE ? 2 : 1;

	pfs_buffer_u64(out, PFS_INDEXED_MAGIC);
	pfs_buffer_u64(out, writer.version | instr->flags | (has_memprof ? PFS_INSTR_MEMPROF : 0));
	for (enum pfs_header_word word = 0; word < PFS_NUM_HEADER_WORDS; word++)
		if (pfs_header_has(writer.version, word))
			pfs_buffer_u64(out, 0);
	const size_t header_size = out->size;
	if (writer.version >= PFS_INDEXED_SUMMARY)
		pfs_buffer_zeros(out, writer.num_summaries * PFS_SUMMARY_SIZE);
	pfs_parallel(2, write_table_or_summarize, &writer);
	if (!writer.wrote_table)
		return false;
	if (!writer.summarized)
		return pfs_fail_memory(err);
	writer.header[PFS_MEMPROF_OFFSET] = has_memprof ? out->size : 0;
	if (has_memprof && !pfs_memprof_write_section(profile, options, out, notes, err))
		return false;
	write_sections(&writer);
	fill_in_header(&writer, header_size);
	return true;
}
