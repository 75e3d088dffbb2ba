/* Sample profiles as text. The driver has llvm-profdata turn them into the binary format. */
#include "generate.h"

#include <inttypes.h>

/* The proportions are those of the AutoFDO profiles of Android's system libraries. */
enum {
	MEAN_LINES = 5,
	MAX_INLINE_DEPTH = 14,
	UNSAMPLED_PERCENT = 35,
	CALL_PERCENT = 3,
	SHARED_PERCENT = 15,	  // Functions, such as templates, that many libraries have.
	LIBRARY_STRIDE = 1 << 18, // Function ids are divided among libraries. Library 0 is shared.
};

struct library {
	uint32_t first_function;
	uint32_t num_functions;
	struct random counts;
	struct pfs_buffer *out;
};

static uint32_t pick_callee(const struct library *library, struct random *shape)
{
	const uint32_t first = random_chance(shape, SHARED_PERCENT) ? 0 : library->first_function;
	return first + library->num_functions + random_below(shape, library->num_functions);
}

static void write_location(struct pfs_buffer *out, struct random *shape, int depth, uint32_t line)
{
	pfs_buffer_printf(out, "%*s%u", depth, "", line);
	if (random_chance(shape, 25))
		pfs_buffer_printf(out, ".%u", 1 + random_below(shape, 16));
	pfs_buffer_string(out, ": ");
}

static void write_name_and_count(struct pfs_buffer *out, uint32_t function, uint64_t count)
{
	append_mangled_name(out, function);
	pfs_buffer_printf(out, ":%" PRIu64, count);
}

/** The lines of a function, and of those inlined into it while `depth` is below `max_depth`. */
static void write_body(struct library *library, struct random *shape, int depth, int max_depth)
{
	struct pfs_buffer *out = library->out;
	const uint32_t num_lines = random_long_tail(shape, MEAN_LINES * (depth == 1 ? 3 : 1));
	for (uint32_t line = 1; line <= num_lines; line++) {
		write_location(out, shape, depth, line);
		const uint64_t count = random_count(&library->counts);
		const bool sampled = !random_chance(&library->counts, UNSAMPLED_PERCENT);
		pfs_buffer_decimal(out, sampled ? count : 0);
		if (random_chance(shape, CALL_PERCENT)) {
			pfs_buffer_char(out, ' ');
			write_name_and_count(out, pick_callee(library, shape), count);
		}
		pfs_buffer_char(out, '\n');
	}
	for (uint32_t line = 1; depth < max_depth && line <= num_lines; line++) {
		if (!random_chance(shape, depth < 3 ? 19 : 15))
			continue;
		write_location(out, shape, depth, line);
		write_name_and_count(out, pick_callee(library, shape),
				     random_count(&library->counts));
		pfs_buffer_char(out, '\n');
		write_body(library, shape, depth + 1, max_depth);
	}
}

static void write_totals(struct library *library)
{
	const uint64_t head = random_count(&library->counts);
	pfs_buffer_printf(library->out, ":%" PRIu64 ":%" PRIu64 "\n", head * 20, head);
}

void write_library_samples(const struct workload *workload, uint32_t file, struct pfs_buffer *out)
{
	struct library library = { .first_function = (file + 1) * LIBRARY_STRIDE,
				   .counts = random_for(FOR_COUNTS, file, 0),
				   .out = out };
	library.num_functions = random_long_tail(&library.counts, workload->num_functions);
	for (uint32_t i = 0; i < library.num_functions; i++) {
		const bool shared = random_chance(&library.counts, SHARED_PERCENT);
		const uint32_t function = shared ? i : library.first_function + i;
		struct random shape = random_for(FOR_SHAPE, function, 0);
		append_mangled_name(out, function);
		write_totals(&library);
		write_body(&library, &shape, 1, MAX_INLINE_DEPTH);
	}
}

static void write_context(struct library *library, uint32_t function, uint32_t context)
{
	struct random callers = random_for(FOR_TARGET, function, context);
	struct random shape = random_for(FOR_SHAPE, function, 0);
	pfs_buffer_char(library->out, '[');
	for (uint32_t left = 1 + random_below(&callers, 8); left; left--) {
		const uint32_t caller = random_below(&callers, library->num_functions);
		write_name_and_count(library->out, caller, context + 1);
		pfs_buffer_string(library->out, " @ ");
	}
	append_mangled_name(library->out, function);
	pfs_buffer_char(library->out, ']');
	write_totals(library);
	write_body(library, &shape, 1, 1);
}

/** Each file is another recording of one program, and has most of its contexts. */
void write_context_samples(const struct workload *workload, uint32_t file, struct pfs_buffer *out)
{
	struct library program = { 0, workload->num_functions, random_for(FOR_COUNTS, file, 0),
				   out };
	for (uint32_t function = 0; function < program.num_functions; function++) {
		struct random shape = random_for(FOR_SHAPE, function, 1);
		const uint32_t num_contexts = random_long_tail(&shape, 10);
		for (uint32_t context = 0; context < num_contexts; context++)
			if (random_chance(&program.counts, 70))
				write_context(&program, function, context);
	}
}
