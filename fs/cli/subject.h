/** The profile whose tree a command shows, with the one that it is compared to. */
#ifndef FS_CLI_SUBJECT_H
#define FS_CLI_SUBJECT_H

#include "cli/settings.h"
#include "tree/view.h"

struct subject {
	struct settings settings;
	const char *baseline_path;
	struct store *store;
	struct store *baseline_store;
	struct view *baseline;
};

#define BASELINE_HELP "  --baseline FILE        compare with FILE, in tables/diff.tsv and summary\n"

/** Opens the first operand, and the baseline. */
bool subject_open(struct subject *subject, struct pfs_error *err);
void subject_deinit(struct subject *subject);

#endif
