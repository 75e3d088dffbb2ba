/** For tests of sample profiles. All that these return lasts until sample_test_teardown(). */
#ifndef TESTS_UNIT_SAMPLE_SUPPORT_H
#define TESTS_UNIT_SAMPLE_SUPPORT_H

#include <profilefs/sample.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SAMPLE_TEST(function) cmocka_unit_test_teardown(function, sample_test_teardown)
int sample_test_teardown(void **state);

/** What a mount writes, and a conversion to text. */
extern const struct pfs_write_options sample_as_mounted;
extern const struct pfs_write_options sample_as_text;

/** A heap copy of the exact size, so that a sanitizer sees any read past it. */
struct pfs_bytes sample_bytes(const void *data, size_t size);
struct pfs_bytes sample_source(const char *text);
/** Takes over a buffer. */
struct pfs_bytes sample_adopt(struct pfs_buffer *buffer);
const char *sample_string(struct pfs_bytes bytes);
/** From tests/data/sample. */
struct pfs_bytes sample_fixture(const char *name);

/** Takes over a profile, which may be NULL. */
struct pfs_profile *sample_keep(struct pfs_profile *profile);
struct pfs_profile *sample_try_decode(struct pfs_bytes bytes, struct pfs_error *err);
struct pfs_profile *sample_decode(struct pfs_bytes bytes);
/** An empty profile, or one that holds a file as a mount does. */
struct pfs_profile *sample_new(void);
struct pfs_profile *sample_mount(struct pfs_bytes bytes);

struct sample_outcome {
	bool merged;
	struct pfs_error err;
	uint64_t num_skipped;
	const char *skipped;
	const char *notes;
};

/** The weight defaults to 1, and the output to sample_as_mounted. */
struct sample_outcome sample_try_merge(struct pfs_profile *sum, const struct pfs_profile *input,
				       struct pfs_merge merge);
struct sample_outcome sample_add(struct pfs_profile *sum, struct pfs_bytes bytes);

/** `notes` may be NULL. */
struct pfs_bytes sample_write(const struct pfs_profile *profile,
			      const struct pfs_write_options *options, const char **notes);
const char *sample_text(const struct pfs_profile *profile);

void sample_assert_contains(const char *text, const char *part);
void sample_assert_same(struct pfs_bytes a, struct pfs_bytes b);
/** Returns the error. */
struct pfs_error sample_assert_refused(struct pfs_bytes bytes, enum pfs_code code,
				       const char *part);

#endif
