/** The store's dealings with the file that it follows. */
#ifndef FS_STORE_SOURCE_H
#define FS_STORE_SOURCE_H

#include "store/store.h"

/** Opens the source and the output, and loads the first snapshot. */
bool source_open(struct store *store, struct pfs_error *err);

/** Gives a new snapshot if the followed file has changed, and NULL if it has not. */
bool source_reload(struct store *store, struct snapshot **snapshot, struct pfs_error *err);

/** Fails if writing the output would destroy a file that the store never read. */
bool source_check_output(const struct store *store, struct pfs_error *err);

#endif
