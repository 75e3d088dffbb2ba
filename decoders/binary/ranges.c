#include "binary/ranges.h"

#include <profilefs/sort.h>

/** A sweep from low addresses to high ones. */
struct sweep {
	struct pfs_range *open; /**< The ranges that have started, innermost last. */
	size_t num_open;
	uint64_t address;
	struct pfs_ranges pieces;
};

static void advance(struct sweep *sweep, uint64_t target)
{
	while (sweep->num_open && sweep->address < target) {
		const struct pfs_range *inner = &sweep->open[sweep->num_open - 1];
		const uint64_t end = PFS_MIN(inner->end, target);
		if (end > sweep->address) {
			sweep->pieces.list.items[sweep->pieces.list.count++] =
				(struct pfs_range){ sweep->address, end, inner->value };
			sweep->address = end;
		}
		sweep->num_open -= inner->end <= target;
	}
	sweep->address = target;
}

bool pfs_ranges_seal(struct pfs_ranges *ranges)
{
	const size_t count = ranges->list.count;
	PFS_AUTO_FREE struct pfs_keyed *order = pfs_allocate(count, sizeof(*order));
	PFS_AUTO_FREE struct pfs_range *open = pfs_allocate(count, sizeof(*open));
	if (!order || !open)
		return false;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct pfs_keyed){ ranges->list.items[i].start, i };
	// Each piece ends where a range starts or ends.
	struct sweep sweep = { .open = open };
	if (!pfs_sort_by_key(order, count) ||
	    !pfs_vector_reserve(&sweep.pieces.list, 2 * count + 1))
		return false;
	for (size_t i = 0; i < count; i++) {
		advance(&sweep, order[i].key);
		open[sweep.num_open++] = ranges->list.items[order[i].position];
	}
	advance(&sweep, UINT64_MAX);
	pfs_ranges_deinit(ranges);
	*ranges = sweep.pieces;
	return true;
}

bool pfs_ranges_find(const struct pfs_ranges *ranges, uint64_t address, uint32_t *value)
{
	for (size_t low = 0, high = ranges->list.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const struct pfs_range *range = &ranges->list.items[middle];
		if (address < range->start) {
			high = middle;
		} else if (address >= range->end) {
			low = middle + 1;
		} else {
			*value = range->value;
			return true;
		}
	}
	return false;
}

void pfs_ranges_deinit(struct pfs_ranges *ranges)
{
	pfs_vector_deinit(&ranges->list);
}
