/* Repeatable random numbers and names. */
#include "generate.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct random random_for(enum purpose purpose, uint32_t a, uint32_t b)
{
	const uint64_t key = (uint64_t)a << 32 | b;
	return (struct random){ XXH3_64bits_withSeed(&key, sizeof(key), purpose) };
}

uint64_t random_next(struct random *random)
{
	random->state++;
	return XXH3_64bits(&random->state, sizeof(random->state));
}

uint32_t random_below(struct random *random, uint32_t limit)
{
	return (uint32_t)((random_next(random) >> 32) * limit >> 32);
}

bool random_chance(struct random *random, uint32_t percent)
{
	return random_below(random, 100) < percent;
}

uint32_t random_long_tail(struct random *random, uint32_t mean)
{
	// A Lomax distribution of shape 2, whose mean is its scale, cut at 255 times that.
	const double uniform = (random_below(random, 65536) + 1) / 65536.0;
	return 1 + (uint32_t)((mean - 1) * (1 / sqrt(uniform) - 1));
}

uint64_t random_count(struct random *random)
{
	const uint32_t bits = random_below(random, 24);
	return 1 + random_below(random, UINT32_C(1) << bits);
}

static const char *const words[] = {
	"Access",  "Address", "Alloc",	  "Analysis", "Array",	 "Binding", "Block",   "Buffer",
	"Builder", "Cache",   "Channel",  "Client",   "Compute", "Config",  "Context", "Create",
	"Decode",  "Default", "Device",	  "Dispatch", "Element", "Entry",   "Event",   "Factory",
	"Filter",  "Frame",   "Graph",	  "Handler",  "Index",	 "Insert",  "Layout",  "Loader",
	"Lookup",  "Manager", "Message",  "Module",   "Node",	 "Object",  "Operand", "Option",
	"Parser",  "Pattern", "Pipeline", "Policy",   "Query",	 "Range",   "Reader",  "Region",
	"Request", "Resolve", "Result",	  "Scope",    "Service", "Shape",   "Source",  "State",
	"Stream",  "Symbol",  "Table",	  "Target",   "Token",	 "Update",  "Value",   "Visitor",
};

static const char *const parameters[] = {
	"i", "m", "b", "d", "Pv", "PKc", "RKSs", "St6vectorIiSaIiEE", "St8functionIFvvEE",
};

/** An identifier that spells `number` in `num_words` words, or in more if it needs them. */
static void append_identifier(struct pfs_buffer *out, uint32_t number, unsigned num_words)
{
	char text[64] = "";
	char *end = text;
	for (unsigned i = 0; i < num_words || number; i++, number /= PFS_COUNT_OF(words))
		end = stpcpy(end, words[number % PFS_COUNT_OF(words)]);
	pfs_buffer_decimal(out, (uint64_t)(end - text));
	pfs_buffer_string(out, text);
}

void append_mangled_name(struct pfs_buffer *out, uint32_t function)
{
	enum { METHODS = 16, FUNCTIONS_IN_NAMESPACE = 2048, ONE_WORD = 64, TWO_WORDS = 64 * 64 };
	struct random scope = random_for(FOR_SCOPE, function / FUNCTIONS_IN_NAMESPACE, 0);
	struct random random = random_for(FOR_NAME, function, 0);

	pfs_buffer_string(out, "_ZN");
	append_identifier(out, random_below(&scope, ONE_WORD), 1);
	append_identifier(out, random_below(&scope, TWO_WORDS), 2);
	append_identifier(out, function / METHODS, 3);
	append_identifier(out, random_below(&random, 16384) * METHODS + function % METHODS, 3);
	pfs_buffer_char(out, 'E');
	for (uint32_t left = random_long_tail(&random, 3); left; left--) {
		if (random_chance(&random, 40)) {
			pfs_buffer_string(
				out, parameters[random_below(&random, PFS_COUNT_OF(parameters))]);
			continue;
		}
		pfs_buffer_string(out, "RKNS_");
		append_identifier(out, random_below(&random, TWO_WORDS), 2);
		pfs_buffer_char(out, 'E');
	}
}
