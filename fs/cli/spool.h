/**
 * The private directory that `run` points the profile runtime at, and empties as it fills.
 *
 * A close proves nothing: the runtime opens its file again and again, or keeps it mapped. So a
 * file is first claimed, by renaming it, and then merged once a lease shows that nobody has it.
 */
#ifndef FS_CLI_SPOOL_H
#define FS_CLI_SPOOL_H

#include "store/store.h"

struct spool {
	struct store *store;
	char *path;
	int directory;
	/** An inotify descriptor; call spool_collect() when it is readable. */
	int watch;
	uint64_t num_claims;
	/** Claimed files that some process still had. They need another look soon. */
	PFS_VECTOR(char *) busy;
	/** A ring of files that were merged and emptied, to be deleted later. */
	char *emptied[256];
	uint64_t num_emptied;
	bool finishing;
	uint64_t num_left;
};

bool spool_open(struct spool *spool, struct store *store, struct pfs_error *err);
/** Merges the files that have been finished. */
void spool_collect(struct spool *spool);
/** Merges the rest, logs the empty files, and reports those that a process still has. */
void spool_finish(struct spool *spool);
/** Removes the directory, unless something was left in it. */
void spool_close(struct spool *spool);

#endif
