/* Collects the names of a binary's functions. A GUID cannot be inverted, only matched. */
#include "binary/binary.h"

#include <dwarf.h>

static struct pfs_text without_final(struct pfs_text name, struct pfs_text suffix)
{
	const char *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
	const size_t end = dot ? (size_t)(dot - name.data) + 1 : 0;
	if (end > suffix.size &&
	    pfs_text_equal(pfs_text_slice(name, end - suffix.size, end), suffix))
		name.size = end - suffix.size;
	return name;
}

struct pfs_text pfs_canonical_function_name(struct pfs_text name)
{
	return without_final(without_final(name, PFS_TEXT(".llvm.")), PFS_TEXT(".part."));
}

struct collector {
	struct pfs_names *names;
	struct pfs_error *err;
};

static bool add_name(const struct collector *collector, const char *name)
{
	if (!name || !*name)
		return true;
	const struct pfs_text exact = pfs_text_of(name);
	const struct pfs_text canonical = pfs_canonical_function_name(exact);
	return (pfs_names_add(collector->names, pfs_guid(exact), exact) &&
		(canonical.size == exact.size ||
		 pfs_names_add(collector->names, pfs_guid(canonical), canonical))) ||
	       pfs_fail_memory(collector->err);
}

static bool collect_symbols(const struct collector *collector, const struct pfs_binary *binary,
			    const char *table)
{
	GElf_Shdr header;
	Elf_Data *symbols = elf_getdata(pfs_binary_section(binary, table, &header), NULL);
	GElf_Sym symbol;
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    !add_name(collector, elf_strptr(binary->elf, header.sh_link, symbol.st_name)))
			return false;
	return true;
}

static bool collect_function(void *collector, struct pfs_die_visit *visit)
{
	Dwarf_Die *die = visit->die;
	// Most entries only declare a member function, and never became code.
	if (dwarf_tag(die) != DW_TAG_subprogram || dwarf_hasattr(die, DW_AT_declaration))
		return true;
	return add_name(collector, pfs_die_function_name(die));
}

static bool collect_binary(struct collector *collector, struct pfs_binary *binary)
{
	Dwarf *dwarf = pfs_binary_dwarf(binary);
	for (struct pfs_unit unit = { 0 }; dwarf && pfs_unit_next(dwarf, &unit);)
		if (!unit.lacks_tree &&
		    !pfs_unit_walk(binary, &unit, collect_function, collector, collector->err))
			return false;
	return collect_symbols(collector, binary, ".symtab") &&
	       collect_symbols(collector, binary, ".dynsym");
}

static bool collect_all(struct pfs_binaries *binaries, struct pfs_error *err)
{
	struct collector collector = { &binaries->names, err };
	bool collected = true;
	for (size_t i = 0; collected && i < binaries->count; i++) {
		struct pfs_binary *binary = &binaries->items[i];
		pthread_mutex_lock(&binary->lock);
		collected = collect_binary(&collector, binary);
		pthread_mutex_unlock(&binary->lock);
	}
	return collected;
}

const struct pfs_names *pfs_binaries_names(struct pfs_binaries *binaries, struct pfs_error *err)
{
	pthread_mutex_lock(&binaries->names_lock);
	const bool ready = binaries->has_names || collect_all(binaries, err);
	binaries->has_names = ready;
	pthread_mutex_unlock(&binaries->names_lock);
	return ready ? &binaries->names : NULL;
}
