/**
 * Requests on private files. The dispatcher calls these without the lock, and each sees to the
 * reply. A file is served on the spot while it is idle. Once the committer has a job for it, its
 * later requests queue up behind that job, so only one thread at a time touches it.
 */
#ifndef FS_FUSE_WRITING_H
#define FS_FUSE_WRITING_H

#include "fuse/filesystem.h"

struct uploads *uploads_create(void);
/** After the committer has ended. */
void uploads_destroy(struct uploads *uploads);

/** Needs the lock. Gives a descriptor that can write its own file, and returns an errno. */
int writing_open(struct filesystem *fs, pid_t opener, struct inode *inode,
		 struct fuse_file_info *info);

/* For descriptors from writing_open(). Without a request, a release gets no reply. */
void writing_write(fuse_req_t request, const struct fuse_file_info *info, struct pfs_bytes data,
		   uint64_t offset);
void writing_read(fuse_req_t request, const struct fuse_file_info *info, size_t size,
		  uint64_t offset);
void writing_resize(fuse_req_t request, const struct fuse_file_info *info, uint64_t size);
void writing_flush(fuse_req_t request, const struct fuse_file_info *info);
void writing_release(struct filesystem *fs, const struct fuse_file_info *info);

/** Merges what has arrived through mappings, logs the empty names, and saves. `request` may be
 * NULL. */
void writing_barrier(struct filesystem *fs, fuse_req_t request);

#endif
