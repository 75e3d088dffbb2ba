#include "fuse/listing.h"

#include <errno.h>
#include <linux/fuse.h>

bool listing_has_room(struct listing *listing, struct pfs_text name)
{
	const size_t header_size =
		listing->with_attributes ? FUSE_NAME_OFFSET_DIRENTPLUS : FUSE_NAME_OFFSET;
	const size_t size = FUSE_DIRENT_ALIGN(header_size + name.size);
	listing->full |= listing->reply.size + size > listing->max_size ||
			 !pfs_buffer_reserve(&listing->reply, size) ||
			 !pfs_vector_reserve(&listing->counted, 1);
	return !listing->full;
}

static void add(struct listing *listing, struct pfs_text name, uint64_t cookie,
		const struct fuse_entry_param *entry)
{
	char string[NAME_MAX + 1];
	memcpy(string, name.data, name.size);
	string[name.size] = '\0';
	struct pfs_buffer *reply = &listing->reply;
	char *room = (char *)reply->data + reply->size;
	const size_t left = reply->capacity - reply->size;
	reply->size += listing->with_attributes
			       ? fuse_add_direntry_plus(listing->request, room, left, string, entry,
							(off_t)cookie)
			       : fuse_add_direntry(listing->request, room, left, string,
						   &entry->attr, (off_t)cookie);
}

void listing_add(struct listing *listing, struct pfs_text name, mode_t type, uint64_t cookie,
		 struct inode *inode)
{
	if (cookie <= listing->after || !listing_has_room(listing, name))
		return;
	// An id of 0 tells the kernel that the entry has no attributes.
	struct fuse_entry_param entry = { .attr = { .st_mode = type } };
	const struct inode *directory = listing->directory;
	if (cookie <= COOKIE_PARENT)
		entry.attr.st_ino =
			(cookie == COOKIE_PARENT && directory->parent ? directory->parent
								      : directory)
				->number;
	else
		entry.attr.st_ino = path_hash(directory, name);
	if (inode) {
		entry = filesystem_entry(filesystem_of(listing->request), inode);
		listing->counted.items[listing->counted.count++] = inode;
	}
	add(listing, name, cookie, &entry);
}

void listing_begin(struct listing *listing)
{
	pfs_buffer_reserve(&listing->reply, PFS_MIN(listing->max_size, 4096));
	listing_add(listing, PFS_TEXT("."), S_IFDIR, COOKIE_SELF, NULL);
	listing_add(listing, PFS_TEXT(".."), S_IFDIR, COOKIE_PARENT, NULL);
}

void listing_reply(struct listing *listing, int errnum)
{
	struct filesystem *fs = filesystem_of(listing->request);
	// An empty reply would read as the end of the directory.
	if (errnum == 0 && listing->full && listing->reply.size == 0)
		errnum = ENOMEM;
	if (errnum)
		fuse_reply_err(listing->request, errnum);
	if (errnum || fuse_reply_buf(listing->request, (const char *)listing->reply.data,
				     listing->reply.size) != 0)
		for (size_t i = 0; i < listing->counted.count; i++)
			inodes_forget(&fs->inodes, listing->counted.items[i], 1);
	pfs_buffer_deinit(&listing->reply);
	pfs_vector_deinit(&listing->counted);
}
