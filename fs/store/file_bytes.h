/** A file's whole content in memory. */
#ifndef FS_STORE_FILE_BYTES_H
#define FS_STORE_FILE_BYTES_H

#include <profilefs/buffer.h>

#include <sys/stat.h>

/** Appends what `fd` holds, a private copy that no other program can change. */
bool file_read_all(int fd, struct pfs_buffer *content, struct pfs_error *err);
/** Appends up to `size` bytes, and tells how many there were. 0 is the end. */
bool file_read_some(int fd, size_t size, struct pfs_buffer *content, size_t *num_read,
		    struct pfs_error *err);
/** Sets errno on failure. */
bool file_write_all(int fd, struct pfs_bytes bytes);

/** Whether a process has the file open for writing, or mapped so. Unknown counts as no. */
bool file_has_writers(int fd);

bool file_is_same(const struct stat *a, const struct stat *b);

/** Closes a descriptor unless it is negative. For PFS_AUTO. */
void file_close(const int *fd);

#endif
