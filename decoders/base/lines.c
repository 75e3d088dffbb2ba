#include <profilefs/lines.h>

static bool is_space(char character)
{
	return character == ' ' || (character >= '\t' && character <= '\r');
}

static struct pfs_text trim_end(struct pfs_text text)
{
	while (text.size && is_space(text.data[text.size - 1]))
		text.size--;
	return text;
}

struct pfs_text pfs_text_trim(struct pfs_text text)
{
	while (text.size && is_space(text.data[0]))
		text = pfs_text_slice(text, 1, text.size);
	return trim_end(text);
}

static struct pfs_text skip_byte_order_mark(struct pfs_text text)
{
	const struct pfs_text mark = PFS_TEXT("\xef\xbb\xbf");
	return pfs_text_starts_with(text, mark) ? pfs_text_slice(text, mark.size, text.size) : text;
}

struct pfs_lines pfs_lines_of(struct pfs_bytes bytes)
{
	const struct pfs_text text = { (const char *)bytes.data, bytes.size };
	return (struct pfs_lines){ skip_byte_order_mark(text),
				   .ends_with_cr =
					   text.size && !memchr(text.data, '\n', text.size) };
}

bool pfs_lines_next(struct pfs_lines *lines, struct pfs_text *line)
{
	while (lines->rest.size) {
		const struct pfs_text rest = lines->rest;
		const char *newline =
			memchr(rest.data, lines->ends_with_cr ? '\r' : '\n', rest.size);
		const size_t size = newline ? (size_t)(newline - rest.data) + 1 : rest.size;
		// Files joined by cat have a mark at each seam.
		*line = trim_end(skip_byte_order_mark(pfs_text_slice(rest, 0, size)));
		lines->rest = pfs_text_slice(rest, size, rest.size);
		lines->number++;
		if (line->size)
			return true;
	}
	return false;
}

static inline bool parse_digits(struct pfs_text text, unsigned base, uint64_t *value)
{
	uint64_t number = 0;
	for (size_t i = 0; i < text.size; i++) {
		const unsigned byte = (uint8_t)text.data[i];
		unsigned digit = byte - '0';
		if (digit > 9)
			digit = (byte | 0x20) - 'a' < 6 ? (byte | 0x20) - 'a' + 10 : base;
		if (digit >= base || __builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit, &number))
			return false;
	}
	*value = number;
	return text.size > 0;
}

bool pfs_parse_decimal(struct pfs_text text, uint64_t *value)
{
	return parse_digits(text, 10, value);
}

bool pfs_parse_any_base(struct pfs_text text, uint64_t *value)
{
	if (text.size < 2 || text.data[0] != '0')
		return pfs_parse_decimal(text, value);
	const struct pfs_text digits = pfs_text_slice(text, 2, text.size);
	switch (text.data[1] | 0x20) {
	case 'x':
		return parse_digits(digits, 16, value);
	case 'b':
		return parse_digits(digits, 2, value);
	case 'o':
		return parse_digits(digits, 8, value);
	default:
		return parse_digits(text, 8, value);
	}
}
