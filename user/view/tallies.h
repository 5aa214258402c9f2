/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The figures that --fail-if judges. Each is the range in which the truth must lie, given all that
 * the trace lacks. Functions of one name in one file are added up, as in a comparison.
 */
#ifndef VIEW_TALLIES_H
#define VIEW_TALLIES_H

#include "view/percentiles.h"
#include "view/stats.h"

#define UNBOUNDED (~0ULL)

enum metric {
	METRIC_CALLS,
	METRIC_TOTAL,
	METRIC_SELF,
	METRIC_MEAN,
	METRIC_P50,
	METRIC_P99,
	METRIC_MAX,
	NR_METRICS
};

/* In calls, or in the trace's unit. */
struct figure_range {
	u64 value;		/* as a report shows it */
	u64 low, high;
	const char *bound;	/* why it is only a bound; NULL if it is merely rounded */
};

struct tally {
	struct traced_function *function;	/* the first of them */
	const char *bound;			/* why calls of them may be missing, or NULL */
	u64 nr_going_on;			/* calls that are known to last until the end */
	struct tally_times {
		struct stats stats;
		struct percentiles durations;
		u64 sum;			/* of all durations, recursive calls too */
	} times[2];				/* as measured, and corrected */
};

struct tallies {
	bool (*wants)(const void *context, struct traced_function *function);
	const void *context;
	const struct trace *trace;
	struct map by_index;			/* NULL for a function that is not wanted */
	struct map by_name;
};

void tallies__add(struct tallies *tallies, const struct thread *thread, const struct call *call);

/* Once the trace is read: adds the functions that were never called. */
void tallies__finish(struct tallies *tallies);
void tallies__free(struct tallies *tallies);

/* The tally of the function that @other is in the trace @theirs, or NULL. */
struct tally *tallies__find(const struct tallies *tallies, const struct trace *theirs,
			    const struct traced_function *other);

static inline u64 tally__calls(const struct tally *tally)
{
	return stats__calls(&tally->times->stats);
}

/* False if it has no such figure, since it surely had no calls. */
bool tally__range(struct tally *tally, const struct trace *trace, enum metric metric,
		  struct figure_range *range);

#endif
