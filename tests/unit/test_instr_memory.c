/* Fails each allocation in turn, from decoding to the files of the tree. */
#include "instr_support.h"
#include "memory/failing.h"
#include "tree_support.h"

#include <profilefs/lines.h>

static void decoding_fails_cleanly(void **state)
{
	(void)state;
	for (const char *const *name = instr_fixtures; *name; name++)
		sweep_decoding(instr_fixture(*name));
}

static void encoding_fails_cleanly(void **state)
{
	(void)state;
	struct pfs_profile *sum = unit_mount(instr_fixture("rich-22.profdata"));
	unit_add(sum, instr_text(":csir main 0x1000000000000000 1 5 $1 1"));
	sweep_encoding(sum, &unit_as_mounted);
	sweep_encoding(sum, &unit_as_text);
	sweep_encoding(sum, &(struct pfs_write_options){ .llvm = 23, .sparse = true });
}

static void sweep_merging(struct pfs_bytes held, struct pfs_bytes bytes)
{
	const struct pfs_profile *input = unit_decode(bytes);
	struct pfs_profile *expected = instr_load(held);
	const struct pfs_bytes before = instr_write(expected);
	const char *skipped = unit_add(expected, bytes).skipped;
	for (size_t attempt = 1;; attempt++) {
		struct pfs_profile *sum = instr_load(held);
		PFS_AUTO(pfs_merge_deinit) struct pfs_merge merge = { 1,
								      .output = &unit_as_mounted };
		struct pfs_error err;
		fail_allocation(attempt);
		const bool merged = pfs_profile_merge(sum, input, &merge, &err);
		const bool reached = allocation_failed();
		if (merged) {
			// Losing a remark is no reason to refuse an input.
			assert_int_equal(reached, merge.remarks.failed);
			assert_string_equal(unit_string(unit_adopt(&merge.skipped)), skipped);
		} else {
			assert_int_equal(err.code, PFS_NO_MEMORY);
			unit_assert_same(instr_write(sum), before);
			unit_add(sum, bytes);
		}
		unit_assert_same(instr_write(sum), instr_write(expected));
		if (!reached)
			return;
	}
}

static void a_merge_is_whole_or_not_at_all(void **state)
{
	(void)state;
	for (const char *const *name = instr_fixtures; *name; name++)
		sweep_merging(instr_text(""), instr_fixture(*name));
	sweep_merging(instr_fixture("ir-14.profdata"), instr_fixture("vtables-22.profraw"));
	sweep_merging(instr_fixture("vtables-22.profraw"), instr_fixture("rich-22.profdata"));
	sweep_merging(instr_fixture("front-end-22.profraw"), instr_fixture("mcdc-22.profraw"));
	sweep_merging(instr_text("f 1 1 1 1 1 1 1 8:1 g 1 1 1"),
		      instr_text("f 1 1 1 1 1 2 0 0 g 1 2 1 1 g 2 1 1 $1 1 h 1 1 1 1 0 1 1 f:1"));
}

static struct view *fresh_view(struct pfs_bytes bytes)
{
	return tree_of(bytes, tree_of(instr_fixture("ir-14.profdata"), NULL));
}

/** After a failure the same view must still give the right content. */
static void sweep_file(struct pfs_bytes bytes, const char *path)
{
	const struct pfs_bytes expected = tree_read_bytes(fresh_view(bytes), path);
	for (size_t attempt = 1;; attempt++) {
		struct view *view = fresh_view(bytes);
		PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer out = { 0 };
		struct node node;
		struct pfs_error err;
		fail_allocation(attempt);
		const bool rendered = tree_try_find(view, path, &node, &err) && node.entry &&
				      tree_render(view, &node, &out, &err);
		const bool reached = allocation_failed();
		if (!rendered)
			assert_int_equal(err.code, PFS_NO_MEMORY);
		const struct pfs_bytes content =
			rendered ? pfs_buffer_bytes(&out) : tree_read_bytes(view, path);
		// `info` names the temporary file, which differs only in its letters.
		assert_int_equal(content.size, expected.size);
		if (strcmp(path, "info") != 0)
			unit_assert_same(content, expected);
		if (!reached)
			return;
	}
}

static void sweep_tree(struct pfs_bytes bytes, struct view *view, const char *path)
{
	const struct node node = tree_find(view, path);
	if (node_type(&node) != NODE_DIRECTORY) {
		sweep_file(bytes, path);
		return;
	}
	struct pfs_lines names = pfs_lines_of(unit_source(tree_names(view, path)));
	for (struct pfs_text name; pfs_lines_next(&names, &name);) {
		struct pfs_buffer child = { 0 };
		pfs_buffer_printf(&child, "%s%s%.*s", path, *path ? "/" : "", (int)name.size,
				  name.data);
		sweep_tree(bytes, view, unit_string(unit_adopt(&child)));
	}
}

static void reading_any_file_fails_cleanly(void **state)
{
	(void)state;
	const struct pfs_bytes profiles[] = { instr_fixture("rich-22.profdata"),
					      instr_fixture("mcdc-22.profraw") };
	for (size_t i = 0; i < PFS_COUNT_OF(profiles); i++)
		sweep_tree(profiles[i], fresh_view(profiles[i]), "");
}

/** With so many hashes the catalog grows, and so can fail, between two records of one name. */
static void a_lookup_that_failed_halfway_is_repeated(void **state)
{
	(void)state;
	struct pfs_buffer words = { 0 };
	for (int hash = 1; hash <= 32; hash++)
		pfs_buffer_printf(&words, "f %d 1 1 ", hash);
	sweep_file(instr_text(unit_string(unit_adopt(&words))),
		   "functions/f#0000000000000020/hash");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(decoding_fails_cleanly),
		TREE_TEST(encoding_fails_cleanly),
		TREE_TEST(a_merge_is_whole_or_not_at_all),
		TREE_TEST(reading_any_file_fails_cleanly),
		TREE_TEST(a_lookup_that_failed_halfway_is_repeated),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
