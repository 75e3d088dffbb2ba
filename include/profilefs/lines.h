/** Text as people save it: lines and numbers. */
#ifndef PROFILEFS_LINES_H
#define PROFILEFS_LINES_H

#include <profilefs/basics.h>

struct pfs_lines {
	struct pfs_text rest;
	uint64_t number;   /**< Of the line last returned, from 1. */
	bool ends_with_cr; /**< The text has no line feed at all. */
};

/** Starts after the UTF-8 byte order mark, if there is one. */
struct pfs_lines pfs_lines_of(struct pfs_bytes bytes);

/** The next line that is not blank, without its ending or trailing white space. */
bool pfs_lines_next(struct pfs_lines *lines, struct pfs_text *line);

/** Without leading and trailing white space. */
struct pfs_text pfs_text_trim(struct pfs_text text);

/** True if the whole text is a decimal number that fits. */
bool pfs_parse_decimal(struct pfs_text text, uint64_t *value);
/** The same, with LLVM's prefixes: 0x, 0b, 0o, and a leading 0 for octal. */
bool pfs_parse_any_base(struct pfs_text text, uint64_t *value);

#endif
