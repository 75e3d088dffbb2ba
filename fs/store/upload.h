/**
 * A file that is being written into the store. Its input is the bytes since the last successful
 * close; if bytes that are merged already change, as they do in continuous mode, the difference.
 */
#ifndef FS_STORE_UPLOAD_H
#define FS_STORE_UPLOAD_H

#include "store/store.h"

struct upload {
	struct input input;
	/** The writer can read or map the file, so merged bytes must stay. */
	bool readable;
	/** The file from offset `start` on. */
	struct pfs_buffer bytes;
	uint64_t start;
	/** How many of `bytes` are merged. */
	size_t merged_size;
	/** What those were when they were merged, once any of them has changed. */
	struct pfs_buffer earlier;
	/** Written to since the last close. */
	bool changed;
	/** Part of it is lost or folded, so writing more cannot mend it. */
	bool doomed;
};

static inline uint64_t upload_size(const struct upload *upload)
{
	return upload->start + upload->bytes.size;
}

/** A failure dooms the upload, and is left in its input. */
bool upload_write(struct upload *upload, uint64_t offset, struct pfs_bytes data);
bool upload_resize(struct upload *upload, uint64_t size);
struct pfs_bytes upload_read(const struct upload *upload, uint64_t offset, size_t size);

/** Whether it is time for upload_fold(), which is slow. */
bool upload_wants_folding(const struct upload *upload, size_t incoming_size);
bool upload_fold(struct upload *upload, const struct input_rules *rules);

/** Decodes what has changed. A failure is left in the input, for store_merge() to log. */
void upload_decode(struct upload *upload, const struct input_rules *rules);
/** Ends a close, once the input is saved or refused. */
void upload_settle(struct upload *upload);

void upload_deinit(struct upload *upload);

#endif
