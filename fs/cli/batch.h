/** Merges a list of files: threads decode side by side, and take turns to merge, in list order. */
#ifndef FS_CLI_BATCH_H
#define FS_CLI_BATCH_H

#include "cli/input_list.h"
#include "store/store.h"

/** What --instr and --sample ask for. */
enum wanted_kind { ANY_KIND, ONLY_SAMPLES, NO_SAMPLES };

/** Reports each bad input, and goes on. The store's journal has the totals. */
void batch_merge(struct store *store, const struct input_list *list, enum wanted_kind wanted,
		 size_t num_threads);

#endif
