/* The half of a merge that can fail: finds each incoming record's place, and reserves memory. */
#include "instr/indexed.h"
#include "instr/merge.h"
#include "instr/raw_names.h"
#include "instr/text.h"
#include "instr/values.h"
#include "instr/version.h"

#include <inttypes.h>

enum { PREFETCH_DISTANCE = 12, NOTES_ROOM = 1024 };

/** An incoming record that is left out, whole or but for its counters. */
struct misfit {
	size_t record;
	size_t held;
	const char *cause;
};

struct plan {
	struct pfs_instr *held;
	struct pfs_instr_merger *merger;
	const struct pfs_instr *incoming;
	struct pfs_merge *merge;
	struct pfs_error *err;
	size_t arena_size;
	size_t largest_held_block;
	size_t incoming_blocks_size;
	PFS_VECTOR(struct misfit) misfits;
};

static void plan_deinit(struct plan *plan)
{
	pfs_vector_deinit(&plan->misfits);
}

void pfs_instr_merger_destroy(struct pfs_instr_merger *merger)
{
	if (!merger)
		return;
	pfs_index_deinit(&merger->index);
	pfs_vector_deinit(&merger->shapes);
	pfs_names_deinit(&merger->names);
	pfs_vector_deinit(&merger->targets);
	pfs_buffer_deinit(&merger->block);
	free(merger);
}

static uint64_t hash_identity(const struct pfs_record *record)
{
	return pfs_hash_pair(record->guid, record->hash);
}

static bool same_identity(const struct pfs_record *a, const struct pfs_record *b)
{
	return a->guid == b->guid && a->hash == b->hash;
}

static void forget_abandoned(const struct pfs_instr *held, struct pfs_instr_merger *merger)
{
	pfs_index_clear(&merger->index);
	merger->num_records = merger->shapes.count = held->records.count;
	for (size_t i = 0; i < held->records.count; i++) {
		const struct pfs_record *record = &held->records.items[i];
		struct pfs_sites sites[PFS_NUM_VALUE_KINDS];
		pfs_index_insert(&merger->index, hash_identity(record), i);
		pfs_record_sites(record, sites);
		for (size_t kind = 0; kind < PFS_NUM_VALUE_KINDS; kind++)
			merger->shapes.items[i].num_sites[kind] = sites[kind].count;
		merger->shapes.items[i].num_bitmap_bytes = record->num_bitmap_bytes;
	}
}

static bool reserve_records(struct plan *plan, size_t extra)
{
	struct pfs_instr_merger *merger = plan->merger;
	const size_t num_new = merger->num_records - plan->held->records.count;
	return pfs_vector_reserve(&plan->held->records, num_new + extra) &&
	       pfs_vector_reserve(&merger->shapes, extra) &&
	       pfs_index_reserve(&merger->index, extra);
}

/** Returns the position of the record with this identity, adding one if there is none. */
static bool find_or_add(struct plan *plan, const struct pfs_record *record, uint32_t *position)
{
	struct pfs_instr_merger *merger = plan->merger;
	const uint64_t hash = hash_identity(record);
	struct pfs_probe probe = pfs_index_probe(&merger->index, hash);
	while (pfs_probe_next(&probe, position))
		if (same_identity(&plan->held->records.items[*position], record))
			return true;
	if (!reserve_records(plan, 1))
		return false;
	*position = (uint32_t)merger->num_records++;
	plan->held->records.items[*position] = (struct pfs_record){
		.guid = record->guid,
		.hash = record->hash,
		.num_counters = record->num_counters,
		.pseudo = record->pseudo,
	};
	merger->shapes.items[merger->shapes.count++] = (struct pfs_shape){ 0 };
	pfs_index_insert(&merger->index, hash, *position);
	plan->arena_size += record->num_counters * sizeof(uint64_t);
	return true;
}

/** A side that has no sites of a kind, or no bitmap, takes the other's. */
static bool adopt_size(uint32_t *held, uint32_t incoming)
{
	if (*held == 0)
		*held = incoming;
	return incoming == 0 || incoming == *held;
}

/** Returns what keeps the record's sites or bitmap from joining, or NULL. */
static const char *plan_extras(struct plan *plan, const struct pfs_record *record,
			       uint32_t position)
{
	struct pfs_shape *shape = &plan->merger->shapes.items[position];
	const char *misfit = NULL;
	if (!adopt_size(&shape->num_bitmap_bytes, record->num_bitmap_bytes))
		misfit = "another bitmap size";
	struct pfs_sites sites[PFS_NUM_VALUE_KINDS];
	pfs_record_sites(record, sites);
	for (size_t kind = 0; kind < PFS_NUM_VALUE_KINDS; kind++)
		if (!adopt_size(&shape->num_sites[kind], sites[kind].count))
			misfit = "another number of value sites";

	// A block that outgrows its room gets twice its size, perhaps more than once in one input.
	const size_t block_size = pfs_values_size(record->values);
	plan->arena_size += (size_t)pfs_round_up8(record->num_bitmap_bytes) +
			    4 * (shape->values_capacity + block_size);
	plan->largest_held_block = PFS_MAX(plan->largest_held_block, shape->values_capacity);
	plan->incoming_blocks_size += block_size;
	return misfit;
}

static bool place_records(struct plan *plan)
{
	struct pfs_instr_merger *merger = plan->merger;
	const struct pfs_record *records = plan->incoming->records.items;
	const size_t count = plan->incoming->records.count;
	merger->targets.count = 0;
	if (!pfs_vector_reserve(&merger->targets, count) ||
	    (merger->num_records == 0 && !reserve_records(plan, count)))
		return false;
	uint32_t *targets = merger->targets.items;
	uint32_t position = 0;
	for (size_t i = 0; i < count; i++, position++) {
		const struct pfs_record *record = &records[i];
		// Runs of one binary repeat their order, so the next record is nearly always the
		// one.
		if (position >= merger->num_records ||
		    !same_identity(&plan->held->records.items[position], record)) {
			if (i + PREFETCH_DISTANCE < count)
				pfs_index_prefetch(&merger->index,
						   hash_identity(record + PREFETCH_DISTANCE));
			if (!find_or_add(plan, record, &position))
				return false;
		}
		const struct pfs_record *held = &plan->held->records.items[position];
		const char *cause = NULL;
		targets[i] = PFS_SKIPPED;
		if (held->num_counters != record->num_counters) {
			cause = "another number of counters";
		} else if (held->pseudo != record->pseudo) {
			cause = "a hot or warm mark on one side and counts on the other";
		} else {
			targets[i] = position;
			if (record->values || record->num_bitmap_bytes)
				cause = plan_extras(plan, record, position);
		}
		if (cause &&
		    !pfs_vector_push(&plan->misfits, (struct misfit){ i, position, cause }))
			return false;
	}
	return true;
}

/** The record that an incoming one will join, if it is new and has no name yet. */
static struct pfs_record *nameless_target(const struct plan *plan, size_t record)
{
	const uint32_t position = plan->merger->targets.items[record];
	if (position == PFS_SKIPPED || position < plan->held->records.count)
		return NULL;
	struct pfs_record *target = &plan->held->records.items[position];
	return target->name ? NULL : target;
}

static struct pfs_text known_name(const void *context, size_t record)
{
	const struct plan *plan = context;
	const uint32_t position = plan->merger->targets.items[record];
	return position == PFS_SKIPPED ? (struct pfs_text){ 0 }
				       : pfs_record_name(&plan->held->records.items[position]);
}

static bool take_name(const struct plan *plan, struct pfs_record *target)
{
	const struct pfs_text name = pfs_names_find(&plan->merger->names, target->guid);
	target->name = name.data;
	target->name_size = (uint32_t)name.size;
	return name.data != NULL;
}

static bool name_from_section(struct plan *plan, const struct pfs_packed_names *packed)
{
	bool unpacked = false;
	for (size_t i = 0; i < packed->num_records; i++) {
		struct pfs_record *target = nameless_target(plan, packed->first_record + i);
		if (!target || take_name(plan, target))
			continue;
		if (!unpacked && !pfs_packed_names_unpack(packed, known_name, plan,
							  &plan->merger->names, plan->err))
			return false;
		unpacked = true;
		if (!take_name(plan, target))
			return pfs_fail_at(
				plan->err, PFS_MALFORMED, pfs_cursor_offset(&packed->section),
				"the names section lacks the function 0x%016" PRIx64, target->guid);
	}
	return true;
}

/** An indexed input states its GUIDs. A damaged name would stick to the function for good. */
static bool check_stored_guid(const struct plan *plan, const struct pfs_record *record)
{
	const struct pfs_indexed_table *table = plan->incoming->table;
	return !table || plan->merge->is_stored_file ||
	       pfs_guid(pfs_record_name(record)) == record->guid ||
	       pfs_fail_at(plan->err, PFS_MALFORMED,
			   (uint64_t)((const uint8_t *)record->name - table->items.file),
			   "the name %s does not match its hash",
			   pfs_quote(pfs_record_name(record)).text);
}

static bool name_new_records(struct plan *plan)
{
	const struct pfs_instr *incoming = plan->incoming;
	struct pfs_names *names = &plan->merger->names;
	const size_t num_new = plan->merger->num_records - plan->held->records.count;
	if (num_new == 0)
		return true;
	if (!pfs_index_reserve(&names->index, num_new) ||
	    !pfs_vector_reserve(&names->list, num_new))
		return pfs_fail_memory(plan->err);
	for (size_t i = 0; i < incoming->names.count; i++)
		if (!name_from_section(plan, &incoming->names.items[i]))
			return false;
	for (size_t i = 0; i < incoming->records.count; i++) {
		const struct pfs_record *record = &incoming->records.items[i];
		struct pfs_record *target = record->name ? nameless_target(plan, i) : NULL;
		if (!target || take_name(plan, target))
			continue;
		if (!check_stored_guid(plan, record))
			return false;
		if (!pfs_names_add(names, record->guid, pfs_record_name(record)))
			return pfs_fail_memory(plan->err);
		take_name(plan, target);
	}
	return true;
}

static struct pfs_text find_name(const void *names, uint64_t guid)
{
	return pfs_names_find(names, guid);
}

/** Writes what is left out of a record, and only that, so that merging it later doubles nothing. */
static bool keep_misfit(const struct plan *plan, const struct misfit *misfit)
{
	const struct pfs_record *held = &plan->held->records.items[misfit->held];
	struct pfs_record record = plan->incoming->records.items[misfit->record];
	record.name = held->name;
	record.name_size = held->name_size;
	PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer rest = { 0 };
	if (plan->merger->targets.items[misfit->record] != PFS_SKIPPED) {
		const struct pfs_shape *shape = &plan->merger->shapes.items[misfit->held];
		struct pfs_sites sites[PFS_NUM_VALUE_KINDS];
		pfs_record_sites(&record, sites);
		pfs_buffer_zeros(&rest, record.num_counters * sizeof(uint64_t));
		struct pfs_block_writer block = pfs_block_begin(&rest);
		for (uint32_t kind = 0; kind < PFS_NUM_VALUE_KINDS; kind++)
			if (sites[kind].count != shape->num_sites[kind])
				pfs_block_copy_kind(&block, kind, sites[kind]);
		pfs_block_end(&block);
		if (rest.failed)
			return false;
		record.counters = rest.data;
		record.values = rest.data + block.start;
	}
	const struct pfs_namer namer = { find_name, &plan->merger->names,
					 &plan->incoming->vtable_names };
	pfs_text_write_record(&record, &namer, &plan->merge->skipped);
	return true;
}

static bool report_misfits(const struct plan *plan)
{
	const size_t count = plan->misfits.count;
	if (count == 0)
		return true;
	const struct misfit *first = plan->misfits.items;
	const struct pfs_quoted name =
		pfs_quote(pfs_record_name(&plan->held->records.items[first->held]));
	if (plan->merge->strict)
		return pfs_fail(plan->err, PFS_INCOMPATIBLE,
				"%s has the same hash as in the profile, but %s", name.text,
				first->cause);
	plan->merge->num_skipped += count;
	pfs_note(&plan->merge->notes,
		 "skipped data of %zu function%s, first %s: the same hash, but %s", count,
		 count == 1 ? "" : "s", name.text, first->cause);
	pfs_text_write_directives(plan->incoming->flags & ~PFS_INSTR_TEMPORAL,
				  &plan->merge->skipped);
	for (size_t i = 0; i < count; i++)
		if (!keep_misfit(plan, &first[i]))
			return pfs_fail_memory(plan->err);
	return true;
}

/**
 * Remarks on names that get another hash. Having been known before is not enough, since refused
 * inputs leave their names behind; it only keeps the search of the held records rare.
 */
static bool note_second_hashes(const struct plan *plan, size_t num_names_before)
{
	const struct pfs_record *records = plan->held->records.items;
	const struct pfs_names *names = &plan->merger->names;
	const size_t first_new = plan->held->records.count;
	if (first_new == 0 || plan->incoming->flags & PFS_INSTR_CONTEXT_SENSITIVE)
		return true;
	PFS_AUTO_FREE bool *has_new_record = NULL;
	for (size_t i = first_new; i < plan->merger->num_records; i++) {
		const size_t name = pfs_names_position(names, records[i].guid);
		if (name >= num_names_before)
			continue;
		if (!has_new_record)
			has_new_record = pfs_allocate_zeroed(num_names_before, sizeof(bool));
		if (!has_new_record)
			return false;
		has_new_record[name] = true;
	}
	size_t count = 0;
	struct pfs_text example = { 0 };
	for (size_t i = 0; has_new_record && i < first_new; i++) {
		bool *marked = &has_new_record[pfs_names_position(names, records[i].guid)];
		if (*marked && count++ == 0)
			example = pfs_record_name(&records[i]);
		*marked = false;
	}
	if (count)
		pfs_note(&plan->merge->remarks, "%zu name%s got another hash, first %s", count,
			 count == 1 ? "" : "s", pfs_quote(example).text);
	return true;
}

static bool reserve_for_apply(struct plan *plan)
{
	struct pfs_instr *held = plan->held;
	const struct pfs_instr *incoming = plan->incoming;
	for (size_t i = 0; i < incoming->traces.count; i++)
		plan->arena_size += incoming->traces.items[i].length * sizeof(uint64_t);
	struct pfs_buffer *block = &plan->merger->block;
	block->size = 0;
	block->failed = false;
	return pfs_arena_reserve(&held->arena, plan->arena_size) &&
	       pfs_buffer_reserve(block, plan->largest_held_block + plan->incoming_blocks_size) &&
	       pfs_vector_reserve(&held->traces, incoming->traces.count) &&
	       pfs_names_reserve_for(&held->build_ids, &incoming->build_ids) &&
	       pfs_names_reserve_for(&held->vtable_names, &incoming->vtable_names) &&
	       pfs_buffer_reserve(&plan->merge->notes, NOTES_ROOM);
}

bool pfs_instr_prepare(struct pfs_profile *profile, const struct pfs_profile *input,
		       struct pfs_merge *merge, struct pfs_error *err)
{
	struct pfs_instr *held = profile->parts[PFS_INSTR];
	const struct pfs_instr *incoming = input->parts[PFS_INSTR];
	if (!held->merger)
		held->merger = calloc(1, sizeof(*held->merger));
	if (!held->merger)
		return pfs_fail_memory(err);
	struct pfs_instr_merger *merger = held->merger;
	if ((held->records.count && incoming->records.count &&
	     !pfs_instr_check_flags(held->flags, incoming->flags, err)) ||
	    !pfs_instr_admit_memprof(profile, input, merge, err) ||
	    !pfs_dating_combine(held, incoming, merge, &merger->dating, err))
		return false;
	if (incoming->build_ids.list.count && incoming->dating.version >= PFS_INDEXED_BUILD_IDS &&
	    pfs_dating_version(&merger->dating, profile->parts[PFS_MEMPROF] != NULL,
			       merge->output) < PFS_INDEXED_BUILD_IDS)
		pfs_note(&merge->remarks, "the output's version has no place for build ids");

	if (merger->abandoned)
		forget_abandoned(held, merger);
	merger->abandoned = true;
	const size_t num_names_before = merger->names.list.count;
	PFS_AUTO(plan_deinit) struct plan plan = { held, merger, incoming, merge, err };
	if (!place_records(&plan))
		return pfs_fail_memory(err);
	if (!name_new_records(&plan) || !report_misfits(&plan))
		return false;
	return (note_second_hashes(&plan, num_names_before) && reserve_for_apply(&plan)) ||
	       pfs_fail_memory(err);
}
