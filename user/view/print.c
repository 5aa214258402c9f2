// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"
#include "view/print.h"

struct brief format_duration(enum trace_unit unit, u64 value, const char *mark)
{
	static const char *const suffixes[] = { "us", "ms", "s " };
	u64 round_up = *mark == '<' ? 999 : 0;
	struct brief brief;
	size_t i = 0;

	if (unit == TRACE_UNIT_INSTRUCTIONS) {
		snprintf(brief.text, sizeof(brief.text), "%s%llu in", mark, value);
		return brief;
	}
	for (; value >= 1000000 && i < ARRAY_SIZE(suffixes) - 1; i++)
		value = (value + round_up) / 1000;
	snprintf(brief.text, sizeof(brief.text), "%s%llu.%03llu %s", mark, value / 1000,
		 value % 1000, suffixes[i]);
	return brief;
}

struct brief format_ticks(const struct trace *trace, u64 ticks)
{
	struct brief brief = format_duration(trace->unit, trace__scale(trace, ticks), "");
	char *last = brief.text + strlen(brief.text) - 1;

	if (*last == ' ')
		*last = '\0';
	return brief;
}

const char *unit_name(enum trace_unit unit)
{
	return unit == TRACE_UNIT_INSTRUCTIONS ? "instructions" : "ns";
}

static const struct {
	const char *key, *words;
} outcomes[NR_CALL_OUTCOMES] = {
	[CALL_RETURNED] = { "returned", "returned" },
	[CALL_OPEN] = { "open", "still open" },
	[CALL_UNWOUND] = { "unwound", "left by a jump" },
	[CALL_END_LOST] = { "end_lost", "end lost" },
	[CALL_ENTRY_ONLY] = { "entry_only", "entry only" },
};

const char *outcome_key(enum call_outcome outcome)
{
	return outcomes[outcome].key;
}

const char *outcome_words(enum call_outcome outcome)
{
	return outcomes[outcome].words;
}

const struct colours *stdout_colours(void)
{
	static const struct colours on = { "\033[1m", "\033[33m", "\033[0m" }, off = { "", "", "" };
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if ((no_color && *no_color) || !term || !strcmp(term, "dumb"))
		return &off;
	return isatty(STDOUT_FILENO) ? &on : &off;
}

/* XML forbids U+FFFE and U+FFFF. */
static size_t xml_char_length(const char *s)
{
	if (!strncmp(s, "\xef\xbf\xbe", 3) || !strncmp(s, "\xef\xbf\xbf", 3))
		return 0;
	return text_char_length(s);
}

void print_xml_text(FILE *out, const char *s)
{
	while (*s) {
		size_t length = xml_char_length(s);

		if (!length)
			fprintf(out, "\\x%02x", (u8)*s);
		else if (strchr("<>&\"'", *s))
			fprintf(out, "&#%d;", *s);
		else
			fwrite(s, 1, length, out);
		s += length ?: 1;
	}
}
