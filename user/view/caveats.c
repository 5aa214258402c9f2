// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/demangle.h"
#include "view/caveats.h"
#include "view/print.h"

static const struct kind {
	const char *key, *words;
} kinds[NR_CAVEAT_KINDS + 1] = {
	[CAVEAT_LEFT_OUT] = { "left_out", "not hooked" },
	[CAVEAT_ENTRY_ONLY] = { "entry_only", "entries only" },
	[CAVEAT_NO_VALUES] = { "no_values", "no values" },
	[CAVEAT_UNCOUNTED] = { "uncounted", "calls may be uncounted" },
	[CAVEAT_SOME_VALUES] = { "some_values", "only some values" },
	[CAVEAT_FOLDED] = { "folded", "counted together" },
	[CAVEAT_ALLOCATOR] = { "allocator", "leaks are estimates" },
	[CAVEAT_NO_CONDITION] = { "no_condition", "a condition does not apply" },
	[CAVEAT_MISPLACED] = { "misplaced", "calls may be misplaced" },
	[NR_CAVEAT_KINDS] = { "other", "note" },
};

static const struct kind *kind_of(const struct trace_caveat *caveat)
{
	return &kinds[min(caveat->kind, (u32)NR_CAVEAT_KINDS)];
}

static void print_names(const struct trace_caveat *caveat)
{
	for (u32 i = 0; i < caveat->nr_names; i++) {
		char *readable = demangle(caveat->names[i], true);

		fputs("\n    ", stdout);
		text_print(stdout, readable ?: caveat->names[i]);
		free(readable);
	}
}

void print_caveats(const struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_caveats; i++) {
		const struct trace_caveat *caveat = &trace->caveats[i];
		char *reason = str_copy(caveat->reason), *rest = reason;

		printf("\n%s%s", kind_of(caveat)->words, *caveat->file ? " in " : "");
		text_print(stdout, caveat->file);
		for (const char *before = ": "; rest; before = "; ") {
			fputs(before, stdout);
			text_print(stdout, strsep(&rest, "\n"));
		}
		print_names(caveat);
		putchar('\n');
		free(reason);
	}
}

void print_json_caveat(struct json *json, const struct trace_caveat *caveat)
{
	json__string(json, "kind", kind_of(caveat)->key);
	json__string(json, "file", caveat->file);
	json__string(json, "reason", caveat->reason);
	json__array(json, "functions", JSON_SPACED);
	for (u32 i = 0; i < caveat->nr_names; i++) {
		char *readable = demangle(caveat->names[i], true);

		json__string(json, NULL, readable ?: caveat->names[i]);
		free(readable);
	}
	json__end(json);
}

void print_json_caveats(struct json *json, const struct trace *trace)
{
	if (!trace->nr_caveats)
		return;
	json__array(json, "caveats", JSON_LINES);
	for (u32 i = 0; i < trace->nr_caveats; i++) {
		json__object(json, NULL, JSON_SPACED);
		print_json_caveat(json, &trace->caveats[i]);
		json__end(json);
	}
	json__end(json);
}
