// SPDX-License-Identifier: GPL-2.0
/*
 * The change in each function's figures from one trace to another. A rebuild
 * moves addresses, so a function is known by its symbol and its file's name.
 */
#include "util/alloc.h"
#include "util/log.h"
#include "view/coarse.h"
#include "view/columns.h"
#include "view/names.h"
#include "view/print.h"
#include "view/rows.h"
#include "view/summary.h"
#include "view/thresholds.h"

enum side { OLD, NEW, NR_SIDES };
enum figure { CALLS, TOTAL, SELF, NR_FIGURES };

struct amount {
	u64 measured, corrected;	/* times are in the unit, since the clocks may differ */
	u64 value;			/* the one of those that is shown */
	bool partial;
	bool coarse;			/* too short for the clock */
};

struct change {
	const char *file;
	struct traced_function *function;
	const struct trace *trace;	/* of @function: the newer, if both have it */
	u32 functions[NR_SIDES];	/* how many share the symbol */
	struct amount amounts[NR_FIGURES][NR_SIDES];
	u64 tracer[NR_SIDES];		/* the part of the total that is waits for us */
};

struct comparison {
	const struct trace *traces[NR_SIDES];
	struct change *changes;
	u32 count;
	bool corrects;		/* only if both traces allow it */
};

static const char *file_of(const struct comparison *comparison, enum side side, u32 object)
{
	const struct trace *old = comparison->traces[OLD], *new = comparison->traces[NEW];

	if (side == OLD && !object && is_renamed_program(old, new))
		return object_name(new->objects);
	return object_name(&comparison->traces[side]->objects[object]);
}

static struct amount amount_of(const struct comparison *comparison, u64 measured, u64 corrected,
			       bool partial)
{
	return (struct amount){
		measured, corrected, comparison->corrects ? corrected : measured, partial, false
	};
}

static bool amount__is_estimate(const struct amount *amount)
{
	return is_estimate(amount->measured, amount->measured - amount->value);
}

static void add_side(struct comparison *comparison, enum side side, const struct report_rows *rows)
{
	for (const struct report_row *row = rows->all; row < rows->all + rows->count; row++) {
		struct change *change = array_append(comparison->changes, comparison->count);
		const struct stats *stats = &row->stats;

		change->file = file_of(comparison, side, row->function->record.object);
		change->function = row->function;
		change->trace = rows->trace;
		change->functions[side] = 1;
		change->tracer[side] = trace__scale(rows->trace, stats->tracer);
		change->amounts[CALLS][side] = amount_of(comparison, stats__calls(stats),
							 stats__calls(stats),
							 function__misses_calls(row->function));
		change->amounts[TOTAL][side] =
			amount_of(comparison, trace__scale(rows->trace, stats->total),
				  trace__scale(rows->trace, stats__corrected_total(stats)),
				  stats->total_partial);
		change->amounts[SELF][side] =
			amount_of(comparison, trace__scale(rows->trace, stats->self),
				  trace__scale(rows->trace, stats__corrected_self(stats)),
				  stats->self_partial);
		for (int figure = TOTAL; figure <= SELF; figure++) {
			struct amount *amount = &change->amounts[figure][side];

			amount->coarse = is_too_short(rows->trace, amount->value, stats__calls(stats));
		}
	}
}

static int compare_identities(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return strcmp(function__symbol(a->function), function__symbol(b->function)) ?:
	       compare_files(a->file, b->file);
}

static void absorb(struct change *change, const struct change *other)
{
	if (other->functions[NEW]) {
		change->function = other->function;
		change->trace = other->trace;
	}
	for (int side = 0; side < NR_SIDES; side++) {
		change->functions[side] += other->functions[side];
		change->tracer[side] += other->tracer[side];
		for (int i = 0; i < NR_FIGURES; i++) {
			change->amounts[i][side].measured += other->amounts[i][side].measured;
			change->amounts[i][side].corrected += other->amounts[i][side].corrected;
			change->amounts[i][side].value += other->amounts[i][side].value;
			change->amounts[i][side].partial |= other->amounts[i][side].partial;
			change->amounts[i][side].coarse |= other->amounts[i][side].coarse;
		}
	}
}

static void pair_up(struct comparison *comparison)
{
	struct change *changes = comparison->changes;
	u32 used = 0;

	if (comparison->count)
		qsort(changes, comparison->count, sizeof(*changes), compare_identities);
	for (u32 i = 0; i < comparison->count; i++) {
		if (used && !compare_identities(&changes[used - 1], &changes[i]))
			absorb(&changes[used - 1], &changes[i]);
		else
			changes[used++] = changes[i];
	}
	comparison->count = used;
}

/* A flight recording may have kept none of its calls. */
static bool was_dropped(const struct trace *trace, const struct change *change)
{
	for (u32 i = 0; i < trace->nr_dropped; i++) {
		if (!strcmp(function__symbol(trace->dropped[i]),
			    function__symbol(change->function)))
			return true;
	}
	return false;
}

/* A call that is missing may have been of any function. */
static void mark_losses(struct comparison *comparison, enum side side)
{
	const struct trace *trace = comparison->traces[side];

	for (u32 i = 0; i < comparison->count; i++) {
		struct change *change = &comparison->changes[i];
		bool partial = summary_misses_calls(trace) ||
			       (!change->functions[side] && was_dropped(trace, change));

		for (int figure = 0; figure < NR_FIGURES; figure++)
			change->amounts[figure][side].partial |= partial;
	}
}

static u64 distance(const struct amount *amounts)
{
	return max(amounts[OLD].value, amounts[NEW].value) - min(amounts[OLD].value, amounts[NEW].value);
}

static int compare_changes(const void *left, const void *right, void *context)
{
	enum report_order order = *(const enum report_order *)context;
	enum figure figure = order == REPORT_BY_CALLS ? CALLS : order == REPORT_BY_SELF ? SELF : TOTAL;
	const struct change *a = left, *b = right;
	int by_size = compare(distance(b->amounts[figure]), distance(a->amounts[figure]));

	return (order == REPORT_BY_NAME ? 0 : by_size) ?:
	       strcmp(a->function->label, b->function->label) ?: compare_identities(a, b);
}

static struct brief format_amount(enum trace_unit unit, enum figure figure, u64 value,
				  const char *mark)
{
	struct brief brief;

	if (figure != CALLS)
		return format_cell(unit, value, mark);
	snprintf(brief.text, sizeof(brief.text), "%s%llu", mark, value);
	return brief;
}

static void add_figure(struct cells *cells, enum trace_unit unit, enum figure figure,
		       const struct amount *amounts)
{
	static const char *const bounds[2][2] = { { "", ">" }, { "<", "?" } };
	const struct amount *old = &amounts[OLD], *new = &amounts[NEW];
	bool is_rough = amount__is_estimate(new) || new->coarse;
	const char *mark = estimate_mark(new->partial ? ">" : "", is_rough);
	bool fell = new->value < old->value;
	/* Rounding must keep a bound true, and a greater size is a lesser change if that is a fall. */
	bool round_up = old->partial != new->partial && new->partial == fell;
	struct brief size = format_amount(unit, figure, distance(amounts), round_up ? "<" : "");

	cells__add(cells, "%s", format_amount(unit, figure, new->value, mark).text);
	cells__add(cells, "%s%s%s",
		   estimate_mark(bounds[old->partial][new->partial],
				 is_rough || amount__is_estimate(old) || old->coarse),
		   fell ? "-" : distance(amounts) ? "+" : "", size.text + round_up);
}

static void fill_cells(struct cells *cells, const struct change *change)
{
	cells->count = 0;
	for (int figure = 0; figure < NR_FIGURES; figure++)
		add_figure(cells, change->trace->unit, figure, change->amounts[figure]);
}

static void print_change(const struct columns *columns, const struct change *change)
{
	u32 sharing = max(change->functions[OLD], change->functions[NEW]);
	struct cells cells;

	fill_cells(&cells, change);
	columns__print(columns, &cells);
	text_print(stdout, sharing > 1 ? function__name(change->function) : change->function->label);
	if (sharing > 1)
		printf("  (%u functions of this name)", sharing);
	if (change->tracer[OLD] || change->tracer[NEW])
		printf("  (%s waiting for the tracer, was %s)",
		       format_in_words(change->trace->unit, change->tracer[NEW]).text,
		       format_in_words(change->trace->unit, change->tracer[OLD]).text);
	puts(!change->functions[OLD] ? "  (new)" : !change->functions[NEW] ? "  (gone)" : "");
}

static void print_table(const struct comparison *comparison)
{
	static const char *const titles[] = { "calls", "change", "total", "change", "self", "change" };
	struct columns columns;
	bool partial = false, estimate = false;
	struct cells cells;

	columns__init(&columns, titles, ARRAY_SIZE(titles));
	for (u32 i = 0; i < comparison->count; i++) {
		fill_cells(&cells, &comparison->changes[i]);
		columns__fit(&columns, &cells);
	}
	columns__print_titles(&columns, "function");
	for (u32 i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		print_change(&columns, change);
		for (int figure = 0; figure < NR_FIGURES; figure++) {
			const struct amount *amounts = change->amounts[figure];

			partial |= amounts[OLD].partial || amounts[NEW].partial;
			estimate |= amount__is_estimate(&amounts[OLD]) ||
				    amount__is_estimate(&amounts[NEW]);
		}
	}
	putchar('\n');
	if (partial)
		puts("# '>' means at least, '<' at most, and '?' the change between two lower bounds");
	if (estimate)
		puts("# " ESTIMATE_LEGEND);
	if (comparison->traces[OLD]->has_costs != comparison->traces[NEW]->has_costs)
		puts("# only one trace has a calibration, so the times of both include the overhead");
	summary_print_as(comparison->traces[OLD], "old: ");
	summary_print_as(comparison->traces[NEW], "new: ");
}

static const char *const figure_keys[] = { "calls", "total_ns", "self_ns" };
static const char *const corrected_keys[] = { NULL, "corrected_total_ns", "corrected_self_ns" };
static const char *const side_keys[] = { "old", "new" };

static void print_json_side(struct json *json, const struct change *change, enum side side)
{
	static const char *const exact_keys[] = { "calls_exact", "total_exact", "self_exact" };

	json__object(json, side_keys[side], JSON_SPACED);
	json__u64(json, "functions", change->functions[side]);
	for (int i = 0; i < NR_FIGURES; i++) {
		json__u64(json, figure_keys[i], change->amounts[i][side].measured);
		if (corrected_keys[i])
			json__u64(json, corrected_keys[i], change->amounts[i][side].corrected);
		json__bool(json, exact_keys[i], !change->amounts[i][side].partial);
	}
	json__u64(json, "tracer_ns", change->tracer[side]);
	json__end(json);
}

static void print_json_change(struct json *json, const struct change *change, bool corrected)
{
	json__object(json, NULL, JSON_SPACED);
	json__string(json, "name", function__name(change->function));
	json__string(json, "symbol", change->function->record.name);
	json__string(json, "object", change->trace->objects[change->function->record.object].path);
	print_json_side(json, change, OLD);
	print_json_side(json, change, NEW);
	json__object(json, "change", JSON_SPACED);
	for (int i = 0; i < NR_FIGURES; i++) {
		const struct amount *old = &change->amounts[i][OLD],
					   *new = &change->amounts[i][NEW];

		json__s64(json, figure_keys[i], (s64)(new->measured - old->measured));
		if (corrected_keys[i] && corrected)
			json__s64(json, corrected_keys[i], (s64)(new->corrected - old->corrected));
	}
	json__end(json);
	json__end(json);
}

static void print_json(const struct comparison *comparison, const struct thresholds *thresholds)
{
	struct json json = { .out = stdout };

	json__object(&json, NULL, JSON_LINES);
	for (int side = 0; side < NR_SIDES; side++) {
		json__object(&json, side_keys[side], JSON_LINES);
		summary_print_json(&json, comparison->traces[side]);
		json__string(&json, "command", comparison->traces[side]->info.command);
		json__end(&json);
	}
	if (thresholds)
		thresholds__print_json(thresholds, &json);
	json__array(&json, "functions", JSON_LINES);
	for (u32 i = 0; i < comparison->count; i++)
		print_json_change(&json, &comparison->changes[i],
				  comparison->traces[OLD]->has_costs &&
				  comparison->traces[NEW]->has_costs);
	json__end(&json);
	json__end(&json);
}

static int show(const struct report_rows *old, const struct report_rows *new)
{
	struct comparison comparison = { .traces = { old->trace, new->trace } };
	enum report_order order = new->options->order;
	struct thresholds *thresholds = new->options->thresholds;
	int err;

	comparison.corrects = trace__is_corrected(old->trace) && trace__is_corrected(new->trace);
	old->trace->raw = !comparison.corrects;
	new->trace->raw = !comparison.corrects;
	err = thresholds ? thresholds__judge(thresholds, &old->tallies, &new->tallies) : 0;
	if (err)
		return err;
	add_side(&comparison, OLD, old);
	add_side(&comparison, NEW, new);
	pair_up(&comparison);
	mark_losses(&comparison, OLD);
	mark_losses(&comparison, NEW);
	if (comparison.count)
		qsort_r(comparison.changes, comparison.count, sizeof(*comparison.changes),
			compare_changes, &order);
	if (new->options->json)
		print_json(&comparison, thresholds);
	else
		print_table(&comparison);
	if (thresholds)
		thresholds__tell(thresholds);
	free(comparison.changes);
	return 0;
}

int view_comparison(struct trace_reader *reader, struct trace *trace,
		    const struct view_options *options)
{
	struct report_rows rows;
	int err;

	report_rows__read(&rows, reader, trace, options);
	if (trace->unit != options->old->trace->unit)
		err = log_error(EINVAL, "one trace counts time, and the other instructions\n"
				"compare two of one kind");
	else
		err = show(options->old, &rows);
	report_rows__free(&rows);
	return err;
}
