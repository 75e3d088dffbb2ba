/* Fails each allocation in turn. */
#include "memory/failing.h"
#include "support.h"

#include <profilefs/sample.h>

static const char *const fixtures[] = {
	"contexts.txt",	   "vtables.txt",	  "plain.raw",	"plain.compact", "plain-zlib.ext",
	"plain-flags.ext", "contexts-llvm13.ext", "probes.ext", "plain-3.gcov",
};

static void decoding_fails_cleanly(void **state)
{
	(void)state;
	for (size_t i = 0; i < PFS_COUNT_OF(fixtures); i++)
		sweep_decoding(unit_fixture("sample", fixtures[i]));
}

static void encoding_fails_cleanly(void **state)
{
	(void)state;
	const struct pfs_write_options outputs[] = {
		{ .encoding = PFS_AS_TEXT, .may_omit = true, .sparse = true },
		{ .encoding = PFS_AS_BINARY, .may_omit = true },
		{ .encoding = PFS_AS_EXTBINARY, .compress = true },
		{ .gcov_version = 3, .may_omit = true },
	};
	for (size_t i = 0; i < PFS_COUNT_OF(outputs); i++) {
		sweep_encoding(unit_decode(unit_fixture("sample", "contexts.ext")), &outputs[i]);
		sweep_encoding(unit_decode(unit_fixture("sample", "plain-flags.ext")), &outputs[i]);
	}
}

static void sweep_merging(const char *held, struct pfs_bytes bytes)
{
	const struct pfs_profile *input = unit_decode(bytes);
	struct pfs_profile *expected = unit_mount(unit_fixture("sample", held));
	const struct pfs_bytes before = unit_write(expected, &unit_as_mounted, NULL);
	unit_add(expected, bytes);
	for (size_t attempt = 1;; attempt++) {
		struct pfs_profile *sum = unit_mount(unit_fixture("sample", held));
		PFS_AUTO(pfs_merge_deinit)
		struct pfs_merge merge = { .weight = 1, .output = &unit_as_mounted };
		struct pfs_error err;
		fail_allocation(attempt);
		const bool failed = ran_out(pfs_profile_merge(sum, input, &merge, &err), &err);
		if (failed) {
			unit_assert_same(unit_write(sum, &unit_as_mounted, NULL), before);
			unit_add(sum, bytes);
		}
		unit_assert_same(unit_write(sum, &unit_as_mounted, NULL),
				 unit_write(expected, &unit_as_mounted, NULL));
		if (!failed)
			return;
	}
}

static void a_merge_is_whole_or_not_at_all(void **state)
{
	(void)state;
	sweep_merging("vtables.ext", unit_fixture("sample", "plain-flags.ext"));
	sweep_merging("plain-md5.ext", unit_fixture("sample", "vtables.txt"));
	sweep_merging("plain-3.gcov", unit_fixture("sample", "spin-1.gcov"));
	sweep_merging("contexts.ext", unit_source("[main:2 @ parse]:1:1\n !CFGChecksum: 1\n"
						  "[new:1 @ newer]:2:2\n !CFGChecksum: 2\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT_TEST(decoding_fails_cleanly),
		UNIT_TEST(encoding_fails_cleanly),
		UNIT_TEST(a_merge_is_whole_or_not_at_all),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
