// SPDX-License-Identifier: GPL-2.0
/* Calls and times for each function, or each function and thread, or each of its callers. */
#include <fnmatch.h>

#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"
#include "view/members.h"
#include "view/names.h"
#include "view/print.h"
#include "view/stats.h"
#include "view/summary.h"
#include "view/view.h"

struct row {
	struct stats stats;
	struct function *function;	/* NULL if the row is unused */
	struct function *caller;	/* with --callers; NULL if it is not traced */
	const struct thread *thread;	/* with --threads */
};

struct report {
	const struct view_options *options;
	struct trace *trace;
	struct row *rows;
	u32 nr_rows;
	struct map rows_by_key;		/* index + 1 */
	struct map pairs;		/* a number for each function and caller; 0 if unwanted */
	struct map open_pairs;		/* how many calls are open, by thread and pair */
};

/* The plain report's inner loop: a function's index is its row. */
static void count_call(void *context, const struct thread *thread __maybe_unused,
		       const struct call *call)
{
	struct report *report = context;
	u32 index = call->function->index;

	while (unlikely(index >= report->nr_rows))
		array_append(report->rows, report->nr_rows);
	report->rows[index].function = call->function;
	stats__add(&report->rows[index].stats, call, call->recursive);
}

static bool matches(const char *glob, struct function *function)
{
	return !fnmatch(glob, function__name(function), 0) ||
	       !fnmatch(glob, function->record.name, 0);
}

/* Sets the cookie to a number for the function and its caller, if those are asked for. */
static void enter_pair(void *context, const struct thread *thread, struct call *call)
{
	struct report *report = context;
	u64 caller = call[-1].function ? call[-1].function->index + 1 : 0;
	u64 key = caller << 32 | call->function->index;
	struct map_entry *pair = map__find(&report->pairs, key);

	if (!pair) {
		pair = map__insert(&report->pairs, key);
		if (matches(report->options->callers_of, call->function))
			pair->number = report->pairs.count;
	}
	call->cookie = pair->number;
	if (call->cookie)
		map__get(&report->open_pairs, (u64)thread->index << 32 | call->cookie)->number++;
}

static void count_split_call(void *context, const struct thread *thread, const struct call *call)
{
	struct report *report = context;
	const struct view_options *options = report->options;
	u64 in_thread = (u64)thread->index << 32;
	u32 what = call->function->index;
	bool covered = call->recursive;
	struct map_entry *entry;

	if (options->callers_of) {
		what = call->cookie;
		if (!what)
			return;
		covered = --map__get(&report->open_pairs, in_thread | what)->number;
	}
	entry = map__get(&report->rows_by_key, (options->per_thread ? in_thread : 0) | what);
	if (!entry->number) {
		*array_append(report->rows, report->nr_rows) = (struct row){
			.function = call->function,
			.caller = options->callers_of ? call[-1].function : NULL,
			.thread = options->per_thread ? thread : NULL,
		};
		entry->number = report->nr_rows;
	}
	stats__add(&report->rows[entry->number - 1].stats, call, covered);
}

static u64 sort_key(const struct stats *stats, enum report_order order)
{
	const u64 keys[] = {
		[REPORT_BY_TOTAL] = stats->total,
		[REPORT_BY_SELF] = stats->self,
		[REPORT_BY_CALLS] = stats__calls(stats),
		[REPORT_BY_MIN] = stats->min,
		[REPORT_BY_MAX] = stats->max,
		[REPORT_BY_NAME] = 0,
	};

	return keys[order];
}

static const char *caller_label(const struct row *row)
{
	return row->caller ? row->caller->label : "(no traced caller)";
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const enum report_order *order = context;
	const struct row *a = left, *b = right;

	if (a->thread != b->thread)
		return thread__compare(a->thread, b->thread);
	return compare(sort_key(&b->stats, *order), sort_key(&a->stats, *order)) ?:
	       strcmp(a->function->label, b->function->label) ?:
	       compare(a->function->index, b->function->index) ?:
	       strcmp(caller_label(a), caller_label(b));
}

static void sort_rows(struct report *report)
{
	enum report_order order = report->options->order;
	u32 used = 0;

	for (u32 i = 0; i < report->nr_rows; i++) {
		if (report->rows[i].function)
			report->rows[used++] = report->rows[i];
	}
	report->nr_rows = used;
	if (used)
		qsort_r(report->rows, used, sizeof(*report->rows), compare_rows, &order);
}

static void print_cell(const struct trace *trace, u64 ticks, bool known, bool partial)
{
	struct brief cell = format_duration(trace->unit, trace__scale(trace, ticks),
					    partial ? ">" : "");

	printf(" %*s", DURATION_WIDTH, known ? cell.text : "-   ");
}

static void print_row(const struct report *report, const struct row *row)
{
	const struct stats *stats = &row->stats;
	u64 returned = stats->outcomes[CALL_RETURNED];
	bool untimed = false;

	printf("%10llu", stats__calls(stats));
	print_cell(report->trace, stats->total, returned || stats->total, stats->total_partial);
	print_cell(report->trace, stats->self, returned || stats->self, stats->self_partial);
	print_cell(report->trace, stats->min, returned, false);
	print_cell(report->trace, stats->max, returned, false);
	fputs("  ", stdout);
	text_print(stdout, row->function->label);
	if (report->options->callers_of) {
		fputs(" <- ", stdout);
		text_print(stdout, caller_label(row));
	}
	for (int i = CALL_RETURNED + 1; i < NR_CALL_OUTCOMES; i++) {
		if (stats->outcomes[i]) {
			printf("%s%llu %s", untimed ? ", " : "  (", stats->outcomes[i],
			       outcome_words(i));
			untimed = true;
		}
	}
	puts(untimed ? ")" : "");
}

static void print_heading(const struct report *report, const struct thread *thread)
{
	const struct colours *colours = stdout_colours();

	if (thread)
		print_thread_heading(thread);
	printf("%s%10s %*s %*s %*s %*s  function%s%s\n", colours->heading, "calls",
	       DURATION_WIDTH, "total", DURATION_WIDTH, "self", DURATION_WIDTH, "min",
	       DURATION_WIDTH, "max", report->options->callers_of ? " <- caller" : "",
	       colours->reset);
}

static void print_table(const struct report *report)
{
	bool partial = false;

	for (u32 i = 0; i < report->nr_rows; i++) {
		const struct row *row = &report->rows[i];

		if (i && row->thread != row[-1].thread)
			putchar('\n');
		if (!i || row->thread != row[-1].thread)
			print_heading(report, row->thread);
		print_row(report, row);
		partial |= row->stats.total_partial || row->stats.self_partial;
	}
	if (report->nr_rows)
		putchar('\n');
	if (partial)
		puts("# '>' means at least; min and max cover only the calls seen to return");
	summary_print(report->trace);
}

static void print_json_function(const struct trace *trace, struct function *function)
{
	fputs("\"name\": ", stdout);
	print_json_string(stdout, function__name(function));
	fputs(", \"symbol\": ", stdout);
	print_json_string(stdout, function->record.name);
	fputs(", \"object\": ", stdout);
	print_json_string(stdout, trace->objects[function->record.object].path);
	printf(", \"address\": \"0x%llx\", \"method\": ", function->record.address);
	print_json_string(stdout, function->record.method);
}

static void print_json_row(const struct report *report, const struct row *row)
{
	const struct trace *trace = report->trace;
	const struct stats *stats = &row->stats;

	print_json_function(trace, row->function);
	if (row->thread) {
		printf(", \"tid\": %u, \"level\": %u", row->thread->tid, row->thread->level);
		print_json_member_of(row->thread);
	}
	if (row->caller) {
		fputs(", \"caller\": {", stdout);
		print_json_function(trace, row->caller);
		putchar('}');
	} else if (report->options->callers_of) {
		fputs(", \"caller\": null", stdout);
	}
	printf(", \"calls\": %llu, \"total_ns\": %llu, \"self_ns\": %llu", stats__calls(stats),
	       trace__scale(trace, stats->total), trace__scale(trace, stats->self));
	printf(", \"min_ns\": %llu, \"max_ns\": %llu", trace__scale(trace, stats->min),
	       trace__scale(trace, stats->max));
	printf(", \"total_exact\": %s, \"self_exact\": %s", stats->total_partial ? "false" : "true",
	       stats->self_partial ? "false" : "true");
	for (int i = 0; i < NR_CALL_OUTCOMES; i++)
		printf(", \"%s\": %llu", outcome_key(i), stats->outcomes[i]);
}

static void print_json(const struct report *report)
{
	puts("{");
	summary_print_json(stdout, report->trace);
	fputs("  \"functions\": [", stdout);
	for (u32 i = 0; i < report->nr_rows; i++) {
		fputs(i ? ",\n    {" : "\n    {", stdout);
		print_json_row(report, &report->rows[i]);
		putchar('}');
	}
	puts("\n  ]\n}");
}

int view_report(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	struct report report = { .options = options, .trace = trace };
	struct trace_visitor visitor = {
		.enter = options->callers_of ? enter_pair : NULL,
		.leave = options->callers_of || options->per_thread ? count_split_call : count_call,
		.context = &report,
	};
	int err = 0;

	trace_reader__run(reader, trace, &visitor);
	trace__label_functions(trace);
	sort_rows(&report);
	if (options->callers_of && !report.nr_rows)
		err = log_error(ENOENT, "no call in the trace matches '%s'\n"
				"'sledtrace report' lists the functions", options->callers_of);
	else if (options->json)
		print_json(&report);
	else
		print_table(&report);

	map__clear(&report.rows_by_key);
	map__clear(&report.pairs);
	map__clear(&report.open_pairs);
	free(report.rows);
	return err;
}
