// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi/events.h"
#include "util/console.h"
#include "util/text.h"
#include "view/print.h"

static struct brief format_instructions(u64 count, const char *mark)
{
	struct brief brief;

	snprintf(brief.text, sizeof(brief.text), "%s%llu in", mark, count);
	return brief;
}

struct brief format_duration(enum trace_unit unit, u64 value, const char *mark)
{
	return unit == TRACE_UNIT_INSTRUCTIONS ? format_instructions(value, mark) : format_ns(value, mark);
}

struct brief format_in_words(enum trace_unit unit, u64 value)
{
	return unit == TRACE_UNIT_INSTRUCTIONS ? format_instructions(value, "") : format_ns_in_words(value);
}

struct brief format_ticks(const struct trace *trace, u64 ticks)
{
	return format_in_words(trace->unit, trace__scale(trace, ticks));
}

void print_time_cell(FILE *out, const struct trace *trace, u64 ticks, const char *mark)
{
	fprintf(out, " %*s", DURATION_WIDTH,
		mark ? format_duration(trace->unit, trace__scale(trace, ticks), mark).text : "-   ");
}

const char *estimate_mark(const char *mark, bool estimate)
{
	if (!mark || !estimate)
		return mark;
	return *mark == '>' ? ">~" : *mark == '<' ? "<~" : *mark == '?' ? "?~" : *mark ? mark : "~";
}

const char *running_mark(bool time_partial, bool lacks_switches)
{
	if (time_partial)
		return lacks_switches ? NULL : ">";
	return lacks_switches ? "<" : "";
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
	[CALL_CLIPPED] = { "clipped", "partly outside the window" },
};

const char *outcome_key(enum call_outcome outcome)
{
	return outcomes[outcome].key;
}

const char *wait_words(u32 cause)
{
	static const char *const words[] = {
		[WAIT_FOR_ROOM] = "for the reader",
		[WAIT_FOR_LIBRARIES] = "for the tracer to look at libraries",
		[WAIT_FOR_FILTER] = "for the tracer to check a sandbox",
		[WAIT_STALLED] = "for the tracer to let it run",
		[WAIT_FOR_AUDIT] = "for the tracer to check its hooks",
		[WAIT_FOR_CODE] = "for the tracer to read generated code",
		[WAIT_FOR_HANDLER] = "for the tracer to watch a signal handler",
	};

	return cause < ARRAY_SIZE(words) ? words[cause] : "for the tracer";
}

const char *outcome_words(enum call_outcome outcome)
{
	return outcomes[outcome].words;
}

const struct colours *stdout_colours(void)
{
	static const struct colours on = { "\033[1m", "\033[33m", "\033[0m" }, off = { "", "", "" };
	const char *no_color = getenv("NO_COLOR");

	if ((no_color && *no_color) || !getenv("TERM"))
		return &off;
	return understands_escapes(STDOUT_FILENO) ? &on : &off;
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
