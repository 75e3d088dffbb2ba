/* Runs every fuzz target on the seeds, and on the inputs that once made one fail. */
#include "../fuzz/targets.h"

#include <fts.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

/** Returns a bit for each target that took the file. */
static uint64_t replay_file(const char *path, size_t size)
{
	PFS_AUTO_FREE uint8_t *data = malloc(PFS_MAX(size, 1)); // Exact, so ASan sees overreads.
	FILE *stream = fopen(path, "r");
	assert_non_null(stream);
	assert_int_equal(fread(data, 1, size, stream), size);
	fclose(stream);

	fprintf(stderr, "%s\n", path); // A failure aborts, and the last line names the culprit.
	uint64_t takers = 0;
	for (size_t target = 0; fuzz_target_name(target); target++)
		if (fuzz_target_run(target, (struct pfs_bytes){ data, size }))
			takers |= UINT64_C(1) << target;
	return takers;
}

static uint64_t replay_directory(char *directory)
{
	uint64_t takers = 0;
	FTS *walk = fts_open((char *[]){ directory, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	assert_non_null(walk);
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		assert_int_equal(entry->fts_errno, 0);
		if (entry->fts_info == FTS_F)
			takers |= replay_file(entry->fts_path, (size_t)entry->fts_statp->st_size);
	}
	fts_close(walk);
	return takers;
}

static void every_target_has_seeds_and_survives_them(void **state)
{
	(void)state;
	const uint64_t takers = replay_directory((char[]){ "tests/data" });
	for (size_t target = 0; fuzz_target_name(target); target++)
		if (!(takers >> target & 1))
			fail_msg("tests/data has no seed for '%s'", fuzz_target_name(target));
}

static void findings_stay_fixed(void **state)
{
	(void)state;
	replay_directory((char[]){ "tests/fuzz/findings" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_target_has_seeds_and_survives_them),
		cmocka_unit_test(findings_stay_fixed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
