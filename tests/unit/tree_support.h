/** For tests of the tree, without a mount. Views last until tree_teardown(). */
#ifndef TESTS_UNIT_TREE_SUPPORT_H
#define TESTS_UNIT_TREE_SUPPORT_H

#include "support.h"
#include "tree/tree.h"

#define TREE_TEST(function) cmocka_unit_test_teardown(function, tree_teardown)
int tree_teardown(void **state);

/** A read-only view of a file with these bytes. `baseline` may be NULL. */
struct view *tree_of(struct pfs_bytes bytes, struct view *baseline);

/** The node's `entry` is NULL if there is no such path. */
bool tree_try_find(struct view *view, const char *path, struct node *node, struct pfs_error *err);
struct node tree_find(struct view *view, const char *path);
/** A file's content, or a link's target. */
struct pfs_bytes tree_read_bytes(struct view *view, const char *path);
const char *tree_read(struct view *view, const char *path);
/** The names in a directory in the order of listing, each on a line. */
const char *tree_names(struct view *view, const char *path);

#endif
