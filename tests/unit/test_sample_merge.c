/* The rules of merging and converting sample profiles. */
#include "support.h"

#include <profilefs/sample.h>

static const struct pfs_sample *reread(const struct pfs_profile *profile,
				       const struct pfs_write_options *options)
{
	return unit_decode(unit_write(profile, options, NULL))->parts[PFS_SAMPLE];
}

static void assert_merge_refused(struct pfs_profile *sum, struct pfs_bytes input,
				 struct pfs_merge merge, const char *reason)
{
	const struct pfs_bytes before = unit_write(sum, &unit_as_mounted, NULL);
	const struct unit_outcome outcome = unit_try_merge(sum, unit_decode(input), merge);
	assert_false(outcome.merged);
	assert_int_equal(outcome.err.code, PFS_INCOMPATIBLE);
	unit_assert_contains(outcome.err.message, reason);
	unit_assert_same(unit_write(sum, &unit_as_mounted, NULL), before);
}

static void counts_are_weighted_and_saturate(void **state)
{
	(void)state;
	struct pfs_profile *sum = unit_new();
	unit_add(sum, unit_source("f:10:1\n 1: 5 g:1\n 3: 18446744073709551610\n"));
	const struct pfs_profile *input =
		unit_decode(unit_source("f:7:2\n 1: 1 g:2 h:9223372036854775808\n 2: i:4\n"
					"  0: 4\n 3: 2\n 1: vtables v:5\n"));
	const struct unit_outcome outcome =
		unit_try_merge(sum, input, (struct pfs_merge){ .weight = 3 });
	assert_string_equal(unit_text(sum),
			    "f:31:7\n 1: 8 h:18446744073709551615 g:7\n 1: vtables v:15 \n"
			    " 3: 18446744073709551615\n 2: i:12\n  0: 12\n");
	unit_assert_contains(outcome.notes, "saturated at 2^64-1 in f ");
}

static const char held_probes[] = "f:100:1\n 1: 10\n 2: g:90\n  1: 90\n  !CFGChecksum: 7\n"
				  " !CFGChecksum: 5\nh:1:1\n 1: 1\n !CFGChecksum: 8\n";
static const char stale_probes[] = "f:50:1\n 1: 20\n 2: g:30\n  1: 30\n  !CFGChecksum: 70\n"
				   " !CFGChecksum: 5\nh:4:4\n 1: 4\n !CFGChecksum: 80\n";

static void another_checksum_is_skipped_and_kept(void **state)
{
	(void)state;
	struct pfs_profile *sum = unit_new();
	unit_add(sum, unit_source(held_probes));
	assert_merge_refused(sum, unit_source(stale_probes), (struct pfs_merge){ .strict = true },
			     "g has another checksum");
	const struct unit_outcome outcome = unit_add(sum, unit_source(stale_probes));
	assert_string_equal(unit_text(sum),
			    "f:120:2\n 1: 30\n 2: g:90\n  1: 90\n  !CFGChecksum: 7\n"
			    " !CFGChecksum: 5\nh:1:1\n 1: 1\n !CFGChecksum: 8\n");
	assert_int_equal(outcome.num_skipped, 2);
	assert_string_equal(outcome.skipped, "f:30:0\n 2: g:30\n  1: 30\n  !CFGChecksum: 70\n"
					     " !CFGChecksum: 5\nh:4:4\n 1: 4\n !CFGChecksum: 80\n");
}

static void checksum_0_agrees_with_any_and_first_attributes_stay(void **state)
{
	(void)state;
	const char *inputs[] = {
		"f:1:0\n !CFGChecksum: 5\n !Attributes: 1\ng:0:0\n !CFGChecksum: 9\n",
		"f:2:0\n !CFGChecksum: 0\n !Attributes: 4\ng:0:0\n !CFGChecksum: 9\n"
	};
	for (size_t first = 0; first < 2; first++) {
		struct pfs_profile *sum = unit_new();
		unit_add(sum, unit_source(inputs[first]));
		assert_int_equal(unit_add(sum, unit_source(inputs[!first])).num_skipped, 0);
		unit_assert_contains(unit_text(sum),
				     first ? "f:3:0\n !CFGChecksum: 5\n !Attributes: 4\n"
					   : "f:3:0\n !CFGChecksum: 5\n !Attributes: 1\n");
	}
}

static void unlike_kinds_refuse_each_other_in_either_order(void **state)
{
	(void)state;
	const char *pairs[][3] = {
		{ "contexts.ext", "probes.ext", "context-sensitive samples" },
		{ "probes.ext", "plain.raw", "pseudo-probe samples" },
		{ "contexts.txt", "spin-704.gcov", "context-sensitive samples" },
	};
	for (size_t i = 0; i < 2 * PFS_COUNT_OF(pairs); i++) {
		struct pfs_profile *sum = unit_new();
		unit_add(sum, unit_fixture("sample", pairs[i / 2][i % 2]));
		assert_merge_refused(sum, unit_fixture("sample", pairs[i / 2][!(i % 2)]),
				     (struct pfs_merge){ 0 }, pairs[i / 2][2]);
	}
}

static void probes_and_lines_are_refused_in_one_text_too(void **state)
{
	(void)state;
	const char *texts[] = { unit_string(unit_fixture("sample", "probes.txt")),
				unit_string(unit_fixture("sample", "plain.txt")) };
	for (size_t first = 0; first < 2; first++) {
		struct pfs_buffer joined = { 0 };
		pfs_buffer_printf(&joined, "%s%s", texts[first], texts[!first]);
		unit_assert_refused(unit_adopt(&joined), PFS_MALFORMED, "cannot share a profile");
	}
}

static void a_profile_without_functions_goes_with_any(void **state)
{
	(void)state;
	const struct pfs_write_options sparse = { .sparse = true };
	const struct pfs_bytes empty =
		unit_write(unit_decode(unit_source("f:0:0\n")), &sparse, NULL);
	struct pfs_profile *sum = unit_mount(empty);
	unit_add(sum, unit_fixture("sample", "contexts.ext"));
	unit_add(sum, empty);
	assert_string_equal(unit_text(unit_decode(unit_write(sum, &unit_as_mounted, NULL))),
			    unit_string(unit_fixture("sample", "contexts.txt")));
}

static void hashed_and_named_functions_match_in_either_order(void **state)
{
	(void)state;
	struct pfs_profile *named = unit_new();
	unit_add(named, unit_fixture("sample", "plain.txt"));
	unit_add(named, unit_fixture("sample", "plain.txt"));
	const char *inputs[] = { "plain-md5.ext", "plain.txt" };
	for (size_t first = 0; first < 2; first++) {
		struct pfs_profile *sum = unit_new();
		unit_add(sum, unit_fixture("sample", inputs[first]));
		unit_add(sum, unit_fixture("sample", inputs[!first]));
		unit_assert_same(unit_write(sum, &unit_as_mounted, NULL),
				 unit_write(named, &unit_as_mounted, NULL));
	}
}

static void a_hashed_file_stays_hashed_and_learns_names(void **state)
{
	(void)state;
	struct pfs_profile *sum = unit_mount(unit_fixture("sample", "plain-md5.ext"));
	unit_add(sum, unit_fixture("sample", "plain.txt"));
	assert_true(reread(sum, &unit_as_mounted)->layout.hashed);
	assert_true(pfs_text_equal(pfs_names_find(&sum->names, UINT64_C(15822663052811949562)),
				   PFS_TEXT("main")));
}

static void a_stored_file_refuses_what_it_cannot_hold(void **state)
{
	(void)state;
	const char *cases[][3] = {
		{ "plain.raw", "plain-flags.ext", "raw binary, which cannot hold the flag" },
		{ "plain.raw", "vtables.txt", "vtable types" },
		{ "plain-llvm13.ext", "vtables.txt", "for LLVM 13" },
		{ "plain-2.gcov", "plain.txt", "gcov version 2, which cannot hold totals" },
		{ "vtables.ext", "plain-md5.ext", "only by the MD5" },
	};
	for (size_t i = 0; i < PFS_COUNT_OF(cases); i++)
		assert_merge_refused(unit_mount(unit_fixture("sample", cases[i][0])),
				     unit_fixture("sample", cases[i][1]), (struct pfs_merge){ 0 },
				     cases[i][2]);
	assert_merge_refused(unit_mount(unit_fixture("sample", "plain-2.gcov")),
			     unit_source("f:1:1\n 1.65536: 1\n"), (struct pfs_merge){ 0 },
			     "discriminator bits");
	const struct unit_outcome vtables =
		unit_add(unit_mount(unit_fixture("sample", "plain.ext")),
			 unit_fixture("sample", "vtables.txt"));
	unit_assert_contains(vtables.notes, "need LLVM 22");
}

static void a_new_file_is_gcov_only_from_gcov(void **state)
{
	(void)state;
	const struct {
		const char *inputs[2];
		const char *format;
		unsigned version;
	} cases[] = {
		{ { "spin-704.gcov" }, "sample-gcov", 704 },
		{ { "plain-2.gcov", "spin-704.gcov" }, "sample-gcov", 2 },
		{ { "plain.raw" }, "sample-extbinary", 103 },
		{ { "plain-3.gcov", "plain.txt" }, "sample-extbinary", 103 },
	};
	for (size_t i = 0; i < PFS_COUNT_OF(cases); i++) {
		struct pfs_profile *sum = unit_new();
		for (size_t j = 0; j < 2 && cases[i].inputs[j]; j++)
			unit_add(sum, unit_fixture("sample", cases[i].inputs[j]));
		// What was written once stays, whatever comes later.
		pfs_profile_mark_stored(sum, &unit_as_mounted);
		unit_add(sum, unit_fixture("sample", "plain-3.gcov"));
		const struct pfs_profile *read =
			unit_decode(unit_write(sum, &unit_as_mounted, NULL));
		assert_string_equal(read->format->name, cases[i].format);
		assert_int_equal(read->version, cases[i].version);
	}
}

static void a_file_for_gcc_does_not_inherit_version_704(void **state)
{
	(void)state;
	const struct pfs_profile *source = unit_decode(unit_fixture("sample", "spin-704.gcov"));
	struct pfs_write_options gcc = { .encoding = PFS_AS_GCOV, .may_omit = true };
	assert_int_equal(reread(source, &gcc)->layout.gcov_version, 2);
	gcc.gcov_version = 704;
	assert_int_equal(reread(source, &gcc)->layout.gcov_version, 704);
}

static const struct pfs_write_options as_gcov_3 = { .gcov_version = 3 };

/** A decoded gcov 3 file with one function. */
static const struct pfs_profile *hot_in(const char *file)
{
	struct pfs_profile *text = unit_decode(unit_source("hot:5:1\n 1: 5\n"));
	struct pfs_sample *sample = text->parts[PFS_SAMPLE];
	struct pfs_sample_name *name = &sample->names.items[sample->functions.items[0].name];
	name->file = pfs_text_of(file);
	name->key += name->file.size;
	return unit_decode(unit_write(text, &as_gcov_3, NULL));
}

static void a_function_without_a_file_joins_its_only_namesake(void **state)
{
	(void)state;
	const struct pfs_merge merge = { .output = &as_gcov_3 };
	const struct pfs_profile *inputs[] = { hot_in("a.c"), hot_in("") };
	for (size_t first = 0; first < 2; first++) {
		struct pfs_profile *sum = unit_new();
		assert_true(unit_try_merge(sum, inputs[first], merge).merged);
		assert_true(unit_try_merge(sum, inputs[!first], merge).merged);
		const struct pfs_sample *joined = reread(sum, &as_gcov_3);
		assert_int_equal(joined->functions.count, 1);
		assert_int_equal(joined->functions.items[0].body->count, 10);
		assert_int_equal(joined->names.items[joined->functions.items[0].name].file.size, 3);

		assert_true(unit_try_merge(sum, hot_in("b.c"), merge).merged);
		const char *notes;
		unit_write(sum, &as_gcov_3, &notes);
		unit_assert_contains(notes, "hot without a source file stays apart");
		assert_int_equal(reread(sum, &as_gcov_3)->functions.count, 3);
	}
}

static void flags_and_symbols_survive_other_inputs(void **state)
{
	(void)state;
	struct pfs_profile *sum = unit_new();
	unit_add(sum, unit_fixture("sample", "plain-flags.ext"));
	unit_add(sum, unit_source("f.__uniq.12:1:1\n"));
	unit_add(sum, unit_fixture("sample", "plain-flags.ext"));
	const struct pfs_sample *read = reread(sum, &unit_as_mounted);
	assert_int_equal(read->flags, PFS_SAMPLE_FLOW_SENSITIVE | PFS_SAMPLE_PARTIAL |
					      PFS_SAMPLE_UNIQUE_SUFFIXES);
	assert_int_equal(read->num_symbols, 3);
	assert_int_equal(
		reread(sum, &(struct pfs_write_options){ .drop_symbol_list = true })->num_symbols,
		0);
}

static void a_conversion_says_what_it_leaves_out(void **state)
{
	(void)state;
	const struct pfs_write_options gcov = { .encoding = PFS_AS_GCOV, .may_omit = true };
	const char *notes;
	const struct pfs_profile *source =
		unit_decode(unit_source("[a:1 @ f]:9:0\n 1.65537: 2\n 1: vtables v:1\n "
					"!Attributes: 1\n[f]:3:0\n 1.1: 3\n"));
	assert_string_equal(unit_text(unit_decode(unit_write(source, &gcov, &notes))),
			    "f:5:0\n 1.1: 5\n");
	assert_string_equal(
		notes,
		"gcov version 2 leaves out calling contexts (contexts to add up by function: 2)\n"
		"gcov version 2 leaves out inlining attributes (functions: 1)\n"
		"gcov version 2 leaves out vtable types (counts: 1)\n"
		"gcov version 2 leaves out totals other than the sum of a function's lines "
		"(functions: 1)\n"
		"gcov version 2 leaves out discriminator bits above the low 16 (locations: 1)\n"
		"gcc 12 and older ignore the samples of functions whose head count is 0: 2\n");
}

static bool is_called_from_main(const void *filter, struct pfs_text name)
{
	(void)filter;
	return pfs_text_starts_with(name, PFS_TEXT("main:2 @ parse"));
}

static void functions_can_be_selected(void **state)
{
	(void)state;
	const struct pfs_write_options sparse = { .sparse = true };
	const struct pfs_write_options filtered = { .keep_function = is_called_from_main };
	assert_int_equal(
		reread(unit_decode(unit_fixture("sample", "plain.txt")), &sparse)->functions.count,
		3);
	assert_int_equal(reread(unit_decode(unit_fixture("sample", "contexts.txt")), &filtered)
				 ->functions.count,
			 2);
}

static void working_sets_add_their_counts(void **state)
{
	(void)state;
	const struct pfs_profile *input = unit_decode(unit_fixture("sample", "spin-1.gcov"));
	const struct pfs_sample_working_set one =
		((const struct pfs_sample *)input->parts[PFS_SAMPLE])->working_set[0];
	assert_int_not_equal(one.min_count, 0);
	struct pfs_profile *sum = unit_mount(unit_fixture("sample", "spin-1.gcov"));
	assert_true(unit_try_merge(sum, input, (struct pfs_merge){ .weight = 2 }).merged);
	const struct pfs_sample_working_set three = reread(sum, &unit_as_mounted)->working_set[0];
	assert_int_equal(three.min_count, 3 * one.min_count);
	assert_int_equal(three.tens_of_instructions, one.tens_of_instructions);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT_TEST(counts_are_weighted_and_saturate),
		UNIT_TEST(another_checksum_is_skipped_and_kept),
		UNIT_TEST(checksum_0_agrees_with_any_and_first_attributes_stay),
		UNIT_TEST(unlike_kinds_refuse_each_other_in_either_order),
		UNIT_TEST(probes_and_lines_are_refused_in_one_text_too),
		UNIT_TEST(a_profile_without_functions_goes_with_any),
		UNIT_TEST(hashed_and_named_functions_match_in_either_order),
		UNIT_TEST(a_hashed_file_stays_hashed_and_learns_names),
		UNIT_TEST(a_stored_file_refuses_what_it_cannot_hold),
		UNIT_TEST(a_new_file_is_gcov_only_from_gcov),
		UNIT_TEST(a_file_for_gcc_does_not_inherit_version_704),
		UNIT_TEST(a_function_without_a_file_joins_its_only_namesake),
		UNIT_TEST(flags_and_symbols_survive_other_inputs),
		UNIT_TEST(a_conversion_says_what_it_leaves_out),
		UNIT_TEST(functions_can_be_selected),
		UNIT_TEST(working_sets_add_their_counts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
