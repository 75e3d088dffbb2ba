/* How alike two profiles are, as `llvm-profdata overlap` measures it. */
#include "instr/model.h"

#include <profilefs/parallel.h>

struct side {
	_Alignas(PFS_CACHE_LINE) const struct pfs_instr *instr;
	double total;
	struct pfs_error err;
};

struct comparison {
	struct side sides[2];
	const struct pfs_record *record;
	double overlap;
};

/** Context-sensitive records count the same events again. */
static bool takes_part(const struct side *side, const struct pfs_record *record)
{
	return !(side->instr->flags & PFS_INSTR_IR && record->hash & PFS_HASH_CONTEXT_SENSITIVE);
}

static bool add_to_total(void *context, const struct pfs_record *record, struct pfs_error *err)
{
	(void)err;
	struct side *side = context;
	double total = 0;
	for (size_t i = 0; i < record->num_counters; i++)
		total += (double)pfs_record_counter(record, i);
	side->total += takes_part(side, record) ? total : 0;
	return true;
}

static void sum_side(void *sides, size_t number)
{
	struct side *side = (struct side *)sides + number;
	pfs_instr_walk(side->instr, add_to_total, side, &side->err);
}

static bool add_shared(void *context, const struct pfs_record *other, struct pfs_error *err)
{
	(void)err;
	struct comparison *comparison = context;
	const struct pfs_record *record = comparison->record;
	if (other->hash != record->hash || other->num_counters != record->num_counters)
		return true;
	for (size_t i = 0; i < record->num_counters; i++) {
		const double share =
			(double)pfs_record_counter(record, i) / comparison->sides[0].total;
		const double other_share =
			(double)pfs_record_counter(other, i) / comparison->sides[1].total;
		comparison->overlap += PFS_MIN(share, other_share);
	}
	return true;
}

static bool compare_record(void *context, const struct pfs_record *record, struct pfs_error *err)
{
	struct comparison *comparison = context;
	comparison->record = record;
	return !takes_part(comparison->sides, record) ||
	       pfs_instr_find(comparison->sides[1].instr, record->guid, add_shared, comparison,
			      err);
}

bool pfs_instr_overlap(const struct pfs_instr *instr, const struct pfs_instr *other,
		       double *overlap, struct pfs_error *err)
{
	struct comparison comparison = { { { instr }, { other } } };
	pfs_parallel(2, sum_side, comparison.sides);
	for (size_t i = 0; i < 2; i++) {
		if (comparison.sides[i].err.code != PFS_OK) {
			*err = comparison.sides[i].err;
			return false;
		}
	}
	const bool compared = comparison.sides[0].total < 1 || comparison.sides[1].total < 1 ||
			      pfs_instr_walk(instr, compare_record, &comparison, err);
	*overlap = comparison.overlap;
	return compared;
}
