/* Walks a binary's debug information. */
#include "binary/binary.h"

#include <profilefs/limits.h>

#include <dwarf.h>

Dwarf *pfs_binary_dwarf(struct pfs_binary *binary)
{
	if (!binary->dwarf)
		binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	return binary->dwarf;
}

bool pfs_binary_require_dwarf(struct pfs_binary *binary, struct pfs_error *err)
{
	return pfs_binary_dwarf(binary) ||
	       pfs_binary_fail(binary, err, PFS_INCOMPATIBLE,
			       "%s; pass the unstripped binary, built with -g", dwarf_errmsg(-1));
}

bool pfs_binary_fail_dwarf(const struct pfs_binary *binary, struct pfs_error *err)
{
	return pfs_binary_fail(binary, err, PFS_MALFORMED, "cannot read its debug information: %s",
			       dwarf_errmsg(-1));
}

bool pfs_unit_next(Dwarf *dwarf, struct pfs_unit *unit)
{
	uint8_t type;
	do {
		if (dwarf_get_units(dwarf, unit->handle, &unit->handle, NULL, &type, &unit->root,
				    &unit->tree) != 0)
			return false;
	} while (type != DW_UT_compile && type != DW_UT_partial && type != DW_UT_skeleton);
	if (type != DW_UT_skeleton)
		unit->tree = unit->root;
	unit->lacks_tree = !unit->tree.addr;
	return true;
}

static const char *string_of(Dwarf_Die *die, const unsigned *attributes, size_t count)
{
	Dwarf_Attribute value;
	for (size_t i = 0; i < count; i++)
		if (dwarf_attr_integrate(die, attributes[i], &value))
			return dwarf_formstring(&value);
	return NULL;
}

bool pfs_unit_require_tree(const struct pfs_binary *binary, struct pfs_unit *unit,
			   struct pfs_error *err)
{
	static const unsigned attributes[] = { DW_AT_dwo_name, DW_AT_GNU_dwo_name };
	if (!unit->lacks_tree)
		return true;
	const char *name = string_of(&unit->root, attributes, PFS_COUNT_OF(attributes));
	return pfs_binary_fail(binary, err, PFS_INCOMPATIBLE,
			       "its split debug information %s is missing or from another build; "
			       "put that file beside the binary",
			       pfs_quote(pfs_text_of(name ? name : "file")).text);
}

struct walk {
	const struct pfs_binary *binary;
	pfs_die_visitor *visit;
	void *context;
	struct pfs_error *err;
};

static bool walk_children(const struct walk *walk, Dwarf_Die *parent, uint32_t parent_mark,
			  unsigned depth)
{
	if (depth > PFS_MAX_NESTING)
		return pfs_binary_fail(walk->binary, walk->err, PFS_TOO_BIG,
				       "its debug information nests over the limit of %d levels",
				       PFS_MAX_NESTING);
	Dwarf_Die die;
	int status = dwarf_child(parent, &die);
	for (; status == 0; status = dwarf_siblingof(&die, &die)) {
		struct pfs_die_visit visit = { &die, parent_mark };
		if (!walk->visit(walk->context, &visit) ||
		    !walk_children(walk, &die, visit.mark, depth + 1))
			return false;
	}
	return status > 0 || pfs_binary_fail_dwarf(walk->binary, walk->err);
}

bool pfs_unit_walk(const struct pfs_binary *binary, struct pfs_unit *unit, pfs_die_visitor *visit,
		   void *context, struct pfs_error *err)
{
	const struct walk walk = { binary, visit, context, err };
	return pfs_unit_require_tree(binary, unit, err) && walk_children(&walk, &unit->tree, 0, 0);
}

const char *pfs_die_function_name(Dwarf_Die *die)
{
	static const unsigned attributes[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					       DW_AT_name };
	return string_of(die, attributes, PFS_COUNT_OF(attributes));
}

uint64_t pfs_die_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0 ? number
											   : 0;
}
