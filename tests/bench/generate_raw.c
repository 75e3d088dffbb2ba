/* Raw profiles of version 10, as a position-independent program built by clang 22 writes them. */
#include "generate.h"

#include "base/compress.h"

#include <profilefs/names.h>

enum { CALL_TARGET, MEMOP_SIZE, NUM_KINDS_USED };
enum { RECORD_SIZE = 64, FUNCTION_SIZE = 256, MEAN_NAMES_IN_UNIT = 150 };

struct function {
	uint32_t id;
	uint32_t num_counters;
	uint64_t guid;
	uint64_t hash;
	uint16_t num_sites[NUM_KINDS_USED];
};

/** What stays the same from run to run. */
struct binary {
	uint32_t number;
	PFS_VECTOR(struct function) functions;
	uint64_t num_counters;
	struct pfs_buffer names;
};

struct run {
	const struct workload *workload;
	uint32_t number;
	uint64_t load_address;
};

static struct function shape_function(const struct workload *workload, uint32_t id)
{
	struct random random = random_for(FOR_SHAPE, id, 0);
	struct function function = { .id = id, .hash = random_next(&random) >> 4 };
	function.num_counters = random_long_tail(&random, workload->mean_counters);
	if (id == 0 && workload->giant_counters)
		function.num_counters = workload->giant_counters;
	if (random_chance(&random, workload->value_percent)) {
		function.num_sites[CALL_TARGET] = (uint16_t)random_long_tail(&random, 3);
		function.num_sites[MEMOP_SIZE] = random_chance(&random, 30);
	}
	return function;
}

static void shuffle(struct binary *binary)
{
	struct random random = random_for(FOR_FILE, binary->number, 1);
	struct function *functions = binary->functions.items;
	for (uint32_t left = (uint32_t)binary->functions.count; left > 1; left--) {
		const uint32_t other = random_below(&random, left);
		const struct function last = functions[left - 1];
		functions[left - 1] = functions[other];
		functions[other] = last;
	}
}

/** The linker joins one compressed chunk of names from each translation unit. */
static void name_functions(struct binary *binary)
{
	struct random random = random_for(FOR_FILE, binary->number, 2);
	PFS_AUTO(pfs_buffer_deinit) struct pfs_buffer unit = { 0 };
	for (size_t i = 0; i < binary->functions.count; i++) {
		struct function *function = &binary->functions.items[i];
		const size_t start = unit.size;
		append_mangled_name(&unit, function->id);
		require(!unit.failed, "names");
		function->guid =
			pfs_guid(pfs_text_slice(pfs_buffer_as_text(&unit), start, unit.size));
		if (i + 1 < binary->functions.count && random_below(&random, MEAN_NAMES_IN_UNIT)) {
			pfs_buffer_char(&unit, PFS_NAME_SEPARATOR);
		} else {
			pfs_chunk_write(&binary->names, pfs_buffer_bytes(&unit), true);
			unit.size = 0;
		}
	}
	require(!binary->names.failed, "names");
}

static void link_binary(const struct workload *workload, uint32_t number, struct binary *binary)
{
	const uint32_t num_own = workload->num_functions * workload->own_percent / 100;
	binary->number = number;
	binary->num_counters = binary->functions.count = binary->names.size = 0;
	for (uint32_t i = 0; i < workload->num_functions; i++) {
		const bool shared = i < workload->num_functions - num_own;
		const struct function function =
			shape_function(workload, shared ? i : i + number * num_own);
		require(pfs_vector_push(&binary->functions, function), "functions");
		binary->num_counters += function.num_counters;
	}
	if (workload->own_percent)
		shuffle(binary);
	name_functions(binary);
}

/** Half of what a run executes is a core that every run executes. */
static bool is_executed(const struct run *run, const struct function *function)
{
	struct random core = random_for(FOR_SHAPE, function->id, 1);
	struct random own = random_for(FOR_COUNTS, function->id, ~run->number);
	const uint32_t half = run->workload->executed_percent;
	return random_below(&core, 200) < half || random_below(&own, 200 - half) < half;
}

static uint64_t address_of(const struct run *run, uint32_t id)
{
	return run->load_address + (uint64_t)id * FUNCTION_SIZE;
}

static void write_header(const struct run *run, const struct binary *binary, struct pfs_buffer *out)
{
	const uint64_t counters_size = binary->num_counters * sizeof(uint64_t);
	const uint64_t words[] = {
		UINT64_C(0xff6c70726f667281),
		10 | (uint64_t)run->workload->ir << 56,
		32, // The size of the binary ids.
		binary->functions.count,
		0, // Padding.
		binary->num_counters,
		0, // Padding.
		0, // Bitmap bytes.
		0, // Padding.
		binary->names.size,
		-counters_size, // The counters end where the records begin.
		0,		// The distance to the bitmaps.
		run->load_address - binary->names.size,
		0,  // Vtables.
		0,  // The size of their names.
		2,  // The last kind of value.
		20, // One binary id of this size, and its padding.
		UINT64_C(0x0123456789abcdef),
		binary->number,
		binary->functions.count,
	};
	for (size_t i = 0; i < PFS_COUNT_OF(words); i++)
		pfs_buffer_u64(out, words[i]);
}

static void write_records(const struct run *run, const struct binary *binary,
			  struct pfs_buffer *out)
{
	uint64_t distance_to_counters = -binary->num_counters * sizeof(uint64_t);
	for (size_t i = 0; i < binary->functions.count; i++) {
		const struct function *function = &binary->functions.items[i];
		const uint64_t address = address_of(run, function->id);
		pfs_buffer_u64(out, function->guid);
		pfs_buffer_u64(out, function->hash);
		pfs_buffer_u64(out, distance_to_counters);
		pfs_buffer_u64(out, 0); // No bitmap.
		pfs_buffer_u64(out, run->workload->ir ? address : 0);
		pfs_buffer_u64(out, function->num_sites[CALL_TARGET] ? address + (1U << 30) : 0);
		pfs_buffer_u32(out, function->num_counters);
		pfs_buffer_u16(out, function->num_sites[CALL_TARGET]);
		pfs_buffer_u16(out, function->num_sites[MEMOP_SIZE]);
		pfs_buffer_u64(out, 0); // No vtable sites and no bitmap bytes.
		distance_to_counters += function->num_counters * sizeof(uint64_t) - RECORD_SIZE;
	}
}

static void write_counters(const struct run *run, const struct function *function,
			   struct pfs_buffer *out)
{
	if (!is_executed(run, function)) {
		pfs_buffer_zeros(out, function->num_counters * sizeof(uint64_t));
		return;
	}
	struct random random = random_for(FOR_COUNTS, function->id, run->number);
	// As in real programs, few functions are hot and many counts repeat. The time that
	// llvm-profdata takes grows with the number of distinct counts.
	struct random habit = random_for(FOR_SHAPE, function->id, 2);
	const uint32_t bits = PFS_MIN(random_long_tail(&habit, 5), 28);
	const uint64_t entries = 1 + random_below(&random, UINT32_C(1) << bits);
	pfs_buffer_u64(out, entries);
	for (uint32_t i = 1; i < function->num_counters; i++) {
		const bool reached = random_chance(&habit, 70), always = random_chance(&habit, 40);
		const uint64_t count =
			always ? entries : entries * random_below(&random, 512) / 256;
		pfs_buffer_u64(out, reached ? count : 0);
	}
}

/** Each run sees some neighbours in a list of values that belongs to the site. */
static void write_site(const struct run *run, uint32_t kind, uint32_t num_values,
		       struct random *site, struct random *random, struct pfs_buffer *out)
{
	const struct workload *workload = run->workload;
	const uint32_t list = random_below(site, workload->num_functions);
	const uint32_t first = random_below(random, workload->max_values);
	for (uint32_t i = first; i < first + num_values; i++) {
		const uint32_t callee = (list + i) % workload->num_functions;
		pfs_buffer_u64(out, kind == CALL_TARGET ? address_of(run, callee) : i);
		pfs_buffer_u64(out, random_count(random));
	}
}

static void write_values(const struct run *run, const struct function *function,
			 struct pfs_buffer *out)
{
	struct random site = random_for(FOR_TARGET, function->id, 0);
	struct random random = random_for(FOR_TARGET, function->id, run->number + 1);
	const uint32_t limit = is_executed(run, function) ? run->workload->max_values + 1 : 1;
	const size_t start = out->size;
	uint64_t kind = 0;

	pfs_buffer_u64(out, 0);
	for (; kind < NUM_KINDS_USED && function->num_sites[kind]; kind++) {
		pfs_buffer_u64(out, kind | (uint64_t)function->num_sites[kind] << 32);
		const size_t sizes = out->size;
		for (uint32_t i = 0; i < function->num_sites[kind]; i++)
			pfs_buffer_u8(out, (uint8_t)random_below(&random, limit));
		pfs_buffer_pad8(out);
		require(!out->failed, "values");
		for (uint32_t i = 0; i < function->num_sites[kind]; i++)
			write_site(run, (uint32_t)kind, out->data[sizes + i], &site, &random, out);
	}
	pfs_buffer_patch64(out, start, (out->size - start) | kind << 32);
}

void write_raw_profile(const struct workload *workload, uint32_t file, struct pfs_buffer *out)
{
	static struct binary binary; // Kept for the next run.
	if (file == 0 || workload->own_percent)
		link_binary(workload, file, &binary);

	struct run run = { workload, workload->first_run + file };
	struct random loader = random_for(FOR_FILE, run.number, 0);
	run.load_address = UINT64_C(0x550000000000) + (random_next(&loader) >> 36 << 12);

	write_header(&run, &binary, out);
	write_records(&run, &binary, out);
	for (size_t i = 0; i < binary.functions.count; i++)
		write_counters(&run, &binary.functions.items[i], out);
	pfs_buffer_append(out, binary.names.data, binary.names.size);
	pfs_buffer_pad8(out);
	for (size_t i = 0; i < binary.functions.count; i++)
		if (binary.functions.items[i].num_sites[CALL_TARGET])
			write_values(&run, &binary.functions.items[i], out);
}
