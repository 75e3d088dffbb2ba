/** For tests of any kind of profile. All that these return lasts until unit_teardown(). */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include <profilefs/profile.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define UNIT_TEST(function) cmocka_unit_test_teardown(function, unit_teardown)
int unit_teardown(void **state);

/** What a mount writes, and a conversion to text. */
extern const struct pfs_write_options unit_as_mounted;
extern const struct pfs_write_options unit_as_text;

/** A heap copy of the exact size, so that a sanitizer sees any read past it. */
struct pfs_bytes unit_bytes(const void *data, size_t size);
struct pfs_bytes unit_source(const char *text);
/** Takes over a buffer. */
struct pfs_bytes unit_adopt(struct pfs_buffer *buffer);
const char *unit_string(struct pfs_bytes bytes);
/** From tests/data/KIND. */
struct pfs_bytes unit_fixture(const char *kind, const char *name);

/** Takes over a profile, which may be NULL. */
struct pfs_profile *unit_keep(struct pfs_profile *profile);
struct pfs_profile *unit_try_decode(struct pfs_bytes bytes, struct pfs_error *err);
struct pfs_profile *unit_decode(struct pfs_bytes bytes);
/** An empty profile, or one that holds a file as a mount does. */
struct pfs_profile *unit_new(void);
struct pfs_profile *unit_mount(struct pfs_bytes bytes);

struct unit_outcome {
	bool merged;
	struct pfs_error err;
	uint64_t num_skipped;
	const char *skipped;
	const char *notes;
	const char *remarks;
};

/** The weight defaults to 1, and the output to unit_as_mounted. */
struct unit_outcome unit_try_merge(struct pfs_profile *sum, const struct pfs_profile *input,
				   struct pfs_merge merge);
struct unit_outcome unit_add(struct pfs_profile *sum, struct pfs_bytes bytes);

/** `notes` may be NULL. */
struct pfs_bytes unit_write(const struct pfs_profile *profile,
			    const struct pfs_write_options *options, const char **notes);
const char *unit_text(const struct pfs_profile *profile);

void unit_assert_contains(const char *text, const char *part);
void unit_assert_same(struct pfs_bytes a, struct pfs_bytes b);
/** Returns the error. */
struct pfs_error unit_assert_refused(struct pfs_bytes bytes, enum pfs_code code, const char *part);

#endif
