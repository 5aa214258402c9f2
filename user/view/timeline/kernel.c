// SPDX-License-Identifier: GPL-2.0
/* Draws the events of record --why, and an arrow for each wake-up. */
#include "util/alloc.h"
#include "view/kernel-words.h"
#include "view/timeline/timeline.h"

static struct view_track *track_of(struct drawing *drawing, const struct kernel_event *event)
{
	static const u8 kinds[NR_KERNEL_KINDS] = {
		[KERNEL_BLOCKED] = TRACK_SCHEDULING, [KERNEL_RUNNABLE] = TRACK_SCHEDULING,
		[KERNEL_PRIORITY] = TRACK_SCHEDULING, [KERNEL_LOST] = TRACK_SCHEDULING,
		[KERNEL_SYSCALL] = TRACK_SYSCALLS, [KERNEL_FAULT] = TRACK_FAULTS,
		[KERNEL_INTERRUPT] = TRACK_INTERRUPTS,
	};

	if (event->kind == KERNEL_RUN)
		return drawing__track(drawing, 0, event->cpu, TRACK_CPU);
	if (!event->tid)
		return drawing__track(drawing, 0, 0, TRACK_RECORDING);
	return drawing__track(drawing, event->pid, event->tid, kinds[event->kind]);
}

/* Both ends are among the calls, where they show which function has woken which. */
static void draw_wake_up(struct drawing *drawing, const struct kernel_event *sleep, u64 ns,
			 u64 slept_ns)
{
	struct view_track *waker = drawing__track(drawing, sleep->task.pid, sleep->task.tid,
						  TRACK_CALLS);
	struct annotation other = { "thread", ANNOTATION_NUMBER, sleep->tid, NULL };
	struct timeline_event event = {
		.phase = PHASE_INSTANT, .track = waker, .ns = ns, .name = "wakes",
		.category = "wake-up", .is_apart = true, .arrow_from = ++drawing->nr_arrows,
		.nr_annotations = 1, .annotations = &other,
	};

	waker->name = waker->name ?: str_copy(sleep->task.name);
	drawing__add(drawing, &event, slept_ns);
	event.track = drawing__track(drawing, sleep->pid, sleep->tid, TRACK_CALLS);
	event.name = "woken";
	event.arrow_to = event.arrow_from;
	event.arrow_from = 0;
	other.number = sleep->task.tid;
	drawing__add(drawing, &event, slept_ns);
}

static void clip(struct timeline_event *event, const struct time_window *window)
{
	u64 end_ns = window->start_ns + window->length_ns;

	if (window->given && event->ns < window->start_ns) {
		event->ns = window->start_ns;
		annotate(event, "began earlier", ANNOTATION_FLAG, true);
	}
	if (window->given && event->end_ns > end_ns) {
		event->end_ns = end_ns;
		annotate(event, "ends later", ANNOTATION_FLAG, true);
	}
	event->end_ns = max(event->end_ns, event->ns);
}

void drawing__add_kernel_event(void *context, const struct kernel_event *source)
{
	struct drawing *drawing = context;
	const struct trace *trace = drawing->trace;
	u64 end_ns = trace__elapsed(trace, source->end), length_ns;
	struct annotation annotations[MAX_ANNOTATIONS];
	struct timeline_event event = {
		.phase = PHASE_SPAN, .ns = trace__elapsed(trace, source->start), .end_ns = end_ns,
		.category = "kernel", .is_apart = true, .annotations = annotations,
	};
	struct view_track *track;
	char *title;

	length_ns = source->kind == KERNEL_LOST ? ALWAYS_KEPT : end_ns - event.ns;
	if (length_ns < drawing->options->min_duration)
		return;
	clip(&event, &trace->window);
	if (source->kind == KERNEL_LOST)
		annotate(&event, "for ns", ANNOTATION_NUMBER, event.end_ns - event.ns);
	if (source->kind == KERNEL_SYSCALL &&
	    !(source->flags & (KERNEL_IS_OPEN | KERNEL_IS_SAMPLED)))
		annotate(&event, "return", ANNOTATION_NUMBER, source->result);
	if (source->kind == KERNEL_LOST || event.ns == event.end_ns)
		event.phase = PHASE_INSTANT;

	track = track_of(drawing, source);
	/* If the next one has been written already, a viewer would take this end for that one's. */
	if (event.phase == PHASE_SPAN && event.end_ns < track->last_ns)
		event.end_ns--;
	if (event.phase == PHASE_SPAN)
		track->last_ns = max(track->last_ns, event.end_ns);
	title = kernel_event__title(trace, source);
	event.track = track;
	event.name = title;
	drawing__add(drawing, &event, length_ns);
	free(title);
	if (kernel_event__has_waker(trace, source) &&
	    (!trace->window.given || end_ns <= trace->window.start_ns + trace->window.length_ns))
		draw_wake_up(drawing, source, end_ns, length_ns);
}
