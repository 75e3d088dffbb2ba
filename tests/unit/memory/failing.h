/** Makes allocations fail, in test_*_memory programs. Those of shared libraries never do. */
#ifndef TESTS_UNIT_MEMORY_FAILING_H
#define TESTS_UNIT_MEMORY_FAILING_H

#include <stdbool.h>
#include <stddef.h>

/** Of the allocations from now on, the one with this number fails. The first is 1. */
void fail_allocation(size_t number);
/** Lets all succeed again, and tells whether that one was reached. */
bool allocation_failed(void);

#endif
