// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/dropped.h"
#include "view/names.h"
#include "view/print.h"
#include "view/summary.h"

/* Of the names in a line, unless it has only one. */
#define MAX_NAMES_LENGTH 72

static struct brief format_moment(const struct trace *trace, const struct traced_function *function)
{
	return format_in_words(trace->unit, trace__elapsed(trace, function->dropped_at));
}

void print_when_dropped(FILE *out, const struct trace *trace,
			const struct traced_function *function)
{
	if (function->dropped)
		fprintf(out, "  (dropped at %s)", format_moment(trace, function).text);
	else if (function->lacks_pieces)
		fputs("  (only some of its copies)", out);
}

/* A line for some that were dropped together, from @next on. Moves that past them. */
static char *name_some(const struct trace *trace, u32 *next)
{
	struct traced_function *first = trace->dropped[(*next)++];
	char *line = str_format("dropped at %s: %s", format_moment(trace, first).text,
				function__name(first));
	size_t length = strlen(function__name(first));

	for (; *next < trace->nr_dropped; ++*next) {
		struct traced_function *function = trace->dropped[*next];
		char *before = line;

		length += strlen(function__name(function)) + strlen(", ");
		if (function->dropped_at != first->dropped_at || length > MAX_NAMES_LENGTH)
			break;
		line = str_format("%s, %s", before, function__name(function));
		free(before);
	}
	return line;
}

void dropped_remarks(const struct trace *trace,
		     void (*print)(void *context, const char *key, const char *text), void *context)
{
	bool one = trace->nr_dropped == 1;
	char *text;

	if (!trace->nr_dropped)
		return;
	text = str_format("%u function%s dropped to keep the overhead under %g%%; %s counts are lower bounds, and later calls are self time of the callers",
			  trace->nr_dropped, one ? " was" : "s were", trace->budget_ppm / 1e4,
			  one ? "its" : "their");
	print(context, "budget", text);
	free(text);
	if (summary_has_option(trace, "--depth"))
		print(context, "", "a dropped function takes no level of --depth, so the calls beneath it are counted one level deeper from then on");
	for (u32 next = 0; next < trace->nr_dropped;) {
		text = name_some(trace, &next);
		print(context, "", text);
		free(text);
	}
}

void print_json_dropped_function(struct json *json, const struct trace *trace,
				 struct traced_function *function)
{
	json__string(json, "function", function__name(function));
	json__string(json, "object", trace->objects[function->record.object].path);
	json__u64(json, "dropped_at_ns", trace__elapsed(trace, function->dropped_at));
}

void print_json_dropped(struct json *json, const struct trace *trace)
{
	if (!trace->nr_dropped)
		return;
	json__decimal(json, "max_overhead_percent", trace->budget_ppm / 10000,
		      trace->budget_ppm % 10000, 4);
	json__array(json, "dropped", JSON_SPACED);
	for (u32 i = 0; i < trace->nr_dropped; i++) {
		json__object(json, NULL, JSON_SPACED);
		print_json_dropped_function(json, trace, trace->dropped[i]);
		json__end(json);
	}
	json__end(json);
}
