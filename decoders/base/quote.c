#include <profilefs/error.h>

#include <stdio.h>

size_t pfs_printable_size(struct pfs_text text)
{
	if (text.size == 0)
		return 0;
	const uint8_t *bytes = (const uint8_t *)text.data;
	if (bytes[0] < 0x80)
		return bytes[0] >= ' ' && bytes[0] != 0x7f;

	const size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || size > text.size)
		return 0;
	uint32_t code = bytes[0] & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	// Below these, a sequence is overlong or one of the C1 controls, which terminals obey.
	static const uint32_t lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	const bool surrogate = code >= 0xd800 && code <= 0xdfff;
	const bool non_character = code == 0xfffe || code == 0xffff || code > 0x10ffff;
	return code < lowest[size] || surrogate || non_character ? 0 : size;
}

/** Writes the start of `text` while it fits before `end`, and returns what is left of it. */
static struct pfs_text escape(struct pfs_text text, char **next, const char *end)
{
	enum { ESCAPE_SIZE = 4 };
	while (text.size && end - *next >= ESCAPE_SIZE) {
		const size_t size = pfs_printable_size(text);
		if (size)
			*next = mempcpy(*next, text.data, size);
		else
			*next += snprintf(*next, ESCAPE_SIZE + 1, "\\x%02x", (uint8_t)text.data[0]);
		text = pfs_text_slice(text, PFS_MAX(size, 1), text.size);
	}
	return text;
}

struct pfs_quoted pfs_quote(struct pfs_text name)
{
	// Mangled names and paths differ at their ends, so the middle goes.
	enum { TAIL_SIZE = 70 };
	struct pfs_quoted quoted;
	char *next = quoted.text;
	const char *end = quoted.text + sizeof(quoted.text) - 1;
	struct pfs_text rest = escape(name, &next, end - TAIL_SIZE - 8);
	if (rest.size > TAIL_SIZE) {
		next = mempcpy(next, "...", 3);
		rest = pfs_text_slice(rest, rest.size - TAIL_SIZE, rest.size);
	}
	escape(rest, &next, end);
	*next = '\0';
	return quoted;
}
