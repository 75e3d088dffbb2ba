/* A MemProf profile in the YAML that llvm-profdata 22 prints. */
#include "generate.h"

#include <inttypes.h>

/* One function in four allocates, so there are four times as many contexts as functions. */
enum {
	ALLOCATING_EVERY = 4,
	CONTEXTS_EACH = 16,
	CALL_SITES_EACH = 4,
	MIN_DEPTH = 6,
	MAX_DEPTH = 30
};

static uint64_t guid_of(uint32_t function)
{
	struct random random = random_for(FOR_NAME, function, 0);
	return random_next(&random);
}

static void write_frame(struct pfs_buffer *out, uint32_t function, uint32_t site)
{
	pfs_buffer_printf(out,
			  "          - { Function: 0x%016" PRIx64
			  ", LineOffset: %u, Column: %u, IsInlineFrame: false }\n",
			  guid_of(function), 1 + 3 * site, 5 + function % 20);
}

static void write_context(const struct workload *workload, uint32_t function, uint32_t context,
			  struct pfs_buffer *out)
{
	struct random random = random_for(FOR_COUNTS, function, context);
	pfs_buffer_string(out, "      - Callstack:\n");
	write_frame(out, function, CALL_SITES_EACH);
	// The context's number spells its first callers, so no two contexts are equal. From there
	// on a function mostly has one caller, so stacks share their roots, as real ones do.
	const uint32_t depth = MIN_DEPTH + random_below(&random, MAX_DEPTH - MIN_DEPTH);
	for (uint32_t level = 1; level < depth; level++, context /= CALL_SITES_EACH) {
		const uint32_t site = context % CALL_SITES_EACH;
		struct random edge = random_for(FOR_TARGET, function, site);
		function = random_below(&edge, workload->num_functions / level + 1) %
			   workload->num_functions;
		write_frame(out, function, site);
	}
	const uint64_t count = 1 + random_count(&random) / 256;
	const uint64_t size = count * 8 * random_long_tail(&random, 32);
	const bool cold = random_chance(&random, 20);
	pfs_buffer_printf(out,
			  "        MemInfoBlock:\n"
			  "          AllocCount: %" PRIu64 "\n"
			  "          TotalSize: %" PRIu64 "\n"
			  "          TotalLifetime: %" PRIu64 "\n"
			  "          TotalLifetimeAccessDensity: %" PRIu64 "\n",
			  count, size, count * (cold ? 300000 : 12), count * (cold ? 1 : 4000));
}

void write_memprof_yaml(const struct workload *workload, uint32_t file, struct pfs_buffer *out)
{
	(void)file;
	pfs_buffer_string(out, "---\nHeapProfileRecords:\n");
	for (uint32_t function = 0; function < workload->num_functions; function++) {
		pfs_buffer_printf(out, "  - GUID: 0x%016" PRIx64 "\n", guid_of(function));
		if (function % ALLOCATING_EVERY == 0) {
			pfs_buffer_string(out, "    AllocSites:\n");
			for (uint32_t context = 0; context < CONTEXTS_EACH; context++)
				write_context(workload, function, context, out);
		}
		pfs_buffer_string(out, "    CallSites:\n");
		for (uint32_t site = 0; site < CALL_SITES_EACH; site++) {
			pfs_buffer_string(out, "      - Frames:\n");
			write_frame(out, function, site);
		}
	}
	pfs_buffer_string(out, "...\n");
}
