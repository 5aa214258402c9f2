/* SPDX-License-Identifier: GPL-2.0 */
/* A set of calls: its row of a report, and its longest call. */
#ifndef VIEW_TUI_CALL_SET_H
#define VIEW_TUI_CALL_SET_H

#include "view/rows.h"
#include "view/slowest.h"

struct call_set {
	struct report_row row;
	struct ranked_call longest;	/* has no thread if none was timed */
	bool is_saved;			/* in a log */
};

/* While a read is paused its open calls count too. This takes them out again when it goes on. */
struct undo_log {
	struct saved_set *saved;
	u32 count;
	bool is_used, is_on;
};

void undo_log__save(struct undo_log *log, struct call_set *set);
void undo_log__undo(struct undo_log *log);

static inline u64 call__rank(const struct thread *thread, const struct call *call)
{
	return trace__correct(thread->trace, call->duration, call->overhead);
}

/* @call is on the stack of @thread. */
struct ranked_call rank_call(const struct thread *thread, const struct call *call);

void call_set__consider(struct call_set *set, const struct thread *thread, const struct call *call);

/* All but the percentiles. @covered is as for stats__add(). @log may be NULL. */
static inline void __attribute__((__always_inline__))
call_set__add(struct call_set *set, struct undo_log *log, const struct thread *thread,
	      const struct call *call, bool covered)
{
	u64 rank = call__rank(thread, call);

	if (unlikely(log && log->is_on))
		undo_log__save(log, set);
	stats__add(&set->row.stats, thread, call, covered, rank);
	if (unlikely(thread->trace->switches.recorded))
		report_row__add_switches(&set->row, thread, call, covered);
	if (unlikely(rank >= set->longest.rank))
		call_set__consider(set, thread, call);
}

/* A call with its values, as text that is to be freed. Either is NULL if it was not recorded. */
struct single_call {
	struct call_set set;
	char *arguments, *result;
};

void single_call__take(struct single_call *single, const struct thread *thread,
		       const struct call *call);
void single_call__free(struct single_call *single);

/* "parse(len=12) = -1", and whatever replay would remark on it. To be freed. */
char *single_call__text(const struct single_call *single, const char *label);

#endif
