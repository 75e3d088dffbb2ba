/*
 * Reads MemProf YAML as it streams by. Each read function starts at the first event of its value
 * and stops at the last.
 */
#include "memprof/section.h"
#include "memprof/yaml_events.h"

#include "base/compress.h"

#include <profilefs/lines.h>

#include <inttypes.h>

struct reader {
	struct pfs_yaml yaml;
	struct pfs_memprof *memprof;
	/* The fields of this document's blocks, of every document that has blocks, and of any. */
	uint32_t document_fields;
	uint32_t common_fields;
	uint32_t all_fields;

	/* The rows being filled. Keys come in any order, so owners are set when they end. */
	uint64_t record_guid;
	struct pfs_memprof_frame frame;
	PFS_VECTOR(uint32_t) frames;
	uint32_t stack;
	struct pfs_memprof_alloc alloc;
	struct pfs_memprof_datum datum;
	struct pfs_memprof_location location;
	PFS_VECTOR(struct pfs_memprof_location) locations;
};

static void reader_deinit(struct reader *reader)
{
	pfs_yaml_deinit(&reader->yaml);
	pfs_vector_deinit(&reader->frames);
	pfs_vector_deinit(&reader->locations);
}

static bool fail_memory(const struct reader *reader)
{
	return pfs_fail_memory(reader->yaml.err);
}

/* Lists, mappings and numbers. `what` is the key that a value belongs to. */

typedef bool value_reader(struct reader *reader, const char *what);

/** Arrays of these end with a NULL name. */
struct key {
	const char *name;
	value_reader *read;
	enum { OPTIONAL, REQUIRED } need;
	/** The value is a list, and `read` is for each item. */
	bool is_list;
};

static bool at(const struct reader *reader, yaml_event_type_t type)
{
	return reader->yaml.event.type == type;
}

static bool at_nothing(const struct reader *reader)
{
	return at(reader, YAML_SCALAR_EVENT) && reader->yaml.event.data.scalar.length == 0;
}

static bool read_list(struct reader *reader, const char *what, value_reader *read_item)
{
	if (at_nothing(reader))
		return true;
	if (!at(reader, YAML_SEQUENCE_START_EVENT))
		return pfs_yaml_reject(&reader->yaml, "%s must be a list", what);
	while (pfs_yaml_next(&reader->yaml)) {
		if (at(reader, YAML_SEQUENCE_END_EVENT))
			return true;
		if (!read_item(reader, what))
			break;
	}
	return false;
}

/** Yields false at an error. Sets `*name` to the next key, or its `data` to NULL at the end. */
static bool next_key(struct reader *reader, struct pfs_text *name)
{
	*name = (struct pfs_text){ 0 };
	return pfs_yaml_next(&reader->yaml) && (at(reader, YAML_MAPPING_END_EVENT) ||
						pfs_yaml_scalar(&reader->yaml, "a key", name));
}

static bool start_mapping(struct reader *reader, const char *what)
{
	return at(reader, YAML_MAPPING_START_EVENT) ||
	       pfs_yaml_reject(&reader->yaml, "%s must hold keys and values", what);
}

/** Notes that a key has been met, and steps to its value. */
static bool enter_key(struct reader *reader, const char *what, struct pfs_text name, size_t number,
		      bool known, uint32_t *seen)
{
	if (!known)
		return pfs_yaml_reject(&reader->yaml, "unknown key '%s' in %s",
				       pfs_quote(name).text, what);
	if (*seen >> number & 1)
		return pfs_yaml_reject(&reader->yaml, "%s has the key %s twice", what,
				       pfs_quote(name).text);
	*seen |= UINT32_C(1) << number;
	return pfs_yaml_next(&reader->yaml);
}

/** Sets a bit of `*seen` for each of `keys` that the mapping has. */
static bool read_keys(struct reader *reader, const char *what, const struct key *keys,
		      uint32_t *seen)
{
	const uint64_t line = pfs_yaml_line(&reader->yaml);
	struct pfs_text name;
	*seen = 0;
	if (!start_mapping(reader, what) || !next_key(reader, &name))
		return false;
	while (name.data) {
		const struct key *key = keys;
		while (key->name && !pfs_text_equal(name, pfs_text_of(key->name)))
			key++;
		if (!enter_key(reader, what, name, (size_t)(key - keys), key->name != NULL, seen) ||
		    !(key->is_list ? read_list(reader, key->name, key->read)
				   : key->read(reader, key->name)) ||
		    !next_key(reader, &name))
			return false;
	}
	for (size_t i = 0; keys[i].name; i++)
		if (keys[i].need == REQUIRED && !(*seen >> i & 1))
			return pfs_fail_line(reader->yaml.err, PFS_MALFORMED, line,
					     "an entry of %s lacks the key %s", what, keys[i].name);
	return true;
}

static bool read_mapping(struct reader *reader, const char *what, const struct key *keys)
{
	uint32_t seen;
	return read_keys(reader, what, keys, &seen);
}

static bool read_number(struct reader *reader, const char *what, size_t size, uint64_t *value)
{
	const uint64_t largest = size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
	struct pfs_text text;
	if (!pfs_yaml_scalar(&reader->yaml, what, &text))
		return false;
	return (pfs_parse_any_base(text, value) && *value <= largest) ||
	       pfs_yaml_reject(&reader->yaml, "%s must be a number up to %" PRIu64 ", not '%s'",
			       what, largest, pfs_quote(text).text);
}

static bool read_u32(struct reader *reader, const char *what, uint32_t *value)
{
	uint64_t wide = 0;
	const bool read = read_number(reader, what, sizeof(*value), &wide);
	*value = (uint32_t)wide;
	return read;
}

/* Frames. */

static bool read_frame_function(struct reader *reader, const char *what)
{
	return pfs_yaml_function(&reader->yaml, what, &reader->frame.guid);
}

static bool read_line_offset(struct reader *reader, const char *what)
{
	return read_u32(reader, what, &reader->frame.line_offset);
}

static bool read_column(struct reader *reader, const char *what)
{
	return read_u32(reader, what, &reader->frame.column);
}

static bool read_is_inline(struct reader *reader, const char *what)
{
	static const char *const spellings[] = {
		"false", "true", "False", "True", "FALSE", "TRUE"
	};
	struct pfs_text text;
	if (!pfs_yaml_scalar(&reader->yaml, what, &text))
		return false;
	for (size_t i = 0; i < PFS_COUNT_OF(spellings); i++) {
		reader->frame.is_inline = i % 2;
		if (pfs_text_equal(text, pfs_text_of(spellings[i])))
			return true;
	}
	return pfs_yaml_reject(&reader->yaml, "%s must be true or false, not '%s'", what,
			       pfs_quote(text).text);
}

static bool read_frames(struct reader *reader, const char *what)
{
	static const struct key keys[] = {
		{ "Function", read_frame_function, REQUIRED },
		{ "LineOffset", read_line_offset, REQUIRED },
		{ "Column", read_column, REQUIRED },
		{ "IsInlineFrame", read_is_inline, REQUIRED },
		{ NULL },
	};
	uint32_t frame;
	const uint32_t *frames = &frame;
	size_t count = 1;
	if (!pfs_yaml_take_run(&reader->yaml, &frames, &count)) {
		if (!read_mapping(reader, what, keys))
			return false;
		if (!pfs_memprof_add_frame(reader->memprof, &reader->frame, &frame))
			return fail_memory(reader);
	}
	for (size_t i = 0; i < count; i++)
		if (!pfs_vector_push(&reader->frames, frames[i]))
			return fail_memory(reader);
	return true;
}

static bool read_stack(struct reader *reader, const char *what)
{
	const uint64_t line = pfs_yaml_line(&reader->yaml);
	reader->frames.count = 0;
	if (!read_list(reader, what, read_frames))
		return false;
	if (!pfs_memprof_check_depth(reader->frames.count, reader->yaml.err)) {
		pfs_error_at_line(reader->yaml.err, line);
		return false;
	}
	return pfs_memprof_add_stack(reader->memprof, reader->frames.items, reader->frames.count,
				     &reader->stack) ||
	       fail_memory(reader);
}

/* Heap records. */

static bool read_block(struct reader *reader, const char *what)
{
	struct pfs_text name;
	uint32_t seen = 0;
	if (!start_mapping(reader, what) || !next_key(reader, &name))
		return false;
	while (name.data) {
		size_t id = 0;
		while (id < PFS_MEMPROF_NUM_FIELDS &&
		       !pfs_text_equal(name, pfs_text_of(pfs_memprof_fields[id].name)))
			id++;
		if (!enter_key(reader, what, name, id, id < PFS_MEMPROF_NUM_FIELDS, &seen) ||
		    !read_number(reader, pfs_memprof_fields[id].name, pfs_memprof_fields[id].size,
				 &reader->alloc.fields[id]) ||
		    !next_key(reader, &name))
			return false;
	}
	reader->document_fields |= seen;
	return true;
}

static bool read_alloc(struct reader *reader, const char *what)
{
	static const struct key keys[] = {
		{ "Callstack", read_stack, REQUIRED },
		{ "MemInfoBlock", read_block, REQUIRED },
		{ NULL },
	};
	reader->alloc = (struct pfs_memprof_alloc){ 0 };
	if (!read_mapping(reader, what, keys))
		return false;
	reader->alloc.stack = reader->stack;
	return pfs_vector_push(&reader->memprof->allocs, reader->alloc) || fail_memory(reader);
}

static bool read_callee(struct reader *reader, const char *what)
{
	struct pfs_memprof_callee callee = { .call = (uint32_t)reader->memprof->calls.count };
	return pfs_yaml_function(&reader->yaml, what, &callee.guid) &&
	       (pfs_vector_push(&reader->memprof->callees, callee) || fail_memory(reader));
}

static bool read_call(struct reader *reader, const char *what)
{
	static const struct key keys[] = {
		{ "Frames", read_stack, REQUIRED },
		{ "CalleeGuids", read_callee, OPTIONAL, .is_list = true },
		{ NULL },
	};
	// In LLVM 20 a call site is a bare list of frames.
	if (!(at(reader, YAML_SEQUENCE_START_EVENT) ? read_stack(reader, what)
						    : read_mapping(reader, what, keys)))
		return false;
	const struct pfs_memprof_call call = { .stack = reader->stack };
	return pfs_vector_push(&reader->memprof->calls, call) || fail_memory(reader);
}

static bool read_record_guid(struct reader *reader, const char *what)
{
	return pfs_yaml_function(&reader->yaml, what, &reader->record_guid);
}

static bool read_record(struct reader *reader, const char *what)
{
	static const struct key keys[] = {
		{ "GUID", read_record_guid, REQUIRED },
		{ "AllocSites", read_alloc, OPTIONAL, .is_list = true },
		{ "CallSites", read_call, OPTIONAL, .is_list = true },
		{ NULL },
	};
	struct pfs_memprof *memprof = reader->memprof;
	const size_t first_alloc = memprof->allocs.count, first_call = memprof->calls.count;
	uint32_t record;
	if (!read_mapping(reader, what, keys))
		return false;
	if (!pfs_memprof_add_record(memprof, reader->record_guid, &record))
		return fail_memory(reader);
	for (size_t i = first_alloc; i < memprof->allocs.count; i++)
		memprof->allocs.items[i].record = record;
	pfs_memprof_find_echoes(memprof, first_alloc);
	for (size_t i = first_call; i < memprof->calls.count; i++)
		memprof->calls.items[i].record = record;
	return true;
}

/* Data accesses. */

/** LLVM cuts a symbol at its first dot, unless that starts the name or a `.__uniq.` part. */
static struct pfs_text canonical_symbol(struct pfs_text name)
{
	static const char unique[] = ".__uniq.";
	const char *found = memmem(name.data, name.size, unique, strlen(unique));
	const size_t from = found ? (size_t)(found - name.data) + strlen(unique) : 0;
	const char *dot = memchr(name.data + from, '.', name.size - from);
	return dot && dot != name.data ? pfs_text_slice(name, 0, (size_t)(dot - name.data)) : name;
}

static bool read_string(struct reader *reader, const char *what, bool is_symbol, uint64_t *key)
{
	struct pfs_text text;
	if (!pfs_yaml_scalar(&reader->yaml, what, &text))
		return false;
	if (!text.size || memchr(text.data, PFS_NAME_SEPARATOR, text.size))
		return pfs_yaml_reject(&reader->yaml, "%s is empty or has the byte 0x01", what);
	return pfs_memprof_add_string(reader->memprof, is_symbol ? canonical_symbol(text) : text,
				      key) ||
	       fail_memory(reader);
}

static bool read_symbol(struct reader *reader, const char *what)
{
	reader->datum.is_literal = false;
	return read_string(reader, what, true, &reader->datum.id);
}

static bool read_literal_hash(struct reader *reader, const char *what)
{
	reader->datum.is_literal = true;
	return read_number(reader, what, sizeof(uint64_t), &reader->datum.id);
}

static bool read_access_count(struct reader *reader, const char *what)
{
	return read_number(reader, what, sizeof(uint64_t), &reader->datum.access_count);
}

static bool read_file_name(struct reader *reader, const char *what)
{
	return read_string(reader, what, false, &reader->location.file);
}

static bool read_line(struct reader *reader, const char *what)
{
	return read_u32(reader, what, &reader->location.line);
}

static bool read_location(struct reader *reader, const char *what)
{
	static const struct key keys[] = {
		{ "FileName", read_file_name, REQUIRED },
		{ "Line", read_line, OPTIONAL },
		{ NULL },
	};
	reader->location.line = 0;
	return read_mapping(reader, what, keys) &&
	       (pfs_vector_push(&reader->locations, reader->location) || fail_memory(reader));
}

static bool read_sampled(struct reader *reader, const char *what)
{
	enum { SYMBOL_AND_HASH = 3 };
	static const struct key keys[] = {
		{ "Symbol", read_symbol, OPTIONAL },
		{ "Hash", read_literal_hash, OPTIONAL },
		{ "AccessCount", read_access_count, REQUIRED },
		{ "Locations", read_location, OPTIONAL, .is_list = true },
		{ NULL },
	};
	const uint64_t line = pfs_yaml_line(&reader->yaml);
	uint32_t seen, datum;
	reader->datum = (struct pfs_memprof_datum){ .sampled = true };
	reader->locations.count = 0;
	if (!read_keys(reader, what, keys, &seen))
		return false;
	if (__builtin_popcount(seen & SYMBOL_AND_HASH) != 1)
		return pfs_fail_line(reader->yaml.err, PFS_MALFORMED, line,
				     "an entry of %s needs either Symbol or Hash", what);
	if (!pfs_memprof_add_datum(reader->memprof, &reader->datum, &datum))
		return fail_memory(reader);
	for (size_t i = 0; i < reader->locations.count; i++) {
		reader->locations.items[i].datum = datum;
		if (!pfs_memprof_add_location(reader->memprof, &reader->locations.items[i]))
			return fail_memory(reader);
	}
	return true;
}

static bool read_cold(struct reader *reader, const char *what, value_reader *read_id)
{
	uint32_t datum;
	reader->datum = (struct pfs_memprof_datum){ .known_cold = true };
	return read_id(reader, what) &&
	       (pfs_memprof_add_datum(reader->memprof, &reader->datum, &datum) ||
		fail_memory(reader));
}

static bool read_cold_symbol(struct reader *reader, const char *what)
{
	return read_cold(reader, what, read_symbol);
}

static bool read_cold_literal(struct reader *reader, const char *what)
{
	return read_cold(reader, what, read_literal_hash);
}

static bool read_data_accesses(struct reader *reader, const char *what)
{
	static const struct key keys[] = {
		{ "SampledRecords", read_sampled, OPTIONAL, .is_list = true },
		{ "KnownColdSymbols", read_cold_symbol, OPTIONAL, .is_list = true },
		{ "KnownColdStrHashes", read_cold_literal, OPTIONAL, .is_list = true },
		{ NULL },
	};
	return at_nothing(reader) || read_mapping(reader, what, keys);
}

/* The file. */

static bool refuse_raw_dump(struct reader *reader, const char *what)
{
	return pfs_fail_line(
		reader->yaml.err, PFS_UNSUPPORTED, pfs_yaml_line(&reader->yaml),
		"%s marks the dump of a raw profile, which is only for reading; use the "
		"raw file itself, with --profiled-binary",
		what);
}

static const struct key document_keys[] = {
	{ "HeapProfileRecords", read_record, OPTIONAL, .is_list = true },
	{ "DataAccessProfiles", read_data_accesses, OPTIONAL },
	{ "MemprofProfile", refuse_raw_dump, OPTIONAL },
	{ NULL },
};

/** Documents are often files joined by `cat`, so their fields combine as those of inputs do. */
static bool read_document(struct reader *reader)
{
	const size_t num_allocs = reader->memprof->allocs.count;
	reader->document_fields = 0;
	if (!read_mapping(reader, "MemProf YAML", document_keys))
		return false;
	if (!num_allocs)
		reader->common_fields = reader->document_fields;
	else if (reader->memprof->allocs.count > num_allocs)
		reader->common_fields &= reader->document_fields;
	reader->all_fields |= reader->document_fields;
	return true;
}

static void keep_common_fields(const struct reader *reader)
{
	struct pfs_memprof *memprof = reader->memprof;
	memprof->schema = pfs_memprof_schema_of(reader->common_fields);
	memprof->lost_fields = reader->all_fields & ~reader->common_fields;
	for (uint32_t lost = memprof->lost_fields; lost; lost &= lost - 1)
		for (size_t i = 0; i < memprof->allocs.count; i++)
			memprof->allocs.items[i].fields[__builtin_ctz(lost)] = 0;
}

static bool decode(struct pfs_bytes bytes, const struct pfs_read_options *options,
		   struct pfs_profile *profile, struct pfs_error *err)
{
	(void)options;
	PFS_AUTO(reader_deinit) struct reader reader = { .memprof =
								 pfs_memprof_attach(profile, err) };
	if (!reader.memprof || !pfs_yaml_init(&reader.yaml, bytes, profile, err))
		return false;
	while (!at(&reader, YAML_STREAM_END_EVENT)) {
		const bool in_document = at(&reader, YAML_DOCUMENT_START_EVENT);
		// A dump starts with a document that has only the summary, as comments.
		if (!pfs_yaml_next(&reader.yaml) ||
		    (in_document && !at_nothing(&reader) && !read_document(&reader)))
			return false;
	}
	keep_common_fields(&reader);
	return true;
}

static bool recognize(struct pfs_bytes bytes)
{
	struct pfs_lines lines = pfs_lines_of(bytes);
	struct pfs_text line;
	do {
		if (!pfs_lines_next(&lines, &line))
			return false;
	} while (line.data[0] == '#');
	for (const struct key *key = document_keys; key->name; key++)
		if (pfs_text_starts_with(line, pfs_text_of(key->name)) &&
		    line.size > strlen(key->name) && line.data[strlen(key->name)] == ':')
			return true;
	return pfs_text_equal(line, PFS_TEXT("---")) ||
	       pfs_text_starts_with(line, PFS_TEXT("--- ")) ||
	       pfs_text_starts_with(line, PFS_TEXT("%YAML"));
}

const struct pfs_format pfs_memprof_yaml_format = {
	.name = "memprof-yaml",
	.textual = true,
	.recognize = recognize,
	.decode = decode,
};
