/* The C sources of programs that the driver compiles and runs. */
#include "generate.h"

static void write_table(struct pfs_buffer *out, uint32_t num_functions)
{
	pfs_buffer_string(out, "static int (*const functions[])(int) = {\n");
	for (uint32_t function = 0; function < num_functions; function++) {
		append_mangled_name(out, function);
		pfs_buffer_string(out, ",\n");
	}
	pfs_buffer_printf(out, "};\nenum { NUM_FUNCTIONS = %u };\n", num_functions);
}

static void begin_function(struct pfs_buffer *out, uint32_t function)
{
	pfs_buffer_string(out, "int ");
	append_mangled_name(out, function);
	pfs_buffer_string(out, "(int x)\n{\n");
}

/** A test binary: its argument picks the 4% of the functions that it runs. */
void write_branching_program(const struct workload *workload, uint32_t file, struct pfs_buffer *out)
{
	(void)file;
	pfs_buffer_string(out, "#include <stdlib.h>\n");
	for (uint32_t function = 0; function < workload->num_functions; function++) {
		struct random shape = random_for(FOR_SHAPE, function, 0);
		begin_function(out, function);
		for (uint32_t left = random_long_tail(&shape, 2) - 1; left; left--)
			pfs_buffer_printf(out, "if (x %% %u) x++;\n", left + 1);
		pfs_buffer_string(out, "return x;\n}\n");
	}
	write_table(out, workload->num_functions);
	pfs_buffer_string(out, "int main(int argc, char **argv)\n{\n"
			       "int test = atoi(argv[argc - 1]);\n"
			       "for (int i = test % 25; i < NUM_FUNCTIONS; i += 25)\n"
			       "functions[i](test);\n}\n");
}

/** Each function reaches malloc along eight paths. */
void write_allocating_program(const struct workload *workload, uint32_t file,
			      struct pfs_buffer *out)
{
	(void)file;
	pfs_buffer_string(out,
			  "#include <stdlib.h>\n"
			  "int use(int x) { char *p = malloc(x); *p = 1; free(p); return x; }\n"
			  "int twice(int x) { return use(x) + use(x + 8); }\n"
			  "int four_times(int x) { return twice(x) + twice(x + 16); }\n");
	for (uint32_t function = 0; function < workload->num_functions; function++) {
		begin_function(out, function);
		pfs_buffer_string(out, "return four_times(x) + four_times(x + 32);\n}\n");
	}
	write_table(out, workload->num_functions);
	pfs_buffer_string(out, "int main(void)\n{\n"
			       "for (int i = 0; i < NUM_FUNCTIONS; i++)\n"
			       "functions[i](i + 1);\n}\n");
}
