// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/coarse.h"
#include "view/names.h"
#include "view/summary.h"
#include "view/tallies.h"

static u64 key_of(const struct traced_function *function, const struct trace_object *object)
{
	const char *file = object_name(object);
	char *stem = str_format("%.*s", (int)unversioned_length(file), file);
	u64 key = hash_text(hash_text(0, function__symbol(function)), stem);

	free(stem);
	return key;
}

static struct tally *tally_of(struct tallies *tallies, struct traced_function *function)
{
	struct map_entry *known = map__find(&tallies->by_index, function->index), *named;

	if (known)
		return known->pointer;
	known = map__insert(&tallies->by_index, function->index);
	if (!tallies->wants(tallies->context, function))
		return NULL;
	named = map__get(&tallies->by_name,
			 key_of(function, &tallies->trace->objects[function->record.object]));
	if (!named->pointer) {
		named->pointer = zalloc(1, sizeof(struct tally));
		((struct tally *)named->pointer)->function = function;
	}
	known->pointer = named->pointer;
	return known->pointer;
}

void tallies__add(struct tallies *tallies, const struct thread *thread, const struct call *call)
{
	struct tally *tally = tally_of(tallies, call->function);

	if (!tally)
		return;
	tally->nr_going_on += call->outcome == CALL_OPEN && thread->outlasts;
	for (size_t corrected = 0; corrected < ARRAY_SIZE(tally->times); corrected++) {
		struct tally_times *times = &tally->times[corrected];
		u64 duration = less_overhead(call->duration, corrected ? call->overhead : 0);

		stats__add(&times->stats, thread, call, call->recursive, duration);
		times->sum += duration;
		if (call->outcome == CALL_RETURNED)
			percentiles__add(&times->durations, duration);
	}
}

void tallies__finish(struct tallies *tallies)
{
	for (u32 i = 0; i < tallies->trace->nr_functions; i++) {
		struct traced_function *function = tallies->trace->functions[i]->principal;
		struct tally *tally = tally_of(tallies, function);

		if (tally && function__misses_calls(function))
			tally->bound = function->dropped ? "--max-overhead dropped the function" :
				       "only some copies of the function were hooked";
	}
}

void tallies__free(struct tallies *tallies)
{
	map__for_each(&tallies->by_name, entry) {
		struct tally *tally = entry->pointer;

		for (size_t i = 0; i < ARRAY_SIZE(tally->times); i++)
			percentiles__clear(&tally->times[i].durations);
		free(tally);
	}
	map__clear(&tallies->by_name);
	map__clear(&tallies->by_index);
}

struct tally *tallies__find(const struct tallies *tallies, const struct trace *theirs,
			    const struct traced_function *other)
{
	const struct trace_object *object = &theirs->objects[other->record.object];
	const struct map_entry *entry;

	if (!other->record.object && is_renamed_program(tallies->trace, theirs))
		object = tallies->trace->objects;
	entry = map__find(&tallies->by_name, key_of(other, object));
	return entry ? entry->pointer : NULL;
}

/* Why any function may have had more calls than the trace has, or NULL. */
static const char *why_calls_are_missing(const struct trace *trace)
{
	if (!summary_is_complete(trace))
		return "the trace is cut off or damaged";
	if (summary_misses_calls(trace))
		return trace->lost || trace->gaps ? "events were lost" : "calls may be uncounted";
	if (trace->flight.forgotten)
		return "the flight recorder did not keep all calls";
	if (trace->end.reason == TRACE_END_MAX_SIZE || trace->end.reason == TRACE_END_ERROR)
		return "the recording was stopped early";
	return NULL;
}

static const char *why_times_are_missing(const struct stats *stats)
{
	if (stats->outcomes[CALL_ENTRY_ONLY])
		return "only entries were traced";
	if (stats->outcomes[CALL_CLIPPED])
		return "a call is partly outside the window";
	return "a call was not seen to return";
}

static void range__set(struct figure_range *range, u64 value)
{
	*range = (struct figure_range){ value, value, value, NULL };
}

static void range__unbound(struct figure_range *range, const char *why)
{
	range->high = UNBOUNDED;
	range->bound = why;
}

/* Each call of unknown length may lie on either side, and so move the rank by one. */
static void find_percentile(struct tally_times *times, u32 percent, struct figure_range *range)
{
	const struct stats *stats = &times->stats;
	u64 timed = stats->outcomes[CALL_RETURNED], untimed = stats__calls(stats) - timed;
	u64 rank = percentile_rank(timed + untimed, percent);

	range__set(range, percentiles__get(&times->durations, percent, stats->min, stats->max).value);
	range->low = rank <= untimed ? 0 :
		     percentiles__at(&times->durations, rank - untimed, stats->min, stats->max).low;
	if (rank > timed)
		range__unbound(range, why_times_are_missing(stats));
	else if (rank)
		range->high = percentiles__at(&times->durations, rank, stats->min, stats->max).high;
}

/* In ticks, of the calls that the trace has. */
static void find_time(struct tally *tally, const struct trace *trace, enum metric metric,
		      struct figure_range *range)
{
	struct tally_times *times = &tally->times[!trace->raw];
	const struct stats *stats = &times->stats;
	u64 untimed = stats__calls(stats) - stats->outcomes[CALL_RETURNED];
	bool is_partial = untimed;

	switch (metric) {
	case METRIC_TOTAL:
		range__set(range, stats__total(stats, trace).ticks);
		is_partial = stats->total_partial;
		break;
	case METRIC_SELF:
		range__set(range, stats__self(stats, trace).ticks);
		is_partial = stats->self_partial;
		break;
	case METRIC_MEAN:
		range__set(range, times->sum / max(stats__calls(stats), 1ULL));
		break;
	case METRIC_MAX:
		range__set(range, stats__longest(stats));
		is_partial = untimed > tally->nr_going_on || stats->max_open > stats->max;
		break;
	default:
		find_percentile(times, metric == METRIC_P50 ? 50 : 99, range);
		return;
	}
	if (is_partial)
		range__unbound(range, untimed ? why_times_are_missing(stats) :
				      "a call beneath it was not seen to return");
}

/* A call's duration may be off by a tick either way. */
static void scale_time(const struct trace *trace, u64 calls, struct figure_range *range)
{
	u64 error = calls * coarse_tick_ns(trace), low = trace__scale(trace, range->low);

	range->value = trace__scale(trace, range->value);
	range->low = low - min(low, error);
	if (range->high != UNBOUNDED)
		range->high = trace__scale(trace, range->high) + error;
}

bool tally__range(struct tally *tally, const struct trace *trace, enum metric metric,
		  struct figure_range *range)
{
	const char *missing = why_calls_are_missing(trace) ?: tally->bound;
	bool is_sum = metric <= METRIC_SELF;

	if (!missing && summary_has_option(trace, "--min-duration") &&
	    (metric != METRIC_MAX || !tally__calls(tally)))
		missing = "--min-duration left the short calls out";
	if (metric == METRIC_CALLS) {
		range__set(range, tally__calls(tally));
	} else {
		find_time(tally, trace, metric, range);
		scale_time(trace, is_sum ? tally__calls(tally) : 1, range);
	}
	if (!missing)
		return is_sum || tally__calls(tally);
	range__unbound(range, missing);
	/* More calls could lower an average. With --min-duration, they were part of self times. */
	if ((!is_sum && metric != METRIC_MAX) ||
	    (metric == METRIC_SELF && summary_has_option(trace, "--min-duration")))
		range->low = 0;
	return true;
}
