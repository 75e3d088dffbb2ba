/** Fork and join. */
#ifndef PROFILEFS_PARALLEL_H
#define PROFILEFS_PARALLEL_H

#include <stddef.h>

#define PFS_MAX_THREADS 16

/** Processors that we may use, up to PFS_MAX_THREADS. */
size_t pfs_num_processors(void);

/** How many threads are worth starting for `size` units of work, if each should get `share`. */
size_t pfs_num_tasks(size_t size, size_t share);

/**
 * Calls `task` with each number below `num_tasks` (at most PFS_MAX_THREADS), and waits for all.
 * A task that gets no thread runs on the caller's, so no task may wait for another to start.
 */
void pfs_parallel(size_t num_tasks, void (*task)(void *context, size_t number), void *context);

#endif
