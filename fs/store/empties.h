/**
 * Names that were opened for writing and have had no data. The runtime creates its file empty at
 * start-up and comes back at exit, so such a name means a killed program only at a barrier.
 */
#ifndef FS_STORE_EMPTIES_H
#define FS_STORE_EMPTIES_H

#include "store/store.h"

struct opening {
	const char *name;
	pid_t opener;
	/** Unrelated writers use the name, so one's data says nothing about another's. */
	bool is_common;
};

struct empty_name {
	char *name;
	pid_t opener;
	uint64_t key;
	struct receipt receipt;
};

struct empties {
	PFS_VECTOR(struct empty_name) names;
	struct pfs_index index;
};

/** False if memory ran out. */
bool empties_expect(struct empties *empties, struct opening opening);
/** If the name was logged as empty while this same process was still to write it, takes that back.
 */
void empties_fill(struct empties *empties, struct store *store, struct opening opening);

void empties_log_one(struct empties *empties, struct store *store, struct opening opening);
void empties_log_all(struct empties *empties, struct store *store);

void empties_deinit(struct empties *empties);

#endif
