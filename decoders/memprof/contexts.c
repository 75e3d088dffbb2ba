/* Counts each allocation context once, though every function of its inline chain has a copy. */
#include "memprof/model.h"

/**
 * How well a copy stands for the others; higher is better. The best is that of the function which
 * holds the call in the binary. A function that is twice in the chain has two copies, so is worst.
 */
static uint32_t merit_of(const struct pfs_memprof *memprof, const struct pfs_memprof_alloc *alloc)
{
	const uint64_t guid = memprof->records.items[alloc->record].guid;
	uint32_t stack = alloc->stack, merit = 0;
	const struct pfs_memprof_frame *frame;
	for (uint32_t depth = 1; (frame = pfs_memprof_next_frame(memprof, &stack)); depth++) {
		if (frame->guid == guid && merit)
			return 0;
		if (frame->guid == guid)
			merit = depth;
		if (!frame->is_inline)
			break;
	}
	return merit;
}

static bool is_better(const struct pfs_memprof *memprof, const struct pfs_memprof_alloc *alloc,
		      const struct pfs_memprof_alloc *rival)
{
	const uint32_t merit = merit_of(memprof, alloc), rival_merit = merit_of(memprof, rival);
	const struct pfs_memprof_record *records = memprof->records.items;
	return merit != rival_merit ? merit > rival_merit
				    : records[alloc->record].guid < records[rival->record].guid;
}

bool *pfs_memprof_mark_contexts(const struct pfs_memprof *memprof)
{
	const struct pfs_memprof_alloc *allocs = memprof->allocs.items;
	const size_t count = memprof->allocs.count;
	PFS_AUTO_FREE bool *marks = pfs_allocate(count, sizeof(*marks));
	PFS_AUTO_FREE struct pfs_keyed *order = pfs_allocate(count, sizeof(*order));
	if (!marks || !order)
		return NULL;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct pfs_keyed){ allocs[i].stack, i };
	if (!pfs_sort_by_key(order, count))
		return NULL;
	for (size_t start = 0, end = 0; start < count; start = end) {
		const struct pfs_memprof_alloc *best = &allocs[order[start].position];
		while (++end < count && order[end].key == order[start].key) {
			const struct pfs_memprof_alloc *alloc = &allocs[order[end].position];
			if (alloc->record != allocs[order[end - 1].position].record &&
			    is_better(memprof, alloc, best))
				best = alloc;
		}
		for (size_t i = start; i < end; i++)
			marks[order[i].position] = allocs[order[i].position].record == best->record;
	}
	return PFS_TAKE(marks);
}

uint64_t pfs_memprof_total(const struct pfs_memprof *memprof, const bool *marks, unsigned field)
{
	uint64_t total = 0;
	for (size_t i = 0; i < memprof->allocs.count; i++)
		if (marks[i])
			total = pfs_saturating_add(total, memprof->allocs.items[i].fields[field]);
	return total;
}
