/* Writes MemProf YAML in the dialect of LLVM 21 and later. */
#include "memprof/yaml_events.h"

#include <profilefs/binaries.h>

struct writer {
	const struct pfs_memprof *memprof;
	const struct pfs_memprof_outline *outline;
	const struct pfs_names *names;
	struct pfs_buffer *out;
};

static bool is_plain(struct pfs_text text)
{
	for (size_t i = 0; i < text.size; i++)
		if (!pfs_yaml_is_word_character(text.data[i]))
			return false;
	return text.size && (text.data[0] < '0' || text.data[0] > '9');
}

static void put_string(struct pfs_buffer *out, struct pfs_text text)
{
	if (is_plain(text)) {
		pfs_buffer_text(out, text);
		return;
	}
	pfs_buffer_char(out, '"');
	while (text.size) {
		const size_t size = pfs_printable_size(text);
		if (text.data[0] == '"' || text.data[0] == '\\')
			pfs_buffer_char(out, '\\');
		if (size)
			pfs_buffer_append(out, text.data, size);
		else
			pfs_buffer_printf(out, "\\x%02x", (uint8_t)text.data[0]);
		text = pfs_text_slice(text, PFS_MAX(size, 1), text.size);
	}
	pfs_buffer_char(out, '"');
}

static void put_number(struct pfs_buffer *out, const char *before, uint64_t number)
{
	pfs_buffer_string(out, before);
	pfs_buffer_decimal(out, number);
}

/** By name only if every reader will get the same GUID from it. */
static void put_function(const struct writer *writer, uint64_t guid)
{
	const struct pfs_text name = pfs_names_find(writer->names, guid);
	if (is_plain(name) && pfs_canonical_function_name(name).size == name.size) {
		pfs_buffer_text(writer->out, name);
	} else {
		pfs_buffer_string(writer->out, "0x");
		pfs_buffer_hex64(writer->out, guid);
	}
}

static void put_stack(const struct writer *writer, uint32_t stack)
{
	struct pfs_buffer *out = writer->out;
	const struct pfs_memprof_frame *frame;
	while ((frame = pfs_memprof_next_frame(writer->memprof, &stack))) {
		pfs_buffer_string(out, "          - { Function: ");
		put_function(writer, frame->guid);
		put_number(out, ", LineOffset: ", frame->line_offset);
		put_number(out, ", Column: ", frame->column);
		pfs_buffer_string(out, frame->is_inline ? ", IsInlineFrame: true }\n"
							: ", IsInlineFrame: false }\n");
	}
}

static void put_alloc(const struct writer *writer, size_t row)
{
	const struct pfs_memprof_alloc *alloc = &writer->memprof->allocs.items[row];
	const struct pfs_memprof_schema *schema = &writer->memprof->schema;
	struct pfs_buffer *out = writer->out;
	pfs_buffer_string(out, "      - Callstack:\n");
	put_stack(writer, alloc->stack);
	pfs_buffer_string(out,
			  schema->count ? "        MemInfoBlock:" : "        MemInfoBlock: {}");
	for (size_t i = 0; i < schema->count; i++) {
		pfs_buffer_string(out, "\n          ");
		pfs_buffer_string(out, pfs_memprof_fields[schema->fields[i]].name);
		put_number(out, ": ", pfs_memprof_stored_value(alloc, schema->fields[i]));
	}
	pfs_buffer_char(out, '\n');
}

static void put_call(const struct writer *writer, size_t row)
{
	const struct pfs_memprof_group callees = pfs_memprof_group(&writer->outline->callees, row);
	pfs_buffer_string(writer->out, "      - Frames:\n");
	put_stack(writer, writer->memprof->calls.items[row].stack);
	for (size_t i = 0; i < callees.count; i++) {
		pfs_buffer_string(writer->out, i ? ", " : "        CalleeGuids: [ ");
		put_function(writer, writer->memprof->callees.items[callees.rows[i].position].guid);
	}
	if (callees.count)
		pfs_buffer_string(writer->out, " ]\n");
}

/** LLVM 21 requires the key even if the list is empty. */
static void put_sites(const struct writer *writer, const char *key, struct pfs_memprof_group sites,
		      void (*put_site)(const struct writer *writer, size_t row))
{
	pfs_buffer_string(writer->out, key);
	pfs_buffer_string(writer->out, sites.count ? ":\n" : ": []\n");
	for (size_t i = 0; i < sites.count; i++)
		put_site(writer, sites.rows[i].position);
}

static void put_record(const struct writer *writer, size_t row)
{
	pfs_buffer_string(writer->out, "  - GUID: ");
	put_function(writer, writer->memprof->records.items[row].guid);
	put_sites(writer, "\n    AllocSites", pfs_memprof_group(&writer->outline->allocs, row),
		  put_alloc);
	put_sites(writer, "    CallSites", pfs_memprof_group(&writer->outline->calls, row),
		  put_call);
}

static void put_datum_id(const struct writer *writer, const struct pfs_memprof_datum *datum)
{
	if (datum->is_literal)
		pfs_buffer_decimal(writer->out, datum->id);
	else
		put_string(writer->out, pfs_names_find(&writer->memprof->strings, datum->id));
}

static void put_sampled(const struct writer *writer, size_t row)
{
	const struct pfs_memprof *memprof = writer->memprof;
	const struct pfs_memprof_datum *datum = &memprof->data.items[row];
	const struct pfs_memprof_group locations =
		pfs_memprof_group(&writer->outline->locations, row);
	struct pfs_buffer *out = writer->out;
	pfs_buffer_string(out, datum->is_literal ? "Hash: " : "Symbol: ");
	put_datum_id(writer, datum);
	put_number(out, "\n      AccessCount: ", datum->access_count);
	if (locations.count)
		pfs_buffer_string(out, "\n      Locations:");
	for (size_t i = 0; i < locations.count; i++) {
		const struct pfs_memprof_location *location =
			&memprof->locations.items[locations.rows[i].position];
		pfs_buffer_string(out, "\n        - FileName: ");
		put_string(out, pfs_names_find(&memprof->strings, location->file));
		put_number(out, "\n          Line: ", location->line);
	}
}

enum data_list { SAMPLED, COLD_SYMBOLS, COLD_LITERALS };

static void put_data_list(const struct writer *writer, const char *key, enum data_list list)
{
	const struct pfs_memprof_group data = pfs_memprof_all_data(writer->outline);
	for (size_t i = 0; i < data.count; i++) {
		const size_t row = data.rows[i].position;
		const struct pfs_memprof_datum *datum = &writer->memprof->data.items[row];
		if (list == SAMPLED
			    ? !datum->sampled
			    : !datum->known_cold || datum->is_literal != (list == COLD_LITERALS))
			continue;
		pfs_buffer_string(writer->out, key);
		key = "";
		pfs_buffer_string(writer->out, "    - ");
		if (list == SAMPLED)
			put_sampled(writer, row);
		else
			put_datum_id(writer, datum);
		pfs_buffer_char(writer->out, '\n');
	}
}

void pfs_memprof_write_yaml(const struct pfs_memprof *memprof,
			    const struct pfs_memprof_outline *outline,
			    const struct pfs_names *names, struct pfs_buffer *out)
{
	const struct writer writer = { memprof, outline, names, out };
	pfs_buffer_string(out, memprof->records.count ? "---\nHeapProfileRecords:\n"
						      : "---\nHeapProfileRecords: []\n");
	for (size_t row = 0; row < memprof->records.count; row++)
		put_record(&writer, row);
	if (memprof->data.count) {
		pfs_buffer_string(out, "DataAccessProfiles:\n");
		put_data_list(&writer, "  SampledRecords:\n", SAMPLED);
		put_data_list(&writer, "  KnownColdSymbols:\n", COLD_SYMBOLS);
		put_data_list(&writer, "  KnownColdStrHashes:\n", COLD_LITERALS);
	}
	pfs_buffer_string(out, "...\n");
}
