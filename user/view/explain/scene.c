// SPDX-License-Identifier: GPL-2.0
#include "trace/details.h"
#include "util/alloc.h"
#include "util/search.h"
#include "view/explain/scene.h"
#include "view/kernel-words.h"

/* Shorter calls than this part of the scene are not kept, which bounds their number. */
#define LEAST_CALL_SHARE	1024

/* A thread may enter a function a little after another has begun to wait for it. */
#define EDGE_SHARE		16

static struct scene_track *get_track(struct scene *scene, u32 pid, u32 tid)
{
	struct map_entry *entry = map__get(&scene->tracks, (u64)pid << 32 | tid);
	struct scene_track *track = entry->pointer ?: zalloc(1, sizeof(*track));

	track->pid = pid;
	track->tid = tid;
	entry->pointer = track;
	return track;
}

const struct scene_track *scene__track(const struct scene *scene, u32 pid, u32 tid)
{
	const struct map_entry *entry = map__find(&scene->tracks, (u64)pid << 32 | tid);
	static const struct scene_track empty;

	return entry ? entry->pointer : &empty;
}

static void take_event(void *context, const struct kernel_event *event)
{
	struct scene *scene = context;
	struct scene_track *track = event->kind == KERNEL_LOST ? &scene->losses :
				    get_track(scene, event->pid, event->tid);
	struct kernel_event *kept = &array_append(track->events, track->nr_events)->event;

	*kept = *event;
	if (event->task.flags & TASK_IS_TRACED)
		memcpy(get_track(scene, event->task.pid, event->task.tid)->name, event->task.name,
		       sizeof(track->name));
	/* The recorder may have seen the thread alive just after it looked at this. */
	if (event->flags & KERNEL_IS_OPEN && scene->place.outcome == CALL_OPEN)
		kept->end = max(event->end, scene->until);
}

/* The switches of --off-cpu become events that name nobody. */
static void take_absence(void *scene, const struct thread *thread, u64 start, u64 duration,
			 enum absence_cause why)
{
	if (why != ABSENT_FOR_TRACER && thread->trace->kernel.recorded)
		return;
	take_event(scene, &(struct kernel_event){
		.start = start, .end = start + duration, .pid = thread__pid(thread),
		.tid = thread->tid, .priority = NO_PRIORITY, .cpu = UNKNOWN_CPU,
		.kind = why == ABSENT_FOR_TRACER ? SCENE_TRACER_WAIT :
			why == ABSENT_BLOCKED ? KERNEL_BLOCKED : KERNEL_RUNNABLE,
	});
}

static bool is_inside(const struct scene *scene, const struct thread *thread)
{
	return scene->inside == thread;
}

static struct scene_callee *callee_of(struct scene *scene, const struct call *call)
{
	while (call->function->index >= scene->nr_callees)
		array_append(scene->callees, scene->nr_callees);
	return &scene->callees[call->function->index];
}

static void take_own_event(void *context, const struct thread *thread,
			   const struct kernel_event *event)
{
	struct scene *scene = context;
	u64 start = max(event->start, scene->covered_until);

	if (!is_inside(scene, thread) || event->kind == KERNEL_INTERRUPT || event->end <= start)
		return;
	callee_of(scene, &thread->stack[thread->depth])->away += event->end - start;
	scene->ours += event->flags & KERNEL_IS_OURS ? event->end - start : 0;
	scene->covered_until = event->end;
}

static void take_forgotten(void *context, const struct thread *thread)
{
	struct scene *scene = context;

	scene->lacks_calls |= is_inside(scene, thread);
}

static void take_gap(void *scene, const struct thread *thread, u64 lost_calls __maybe_unused)
{
	take_forgotten(scene, thread);
}

static void enter(void *context, const struct thread *thread, struct call *call)
{
	struct scene *scene = context;

	if (is_inside(scene, thread))
		callee_of(scene, call - 1)->hooks += call->function->outside;
	else if (!scene->thread && !scene->inside && call_place__is(&scene->place, thread, call))
		scene->inside = thread;
}

/* A wait for room in a ring is also a system call of ours. */
static u64 overhead_without_events(const struct scene *scene, const struct thread *thread,
				   const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	u64 overhead = call->duration - less_overhead(call->duration, call->overhead);

	return overhead - min(overhead, max(details->tracer, scene->ours) + details->displaced);
}

static void leave_own(struct scene *scene, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	struct scene_callee *callee = callee_of(scene, call);
	const struct trace *trace = thread->trace;

	callee->self += call->self;
	callee->hooks += call->function->inside;
	if (!trace->kernel.recorded)
		callee->away += details->self_waiting + details->self_tracer;
	if (thread->depth != scene->place.depth)
		return;
	scene->inside = NULL;
	if (!call->duration && scene->place.duration)
		return;
	scene->thread = thread;
	scene->function = call->function;
	scene->overhead = overhead_without_events(scene, thread, call);
	if (trace->kernel.recorded)
		scene->lacks_switches = !(trace->kernel.sources & KERNEL_HAS_SWITCHES) ||
					thread__is_unwatched(thread) ||
					(trace->switches.stopped && !trace->has_end);
	else
		scene->lacks_switches = !trace->switches.recorded ||
					thread__lost_switches(thread) ||
					call__lacks_switches(thread, call);
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	struct scene *scene = context;
	struct scene_track *track;

	if (is_inside(scene, thread))
		leave_own(scene, thread, call);
	if (call->duration <= scene->place.duration / LEAST_CALL_SHARE || thread->level)
		return;
	track = get_track(scene, thread__pid(thread), thread->tid);
	*array_append(track->calls, track->nr_calls) = (struct scene_call){
		call->function, call->start,
		(call->began_earlier ? thread->trace->window.from : call->start) + call->duration
	};
}

static int compare_events(const void *left, const void *right)
{
	const struct scene_event *a = left, *b = right;

	return compare(a->event.start, b->event.start) ?: compare(b->event.end, a->event.end) ?:
	       compare(a->event.kind, b->event.kind);
}

static void sort_track(struct scene_track *track)
{
	u64 reach = 0;

	if (track->nr_events)
		qsort(track->events, track->nr_events, sizeof(*track->events), compare_events);
	for (size_t i = 0; i < track->nr_events; i++) {
		reach = max(reach, track->events[i].event.end);
		track->events[i].reach = reach;
	}
}

void scene__read(struct scene *scene, struct trace_reader *reader, struct trace *trace,
		 const struct call_place *place)
{
	*scene = (struct scene){
		.trace = trace, .place = *place, .from = place->start + place->skipped,
		.until = place->start + place->skipped + place->duration,
	};
	trace_reader__run(reader, trace, &(struct trace_visitor){
		.enter = enter, .leave = leave, .gap = take_gap, .absent = take_absence,
		.forgotten = take_forgotten, .kernel = take_event, .kernel_in_call = take_own_event,
		.context = scene,
	});
	if (scene->thread)
		get_track(scene, thread__pid(scene->thread), scene->thread->tid);
	map__for_each(&scene->tracks, entry)
		sort_track(entry->pointer);
	sort_track(&scene->losses);
}

void scene__free(struct scene *scene)
{
	map__for_each(&scene->tracks, entry) {
		struct scene_track *track = entry->pointer;

		free(track->events);
		free(track->calls);
		free(track);
	}
	map__clear(&scene->tracks);
	free(scene->losses.events);
	free(scene->callees);
}

const struct scene_event *scene_track__seek(const struct scene_track *track, u64 time)
{
	size_t over = time ? count_up_to(track->events, track->nr_events, reach, time - 1) : 0;

	return over < track->nr_events ? &track->events[over] : NULL;
}

/* Calls are kept as they end, so a callee comes before its caller. */
struct traced_function *scene_track__function(const struct scene_track *track, u64 from, u64 until)
{
	u64 edge = (until - from) / EDGE_SHARE;

	for (size_t i = 0; i < track->nr_calls; i++) {
		if (track->calls[i].start <= from + edge && track->calls[i].end >= until - edge)
			return track->calls[i].function;
	}
	return NULL;
}

/* An event is written as it ends, so one that is lost may have begun at any time before. */
u64 scene__lost_until(const struct scene *scene, const struct scene_track *track, u64 from,
		      u64 until)
{
	u64 latest = from;

	for_each_event(loss, &scene->losses, from, until) {
		if (!loss->event.tid ||
		    (loss->event.tid == track->tid && loss->event.pid == track->pid))
			latest = max(latest, min(loss->event.end, until));
	}
	return latest;
}

/* It was read as the wait began. The holder may since have passed the lock to another waiter. */
u32 scene__holder(const struct scene *scene, const struct kernel_event *wait, u64 time)
{
	const struct scene_track *track = scene__track(scene, wait->pid, wait->holder);

	if (!kernel_event__waits_for_lock(wait) ||
	    scene__lost_until(scene, track, wait->start, time) > wait->start)
		return 0;
	for_each_event(each, track, wait->start, time) {
		const struct kernel_event *event = &each->event;

		if (event->kind == KERNEL_SYSCALL && event->lock == LOCK_WAKE &&
		    event->address == wait->address && event->start >= wait->start)
			return 0;
	}
	return wait->holder;
}

/* The recorder looks for names only now and then, and may have missed a short-lived thread. */
struct kernel_task scene__thread(const struct scene *scene, u32 pid, u32 tid)
{
	const struct scene_track *track = scene__track(scene, pid, tid);
	struct kernel_task task = traced_task(scene->trace, pid, tid);

	if (*track->name)
		memcpy(task.name, track->name, sizeof(task.name));
	return task;
}

bool scene__has_namesake(const struct scene *scene, const struct kernel_task *task)
{
	map__for_each(&scene->tracks, entry) {
		const struct scene_track *track = entry->pointer;

		if (track->pid == task->pid && track->tid != task->tid &&
		    !strcmp(scene__thread(scene, track->pid, track->tid).name, task->name))
			return true;
	}
	return false;
}
