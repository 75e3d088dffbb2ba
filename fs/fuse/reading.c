#include "fuse/reading.h"

#include "fuse/refresh.h"

#include <errno.h>
#include <poll.h>

static bool is_slow_to_render(const struct node *node)
{
	return node_type(node) == NODE_FILE && node_scope(node) == SCOPE_PROFILE;
}

/** The child's inode, if there is one that is current. */
static struct inode *find_current(struct filesystem *fs, struct inode *parent, struct pfs_text name)
{
	struct inode *inode = inodes_find(&fs->inodes, parent, name);
	return inode && refresh_inode(fs, inode) ? inode : NULL;
}

/** Takes the content. The inode is detached. */
static struct inode *create_inode(struct filesystem *fs, struct inode *parent, struct pfs_text name,
				  const struct node *node, struct pfs_buffer *content)
{
	struct inode *inode = inodes_create(&fs->inodes, parent, name, INODE_TREE);
	if (!inode)
		return NULL;
	inode->tree = (struct tree_state){ *node, fs->generation, fs->view->snapshot->time };
	if (node_scope(node) == SCOPE_STORE)
		clock_gettime(CLOCK_REALTIME, &inode->tree.time);
	inode->size = content->size;
	if (content->size) {
		uint8_t *fitted = realloc(content->data, content->size);
		inode->tree.content = fitted ? fitted : content->data;
		*content = (struct pfs_buffer){ 0 };
	}
	fs->view_in_use |= node_scope(node) == SCOPE_FUNCTION;
	return inode;
}

/** The inode for a node of the present view that is quick to render. NULL on failure. */
static struct inode *inode_for(struct filesystem *fs, struct inode *parent, struct pfs_text name,
			       const struct node *node, struct pfs_error *err)
{
	struct inode *known = find_current(fs, parent, name);
	if (known && node_scope(node) != SCOPE_STORE)
		return known;
	PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer content = { 0 };
	if (node_type(node) != NODE_DIRECTORY && !tree_render(fs->view, node, &content, err))
		return NULL;
	if (known && inode_has_content(known, &content))
		return known;
	if (known)
		inodes_detach(&fs->inodes, known);
	struct inode *inode = create_inode(fs, parent, name, node, &content);
	if (inode)
		inodes_attach(&fs->inodes, inode);
	else
		pfs_fail_memory(err);
	return inode;
}

/** A request that waits for the renderer, which works on `view` without the lock. */
struct slow_request {
	struct job job;
	struct view *view;
	struct node node;
	/** Either a listing, */
	struct listing listing;
	/** or a lookup. */
	fuse_req_t request;
	struct inode *parent;
	char name[NAME_MAX + 1];
};

static struct slow_request *start_slow_request(struct filesystem *fs, const struct node *node,
					       void (*run)(struct filesystem *, struct job *))
{
	struct slow_request *slow = calloc(1, sizeof(*slow));
	if (slow) {
		slow->job.run = run;
		slow->view = view_hold(fs->view);
		slow->node = *node;
	}
	return slow;
}

static void end_slow_request(struct slow_request *const *slow)
{
	view_release((*slow)->view);
	free(*slow);
}

static void render_and_reply(struct filesystem *fs, struct job *job)
{
	PFS_AUTO(end_slow_request) struct slow_request *slow = (struct slow_request *)job;
	PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer content = { 0 };
	struct pfs_error err;
	const bool rendered = tree_render(slow->view, &slow->node, &content, &err);

	LOCK_FILESYSTEM(fs);
	const struct pfs_text name = pfs_text_of(slow->name);
	struct inode *inode = find_current(fs, slow->parent, name);
	if (!inode && rendered) {
		inode = create_inode(fs, slow->parent, name, &slow->node, &content);
		// After a merge it serves this one lookup, which began before that merge.
		if (inode && slow->view == fs->view)
			inodes_attach(&fs->inodes, inode);
	}
	filesystem_reply_entry(fs, slow->request, inode, rendered ? ENOMEM : errno_of(&err));
}

void reading_lookup(struct filesystem *fs, fuse_req_t request, struct inode *parent,
		    const char *name)
{
	const struct pfs_text text = pfs_text_of(name);
	struct pfs_error err = { PFS_OK };
	struct node node = { 0 };
	if (!refresh_inode(fs, parent) ||
	    !tree_lookup(fs->view, &parent->tree.node, text, &node, &err) || !node.entry) {
		fuse_reply_err(request, err.code == PFS_OK ? ENOENT : errno_of(&err));
		return;
	}
	if (!is_slow_to_render(&node) || find_current(fs, parent, text)) {
		struct inode *inode = inode_for(fs, parent, text, &node, &err);
		filesystem_reply_entry(fs, request, inode, errno_of(&err));
		return;
	}
	struct slow_request *slow = start_slow_request(fs, &node, render_and_reply);
	if (!slow) {
		fuse_reply_err(request, ENOMEM);
		return;
	}
	slow->request = request;
	slow->parent = parent; // The kernel holds it until we reply.
	memcpy(slow->name, name, text.size);
	queue_push(&fs->rendering, &slow->job);
}

static bool add_child(void *context, struct pfs_text name, const struct node *child,
		      uint64_t cookie)
{
	static const mode_t types[] = {
		[NODE_FILE] = S_IFREG, [NODE_DIRECTORY] = S_IFDIR, [NODE_LINK] = S_IFLNK
	};
	struct listing *listing = context;
	if (!listing_has_room(listing, name))
		return false;
	// Attributes include the size, so giving them for a table would make plain `ls` render it.
	const bool cheap = node_type(child) != NODE_FILE || node_scope(child) < SCOPE_PROFILE;
	struct pfs_error ignored; // Its lookup will meet it again, and report it.
	struct inode *inode = listing->with_attributes && cheap
				      ? inode_for(filesystem_of(listing->request),
						  listing->directory, name, child, &ignored)
				      : NULL;
	listing_add(listing, name, types[node_type(child)], cookie, inode);
	return true;
}

static void list_now(struct filesystem *fs, struct listing *listing)
{
	struct inode *directory = listing->directory;
	struct pfs_error err = { PFS_OK };
	if (refresh_inode(fs, directory) &&
	    tree_list(fs->view, &directory->tree.node, listing->after, add_child, listing, &err) &&
	    node_scope(&directory->tree.node) == SCOPE_FUNCTION && !directory->tree.listing)
		directory->tree.listing = refresh_hash_listing(fs, directory);
	listing_reply(listing, errno_of(&err));
}

static bool stop_at_once(void *context, struct pfs_text name, const struct node *child,
			 uint64_t cookie)
{
	(void)context;
	(void)name;
	(void)child;
	(void)cookie;
	return false;
}

static void sort_and_list(struct filesystem *fs, struct job *job)
{
	PFS_AUTO(end_slow_request) struct slow_request *slow = (struct slow_request *)job;
	struct pfs_error ignored; // The listing will meet it again, and report it.
	tree_list(slow->view, &slow->node, 0, stop_at_once, NULL, &ignored);
	LOCK_FILESYSTEM(fs);
	list_now(fs, &slow->listing);
}

void reading_list(struct filesystem *fs, struct listing *listing)
{
	const struct node *node = &listing->directory->tree.node;
	struct slow_request *slow =
		node_scope(node) == SCOPE_PROFILE && !tree_is_quick_to_list(fs->view, node)
			? start_slow_request(fs, node, sort_and_list)
			: NULL;
	if (!slow) {
		list_now(fs, listing);
		return;
	}
	slow->listing = *listing;
	queue_push(&fs->rendering, &slow->job);
}

void *reading_serve_slow_requests(void *filesystem)
{
	struct filesystem *fs = filesystem;
	for (bool closed = false; !closed;) {
		poll(&(struct pollfd){ fs->rendering.ready, POLLIN }, 1, -1);
		for (struct job *job = queue_take_all(&fs->rendering, &closed), *next; job;
		     job = next) {
			next = job->next;
			job->run(fs, job);
		}
	}
	return NULL;
}
