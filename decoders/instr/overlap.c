/* How alike two profiles are, as `llvm-profdata overlap` measures it. */
#include "instr/model.h"

struct comparison {
	const struct pfs_instr *profiles[2];
	double totals[2];
	size_t side;
	const struct pfs_record *record;
	double overlap;
};

/** Context-sensitive records count the same events again. */
static bool takes_part(const struct comparison *comparison, const struct pfs_record *record)
{
	return !(comparison->profiles[comparison->side]->flags & PFS_INSTR_IR &&
		 record->hash & PFS_HASH_CONTEXT_SENSITIVE);
}

static bool add_to_total(void *context, const struct pfs_record *record, struct pfs_error *err)
{
	(void)err;
	struct comparison *comparison = context;
	for (size_t i = 0; takes_part(comparison, record) && i < record->num_counters; i++)
		comparison->totals[comparison->side] += (double)pfs_record_counter(record, i);
	return true;
}

static bool add_shared(void *context, const struct pfs_record *other, struct pfs_error *err)
{
	(void)err;
	struct comparison *comparison = context;
	const struct pfs_record *record = comparison->record;
	if (other->hash != record->hash || other->num_counters != record->num_counters)
		return true;
	for (size_t i = 0; i < record->num_counters; i++) {
		const double share = (double)pfs_record_counter(record, i) / comparison->totals[0];
		const double other_share =
			(double)pfs_record_counter(other, i) / comparison->totals[1];
		comparison->overlap += PFS_MIN(share, other_share);
	}
	return true;
}

static bool compare_record(void *context, const struct pfs_record *record, struct pfs_error *err)
{
	struct comparison *comparison = context;
	comparison->record = record;
	return !takes_part(comparison, record) ||
	       pfs_instr_find(comparison->profiles[1], record->guid, add_shared, comparison, err);
}

bool pfs_instr_overlap(const struct pfs_instr *instr, const struct pfs_instr *other,
		       double *overlap, struct pfs_error *err)
{
	struct comparison comparison = { { instr, other } };
	for (; comparison.side < 2; comparison.side++)
		if (!pfs_instr_walk(comparison.profiles[comparison.side], add_to_total, &comparison,
				    err))
			return false;
	comparison.side = 0;
	const bool compared = comparison.totals[0] < 1 || comparison.totals[1] < 1 ||
			      pfs_instr_walk(instr, compare_record, &comparison, err);
	*overlap = comparison.overlap;
	return compared;
}
