/* The linker's --wrap sends calls here. */
#include "failing.h"

#include "../support.h"

#include <stdatomic.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);

/** The allocation that takes this from 1 to 0 fails. */
static atomic_long countdown;

void fail_allocation(size_t number)
{
	countdown = (long)number;
}

bool allocation_failed(void)
{
	return atomic_exchange(&countdown, 0) <= 0;
}

static bool fails(void)
{
	return atomic_fetch_sub(&countdown, 1) == 1;
}

void *__wrap_malloc(size_t size)
{
	return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
	return fails() ? NULL : __real_realloc(block, size);
}

bool ran_out(bool succeeded, const struct pfs_error *err)
{
	const bool reached = allocation_failed();
	assert_int_equal(succeeded, !reached);
	if (reached)
		assert_int_equal(err->code, PFS_NO_MEMORY);
	return reached;
}

void sweep_decoding(struct pfs_bytes bytes)
{
	for (size_t attempt = 1;; attempt++) {
		struct pfs_error err;
		fail_allocation(attempt);
		PFS_AUTO(pfs_profile_cleanup) struct pfs_profile *profile =
			pfs_profile_decode(bytes, &(struct pfs_read_options){ 0 }, &err);
		if (!ran_out(profile != NULL, &err)) {
			assert_true(attempt > 1);
			break;
		}
	}
}

void sweep_encoding(const struct pfs_profile *profile, const struct pfs_write_options *options)
{
	for (size_t attempt = 1;; attempt++) {
		PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer out = { 0 };
		PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer notes = { 0 };
		struct pfs_error err;
		fail_allocation(attempt);
		const bool written = pfs_profile_encode(profile, options, &out, &notes, &err) &&
				     pfs_buffer_check(&notes, &err);
		if (!ran_out(written, &err)) {
			unit_assert_same(pfs_buffer_bytes(&out),
					 unit_write(profile, options, NULL));
			return;
		}
	}
}
