#include "raw_builder.h"

#include <profilefs/instr.h>

/* Addresses in the imagined process. Counters lie below records, so relative pointers wrap. */
enum {
	MAIN_AT = 0x1000,
	LEAF_AT = 0x2000,
	VTABLE_AT = 0x3000,
	VTABLE_SIZE = 24,
	COUNTERS_AT = 0x10000,
	BITMAP_AT = 0x20000,
	UNIFORM_AT = 0x30000,
	NAMES_AT = 0x40000,
	RECORDS_AT = 0x50000,
};

enum { MAIN, LEAF, IDLE, NUM_FUNCTIONS, NAME_SIZE = 4 };

static const struct function {
	const char *name;
	uint64_t address;
	uint64_t timestamp;
	size_t num_counters;
	uint64_t counters[3];
} functions[NUM_FUNCTIONS] = {
	[MAIN] = { "main", MAIN_AT, 20, 3, { 1, 0, 7 } },
	[LEAF] = { "leaf", LEAF_AT, 10, 1, { 5 } },
	[IDLE] = { "idle", 0, 0, 2, { 0, 0 } },
};

/** Only a kind's first site has values. */
static const struct kind {
	uint16_t num_sites;
	uint8_t num_values;
	struct pfs_value values[2];
} kinds[] = {
	{ 2, 2, { { 0x9999, 3 }, { LEAF_AT, 5 } } },
	{ 1, 1, { { 8, 4 } } },
	{ 1, 2, { { VTABLE_AT + 16, 6 }, { VTABLE_AT + VTABLE_SIZE, 2 } } },
};

enum { IDS, RECORDS, COUNTERS, BITMAP, UNIFORM, NAMES, VTABLES, VTABLE_NAMES, VALUES, NUM_PARTS };

struct builder {
	struct raw_recipe recipe;
	size_t pointer_size;
	size_t counter_size;
	size_t num_kinds;
	struct pfs_buffer parts[NUM_PARTS];
	size_t counter_offsets[NUM_FUNCTIONS];
};

/** Appends an integer at its natural alignment. */
static void put(const struct builder *builder, struct pfs_buffer *out, size_t width, uint64_t value)
{
	pfs_buffer_zeros(out, -out->size % width);
	for (size_t i = 0; i < width; i++)
		pfs_buffer_u8(out, (uint8_t)(value >>
					     8 * (builder->recipe.big_endian ? width - 1 - i : i)));
}

/** The last function's come first, since nothing says that counters follow their records' order. */
static void put_counters(struct builder *builder)
{
	struct pfs_buffer *out = &builder->parts[COUNTERS];
	for (size_t i = NUM_FUNCTIONS; i-- > 0;) {
		if (builder->recipe.flags & PFS_INSTR_TEMPORAL)
			pfs_buffer_pad8(out);
		builder->counter_offsets[i] = out->size;
		if (builder->recipe.flags & PFS_INSTR_TEMPORAL)
			put(builder, out, 8, functions[i].timestamp);
		for (size_t at = 0; at < functions[i].num_counters; at++) {
			uint64_t count = functions[i].counters[at];
			if (i == MAIN && at == 2 && builder->recipe.last_count)
				count = builder->recipe.last_count;
			if (builder->counter_size == 1)
				count = count ? 0 : 0xff;
			put(builder, out, builder->counter_size, count);
		}
	}
}

static void put_record(struct builder *builder, size_t number)
{
	const struct function *function = &functions[number];
	const unsigned version = builder->recipe.version;
	const size_t pointer = builder->pointer_size;
	struct pfs_buffer *out = &builder->parts[RECORDS];
	const uint64_t base = version >= 8 ? RECORDS_AT + out->size : 0;
	const size_t num_counters =
		function->num_counters +
		(builder->recipe.flags & PFS_INSTR_TEMPORAL ? 8 / builder->counter_size : 0);
	if (version <= 2) {
		put(builder, out, 4, NAME_SIZE);
		put(builder, out, 4, num_counters);
	} else {
		put(builder, out, 8, pfs_guid(pfs_text_of(function->name)));
	}
	put(builder, out, 8, number + 1);
	if (version <= 2)
		put(builder, out, pointer, NAMES_AT + number * NAME_SIZE);
	put(builder, out, pointer, COUNTERS_AT + builder->counter_offsets[number] - base);
	if (version >= 11)
		put(builder, out, pointer, UNIFORM_AT + builder->counter_offsets[number] - base);
	if (version >= 9)
		put(builder, out, pointer, BITMAP_AT - base);
	if (version >= 2) {
		put(builder, out, pointer, function->address);
		put(builder, out, pointer, 0);
	}
	if (version >= 3)
		put(builder, out, 4, num_counters);
	for (size_t kind = 0; kind < builder->num_kinds; kind++)
		put(builder, out, 2,
		    number == MAIN && builder->recipe.sites ? kinds[kind].num_sites : 0);
	if (version >= 11)
		put(builder, out, 2, 0);
	if (version >= 9)
		put(builder, out, 4, number == LEAF ? builder->parts[BITMAP].size : 0);
	pfs_buffer_pad8(out);
}

static void put_chunk(struct pfs_buffer *out, const char *names)
{
	pfs_buffer_u8(out, (uint8_t)strlen(names));
	pfs_buffer_u8(out, 0);
	pfs_buffer_string(out, names);
}

static void put_values(struct builder *builder)
{
	struct pfs_buffer *out = &builder->parts[VALUES];
	size_t size = 8;
	for (size_t kind = 0; kind < builder->num_kinds; kind++)
		size += 16 + 16 * (size_t)kinds[kind].num_values;
	put(builder, out, 4, size);
	put(builder, out, 4, builder->num_kinds);
	for (size_t kind = 0; kind < builder->num_kinds; kind++) {
		put(builder, out, 4, kind);
		put(builder, out, 4, kinds[kind].num_sites);
		put(builder, out, 1, kinds[kind].num_values);
		for (size_t i = 0; i < kinds[kind].num_values; i++) {
			put(builder, out, 8, kinds[kind].values[i].value);
			put(builder, out, 8, kinds[kind].values[i].count);
		}
	}
}

static void put_parts(struct builder *builder)
{
	const struct raw_recipe *recipe = &builder->recipe;
	struct pfs_buffer *parts = builder->parts;
	if (recipe->version >= 6) {
		put(builder, &parts[IDS], 8, 3);
		pfs_buffer_append(&parts[IDS], "\xab\xcd\xef\0\0\0\0", 8);
	}
	put_counters(builder);
	if (recipe->version >= 9 && recipe->bitmap)
		pfs_buffer_string(&parts[BITMAP], "\x05\x80");
	if (recipe->uniform_counters)
		pfs_buffer_zeros(&parts[UNIFORM], parts[COUNTERS].size);
	for (size_t i = 0; i < NUM_FUNCTIONS; i++)
		put_record(builder, i);
	if (recipe->version <= 2) {
		pfs_buffer_string(&parts[NAMES], "mainleafidle");
	} else {
		put_chunk(&parts[NAMES], "idle\1main");
		put_chunk(&parts[NAMES], "leaf");
	}
	if (recipe->version >= 10 && recipe->sites) {
		put(builder, &parts[VTABLES], 8, pfs_guid(PFS_TEXT("_ZTV1A")));
		put(builder, &parts[VTABLES], builder->pointer_size, VTABLE_AT);
		put(builder, &parts[VTABLES], 4, VTABLE_SIZE);
		put_chunk(&parts[VTABLE_NAMES], "_ZTV1A");
	}
	if (recipe->version >= 2 && recipe->sites && !recipe->continuous)
		put_values(builder);
}

static size_t padding_after(const struct builder *builder, size_t part)
{
	const unsigned version = builder->recipe.version;
	const bool has_field = ((part == RECORDS || part == COUNTERS) && version >= 5) ||
			       (part == BITMAP && version >= 9) ||
			       (part == UNIFORM && version >= 11);
	if (version == 1)
		return 0;
	return -builder->parts[part].size % 8 + (has_field ? builder->recipe.padding : 0);
}

static void put_header(const struct builder *builder, struct pfs_buffer *out)
{
	const unsigned version = builder->recipe.version;
	const struct pfs_buffer *parts = builder->parts;
	const uint64_t base = version >= 8 ? RECORDS_AT : 0;
	const uint64_t pointer_mask = builder->recipe.narrow ? UINT32_MAX : UINT64_MAX;
	const struct {
		bool present;
		uint64_t value;
	} words[] = {
		{ true, builder->recipe.narrow ? 0xff6c70726f665281 : 0xff6c70726f667281 },
		{ true, version | builder->recipe.flags },
		{ version >= 7, parts[IDS].size },
		{ true, NUM_FUNCTIONS },
		{ version >= 5, padding_after(builder, RECORDS) },
		{ true, parts[COUNTERS].size / builder->counter_size },
		{ version >= 5, padding_after(builder, COUNTERS) },
		{ version >= 9, parts[BITMAP].size },
		{ version >= 9, padding_after(builder, BITMAP) },
		{ version >= 11, parts[UNIFORM].size / 8 },
		{ version >= 11, padding_after(builder, UNIFORM) },
		{ version >= 11, (UNIFORM_AT - base) & pointer_mask },
		{ true, parts[NAMES].size },
		{ true, (COUNTERS_AT - base) & pointer_mask },
		{ version >= 9, (BITMAP_AT - base) & pointer_mask },
		{ true, NAMES_AT },
		{ version >= 10, parts[VTABLES].size != 0 },
		{ version >= 10, parts[VTABLE_NAMES].size },
		{ version >= 2, builder->num_kinds - 1 },
		{ version == 2 || version == 3, parts[VALUES].size },
		{ version == 2 || version == 3, 0 },
		{ version == 6, parts[IDS].size },
	};
	for (size_t i = 0; i < PFS_COUNT_OF(words); i++)
		if (words[i].present)
			put(builder, out, 8, words[i].value);
}

void raw_build(const struct raw_recipe *recipe, struct pfs_buffer *out)
{
	struct builder builder = {
		.recipe = *recipe,
		.pointer_size = recipe->narrow ? 4 : 8,
		.counter_size = recipe->flags & PFS_INSTR_BYTE_COVERAGE ? 1 : 8,
		.num_kinds = (size_t)(recipe->version >= 2) + (recipe->version >= 4) +
			     (recipe->version >= 10),
	};
	put_parts(&builder);
	put_header(&builder, out);
	for (size_t part = 0; part < NUM_PARTS; part++) {
		pfs_buffer_append(out, builder.parts[part].data, builder.parts[part].size);
		pfs_buffer_zeros(out, padding_after(&builder, part));
		pfs_buffer_deinit(&builder.parts[part]);
	}
}
