/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shows a visitor only a window of time. Before it, a thread's stack is followed in silence. At
 * its start, the open calls are shown as if they began there, and at its end as if they ended.
 *
 * Nothing that a visitor sees may depend on events from before the window, beyond which calls
 * they have left open. A reader that has come by the index has not seen them, and must give the
 * same answer.
 */
#ifndef TRACE_WINDOW_H
#define TRACE_WINDOW_H

#include "trace/trace.h"

/* Narrows the window of @trace, before any of its events. START counts from its beginning. */
void trace__narrow(struct trace *trace, u64 start_ns, u64 length_ns);

/* Once the trace is read: reports a window that lies outside it. */
int trace__check_window(const struct trace *trace);

/* Whether anything between the two readings is inside the window. */
bool trace__overlaps(const struct trace *trace, u64 from_reading, u64 until_reading);

/* The rest is private to user/trace/. This one is for whenever trace->info has changed. */
void window__place(struct trace *trace);
void window__add_thread(struct thread *thread);

/*
 * For a step at or past thread->edge: whether to apply it. @lasted: the open calls are known to
 * have gone on until that @time.
 */
bool window__admit(struct thread *thread, u64 time, bool lasted);

/* Keeps back a gap of a thread that is before the window, since it may reach into it. */
void window__hold_gap(struct thread *thread, u64 lost);

/* After the thread's last step. @alive: it is known to have gone on until thread->alive_at. */
void window__finish(struct thread *thread, bool alive);

/* Into an order that does not depend on where the reading began. */
void window__sort_threads(struct thread **threads, u32 count);

#endif
