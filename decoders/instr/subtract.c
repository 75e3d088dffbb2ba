/* In continuous mode a program counts in its file, so each state of the file includes the last. */
#include "instr/counters.h"
#include "instr/values.h"

static bool same_layout(const struct pfs_record *now, const struct pfs_record *before)
{
	const size_t values_size = pfs_values_size(now->values);
	return now->guid == before->guid && now->hash == before->hash &&
	       now->num_counters == before->num_counters &&
	       values_size == pfs_values_size(before->values) &&
	       (values_size == 0 || memcmp(now->values, before->values, values_size) == 0);
}

static bool subtract_record(struct pfs_arena *arena, struct pfs_record *now,
			    const struct pfs_record *before)
{
	now->values = NULL;
	if (pfs_counters_are_zero(before->counters, before->num_counters))
		return true;
	uint8_t *counters = pfs_arena_allocate(arena, now->num_counters * sizeof(uint64_t));
	if (!counters)
		return false;
	// A counter falls if the program resets it. What was merged before then stays merged.
	for (size_t i = 0; i < now->num_counters; i++) {
		const uint64_t count = pfs_record_counter(now, i),
			       old = pfs_record_counter(before, i);
		pfs_store64(counters + i * sizeof(uint64_t), count > old ? count - old : 0);
	}
	now->counters = counters;
	return true;
}

bool pfs_instr_subtract(struct pfs_profile *profile, const struct pfs_profile *earlier,
			struct pfs_error *err)
{
	struct pfs_instr *now = profile->parts[PFS_INSTR];
	const struct pfs_instr *before = earlier->parts[PFS_INSTR];
	bool same = now->records.count == before->records.count;
	for (size_t i = 0; same && i < now->records.count; i++)
		same = same_layout(&now->records.items[i], &before->records.items[i]);
	if (!same)
		return pfs_fail(err, PFS_MALFORMED,
				"more than its counters changed after it was merged");
	for (size_t i = 0; i < now->records.count; i++)
		if (!subtract_record(&now->arena, &now->records.items[i],
				     &before->records.items[i]))
			return pfs_fail_memory(err);
	if (before->traces.count)
		now->num_traces_seen = now->traces.count = 0;
	return true;
}
