#include "instr/raw_values.h"

#include "instr/values.h"

#include <profilefs/sort.h>

struct function_address {
	uint64_t address;
	uint64_t guid;
};

struct resolver {
	const struct raw_profile *raw;
	const struct pfs_record *records;
	/** Both are built when the first address of their kind is met. */
	PFS_VECTOR(struct function_address) functions;
	struct pfs_index functions_by_address;
	struct pfs_keyed *vtables_by_address;
	struct pfs_buffer block;
};

static void resolver_deinit(struct resolver *resolver)
{
	pfs_vector_deinit(&resolver->functions);
	pfs_index_deinit(&resolver->functions_by_address);
	free(resolver->vtables_by_address);
	pfs_buffer_deinit(&resolver->block);
}

static struct function_address *find_function(const struct resolver *resolver, uint64_t address)
{
	struct pfs_probe probe =
		pfs_index_probe(&resolver->functions_by_address, pfs_hash_word(address));
	for (uint32_t at; pfs_probe_next(&probe, &at);)
		if (resolver->functions.items[at].address == address)
			return &resolver->functions.items[at];
	return NULL;
}

static bool index_functions(struct resolver *resolver)
{
	const struct raw_profile *raw = resolver->raw;
	const struct pfs_record *record = resolver->records;
	for (const uint8_t *at = raw->records.next; at < raw->records.end; at += raw->record.size) {
		const struct function_address function = {
			pfs_raw_pointer(raw, at + raw->record.function_pointer), record++->guid
		};
		if (function.address && !pfs_vector_push(&resolver->functions, function))
			return false;
	}
	if (!pfs_index_reserve(&resolver->functions_by_address, resolver->functions.count))
		return false;
	for (size_t i = 0; i < resolver->functions.count; i++) {
		const struct function_address *function = &resolver->functions.items[i];
		struct function_address *twin = find_function(resolver, function->address);
		// A linker may fold equal functions into one. LLVM then names the lowest GUID.
		if (twin)
			twin->guid = PFS_MIN(twin->guid, function->guid);
		else
			pfs_index_insert(&resolver->functions_by_address,
					 pfs_hash_word(function->address), i);
	}
	return true;
}

static bool sort_vtables(struct resolver *resolver)
{
	const struct raw_profile *raw = resolver->raw;
	const size_t count = (size_t)raw->header.num_vtables;
	struct pfs_keyed *order = pfs_allocate(count, sizeof(*order));
	resolver->vtables_by_address = order;
	for (size_t i = 0; order && i < count; i++) {
		const uint8_t *vtable = raw->vtables.next + i * raw->vtable_size;
		order[i] = (struct pfs_keyed){ pfs_raw_pointer(raw, vtable + sizeof(uint64_t)), i };
	}
	return order && pfs_sort_by_key(order, count);
}

/** An object's vtable pointer points into the table, not at its start. */
static uint64_t find_vtable(const struct resolver *resolver, uint64_t address)
{
	const struct raw_profile *raw = resolver->raw;
	const struct pfs_keyed *order = resolver->vtables_by_address;
	size_t after = 0;
	for (size_t end = (size_t)raw->header.num_vtables; after < end;) {
		const size_t middle = after + (end - after) / 2;
		if (order[middle].key <= address)
			after = middle + 1;
		else
			end = middle;
	}
	if (after == 0)
		return 0;
	const uint8_t *vtable = raw->vtables.next + order[after - 1].position * raw->vtable_size;
	const uint32_t size = pfs_raw_u32(raw, vtable + sizeof(uint64_t) + raw->pointer_size);
	return address - order[after - 1].key < size ? pfs_raw_u64(raw, vtable) : 0;
}

static bool resolve(struct resolver *resolver, uint32_t kind, struct pfs_value *value)
{
	if (resolver->raw->big_endian)
		*value = (struct pfs_value){ __builtin_bswap64(value->value),
					     __builtin_bswap64(value->count) };
	if (kind == PFS_CALL_TARGET) {
		if (!resolver->functions_by_address.slots && !index_functions(resolver))
			return false;
		const struct function_address *function = find_function(resolver, value->value);
		value->value = function ? function->guid : 0;
	} else if (kind == PFS_VTABLE) {
		if (!resolver->vtables_by_address && !sort_vtables(resolver))
			return false;
		value->value = find_vtable(resolver, value->value);
	}
	return true;
}

static bool convert_block(struct resolver *resolver, struct pfs_sites sites[PFS_NUM_VALUE_KINDS])
{
	resolver->block.size = 0;
	struct pfs_block_writer block = pfs_block_begin(&resolver->block);
	for (uint32_t kind = 0; kind < PFS_NUM_VALUE_KINDS; kind++) {
		pfs_block_add_kind(&block, kind, sites[kind].count);
		while (sites[kind].count) {
			struct pfs_value values[PFS_MAX_SITE_VALUES];
			const size_t count = pfs_sites_next(&sites[kind], values);
			for (size_t i = 0; i < count; i++)
				if (!resolve(resolver, kind, &values[i]))
					return false;
			pfs_block_add_site(&block, values, count);
		}
	}
	pfs_block_end(&block);
	return !resolver->block.failed;
}

static bool check_site_counts(const struct raw_profile *raw, const uint8_t *record,
			      const struct pfs_sites *sites, const struct pfs_cursor *file)
{
	for (size_t kind = 0; kind < PFS_NUM_VALUE_KINDS; kind++) {
		uint16_t declared = 0;
		if (kind < raw->num_value_kinds)
			declared = pfs_load16(record + raw->record.num_sites +
					      kind * sizeof(declared));
		if (sites[kind].count != (raw->big_endian ? __builtin_bswap16(declared) : declared))
			return pfs_cursor_reject(file,
						 "value data does not match its function's sites");
	}
	return true;
}

bool pfs_raw_read_values(struct pfs_cursor *file, const struct raw_profile *raw,
			 struct pfs_record *records, struct pfs_instr *instr)
{
	PFS_AUTO(resolver_deinit) struct resolver resolver = { .raw = raw, .records = records };
	for (size_t i = 0; i < raw->header.num_records; i++) {
		const uint8_t *record = raw->records.next + i * raw->record.size;
		struct pfs_sites sites[PFS_NUM_VALUE_KINDS];
		if (!pfs_raw_has_sites(raw, record))
			continue;
		if (!pfs_values_read(file, sites) || !check_site_counts(raw, record, sites, file))
			return false;
		instr->value_kinds |= pfs_values_kinds(sites);
		if (convert_block(&resolver, sites))
			records[i].values = pfs_arena_copy(&instr->arena, resolver.block.data,
							   resolver.block.size);
		if (!records[i].values)
			return pfs_fail_memory(file->err);
	}
	return true;
}
