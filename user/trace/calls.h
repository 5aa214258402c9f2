/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rebuilds a thread's call stack from its events, in order, and shows the
 * calls to the trace's visitor. Any source may feed it: sleds, uprobes, or
 * branches from a trace unit. No order of events is an error.
 */
#ifndef TRACE_CALLS_H
#define TRACE_CALLS_H

#include "trace/trace.h"

/* @flags: ENTRY_NO_EXIT and ENTRY_TAIL_CALL. A tail call has an exit of its own. */
void calls__enter(struct thread *thread, u64 time, struct traced_function *function, u32 flags);
void calls__exit(struct thread *thread, u64 time);

/* A jump has left the innermost call: since the last event, unless the UNWOUND_* @flags differ. */
void calls__unwound(struct thread *thread, u64 time, u32 flags);

/*
 * Since its last event the thread has had this much @overhead, besides that of its recorded
 * calls. See NOTE_OVERHEAD for the @detours.
 */
void calls__overhead(struct thread *thread, u64 overhead, u64 detours);

/* Events are missing here: @lost calls began, and @exits open ones ended. */
void calls__gap(struct thread *thread, u64 lost, u32 exits);

/* Events were left out on purpose, from the open calls' entries up to the next event. */
void calls__forget(struct thread *thread);

/* From here on calls may be missing with no gap to show it, so no self time is known. */
void calls__distrust(struct thread *thread);

void calls__probe_enter(struct thread *thread, u64 time, struct traced_function *function,
			u64 stack);
void calls__probe_entry_only(struct thread *thread, u64 time, struct traced_function *function);
void calls__probe_return(struct thread *thread, u64 time, u64 stack);

/* Whether the innermost open call came from a uprobe. */
bool calls__in_probe(const struct thread *thread);

/* No more sled events will come. Uprobe calls beneath all sled calls may yet return. */
void calls__end_stream(struct thread *thread);

/* After its last event: the open calls have gone on for as long as the thread was seen alive. */
void calls__outlast(struct thread *thread, bool has_every_exit);

/* Before the window, where events are skipped: only the outermost @count sled calls stay open. */
void calls__keep(struct thread *thread, u32 count);

/* For trace/window.h: the open calls count from @time on, are shown, and count until @time. */
void calls__cut_start(struct thread *thread, u64 time);
void calls__show_open(struct thread *thread);
void calls__cut_end(struct thread *thread, u64 time, bool lasted);

/* Closes every call as CALL_OPEN and frees the stack. Every thread needs this at the end. */
void calls__finish(struct thread *thread);

#endif
