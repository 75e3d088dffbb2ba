#include "tree/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	/** The C++ demangler's stack grows with the name, to about 2 MiB at this size. */
	MAX_MANGLED_SIZE = 8192,
	/** Back references let a short name stand for an astronomically long one. */
	MAX_DEMANGLED_SIZE = 256 << 10,
};

struct demangling {
	struct pfs_buffer *out;
	size_t start;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size, void *context)
{
	struct demangling *demangling = context;
	pfs_buffer_append(demangling->out, piece, size);
	if (demangling->out->failed ||
	    demangling->out->size - demangling->start > MAX_DEMANGLED_SIZE)
		longjmp(demangling->too_long, 1);
}

static bool demangle(struct demangling *demangling, const char *name)
{
	if (setjmp(demangling->too_long))
		return false;
	// Rust's older names are valid C++ ones too, so Rust goes first.
	if (rust_demangle_callback(name, DMGL_PARAMS, add_piece, demangling))
		return true;
	demangling->out->size = demangling->start;
	// The library's own limit refuses every name over 1 KiB, and real ones are longer.
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
					  add_piece, demangling);
}

void put_demangled(struct pfs_buffer *out, const struct function *function)
{
	const struct pfs_text symbol = pfs_name_without_file(function->name);
	if (symbol.size == 0 || symbol.size >= MAX_MANGLED_SIZE || symbol.data[0] != '_' ||
	    memchr(symbol.data, '\0', symbol.size)) {
		function_put_name(out, function);
		return;
	}
	pfs_buffer_append(out, function->name.data, function->name.size - symbol.size);
	// -funique-internal-linkage-names adds a suffix that the demangler misreads.
	const char *suffix = memmem(symbol.data, symbol.size, ".__uniq.", strlen(".__uniq."));
	const size_t size = suffix ? (size_t)(suffix - symbol.data) : symbol.size;
	char name[MAX_MANGLED_SIZE];
	memcpy(name, symbol.data, size);
	name[size] = '\0';
	struct demangling demangling = { out, out->size };
	const bool demangled = demangle(&demangling, name);
	if (!demangled && !out->failed)
		out->size = demangling.start;
	pfs_buffer_text(out, pfs_text_slice(symbol, demangled ? size : 0, symbol.size));
}
