/** Makes allocations fail, in test_*_memory programs. Those of shared libraries never do. */
#ifndef TESTS_UNIT_MEMORY_FAILING_H
#define TESTS_UNIT_MEMORY_FAILING_H

#include <profilefs/profile.h>

/** Of the allocations from now on, the one with this number fails. The first is 1. */
void fail_allocation(size_t number);
/** Lets all succeed again, and tells whether that one was reached. */
bool allocation_failed(void);
/** Ends an attempt. True if it reached the failing allocation, and so has to be repeated. */
bool ran_out(bool succeeded, const struct pfs_error *err);

/* These fail each allocation in turn. */
void sweep_decoding(struct pfs_bytes bytes);
void sweep_encoding(const struct pfs_profile *profile, const struct pfs_write_options *options);

#endif
