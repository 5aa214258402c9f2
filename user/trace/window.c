// SPDX-License-Identifier: GPL-2.0
#include "trace/calls.h"
#include "trace/window.h"
#include "util/alloc.h"
#include "util/duration.h"
#include "util/log.h"

/* Leaves room to add any time of a trace. */
#define FAR_AWAY	(1ULL << 62)

/* The fewest ticks that trace__scale() makes this much of. */
static u64 ticks_for(const struct trace *trace, u64 ns)
{
	u64 hz = trace->info.clock_hz, seconds = ns / NSEC_PER_SEC;

	if (trace->unit != TRACE_UNIT_NS || !hz)
		return ns;
	if (seconds > FAR_AWAY / hz)
		return FAR_AWAY;
	return seconds * hz + (ns % NSEC_PER_SEC * hz + NSEC_PER_SEC - 1) / NSEC_PER_SEC;
}

/*
 * A call's start and its duration are each rounded down to nanoseconds, so its end may lie one
 * past their sum. It still belongs to the window that the two make.
 */
void window__place(struct trace *trace)
{
	struct time_window *window = &trace->window;
	u64 origin = trace__time(trace, trace->info.start), hz = trace->info.clock_hz;
	u64 slack = trace->unit == TRACE_UNIT_NS && hz && NSEC_PER_SEC % hz;
	u64 end_ns = window->start_ns + window->length_ns;

	window->from = window->start_ns ? origin + ticks_for(trace, window->start_ns) : 0;
	window->end = origin + ticks_for(trace, end_ns + 1) - 1;
	window->until = origin + ticks_for(trace, end_ns + slack + 1) - 1;
}

void trace__narrow(struct trace *trace, u64 start_ns, u64 length_ns)
{
	struct time_window *window = &trace->window;
	u64 start = min(start_ns, FAR_AWAY), end = start + min(length_ns, FAR_AWAY);

	if (window->given) {
		window->is_empty |= end < window->start_ns ||
				    start > window->start_ns + window->length_ns;
		start = max(start, window->start_ns);
		end = min(end, window->start_ns + window->length_ns);
	}
	window->given = true;
	window->start_ns = start;
	window->length_ns = end - min(start, end);
	window__place(trace);
}

int trace__check_window(const struct trace *trace)
{
	if (trace->window.is_empty)
		return log_error(ERANGE, "--time is outside the window that the trace was cut to\n"
				 "'sledtrace info' shows that window");
	if (trace->window.from > trace->last_time && trace->unit == TRACE_UNIT_NS)
		return log_error(ERANGE, "--time starts after the trace, which lasts %s\n"
				 "START counts from its beginning, in seconds unless it has a unit",
				 format_ns_in_words(trace__elapsed(trace, trace->last_time)).text);
	return 0;
}

bool trace__overlaps(const struct trace *trace, u64 from_reading, u64 until_reading)
{
	return !trace->window.given || (trace__time(trace, from_reading) <= trace->window.until &&
					trace__time(trace, until_reading) >= trace->window.from);
}

static void begin_showing(struct thread *thread)
{
	thread->edge = thread->trace->window.until + 1;
	thread->is_shown = true;
	thread->visitor = &thread->trace->visitor;
}

void window__add_thread(struct thread *thread)
{
	static const struct trace_visitor silent;
	const struct time_window *window = &thread->trace->window;

	thread->edge = window->from;
	thread->visitor = &silent;
	if (!window->from)
		begin_showing(thread);
	if (!window->given)
		thread->edge = ~0ULL;
}

/* If the thread has had an event since, the gap was over before the window. */
static bool has_held_gap(const struct thread *thread)
{
	return thread->held_gap.exists && thread->held_gap.after == thread->now;
}

void window__hold_gap(struct thread *thread, u64 lost)
{
	lost += has_held_gap(thread) ? thread->held_gap.lost : 0;
	thread->held_gap = (struct held_gap){ thread->now, lost, true };
}

static void cross_start(struct thread *thread)
{
	bool is_in_gap = has_held_gap(thread);

	calls__cut_start(thread, thread->trace->window.from);
	begin_showing(thread);
	calls__show_open(thread);
	if (is_in_gap)
		calls__gap(thread, thread->held_gap.lost, 0);
}

/*
 * How far past the window a reader gets before it sees such a step depends on the index. So the
 * thread stays as it is until window__finish(), and the order of the calls is always the same.
 */
bool window__admit(struct thread *thread, u64 time, bool lasted)
{
	if (thread->is_past || !thread->trace->window.given)
		return !thread->is_past;
	if (time <= thread->trace->window.until) {
		cross_start(thread);
		return true;
	}
	thread->edge = 0;
	thread->is_past = true;
	thread->lasted = lasted;
	return false;
}

void window__finish(struct thread *thread, bool alive)
{
	const struct time_window *window = &thread->trace->window;

	if (alive && thread->alive_at >= thread->edge)
		window__admit(thread, thread->alive_at, true);
	if (!thread->is_shown && (thread->is_past || has_held_gap(thread))) {
		/* Its calls may have ended in a last gap, long before. */
		if (!thread->is_past)
			calls__keep(thread, 0);
		cross_start(thread);
	}
	if (thread->is_past)
		calls__cut_end(thread, window->end, thread->lasted);
	if (!thread->is_shown)
		thread->calls = 0;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

	return compare(a->member ? a->member->number : 0, b->member ? b->member->number : 0) ?:
	       compare(a->tid, b->tid) ?: compare(a->level, b->level) ?:
	       compare(a->index, b->index);
}

void window__sort_threads(struct thread **threads, u32 count)
{
	if (count)
		qsort(threads, count, sizeof(struct thread *), compare_threads);
}
