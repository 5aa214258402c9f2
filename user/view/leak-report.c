// SPDX-License-Identifier: GPL-2.0
/* report --leaks: the stacks that hold memory, and how each heap has grown. */
#include "trace/window.h"
#include "util/alloc.h"
#include "view/caveats.h"
#include "view/leaks.h"
#include "view/print.h"
#include "view/summary.h"
#include "view/view.h"

#define BAR_WIDTH 40

/* The periods of a heap that are shown. */
struct shown_periods {
	const struct heap_period *first, *end;
	const struct heap_period *peak;
	struct heap_period sum;		/* the state at the end, and what was done in them */
};

static struct shown_periods shown_periods(const struct trace *trace, const struct traced_heap *heap)
{
	struct shown_periods shown = {};

	for (u32 i = 0; i < heap->nr_periods; i++) {
		const struct heap_period *period = &heap->periods[i];

		if (!trace__overlaps(trace, period->span.from, period->span.until))
			continue;
		shown.first = shown.first ?: period;
		shown.end = period + 1;
		shown.sum = *period;
		if (!shown.peak || period->peak_bytes > shown.peak->peak_bytes)
			shown.peak = period;
	}
	if (shown.first && shown.first > heap->periods) {
		shown.sum.allocations -= shown.first[-1].allocations;
		shown.sum.frees -= shown.first[-1].frees;
		shown.sum.unmatched_frees -= shown.first[-1].unmatched_frees;
	}
	shown.sum.peak_bytes = shown.peak ? shown.peak->peak_bytes : 0;
	return shown;
}

static u64 end_of(const struct trace *trace, const struct heap_period *period)
{
	return reading_to_elapsed(trace, period->span.until);
}

/* A digit for each part of the time, which is 9 for the greatest; a dot for none. */
static void print_growth(const struct leak *leak)
{
	u64 most = 0;

	for (u32 part = 0; part < NR_GROWTH_PARTS; part++)
		most = max(most, leak->growth[part]);
	for (u32 part = 0; part < NR_GROWTH_PARTS; part++)
		putchar(!leak->growth[part] ? '.' :
			'1' + (int)(8 * (double)leak->growth[part] / (double)most + 0.5));
}

static void print_count(const char *mark, u64 count, int width)
{
	char text[32];

	snprintf(text, sizeof(text), "%s%llu", mark, count);
	printf("%*s", width, text);
}

static void print_leak(const struct trace *trace, const struct leak *leak, const char *mark)
{
	print_count(mark, leak->bytes, 12);
	print_count(mark, leak->blocks, 10);
	fputs("  ", stdout);
	print_growth(leak);
	for (u32 i = 0; i < leak->depth; i++) {
		printf("%*s", i ? 36 : 2, "");
		text_print(stdout, leak->names[i]);
		putchar('\n');
	}
	if (leak->is_cut)
		printf("%36s[cut short]\n", "");
	if (trace->heaps->count > 1)
		printf("%36s[process %u]\n", "", leak->heap->pid);
	putchar('\n');
}

/* The last period that ends in each part of the time. */
static void print_history(const struct trace *trace, const struct leaks *leaks,
			  const struct shown_periods *shown, const char *mark)
{
	printf("%s%12s%12s%10s%s\n", stdout_colours()->heading, "time", "bytes", "blocks",
	       stdout_colours()->reset);
	for (const struct heap_period *period = shown->first; period < shown->end; period++) {
		double share = (double)period->bytes / (double)max(shown->sum.peak_bytes,
								   period->bytes ?: 1);

		if (period + 1 < shown->end && leaks__part(leaks, end_of(trace, period)) ==
					       leaks__part(leaks, end_of(trace, period + 1)))
			continue;
		printf("%12s", format_ns(end_of(trace, period), "").text);
		print_count(mark, period->bytes, 12);
		print_count(mark, period->blocks, 10);
		for (int i = 0; i < (int)(share * BAR_WIDTH + 0.5); i++)
			fputs(i ? "#" : "  #", stdout);
		putchar('\n');
	}
}

static void print_heap(const struct trace *trace, const struct leaks *leaks,
		       const struct traced_heap *heap, const char *mark)
{
	struct shown_periods shown = shown_periods(trace, heap);
	const struct heap_period *sum = &shown.sum;

	if (!shown.peak)
		return;
	printf("# process %u (", heap->pid);
	text_print(stdout, heap->command);
	printf("): %llu allocation%s, %llu freed", sum->allocations, plural(sum->allocations),
	       sum->frees);
	if (sum->unmatched_frees)
		printf("; %llu more free%s of blocks that were not seen, as from before the attach",
		       sum->unmatched_frees, plural(sum->unmatched_frees));
	putchar('\n');
	print_history(trace, leaks, &shown, mark);
	printf("# peak: %s%llu byte%s, by %s\n\n", mark, sum->peak_bytes, plural(sum->peak_bytes),
	       format_ns_in_words(end_of(trace, shown.peak)).text);
}

static void print_text(const struct trace *trace, const struct leaks *leaks, const char *mark)
{
	if (leaks->count)
		printf("%s%12s%10s  %-10s  stack%s\n", stdout_colours()->heading, "bytes", "blocks",
		       "growth", stdout_colours()->reset);
	for (size_t i = 0; i < leaks->count; i++)
		print_leak(trace, &leaks->all[i], mark);
	for (u32 i = 0; i < trace->heaps->count; i++)
		print_heap(trace, leaks, &trace->heaps->all[i], mark);
	printf("# not freed: %s%llu byte%s in %s%llu block%s, from %zu stack%s\n", mark,
	       leaks->bytes,
	       plural(leaks->bytes), mark, leaks->blocks, plural(leaks->blocks), leaks->count,
	       plural(leaks->count));
	if (leaks->count)
		puts("# growth: when those bytes were allocated, in tenths of the time, from '.' for none to 9");
	if (leaks->lacks_names && !trace->namer)
		puts("# some code has no symbols; --sysroot DIR names it");
	summary_print(trace);
}

static void print_json_leak(struct json *json, const struct leak *leak)
{
	json__object(json, NULL, JSON_SPACED);
	json__u64(json, "bytes", leak->bytes);
	json__u64(json, "blocks", leak->blocks);
	json__strings(json, "stack", (char *const *)leak->names, leak->depth);
	json__bool(json, "truncated", leak->is_cut);
	json__u64(json, "pid", leak->heap->pid);
	json__array(json, "growth", JSON_SPACED);
	for (u32 part = 0; part < NR_GROWTH_PARTS; part++)
		json__u64(json, NULL, leak->growth[part]);
	json__end(json);
	json__end(json);
}

/* Returns its peak. */
static u64 print_json_heap(struct json *json, const struct trace *trace,
			   const struct traced_heap *heap)
{
	struct shown_periods shown = shown_periods(trace, heap);

	json__object(json, NULL, JSON_LINES);
	json__u64(json, "pid", heap->pid);
	json__string(json, "command", heap->command);
	json__u64(json, "allocations", shown.sum.allocations);
	json__u64(json, "frees", shown.sum.frees);
	json__u64(json, "unmatched_frees", shown.sum.unmatched_frees);
	json__u64(json, "peak_bytes", shown.sum.peak_bytes);
	json__u64(json, "peak_ns", shown.peak ? end_of(trace, shown.peak) : 0);
	json__array(json, "growth", JSON_LINES);
	for (const struct heap_period *period = shown.first; period < shown.end; period++) {
		json__object(json, NULL, JSON_SPACED);
		json__u64(json, "ns", end_of(trace, period));
		json__u64(json, "bytes", period->bytes);
		json__u64(json, "blocks", period->blocks);
		json__end(json);
	}
	json__end(json);
	json__end(json);
	return shown.sum.peak_bytes;
}

static void print_json(const struct trace *trace, const struct leaks *leaks, const char *doubt)
{
	struct json json = { .out = stdout };
	u64 peak = 0;

	json__object(&json, NULL, JSON_LINES);
	json__u64(&json, "bytes", leaks->bytes);
	json__u64(&json, "blocks", leaks->blocks);
	json__bool(&json, "estimate", doubt);
	if (doubt)
		json__string(&json, "estimate_reason", doubt);
	json__array(&json, "leaks", JSON_LINES);
	for (size_t i = 0; i < leaks->count; i++)
		print_json_leak(&json, &leaks->all[i]);
	json__end(&json);
	json__array(&json, "heaps", JSON_LINES);
	for (u32 i = 0; i < trace->heaps->count; i++)
		peak = max(peak, print_json_heap(&json, trace, &trace->heaps->all[i]));
	json__end(&json);
	json__u64(&json, "peak_bytes", peak);
	summary_print_json(&json, trace);
	print_json_caveats(&json, trace);
	json__end(&json);
}

int view_leaks(struct trace_reader *reader, struct trace *trace, const struct view_options *options)
{
	struct leaks leaks;
	char *doubt;
	int err;

	trace_reader__run(reader, trace, &(struct trace_visitor){});
	err = trace__check_window(trace) ?: leaks__gather(&leaks, trace);
	if (err)
		return err;
	doubt = heap_doubt(trace);
	if (options->json)
		print_json(trace, &leaks, doubt);
	else
		print_text(trace, &leaks, doubt ? "~" : "");
	free(doubt);
	leaks__free(&leaks);
	return 0;
}
