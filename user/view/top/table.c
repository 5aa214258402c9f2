// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/coarse.h"
#include "view/dropped.h"
#include "view/names.h"
#include "view/print.h"
#include "view/stats.h"
#include "view/summary.h"
#include "view/top/table.h"

struct table_row {
	struct stats spans[NR_SPANS];
};

struct top_entry {
	const struct stats *stats;
	const struct traced_function *function;
	u64 key;
};

void table__count(void *context, const struct thread *thread, const struct call *call)
{
	struct table *table = context;
	u32 index = call->function->index;
	u64 duration = trace__correct(thread->trace, call->duration, call->overhead);

	while (unlikely(index >= table->nr_rows))
		array_append(table->rows, table->nr_rows);
	stats__add(&table->rows[index].spans[SPAN_RUNNING], thread, call, call->recursive,
		   duration);
	stats__add(&table->rows[index].spans[SPAN_ALL], thread, call, call->recursive, duration);
}

u64 table__running_ns(const struct table *table)
{
	return trace__elapsed(table->trace, table->trace->last_time) - table->interval_start;
}

void table__end_interval(struct table *table)
{
	table->latest_length = table__running_ns(table);
	table->interval_start += table->latest_length;
	for (u32 i = 0; i < table->nr_rows; i++) {
		table->rows[i].spans[SPAN_LATEST] = table->rows[i].spans[SPAN_RUNNING];
		table->rows[i].spans[SPAN_RUNNING] = (struct stats){};
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct top_entry *a = left, *b = right;

	return compare(b->key, a->key) ?: strcmp(a->function->label, b->function->label);
}

/* The latest first, since a terminal shows only the start of the line. */
static void print_dropped(const struct trace *trace, FILE *out)
{
	if (trace->nr_dropped)
		fprintf(out, "%u dropped for the overhead", trace->nr_dropped);
	for (u32 i = trace->nr_dropped; i--;) {
		struct traced_function *function = trace->dropped[i];

		fputs(i + 1 < trace->nr_dropped ? ", " : ": ", out);
		text_print(out, function__name(function));
		fprintf(out, " at %s",
			format_in_words(trace->unit,
					trace__elapsed(trace, function->dropped_at)).text);
	}
}

static void print_heading(const struct table *table, FILE *out, enum table_span span,
			  enum report_order order, const char *remark)
{
	const struct trace *trace = table->trace;
	u64 length = span == SPAN_ALL ? trace__elapsed(trace, trace->last_time) : table->latest_length;
	char *counts = summary_counts(trace), *clock = describe_coarse_clock(trace);

	fprintf(out, "%s %s of process %u%s: ", span == SPAN_ALL ? "all" : "latest",
		format_in_words(trace->unit, length).text, trace->info.pid,
		trace->nr_members > 1 ? " and others" : "");
	text_print(out, trace->info.command);
	fprintf(out, "\n%s%s", counts, clock ? "; " : "");
	text_print(out, clock ?: "");
	putc('\n', out);
	text_print(out, remark);
	putc('\n', out);
	print_dropped(trace, out);
	fprintf(out, "\n%10s %*s %*s %*s  function\n", order == REPORT_BY_CALLS ? "[calls]" :
		"calls",
		DURATION_WIDTH, order == REPORT_BY_SELF ? "[self]" : "self",
		DURATION_WIDTH, order == REPORT_BY_TOTAL ? "[total]" : "total",
		DURATION_WIDTH, order == REPORT_BY_MAX ? "[max]" : "max");
	free(counts);
	free(clock);
}

static void print_time(FILE *out, const struct trace *trace, struct shown_time time,
		       u64 calls, const char *mark)
{
	bool coarse = is_too_short(trace, trace__scale(trace, time.ticks), calls);

	print_time_cell(out, trace, time.ticks, estimate_mark(mark, time.estimate || coarse));
}

static void print_entry(const struct trace *trace, FILE *out, const struct top_entry *entry)
{
	const struct stats *stats = entry->stats;
	bool returned = stats->outcomes[CALL_RETURNED],
			dropped = function__misses_calls(entry->function);
	struct brief calls;

	snprintf(calls.text, sizeof(calls.text), "%s%llu", dropped ? ">" : "", stats__calls(stats));
	fprintf(out, "%10s", calls.text);
	print_time(out, trace, stats__self(stats, trace), stats__calls(stats),
		   bound_mark(stats->self, stats->self_partial || dropped, returned));
	print_time(out, trace, stats__total(stats, trace), stats__calls(stats),
		   bound_mark(stats->total, stats->total_partial || dropped, returned));
	print_time(out, trace, stats__duration(stats, stats__longest(stats)), 1,
		   stats__longest_mark(stats));
	fputs("  ", out);
	text_print(out, entry->function->label);
	if (stats->tracer)
		fprintf(out, "  (%s waiting for the tracer)", format_ticks(trace, stats->tracer).text);
	print_when_dropped(out, trace, entry->function);
	putc('\n', out);
}

void table__print(struct table *table, FILE *out, enum table_span span, enum report_order order,
		  const char *remark, u32 max_rows)
{
	struct top_entry *entries = zalloc(table->nr_rows, sizeof(*entries));
	u32 count = 0;

	trace__label_functions(table->trace);
	for (u32 i = 0; i < table->nr_rows; i++) {
		const struct stats *stats = &table->rows[i].spans[span];

		if (stats__calls(stats))
			entries[count++] = (struct top_entry){
				stats, table->trace->functions[i],
				stats__key(stats, table->trace, order)
			};
	}
	qsort(entries, count, sizeof(*entries), compare_entries);
	print_heading(table, out, span, order, remark);
	for (u32 i = 0; i < min(count, max_rows); i++)
		print_entry(table->trace, out, &entries[i]);
	free(entries);
}

void table__clear(struct table *table)
{
	free(table->rows);
	*table = (struct table){};
}
