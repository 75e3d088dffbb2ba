/* diff.tsv: the functions whose totals differ from the baseline's. */
#include "tree/renderers.h"

/** One side's functions, in order of ENTRY. */
struct side {
	struct view *view;
	const struct order *order;
	double grand_total;
	size_t next;
	struct pfs_buffer next_entry;
};

static void side_deinit(struct side *side)
{
	pfs_buffer_deinit(&side->next_entry);
}

static struct function *peek(const struct side *side)
{
	return side->next < side->order->count
		       ? view_function_at(side->view, side->order, side->next)
		       : NULL;
}

static void move_to(struct side *side, size_t number)
{
	side->next = number;
	side->next_entry.size = 0;
	if (peek(side))
		function_put_entry(&side->next_entry, peek(side));
}

static bool side_init(struct side *side, struct view *view, struct pfs_error *err)
{
	*side = (struct side){ view, view_order(view, ORDER_BY_ENTRY, err) };
	if (!side->order)
		return false;
	for (size_t i = 0; i < view->catalog.functions.count; i++)
		side->grand_total += (double)view_total(view, view->catalog.functions.items[i]);
	move_to(side, 0);
	return true;
}

/** As a percentage with six places. printf would take most of the table's time. */
static void put_share(struct pfs_buffer *out, double share)
{
	enum { PLACES = 6, UNIT = 1000000 };
	const uint64_t units = (uint64_t)(share * 200 * (double)UNIT + 1) / 2;
	pfs_buffer_char(out, '\t');
	pfs_buffer_decimal(out, units / UNIT);
	pfs_buffer_decimal(out, UNIT + units % UNIT);
	if (!out->failed)
		out->data[out->size - PLACES - 1] = '.';
}

static void put_row(struct rows *rows, const struct side sides[2], struct function *functions[2],
		    const char *status)
{
	uint64_t totals[2] = { 0 };
	double shares[2] = { 0 };
	for (size_t i = 0; i < 2; i++) {
		totals[i] = functions[i] ? view_total(sides[i].view, functions[i]) : 0;
		shares[i] = totals[i] ? (double)totals[i] / sides[i].grand_total : 0;
	}
	if (!status && totals[0] == totals[1])
		return;
	if (!status)
		status = shares[0] > shares[1] || (shares[0] >= shares[1] && totals[0] > totals[1])
				 ? "hotter"
				 : "colder";
	function_put_entry(rows->out, functions[functions[0] ? 0 : 1]);
	for (size_t i = 0; i < 2; i++) {
		pfs_buffer_char(rows->out, '\t');
		pfs_buffer_decimal(rows->out, totals[i]);
	}
	put_share(rows->out, shares[0]);
	put_share(rows->out, shares[1]);
	pfs_buffer_char(rows->out, '\t');
	pfs_buffer_string(rows->out, status);
	pfs_buffer_char(rows->out, '\n');
}

static struct function *twin_in(const struct side *side, const struct function *function)
{
	return catalog_find_exact(&side->view->catalog, function->guid, function->hash);
}

/** The function of this name on the other side, if the hashes of both are gone or new. */
static struct function *changed_twin(const struct side *own, const struct side *other,
				     const struct function *function)
{
	struct function *twin =
		function->shows_hash ? NULL : catalog_find(&other->view->catalog, function->guid);
	return twin && twin->guid == function->guid && !twin_in(own, twin) ? twin : NULL;
}

static void compare_present(struct rows *rows, const struct side sides[2],
			    struct function *function)
{
	struct function *pair[2] = { function, twin_in(&sides[1], function) };
	const char *status = NULL;
	if (!pair[1]) {
		pair[1] = changed_twin(&sides[0], &sides[1], function);
		status = pair[1] ? "hash changed" : "added";
	}
	put_row(rows, sides, pair, status);
}

void render_diff(struct rows *rows)
{
	PFS_AUTO(side_deinit) struct side present = { 0 };
	PFS_AUTO(side_deinit) struct side baseline = { 0 };
	if (!side_init(&present, rows->view, rows->err) ||
	    !side_init(&baseline, rows->view->baseline, rows->err))
		return;
	const struct side sides[2] = { present, baseline };
	while (peek(&present) || peek(&baseline)) {
		struct function *old = peek(&baseline);
		if (peek(&present) &&
		    (!old || pfs_text_compare(pfs_buffer_as_text(&present.next_entry),
					      pfs_buffer_as_text(&baseline.next_entry)) <= 0)) {
			compare_present(rows, sides, peek(&present));
			move_to(&present, present.next + 1);
			continue;
		}
		if (!twin_in(&present, old) && !changed_twin(&baseline, &present, old))
			put_row(rows, sides, (struct function *[]){ NULL, old }, "removed");
		move_to(&baseline, baseline.next + 1);
	}
	rows->out->failed |= present.next_entry.failed || baseline.next_entry.failed;
}
