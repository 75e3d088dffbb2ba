/* The fields of a MemInfoBlock: their layout, how they combine, and what clang makes of them. */
#include "memprof/model.h"

#include <stdio.h>

// Timestamps, CPU ids and the type id mean nothing across runs; their rule only avoids favouring
// the first input or the last.
const struct pfs_memprof_field pfs_memprof_fields[PFS_MEMPROF_NUM_FIELDS] = {
	{ "AllocCount", 4, PFS_RULE_SUM },
	{ "TotalAccessCount", 8, PFS_RULE_SUM },
	{ "MinAccessCount", 8, PFS_RULE_MIN },
	{ "MaxAccessCount", 8, PFS_RULE_MAX },
	{ "TotalSize", 8, PFS_RULE_SUM },
	{ "MinSize", 4, PFS_RULE_MIN },
	{ "MaxSize", 4, PFS_RULE_MAX },
	{ "AllocTimestamp", 4, PFS_RULE_MIN },
	{ "DeallocTimestamp", 4, PFS_RULE_MAX },
	{ "TotalLifetime", 8, PFS_RULE_SUM },
	{ "MinLifetime", 4, PFS_RULE_MIN },
	{ "MaxLifetime", 4, PFS_RULE_MAX },
	{ "AllocCpuId", 4, PFS_RULE_MIN },
	{ "DeallocCpuId", 4, PFS_RULE_MIN },
	{ "NumMigratedCpu", 4, PFS_RULE_SUM },
	{ "NumLifetimeOverlaps", 4, PFS_RULE_SUM },
	{ "NumSameAllocCpu", 4, PFS_RULE_SUM },
	{ "NumSameDeallocCpu", 4, PFS_RULE_SUM },
	{ "DataTypeId", 8, PFS_RULE_MAX },
	{ "TotalAccessDensity", 8, PFS_RULE_SUM },
	{ "MinAccessDensity", 4, PFS_RULE_MIN },
	{ "MaxAccessDensity", 4, PFS_RULE_MAX },
	{ "TotalLifetimeAccessDensity", 8, PFS_RULE_SUM },
	{ "MinLifetimeAccessDensity", 4, PFS_RULE_MIN },
	{ "MaxLifetimeAccessDensity", 4, PFS_RULE_MAX },
	{ "AccessHistogramSize", 4, PFS_RULE_CLEAR },
	{ "AccessHistogram", 8, PFS_RULE_CLEAR }, // A pointer of the process that wrote it.
};

void pfs_memprof_add_field(struct pfs_memprof_schema *schema, unsigned field)
{
	schema->fields[schema->count++] = (uint8_t)field;
	schema->mask |= UINT32_C(1) << field;
}

struct pfs_memprof_schema pfs_memprof_schema_of(uint32_t mask)
{
	struct pfs_memprof_schema schema = { 0 };
	for (unsigned field = 0; field < PFS_MEMPROF_NUM_FIELDS; field++)
		if (mask >> field & 1)
			pfs_memprof_add_field(&schema, field);
	return schema;
}

size_t pfs_memprof_block_size(const struct pfs_memprof_schema *schema)
{
	size_t size = 0;
	for (size_t i = 0; i < schema->count; i++)
		size += pfs_memprof_fields[schema->fields[i]].size;
	return size;
}

void pfs_memprof_load_block(const struct pfs_memprof_schema *schema, const uint8_t *block,
			    uint64_t fields[PFS_MEMPROF_NUM_FIELDS])
{
	for (size_t i = 0; i < schema->count; i++) {
		const unsigned field = schema->fields[i], size = pfs_memprof_fields[field].size;
		fields[field] = size == sizeof(uint64_t) ? pfs_load64(block) : pfs_load32(block);
		block += size;
	}
}

struct pfs_field_list pfs_memprof_list_fields(uint32_t mask)
{
	enum { ROOM_FOR_ONE_MORE = 48 };
	struct pfs_field_list list = { "" };
	for (size_t size = 0; mask; mask &= mask - 1) {
		char *end = list.text + size;
		const size_t left = sizeof(list.text) - size;
		if (left < ROOM_FOR_ONE_MORE) {
			snprintf(end, left, " and %d more", __builtin_popcount(mask));
			break;
		}
		size += (size_t)snprintf(end, left, "%s%s", size ? ", " : "",
					 pfs_memprof_fields[__builtin_ctz(mask)].name);
	}
	return list;
}

void pfs_memprof_weigh(uint64_t fields[PFS_MEMPROF_NUM_FIELDS], uint64_t weight)
{
	for (size_t i = 0; i < PFS_MEMPROF_NUM_FIELDS; i++) {
		if (pfs_memprof_fields[i].rule == PFS_RULE_SUM)
			fields[i] = pfs_saturating_multiply(fields[i], weight);
		else if (pfs_memprof_fields[i].rule == PFS_RULE_CLEAR)
			fields[i] = 0;
	}
}

void pfs_memprof_combine(uint64_t fields[PFS_MEMPROF_NUM_FIELDS],
			 const uint64_t others[PFS_MEMPROF_NUM_FIELDS])
{
	for (size_t i = 0; i < PFS_MEMPROF_NUM_FIELDS; i++) {
		switch (pfs_memprof_fields[i].rule) {
		case PFS_RULE_SUM:
			fields[i] = pfs_saturating_add(fields[i], others[i]);
			break;
		case PFS_RULE_MIN:
			fields[i] = PFS_MIN(fields[i], others[i]);
			break;
		case PFS_RULE_MAX:
			fields[i] = PFS_MAX(fields[i], others[i]);
			break;
		case PFS_RULE_CLEAR:
			break;
		}
	}
}

uint64_t pfs_memprof_stored_value(const struct pfs_memprof_alloc *alloc, unsigned field)
{
	const uint64_t count = alloc->fields[PFS_ALLOC_COUNT];
	uint64_t value = alloc->fields[field];
	if (count > UINT32_MAX && pfs_memprof_fields[field].rule == PFS_RULE_SUM)
		value /= count / UINT32_MAX + 1;
	return pfs_memprof_fields[field].size == sizeof(uint32_t) ? PFS_MIN(value, UINT32_MAX)
								  : value;
}

enum pfs_alloc_class pfs_memprof_classify(const struct pfs_memprof_schema *schema,
					  const uint64_t fields[PFS_MEMPROF_NUM_FIELDS])
{
	// Accesses per byte and second, and milliseconds. Clang computes in 32-bit floats too.
	static const float cold_density = 0.05F, hot_density = 1000, cold_lifetime = 200000;
	static const float density_scale = 100;
	if ((schema->mask & PFS_DECIDING_FIELDS) != PFS_DECIDING_FIELDS || !fields[PFS_ALLOC_COUNT])
		return PFS_ALLOC_UNKNOWN;
	const float count = (float)fields[PFS_ALLOC_COUNT];
	const float density = (float)fields[PFS_TOTAL_LIFETIME_DENSITY] / count / density_scale;
	if (density < cold_density && (float)fields[PFS_TOTAL_LIFETIME] / count >= cold_lifetime)
		return PFS_ALLOC_COLD;
	return density > hot_density ? PFS_ALLOC_HOT : PFS_ALLOC_NOT_COLD;
}
