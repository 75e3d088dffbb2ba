/* What must hold for any sample profile, tried on seeded random ones. */
#include "support.h"

#include <profilefs/sample.h>

#include <inttypes.h>

enum { NUM_SEEDS = 120, MAX_DEPTH = 4 };

/** What a profile may have. Each shape needs more of a format than the one before. */
enum shape { FITS_GCOV, FITS_RAW, PROBES, CONTEXTS, NUM_SHAPES };

struct generator {
	uint64_t state;
	enum shape shape;
	struct pfs_buffer out;
};

static const char *const names[] = { "main",  "f",     "f.cold",	  "x::y<int *>",
				     "a/b;c", "größe", "_Z1gv.__uniq.17", "..dots" };

static uint64_t below(struct generator *generator, uint64_t limit)
{
	generator->state += UINT64_C(0x9e3779b97f4a7c15);
	return pfs_hash_word(pfs_hash_word(generator->state)) % limit;
}

static uint64_t any_count(struct generator *generator)
{
	return below(generator, UINT64_C(1) << below(generator, generator->shape ? 64 : 40));
}

static const char *any_name(struct generator *generator)
{
	return names[below(generator, PFS_COUNT_OF(names))];
}

static void put_location(struct generator *generator)
{
	const uint64_t line = (below(generator, 5) + UINT16_MAX) % (UINT16_MAX + 1);
	const uint64_t discriminator =
		below(generator, 2) * (generator->shape ? UINT32_MAX : UINT16_MAX);
	pfs_buffer_printf(&generator->out, "%" PRIu64 ".%" PRIu64, line, discriminator);
}

static void start_line(struct generator *generator, int depth)
{
	pfs_buffer_printf(&generator->out, "%*s", depth, "");
	put_location(generator);
	pfs_buffer_string(&generator->out, ": ");
}

static void end_with_counted_names(struct generator *generator, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		const char *name = any_name(generator);
		pfs_buffer_printf(&generator->out, " %s:%" PRIu64, name, any_count(generator));
	}
	pfs_buffer_char(&generator->out, '\n');
}

/** Lines come in any order and may repeat. A name always has the same metadata. */
static void put_body(struct generator *generator, const char *name, int depth)
{
	struct pfs_buffer *out = &generator->out;
	for (uint64_t left = below(generator, 6); left > 0; left--) {
		start_line(generator, depth);
		const uint64_t choice = below(generator, 6);
		if (choice < 2 && depth < MAX_DEPTH) {
			const char *inlinee = any_name(generator);
			pfs_buffer_printf(out, "%s:%" PRIu64 "\n", inlinee, any_count(generator));
			put_body(generator, inlinee, depth + 1);
		} else if (choice == 2 && generator->shape >= PROBES) {
			pfs_buffer_string(out, "vtables");
			end_with_counted_names(generator, 2);
		} else {
			pfs_buffer_decimal(out, any_count(generator));
			end_with_counted_names(generator, below(generator, 4));
		}
	}
	if (generator->shape == PROBES || (generator->shape == CONTEXTS && depth == 1))
		pfs_buffer_printf(out, "%*s!CFGChecksum: %" PRIu64 "\n%*s!Attributes: %zu\n", depth,
				  "", pfs_guid(pfs_text_of(name)), depth, "", strlen(name) % 8);
}

static struct pfs_bytes random_text(uint64_t seed, enum shape shape)
{
	struct generator generator = { pfs_hash_word(seed), shape };
	for (uint64_t left = 1 + below(&generator, 8); left > 0; left--) {
		pfs_buffer_string(&generator.out, shape == CONTEXTS ? "[" : "");
		for (uint64_t i = shape == CONTEXTS ? below(&generator, 3) : 0; i > 0; i--) {
			pfs_buffer_printf(&generator.out, "%s:", any_name(&generator));
			put_location(&generator);
			pfs_buffer_string(&generator.out, " @ ");
		}
		const char *name = any_name(&generator);
		const uint64_t total = any_count(&generator), head = any_count(&generator);
		pfs_buffer_printf(&generator.out, "%s%s:%" PRIu64 ":%" PRIu64 "\n", name,
				  shape == CONTEXTS ? "]" : "", total, head);
		put_body(&generator, name, 1);
	}
	return unit_adopt(&generator.out);
}

static const struct pfs_profile *random_profile(uint64_t seed, enum shape shape)
{
	const struct pfs_profile *profile = unit_decode(random_text(seed, shape));
	if (shape != FITS_GCOV)
		return profile;
	// This makes the totals what gcov derives.
	const struct pfs_write_options gcov = { .encoding = PFS_AS_GCOV, .may_omit = true };
	return unit_decode(unit_write(profile, &gcov, NULL));
}

static void add(struct pfs_profile *sum, const struct pfs_profile *input, uint64_t weight)
{
	const struct unit_outcome outcome =
		unit_try_merge(sum, input, (struct pfs_merge){ .weight = weight });
	assert_true(outcome.merged);
	assert_int_equal(outcome.num_skipped, 0);
}

static void assert_same_file(const struct pfs_profile *a, const struct pfs_profile *b)
{
	unit_assert_same(unit_write(a, &unit_as_mounted, NULL),
			 unit_write(b, &unit_as_mounted, NULL));
}

static void what_is_written_is_read_back(void **state)
{
	const struct {
		enum shape richest;
		struct pfs_write_options options;
	} outputs[] = {
		{ CONTEXTS, { .encoding = PFS_AS_TEXT } },
		{ CONTEXTS, { .encoding = PFS_AS_EXTBINARY } },
		{ CONTEXTS, { .compress = true } },
		{ FITS_RAW, { .llvm = 13 } },
		{ FITS_RAW, { .encoding = PFS_AS_BINARY } },
		{ FITS_GCOV, { .gcov_version = 704 } },
		{ FITS_GCOV, { .gcov_version = 1 } },
		{ FITS_GCOV, { .gcov_version = 2 } },
		{ FITS_GCOV, { .gcov_version = 3 } },
	};
	for (uint64_t seed = 0; seed < NUM_SEEDS; seed++) {
		const enum shape shape = (enum shape)(seed % NUM_SHAPES);
		const struct pfs_profile *profile = random_profile(seed, shape);
		for (size_t i = 0; i < PFS_COUNT_OF(outputs); i++)
			if (shape <= outputs[i].richest)
				assert_string_equal(unit_text(unit_decode(unit_write(
							    profile, &outputs[i].options, NULL))),
						    unit_text(profile));
		unit_teardown(state);
	}
}

static void hashing_loses_only_the_names(void **state)
{
	for (uint64_t seed = 0; seed < NUM_SEEDS; seed++) {
		const struct pfs_profile *named =
			random_profile(seed, (enum shape)(seed % NUM_SHAPES));
		const struct pfs_write_options md5 = { .use_md5 = true };
		struct pfs_profile *mixed = unit_new(), *doubled = unit_new();
		add(mixed, unit_decode(unit_write(named, &md5, NULL)), 1);
		add(mixed, named, 1);
		add(doubled, named, 2);
		assert_string_equal(unit_text(mixed), unit_text(doubled));
		unit_teardown(state);
	}
}

static void order_and_grouping_do_not_matter(void **state)
{
	for (uint64_t seed = 0; seed < NUM_SEEDS; seed++) {
		const enum shape shape = (enum shape)(seed % NUM_SHAPES);
		struct pfs_profile *forward = unit_new(), *backward = unit_new(),
				   *shard = unit_new();
		for (uint64_t i = 0; i < 4; i++) {
			add(forward, random_profile(4 * seed + i, shape), 1);
			add(i < 2 ? backward : shard, random_profile(4 * seed + 3 - i, shape), 1);
		}
		add(backward, shard, 1);
		assert_same_file(forward, backward);
		unit_teardown(state);
	}
}

/** The reader and the merge add records up by separate means, so each checks the other. */
static void joined_text_equals_its_merged_parts(void **state)
{
	for (uint64_t seed = 0; seed < NUM_SEEDS; seed++) {
		struct pfs_profile *sum = unit_new();
		struct pfs_buffer joined = { 0 };
		for (uint64_t i = 0; i < 3; i++) {
			const struct pfs_bytes part =
				random_text(3 * seed + i, (enum shape)(seed % NUM_SHAPES));
			unit_add(sum, part);
			pfs_buffer_append(&joined, part.data, part.size);
		}
		assert_same_file(sum, unit_decode(unit_adopt(&joined)));
		unit_teardown(state);
	}
}

static void weight_n_equals_n_merges(void **state)
{
	for (uint64_t seed = 0; seed < NUM_SEEDS; seed++) {
		const enum shape shape = (enum shape)(seed % NUM_SHAPES);
		const struct pfs_profile *first = random_profile(~seed, shape);
		const struct pfs_profile *input = random_profile(seed, shape);
		struct pfs_profile *weighted = unit_new(), *repeated = unit_new();
		const uint64_t weight = 2 + seed % 7;
		add(weighted, first, 1);
		add(repeated, first, 1);
		add(weighted, input, weight);
		for (uint64_t i = 0; i < weight; i++)
			add(repeated, input, 1);
		assert_same_file(weighted, repeated);
		unit_teardown(state);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT_TEST(what_is_written_is_read_back),
		UNIT_TEST(hashing_loses_only_the_names),
		UNIT_TEST(order_and_grouping_do_not_matter),
		UNIT_TEST(joined_text_equals_its_merged_parts),
		UNIT_TEST(weight_n_equals_n_merges),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
