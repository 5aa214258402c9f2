// SPDX-License-Identifier: GPL-2.0
/* Prints the rows of view/rows.h, as a table or as JSON. */
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"
#include "view/coarse.h"
#include "view/dropped.h"
#include "view/members.h"
#include "view/names.h"
#include "view/print.h"
#include "view/report.h"
#include "view/sources.h"
#include "view/summary.h"
#include "view/thresholds.h"

const char *const report_titles[MAX_COLUMNS] = {
	"calls", "total", "self", "min", "max", "p50", "p99", "running", "waiting",
};

u64 report_row__key(const struct report_row *row, const struct trace *trace,
		    enum report_order order)
{
	switch (order) {
	case REPORT_BY_P50:
		return row->p50.value;
	case REPORT_BY_P99:
		return row->p99.value;
	case REPORT_BY_RUNNING:
		return report_row__shown_running(row, trace).ticks;
	case REPORT_BY_WAITING:
		return report_row__shown_waiting(row, trace).ticks;
	default:
		return stats__key(&row->stats, trace, order);
	}
}

static u64 sort_key(const struct report_row *row, const struct report_rows *rows)
{
	return report_row__key(row, rows->trace, rows->options->order);
}

static const char *caller_label(const struct report_row *row)
{
	return row->caller ? row->caller->label : "(no traced caller)";
}

static int compare_rows(const void *left, const void *right, void *rows)
{
	const struct report_row *a = left, *b = right;

	if (a->thread != b->thread)
		return thread__compare(a->thread, b->thread);
	return compare(sort_key(b, rows), sort_key(a, rows)) ?:
	       strcmp(a->function->label, b->function->label) ?:
	       compare(a->function->index, b->function->index) ?:
	       strcmp(caller_label(a), caller_label(b)) ?:
	       (a->group ? strverscmp(a->group->label, b->group->label) : 0);
}

/* A call that is lost or unfinished may well be the slowest, and a lost one may be of any function. */
static bool has_every_duration(const struct trace *trace, const struct report_row *row)
{
	return row->stats.outcomes[CALL_RETURNED] == stats__calls(&row->stats) &&
	       !summary_misses_calls(trace) && !function__misses_calls(row->function);
}

static void add_time(struct cells *cells, const struct trace *trace, struct shown_time time,
		     u64 calls, const char *mark, struct legend *legend)
{
	bool coarse = is_too_short(trace, trace__scale(trace, time.ticks), calls);

	cells__add_time(cells, trace, time.ticks, estimate_mark(mark, time.estimate || coarse));
	legend->estimate |= mark && time.estimate;
}

static void add_percentile(struct cells *cells, const struct trace *trace, const struct report_row *row,
			   struct percentile percentile, struct legend *legend)
{
	bool complete = has_every_duration(trace, row);

	if (!row->stats.outcomes[CALL_RETURNED]) {
		cells__add_time(cells, trace, 0, NULL);
		return;
	}
	add_time(cells, trace, stats__duration(&row->stats, percentile.value), 1,
		 !complete ? "?" : percentile.exact ? "" : "~", legend);
	legend->incomplete |= !complete;
	legend->approximate |= complete && !percentile.exact;
}

void report_row__fill_cells(const struct report_row *row, const struct trace *trace,
			    struct cells *cells, struct legend *legend)
{
	const struct stats *stats = &row->stats;
	bool returned = stats->outcomes[CALL_RETURNED], timed = returned || stats->total;
	u64 waiting = report_row__waiting(row), calls = stats__calls(stats);

	cells->count = 0;
	cells__add(cells, "%s%llu", function__misses_calls(row->function) ? ">" : "", calls);
	add_time(cells, trace, stats__total(stats, trace), calls,
		 bound_mark(stats->total, stats->total_partial, returned), legend);
	add_time(cells, trace, stats__self(stats, trace), calls,
		 bound_mark(stats->self, stats->self_partial, returned), legend);
	add_time(cells, trace, stats__duration(stats, stats->min), 1, returned ? "" : NULL,
		 legend);
	add_time(cells, trace, stats__duration(stats, stats__longest(stats)), 1,
		 stats__longest_mark(stats), legend);
	add_percentile(cells, trace, row, row->p50, legend);
	add_percentile(cells, trace, row, row->p99, legend);
	legend->at_least |= stats->total_partial || stats->self_partial;
	legend->open_max |= stats->max_open > stats->max;
	if (!trace->switches.recorded)
		return;
	add_time(cells, trace, report_row__shown_running(row, trace), calls,
		 timed ? running_mark(stats->total_partial, row->lacks_switches) : NULL, legend);
	add_time(cells, trace, report_row__shown_waiting(row, trace), !!waiting,
		 bound_mark(waiting, stats->total_partial || row->lacks_switches, returned),
		 legend);
	legend->at_most |= row->lacks_switches;
}

void report_row__print_notes(const struct report_row *row, const struct trace *trace, FILE *out)
{
	const struct stats *stats = &row->stats;
	bool untimed = false;

	for (int i = CALL_RETURNED + 1; i < NR_CALL_OUTCOMES; i++) {
		if (stats->outcomes[i]) {
			fprintf(out, "%s%llu %s", untimed ? ", " : "  (", stats->outcomes[i],
				outcome_words(i));
			untimed = true;
		}
	}
	if (stats->tracer)
		fprintf(out, "%s%s waiting for the tracer", untimed ? ", " : "  (",
			format_ticks(trace, stats->tracer).text);
	if (untimed || stats->tracer)
		fputc(')', out);
}

/* All that follows the figures. */
static void print_name(const struct report_rows *rows, const struct report_row *row)
{
	text_print(stdout, row->function->label);
	if (row->group)
		printf(" %s", row->group->label);
	if (row->function->file) {
		fputs(" at ", stdout);
		text_print(stdout, row->function->file);
		printf(":%d", row->function->line);
	}
	if (rows->options->callers_of) {
		fputs(" <- ", stdout);
		text_print(stdout, caller_label(row));
	}
	report_row__print_notes(row, rows->trace, stdout);
	if (rows->trace->kernel.recorded)
		waiting_times__print(&row->causes, rows->trace, row->blocked,
				     report_row__shown_waiting(row,
							       rows->trace).ticks - row->blocked);
	print_when_dropped(stdout, rows->trace, row->function);
	putchar('\n');
}

static void print_legend(const struct legend *legend)
{
	if (legend->open_max)
		puts("# '>' means at least; in max, it is a call that had not returned by the end");
	else if (legend->at_least)
		puts("# '>' means at least; min and max cover only the calls seen to return");
	if (legend->at_most)
		puts("# running and waiting are only bounds for calls whose switches are missing");
	if (legend->estimate)
		puts("# " ESTIMATE_LEGEND);
	if (legend->approximate)
		puts(legend->estimate ? "# a percentile with that mark may also be off by 0.8%" :
					"# '~' means within 0.8%");
	if (legend->incomplete)
		puts("# '?' means within 0.8%, leaving out calls that were lost or not seen to return");
}

static void print_table(const struct report_rows *rows)
{
	const char *last_title = rows->options->callers_of ? "function <- caller" : "function";
	struct legend legend = {};
	struct columns columns;
	struct cells cells;

	columns__init(&columns, report_titles,
		      MAX_COLUMNS - (rows->trace->switches.recorded ? 0 : 2));
	for (u32 i = 0; i < rows->count; i++) {
		report_row__fill_cells(&rows->all[i], rows->trace, &cells, &legend);
		columns__fit(&columns, &cells);
	}
	for (u32 i = 0; i < rows->count; i++) {
		const struct report_row *row = &rows->all[i];
		bool new_thread = !i || row->thread != row[-1].thread;

		if (i && (new_thread || row->histogram))
			putchar('\n');
		if (new_thread && row->thread)
			print_thread_heading(row->thread);
		if (new_thread || row->histogram)
			columns__print_titles(&columns, last_title);
		report_row__fill_cells(row, rows->trace, &cells, &legend);
		columns__print(&columns, &cells);
		print_name(rows, row);
		if (row->histogram)
			histogram__print(row->histogram, rows->trace->unit);
	}
	if (rows->count)
		putchar('\n');
	print_legend(&legend);
	summary_print(rows->trace);
}

static void print_json_function(struct json *json, const struct trace *trace,
				struct traced_function *function)
{
	json__string(json, "name", function__name(function));
	json__string(json, "symbol", function->record.name);
	if (function->nr_source_names > 1)
		json__strings(json, "folded", function->source_names, function->nr_source_names);
	json__string(json, "object", trace->objects[function->record.object].path);
	json__address(json, "address", function->record.address);
	json__string(json, "method", function->record.method);
	if (function->file) {
		json__string(json, "file", function->file);
		json__s64(json, "line", function->line);
	}
}

static void print_json_figures(struct json *json, const struct trace *trace,
			       const struct report_row *row)
{
	const struct stats *stats = &row->stats;

	json__u64(json, "calls", stats__calls(stats));
	json__u64(json, "total_ns", trace__scale(trace, stats->total));
	json__u64(json, "self_ns", trace__scale(trace, stats->self));
	json__u64(json, "corrected_total_ns", trace__scale(trace, stats__corrected_total(stats)));
	json__u64(json, "corrected_self_ns", trace__scale(trace, stats__corrected_self(stats)));
	json__u64(json, "min_ns", trace__scale(trace, stats->min));
	json__u64(json, "max_ns", trace__scale(trace, stats->max));
	json__u64(json, "max_open_ns", trace__scale(trace, stats->max_open));
	json__u64(json, "tracer_ns", trace__scale(trace, stats->tracer));
	json__u64(json, "self_tracer_ns", trace__scale(trace, stats->self_tracer));
	json__bool(json, "total_exact", !stats->total_partial);
	json__bool(json, "self_exact", !stats->self_partial);
	for (int i = 0; i < NR_CALL_OUTCOMES; i++)
		json__u64(json, outcome_key(i), stats->outcomes[i]);
	json__u64(json, "p50_ns", trace__scale(trace, row->p50.value));
	json__u64(json, "p99_ns", trace__scale(trace, row->p99.value));
	json__bool(json, "percentiles_exact", row->p50.exact && row->p99.exact);
	json__bool(json, "percentiles_complete", has_every_duration(trace, row));
	json__bool(json, "calls_exact", !function__misses_calls(row->function) &&
		   !summary_misses_calls(trace));
	if (row->function->dropped)
		json__u64(json, "dropped_at_ns", trace__elapsed(trace, row->function->dropped_at));
}

static void print_json_waiting(struct json *json, const struct trace *trace,
			       const struct report_row *row)
{
	json__u64(json, "running_ns", trace__scale(trace, report_row__running(row)));
	json__u64(json, "waiting_ns", trace__scale(trace, report_row__waiting(row)));
	json__u64(json, "blocked_ns", trace__scale(trace, row->blocked));
	json__u64(json, "preempted_ns", trace__scale(trace, row->preempted));
	json__u64(json, "self_waiting_ns", trace__scale(trace, row->self_waiting));
	json__bool(json, "switches_complete", !row->lacks_switches);
	if (trace->kernel.recorded)
		waiting_times__print_json(&row->causes, trace, row->blocked, row->preempted, json);
}

static void print_json_row(struct json *json, const struct report_rows *rows,
			   const struct report_row *row)
{
	const struct trace *trace = rows->trace;

	json__object(json, NULL, JSON_SPACED);
	print_json_function(json, trace, row->function);
	if (row->group)
		json__literal(json, "value", row->group->json);
	if (row->group && row->group->is_rest)
		json__bool(json, "other_values", true);
	if (row->thread) {
		json__u64(json, "tid", row->thread->tid);
		json__u64(json, "level", row->thread->level);
		print_json_member_of(json, row->thread);
	}
	if (row->caller) {
		json__object(json, "caller", JSON_SPACED);
		print_json_function(json, trace, row->caller);
		json__end(json);
	} else if (rows->options->callers_of) {
		json__null(json, "caller");
	}
	print_json_figures(json, trace, row);
	if (trace->switches.recorded)
		print_json_waiting(json, trace, row);
	if (row->histogram)
		histogram__print_json(row->histogram, json);
	json__end(json);
}

static void print_json(const struct report_rows *rows)
{
	struct json json = { .out = stdout };

	json__object(&json, NULL, JSON_LINES);
	summary_print_json(&json, rows->trace);
	if (rows->options->thresholds)
		thresholds__print_json(rows->options->thresholds, &json);
	json__array(&json, "functions", JSON_LINES);
	for (u32 i = 0; i < rows->count; i++)
		print_json_row(&json, rows, &rows->all[i]);
	json__end(&json);
	json__end(&json);
}

static int check_request(const struct report_rows *rows)
{
	const struct view_options *options = rows->options;
	const char *glob = options->histogram_of ?: options->callers_of;

	if (options->histogram_of && options->callers_of && !rows->count)
		return log_error(ENOENT, "no call in the trace matches both '%s' and '%s'\n"
				 "--callers and --histogram choose among the same functions",
				 options->callers_of, options->histogram_of);
	if (glob && !rows->count)
		return log_error(ENOENT, "no call in the trace matches '%s'\n"
				 "'sledtrace report' lists the functions", glob);
	if (options->order >= REPORT_BY_RUNNING && !rows->trace->switches.recorded)
		return log_error(EINVAL, "--sort: this trace does not tell running from waiting\n"
				 "record it with --off-cpu");
	return 0;
}

int view_report(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	struct report_rows rows;
	int err;

	report_rows__read(&rows, reader, trace, options);
	if (rows.count)
		qsort_r(rows.all, rows.count, sizeof(*rows.all), compare_rows, &rows);
	err = (options->by ? call_groups__check(&rows.groups, trace) : 0) ?: check_request(&rows);
	if (!err && options->source_lines)
		err = trace__find_sources(trace, options->sysroot);
	if (!err && options->thresholds)
		err = thresholds__judge(options->thresholds, NULL, &rows.tallies);
	if (!err && options->json)
		print_json(&rows);
	else if (!err)
		print_table(&rows);
	if (!err && options->thresholds)
		thresholds__tell(options->thresholds);
	report_rows__free(&rows);
	return err;
}
