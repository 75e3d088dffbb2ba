/* The libFuzzer program. FUZZ_TARGET is a target's number; without it, the targets are listed. */
#include "targets.h"

#include <stdio.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	(void)argc, (void)argv;
	const char *number = getenv("FUZZ_TARGET");
	if (!number) {
		for (size_t i = 0; fuzz_target_name(i); i++)
			printf("%zu %s\n", i, fuzz_target_name(i));
		exit(EXIT_SUCCESS);
	}
	target = strtoul(number, NULL, 10);
	if (!fuzz_target_name(target)) {
		fprintf(stderr, "there is no target %s\n", number);
		exit(EXIT_FAILURE);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// -1 keeps an input out of the corpus.
	return fuzz_target_run(target, (struct pfs_bytes){ data, size }) ? 0 : -1;
}
