// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/text.h"

/* These end a line, or reverse the order in which the rest of it is shown. */
static bool changes_layout(u32 code)
{
	return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Not mbrtowc(): boards seldom have a UTF-8 locale, and static builds cannot load one. */
size_t text_char_length(const char *s)
{
	static const u32 smallest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	const u8 *bytes = (const u8 *)s;
	size_t length;
	u32 code;

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return bytes[0] >= ' ' && bytes[0] <= '~';

	length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	code = bytes[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return changes_layout(code) ? 0 : length;
}

void text_print(FILE *out, const char *s)
{
	while (*s) {
		size_t run = 0, length;

		while ((length = text_char_length(s + run)))
			run += length;
		fwrite(s, 1, run, out);
		s += run;
		if (*s)
			fprintf(out, "\\x%02x", (u8)*s++);
	}
}

char *text_escape(const char *s)
{
	char *escaped = zalloc(strlen(s) + 1, strlen("\\xNN")), *next = escaped;

	while (*s) {
		size_t length = text_char_length(s);

		next = length ? mempcpy(next, s, length) : next + sprintf(next, "\\x%02x", (u8)*s);
		s += length ?: 1;
	}
	return escaped;
}

char *hex_text(const u8 *bytes, size_t size)
{
	char *text = zalloc(size + 1, 2);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}
