// SPDX-License-Identifier: GPL-2.0
/*
 * With --min-duration, a call's entry is held back until the call, or something
 * beneath it, proves worth showing. Short calls are summed by caller and
 * function, so that time which goes to very many of them is not hidden.
 */
#include <stdint.h>

#include "trace/details.h"
#include "util/alloc.h"
#include "view/kernel-words.h"
#include "view/lines.h"
#include "view/print.h"
#include "view/weave.h"

struct sum {
	const struct traced_function *function;
	u64 calls, duration, overhead, blocked, preempted, tracer;
	bool partial, lacks_switches;
};

/* Kernel events with one text, between two events of a thread. */
struct kernel_sum {
	const char *text;
	u64 count, duration;
};

/* The sums beneath an open call start at its cookie, and end where those of the next one start. */
struct line_queue {
	struct sum *sums;
	u32 nr_sums, capacity;
	u32 shown;		/* the depth up to which entries are passed on */
	u64 entries;
	struct kernel_sum *kernel_sums;
	u32 nr_kernel_sums;
	u64 syscall_end, fault_end;	/* of the latest, which may hold further events */
};

struct lines {
	const struct view_options *options;
	struct line_sink sink;
	struct line_queue *lanes;
	u32 nr_lanes;
};

static struct line_queue *lane_of(struct lines *lines, const struct thread *thread)
{
	while (thread->index >= lines->nr_lanes)
		array_append(lines->lanes, lines->nr_lanes);
	return &lines->lanes[thread->index];
}

static bool is_wanted(const struct lines *lines, const struct thread *thread)
{
	return !lines->options->tid || thread->tid == lines->options->tid;
}

static bool is_long(const struct lines *lines, const struct thread *thread, u64 ticks)
{
	u64 least = lines->options->min_duration;

	return !least || trace__scale(thread->trace, ticks) >= least;
}

static void add(struct lines *lines, const struct thread *thread, struct line line)
{
	lines->sink.add(lines->sink.context, thread, &line);
}

static void add_figure(struct lines *lines, const struct thread *thread, enum line_kind kind,
		       u64 value)
{
	if (value)
		add(lines, thread, (struct line){ .kind = kind, .value = value });
}

static bool add_values(struct lines *lines, const struct thread *thread, const struct values *values)
{
	for (u32 i = 0; values && i < values->count; i++)
		add(lines, thread, (struct line){ .kind = LINE_VALUE, .value = values->bits[i] });
	return values;
}

/* Values go by the signature of the clone that was entered. */
static u32 piece_of(const struct call *call, const struct values *values)
{
	return values ? values->function->index : call->function->index;
}

/* Makes the measured value of @line the one to show. */
static void correct(struct line *line, const struct thread *thread, u64 overhead, u64 waiting)
{
	u64 measured = line->value;

	line->value = trace__correct(thread->trace, measured, overhead);
	line->estimate = is_estimate(measured, measured - line->value);
	line->running_estimate = is_estimate(measured - min(measured, waiting),
					     measured - line->value);
}

static u64 time_preempted(const struct thread *thread, const struct call_details *details)
{
	return details->preempted - (thread->trace->raw ? 0 : details->displaced);
}

/* Sums that are still short go on growing. */
static void add_sums(struct lines *lines, const struct thread *thread, u32 first, u32 end)
{
	for (u32 i = first; i < end; i++) {
		struct sum *sum = &lane_of(lines, thread)->sums[i];
		struct line line = {
			.kind = LINE_SUM, .function = sum->function->index, .value = sum->duration,
			.outcome = sum->partial ? CALL_END_LOST : CALL_RETURNED,
			.lacks_switches = sum->lacks_switches,
		};

		correct(&line, thread, sum->overhead, sum->blocked + sum->preempted);
		if (!is_long(lines, thread, line.value))
			continue;
		add_figure(lines, thread, LINE_COUNT, sum->calls);
		add_figure(lines, thread, LINE_BLOCKED, sum->blocked);
		add_figure(lines, thread, LINE_PREEMPTED, sum->preempted);
		add_figure(lines, thread, LINE_TRACER, sum->tracer);
		add(lines, thread, line);
		*sum = (struct sum){ .function = sum->function };
	}
}

/* Passes on all that has been held back, as far as the call at @depth. */
static void catch_up_to(struct lines *lines, const struct thread *thread, u32 depth)
{
	struct line_queue *lane = lane_of(lines, thread);

	while (lane->shown < depth) {
		const struct call *call = &thread->stack[++lane->shown];
		const struct values *arguments = call__details(thread, call)->arguments;
		struct line line = {
			.kind = LINE_ENTER, .function = piece_of(call, arguments), .tail = call->tail,
			.began_earlier = call->began_earlier,
		};

		add_sums(lines, thread, call[-1].cookie, call->cookie);
		line.has_values = add_values(lines, thread, arguments);
		add(lines, thread, line);
		lane->entries++;
	}
	add_sums(lines, thread, depth ? thread->stack[depth].cookie : 0, lane->nr_sums);
}

static void add_kernel_line(struct lines *lines, const struct thread *thread, u32 depth,
			    const struct kernel_sum *sum, u32 nesting)
{
	catch_up_to(lines, thread, depth);
	add_figure(lines, thread, LINE_TEXT, (uintptr_t)sum->text);
	add_figure(lines, thread, LINE_COUNT, sum->count);
	add(lines, thread,
	    (struct line){ .kind = LINE_KERNEL, .value = sum->duration, .function = nesting });
}

/* They have happened in the call at @depth. */
static void add_kernel_sums(struct lines *lines, const struct thread *thread, u32 depth)
{
	struct line_queue *lane = lane_of(lines, thread);

	for (u32 i = 0; i < lane->nr_kernel_sums; i++) {
		if (is_long(lines, thread, lane->kernel_sums[i].duration))
			add_kernel_line(lines, thread, depth, &lane->kernel_sums[i], 0);
	}
	lane->nr_kernel_sums = 0;
}

static void catch_up(struct lines *lines, const struct thread *thread)
{
	add_kernel_sums(lines, thread, thread->depth);
	catch_up_to(lines, thread, thread->depth);
}

/* Minor faults come by the thousand, so those in a row are summed even if every line is shown. */
static void take_kernel_event(void *context, const struct thread *thread,
			      const struct kernel_event *event)
{
	struct lines *lines = context;
	struct line_queue *lane = lane_of(lines, thread);
	u32 nesting = (event->start < lane->syscall_end) + (event->start < lane->fault_end), i = 0;
	struct kernel_sum one = { .count = 1, .duration = event->end - event->start };
	bool is_short = !is_long(lines, thread, one.duration);
	bool shows_all = !lines->options->min_duration;
	char *title;

	if (event->kind == KERNEL_SYSCALL)
		lane->syscall_end = event->end;
	else if (event->kind == KERNEL_FAULT)
		lane->fault_end = event->end;
	if (!is_wanted(lines, thread) || (is_short && nesting))
		return;
	title = kernel_event__title(thread->trace, event);
	one.text = kernel__keep_string(&thread->trace->kernel, title);
	free(title);
	while (i < lane->nr_kernel_sums && lane->kernel_sums[i].text != one.text)
		i++;
	if (shows_all && (nesting || i == lane->nr_kernel_sums)) {
		add_kernel_sums(lines, thread, thread->depth);
		i = 0;
	}
	if (!is_short && (!shows_all || nesting || event->kind != KERNEL_FAULT ||
			  event->flags & KERNEL_IS_MAJOR)) {
		add_kernel_line(lines, thread, thread->depth, &one, nesting);
		return;
	}
	if (i == lane->nr_kernel_sums)
		array_append(lane->kernel_sums, lane->nr_kernel_sums)->text = one.text;
	lane->kernel_sums[i].count++;
	lane->kernel_sums[i].duration += one.duration;
}

static void enter(void *context, const struct thread *thread, struct call *call)
{
	add_kernel_sums(context, thread, thread->depth - 1);
	call->cookie = lane_of(context, thread)->nr_sums;
}

static void sum_up(struct line_queue *lane, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	u32 i = call[-1].cookie;

	while (i < lane->nr_sums && lane->sums[i].function != call->function)
		i++;
	if (i == lane->capacity)
		array_append(lane->sums, lane->capacity);
	if (i == lane->nr_sums)
		lane->sums[lane->nr_sums++] = (struct sum){ .function = call->function };
	lane->sums[i].calls++;
	lane->sums[i].duration += call->duration;
	lane->sums[i].overhead += call->overhead;
	lane->sums[i].blocked += details->blocked;
	lane->sums[i].preempted += time_preempted(thread, details);
	lane->sums[i].tracer += details->tracer;
	lane->sums[i].partial |= call->outcome != CALL_RETURNED;
	lane->sums[i].lacks_switches |= call__lacks_switches(thread, call);
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	struct lines *lines = context;
	struct line_queue *lane = lane_of(lines, thread);
	struct line line = {
		.kind = LINE_LEAVE, .function = piece_of(call, details->result), .outcome = call->outcome,
		.value = call->outcome == CALL_UNWOUND ? thread->now - call->start : call->duration,
		.lacks_switches = call__lacks_switches(thread, call),
		.too_slow = call__is_too_slow(thread, call),
		.began_earlier = call->began_earlier, .ends_later = call->ends_later,
	};
	bool may_be_long = call->outcome == CALL_OPEN || call->outcome == CALL_END_LOST ||
			   call->outcome == CALL_CLIPPED;

	if (!is_wanted(lines, thread))
		return;
	add_kernel_sums(lines, thread, thread->depth);
	correct(&line, thread, call->overhead, details->blocked + details->preempted);
	if (lane->shown < thread->depth && !may_be_long && !line.too_slow &&
	    !is_long(lines, thread, line.value)) {
		lane->nr_sums = call->cookie;
		sum_up(lane, thread, call);
		return;
	}
	catch_up(lines, thread);
	add_figure(lines, thread, LINE_BLOCKED, details->blocked);
	add_figure(lines, thread, LINE_PREEMPTED, time_preempted(thread, details));
	add_figure(lines, thread, LINE_TRACER, details->tracer);
	line.has_values = add_values(lines, thread, details->result);
	add(lines, thread, line);
	lane->nr_sums = call->cookie;
	lane->shown--;
}

static void remark(struct lines *lines, const struct thread *thread, struct line line)
{
	if (!is_wanted(lines, thread))
		return;
	catch_up(lines, thread);
	add(lines, thread, line);
}

static void gap(void *lines, const struct thread *thread, u64 lost_calls)
{
	remark(lines, thread, (struct line){ .kind = LINE_GAP, .value = lost_calls });
}

static void wait(void *lines, const struct thread *thread, u64 start __maybe_unused, u64 duration,
		 u32 cause)
{
	if (is_long(lines, thread, duration))
		remark(lines, thread,
		       (struct line){ .kind = LINE_WAIT, .value = duration, .function = cause });
}

static void forgotten(void *lines, const struct thread *thread)
{
	remark(lines, thread, (struct line){ .kind = LINE_FORGOTTEN });
}

static void pass_mark(void *context)
{
	const struct lines *lines = context;

	lines->sink.mark(lines->sink.context);
}

/* The hooks' events around it are all that is known of its duration. */
static bool could_be_long(const struct lines *lines, const struct thread *thread,
			const struct untimed_call *call)
{
	return call->began_earlier || call->until == NO_BOUND ||
	       is_long(lines, thread, call->until - call->from);
}

static bool add_untimed(struct lines *lines, const struct thread *thread, enum line_kind kind,
			const struct untimed_call *call)
{
	if (!is_wanted(lines, thread) || !could_be_long(lines, thread, call))
		return false;
	catch_up(lines, thread);
	add(lines, thread, (struct line){
		.kind = kind, .function = call->function->index, .value = call->instructions,
		.outcome = call->outcome, .tail = call->tail, .untimed = true,
		.began_earlier = call->began_earlier, .ends_later = call->ends_later,
	});
	return true;
}

static void enter_untimed(void *lines, const struct thread *thread, const struct untimed_call *call)
{
	if (add_untimed(lines, thread, LINE_ENTER, call))
		lane_of(lines, thread)->entries++;
}

static void leave_untimed(void *lines, const struct thread *thread, const struct untimed_call *call)
{
	add_untimed(lines, thread, LINE_LEAVE, call);
}

static void begin_hardware(void *lines, const struct thread *thread, u64 from __maybe_unused, u64 ticks)
{
	remark(lines, thread, (struct line){ .kind = LINE_HARDWARE_BEGINS, .value = ticks });
}

static void end_hardware(void *lines, const struct thread *thread, u64 from __maybe_unused)
{
	remark(lines, thread, (struct line){ .kind = LINE_HARDWARE_ENDS });
}

struct lines *lines__read(struct trace_reader *reader, struct trace *trace,
			  const struct view_options *options, struct line_sink sink)
{
	struct lines *lines = zalloc(1, sizeof(*lines));
	struct trace_visitor visitor = {
		.enter = enter, .leave = leave, .gap = gap, .wait = wait, .forgotten = forgotten,
		.mark = pass_mark, .kernel_in_call = take_kernel_event, .context = lines,
	};

	lines->options = options;
	lines->sink = sink;
	weave__run(reader, trace, options, &visitor,
		   &(struct weave_visitor){ enter_untimed, leave_untimed, begin_hardware, end_hardware });
	for (u32 i = 0; i < trace->nr_threads; i++)
		catch_up(lines, trace->threads[i]);
	return lines;
}

void lines__free(struct lines *lines)
{
	for (u32 i = 0; i < lines->nr_lanes; i++) {
		free(lines->lanes[i].sums);
		free(lines->lanes[i].kernel_sums);
	}
	free(lines->lanes);
	free(lines);
}

u64 lines__nr_entries(const struct lines *lines, const struct thread *thread)
{
	return lines->lanes[thread->index].entries;
}
