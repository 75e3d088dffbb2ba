/**
 * Where a profile lives, and how it is replaced: a temporary file, fsync, rename, and fsync of
 * the directory. The temporary file has a fixed name and doubles as the lock, so writers of one
 * output take turns, and what a killed one leaves is cleared by the next.
 */
#ifndef FS_STORE_PLACE_H
#define FS_STORE_PLACE_H

#include <profilefs/error.h>

#include <limits.h>
#include <sys/stat.h>

#define TEMPORARY_SUFFIX ".profilefs-tmp"
#define ACL_ATTRIBUTE "system.posix_acl_access"

struct place {
	char *path;	  /**< Absolute, with symbolic links followed. */
	const char *name; /**< The last part of `path`. */
	int directory;	  /**< Open from the start, because a mount may come to cover the path. */
	int temporary;	  /**< Held while the place is locked. */
	char temporary_name[NAME_MAX + 1];
};

#define NO_PLACE ((struct place){ .directory = -1, .temporary = -1 })

/** The file need not exist; its directory must. */
bool place_open(struct place *place, const char *path, struct pfs_error *err);
void place_close(struct place *place);

/** Sets errno on failure. */
bool place_stat(const struct place *place, struct stat *status);

/** With an ACL, the group bits of the file's mode are only its mask. */
bool place_has_acl(const struct place *place);

/**
 * Waits for other writers. Locking twice is the same as once. If the file does not exist yet, it
 * will get at most `new_mode`.
 */
bool place_lock(struct place *place, mode_t new_mode, struct pfs_error *err);
void place_unlock(struct place *place);

/**
 * Replaces the locked file, keeping its mode and owner, or leaves it as it was. Unlocks either way.
 * `written` describes the new file.
 */
bool place_replace(struct place *place, struct pfs_bytes bytes, struct stat *written,
		   struct pfs_error *err);
/** Makes a replacement durable. */
bool place_sync(const struct place *place, struct pfs_error *err);

#endif
