#include "cli/subject.h"

#include "cli/report.h"

static bool open_baseline(struct subject *subject, struct pfs_error *err)
{
	const struct store_options options = { .source = subject->baseline_path,
					       .read_only = true,
					       .binaries = subject->settings.store.binaries };
	subject->baseline_store = store_open(&options, err);
	subject->baseline =
		subject->baseline_store ? view_create(subject->baseline_store, NULL, err) : NULL;
	PFS_AUTO(view_cleanup) struct view *view =
		subject->baseline ? view_create(subject->store, NULL, err) : NULL;
	if (!view || !view_open(view, err) || !view_open(subject->baseline, err))
		return false;
	const enum pfs_kind_id kind = view_main_kind(view),
			       other = view_main_kind(subject->baseline);
	if (kind == PFS_NUM_KINDS || other == PFS_NUM_KINDS)
		return true;
	const char *name = presenters[kind]->kind(view->states[kind]);
	const char *other_name = presenters[other]->kind(subject->baseline->states[other]);
	return strcmp(name, other_name) == 0 ||
	       pfs_fail(err, PFS_INCOMPATIBLE,
			"%s: a baseline of kind %s cannot be compared with a profile of kind %s",
			quote(subject->baseline_path).text, other_name, name);
}

bool subject_open(struct subject *subject, struct pfs_error *err)
{
	subject->settings.store.source = subject->settings.operands.list.items[0];
	subject->store = settings_open_store(&subject->settings, err);
	return subject->store && (!subject->baseline_path || open_baseline(subject, err));
}

void subject_deinit(struct subject *subject)
{
	view_release(subject->baseline);
	store_close(subject->baseline_store);
	store_close(subject->store);
	settings_deinit(&subject->settings);
}
