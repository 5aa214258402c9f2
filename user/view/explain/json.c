// SPDX-License-Identifier: GPL-2.0
/* An explanation for scripts, with every cause. Documentation/json.rst has the fields. */
#include <stdlib.h>

#include "view/explain/explanation.h"
#include "view/kernel-words.h"
#include "view/names.h"
#include "view/print.h"

/* Parts can be very many, and so those under this part of the call are left out. */
#define PART_SHARE	1000

static void print_priority(struct json *json, const char *key, int priority)
{
	if (priority >= 0 && priority <= PRIORITY_OF_RT_0)
		json__u64(json, key, PRIORITY_OF_RT_0 - priority);
}

static void print_task(struct json *json, const struct kernel_task *task)
{
	json__string(json, "thread", task->name);
	json__u64(json, "pid", task->pid);
	json__u64(json, "tid", task->tid);
	print_priority(json, "priority", task->priority);
}

static void print_function(struct json *json, const char *key, struct traced_function *function)
{
	if (function)
		json__string(json, key, function__name(function));
}

static void print_flag(struct json *json, const char *key, bool holds)
{
	if (holds)
		json__bool(json, key, true);
}

static void print_lock(struct json *json, const struct kernel_event *wait)
{
	static const char *const kinds[] = {
		[LOCK_WAIT] = "futex", [LOCK_MUTEX] = "mutex", [LOCK_PI_MUTEX] = "pi_mutex",
		[LOCK_RWLOCK] = "rwlock", [LOCK_JOIN] = "join",
	};
	char *symbol = lock_symbol(wait);

	if (symbol) {
		json__string(json, "symbol", symbol);
		json__u64(json, "offset", wait->offset);
	}
	json__address(json, "address", wait->address);
	json__string(json, "lock", kinds[wait->lock]);
	free(symbol);
}

static void print_peer(struct json *json, const struct wait_peer *peer)
{
	if (!peer->task.tid)
		json__string(json, "interrupt", peer->sleep->name ?: "");
	if (!peer->task.tid || peer->may_be_interrupt)
		return;
	print_task(json, &peer->task);
	print_priority(json, "inherited_priority", peer->inherited);
	print_function(json, "thread_function", peer->function);
	print_flag(json, "held", peer->holds && peer->syscall->lock != LOCK_JOIN);
}

static void print_event(struct json *json, const struct cause *cause)
{
	const struct kernel_event *event = cause->event;

	if (cause->kind == CAUSE_PREEMPTED) {
		if (event->task.tid)
			print_task(json, &event->task);
		print_flag(json, "namesakes", cause->has_namesakes);
		print_flag(json, "idle", !event->task.tid);
		return;
	}
	if (event->kind == KERNEL_SYSCALL)
		json__string(json, "syscall", event->name);
	if (cause->kind == CAUSE_LOCK)
		print_lock(json, event);
	else if (event->subject)
		json__string(json, cause->kind == CAUSE_FAULT ? "mapping" : "file", event->subject);
	if (cause->kind == CAUSE_SYSCALL && event->fd >= 0)
		json__u64(json, "fd", event->fd);
	if (cause->kind == CAUSE_FAULT)
		json__bool(json, "major", event->flags & KERNEL_IS_MAJOR);
	if (cause->kind == CAUSE_INTERRUPT)
		json__string(json, "interrupt", event->name ?: "");
	json__u64(json, "count", cause->count);
	print_flag(json, "sampled", event->flags & KERNEL_IS_SAMPLED);
}

static void print_cause(struct json *json, const struct scene *scene, const struct cause *cause,
			u64 ns)
{
	static const char *const kinds[] = {
		[CAUSE_RUNNING] = "running", [CAUSE_PREEMPTED] = "preempted", [CAUSE_LOCK] = "lock",
		[CAUSE_SYSCALL] = "syscall", [CAUSE_FAULT] = "fault", [CAUSE_TRACER] = "tracer",
		[CAUSE_UNKNOWN] = "unknown", [CAUSE_INTERRUPT] = "interrupt",
		[CAUSE_CALLEE] = "callee",
	};
	static const char *const reasons[] = {
		[UNKNOWN_UNRECORDED] = "unrecorded", [UNKNOWN_LOST] = "lost",
		[UNKNOWN_ASLEEP] = "asleep", [UNKNOWN_UNSEEN] = "unseen",
	};

	json__string(json, "kind", kinds[cause->kind]);
	json__u64(json, "ns", ns);
	if (cause->event)
		print_event(json, cause);
	if (cause->nr_peers)
		print_peer(json, cause->peers);
	if (cause->kind == CAUSE_UNKNOWN)
		json__string(json, "reason", reasons[cause->variant]);
	print_flag(json, "inversion", cause->is_inversion);
	print_flag(json, "after_wakeup", cause->kind == CAUSE_PREEMPTED && cause->variant);
	print_flag(json, "ongoing", cause->is_last && scene->place.outcome == CALL_OPEN);
	print_function(json, "function", cause->function);
	if (cause->asleep || cause->waking) {
		json__u64(json, "asleep_ns", trace__scale(scene->trace, cause->asleep));
		json__u64(json, "wakeup_ns", trace__scale(scene->trace, cause->waking));
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): it is as deep as the longest chain */
static void print_parts(struct json *json, const struct scene *scene, const struct cause *cause,
			u32 level)
{
	for (u32 i = 0; i < cause->nr_parts; i++) {
		const struct cause *part = cause->parts[i];

		if (part->ticks < scene->place.duration / PART_SHARE)
			break;
		json__object(json, NULL, JSON_SPACED);
		json__u64(json, "level", level);
		json__string(json, "of",
			     scene__thread(scene, part->track->pid, part->track->tid).name);
		json__u64(json, "of_tid", part->track->tid);
		print_cause(json, scene, part, trace__scale(scene->trace, part->ticks));
		json__end(json);
		print_parts(json, scene, part, level + 1);
	}
}

/* Each time is rounded down. The greatest gets what that leaves over, so that they add up. */
static void print_causes(struct json *json, const struct scene *scene, const struct cause *call)
{
	u64 left = trace__scale(scene->trace, call->ticks);

	for (u32 i = 1; i < call->nr_parts; i++)
		left -= trace__scale(scene->trace, call->parts[i]->ticks);
	json__array(json, "causes", JSON_LINES);
	for (u32 i = 0; i < call->nr_parts; i++) {
		const struct cause *cause = call->parts[i];

		json__object(json, NULL, JSON_SPACED);
		print_cause(json, scene, cause,
			    i ? trace__scale(scene->trace, cause->ticks) : left);
		if (cause->nr_parts && cause->parts[0]->ticks >= call->ticks / PART_SHARE) {
			json__array(json, "parts", JSON_LINES);
			print_parts(json, scene, cause, 1);
			json__end(json);
		}
		json__end(json);
	}
	json__end(json);
}

static void print_stuck(struct json *json, const struct explanation *explanation, bool deadlocked)
{
	const struct stuck_threads *stuck = &explanation->stuck;
	const struct scene *scene = &explanation->scene;
	u32 depth = json->depth;

	for (u32 i = 0; i < stuck->count; i++) {
		const struct stuck_thread *each = &stuck->all[i];
		struct kernel_task task = scene__thread(scene, each->wait->pid, each->wait->tid);

		if (!each->deadlock == deadlocked)
			continue;
		if (json->depth == depth)
			json__array(json, deadlocked ? "deadlock" : "waiting", JSON_LINES);
		json__object(json, NULL, JSON_SPACED);
		print_task(json, &task);
		print_lock(json, each->wait);
		if (each->holder) {
			json__string(json, "holder",
				     scene__thread(scene, task.pid, each->holder).name);
			json__u64(json, "holder_tid", each->holder);
		}
		json__end(json);
	}
	if (json->depth > depth)
		json__end(json);
}

static void print_usual(struct json *json, const struct trace *trace,
			const struct usual_calls *usual)
{
	json__u64(json, "other_calls", usual->count);
	if (usual->count)
		json__u64(json, "median_ns", trace__scale(trace, usual->median));
	print_flag(json, "others_filtered", usual->are_filtered);
	json__u64(json, "compared_calls", usual->nr_compared);
	json__array(json, "differences", JSON_LINES);
	for (u32 i = 0; i < usual->nr_differences; i++) {
		const struct call_difference *difference = &usual->differences[i];

		json__object(json, NULL, JSON_SPACED);
		json__string(json, "what", difference->what);
		json__u64(json, "ns", trace__scale(trace, difference->ticks));
		json__u64(json, "count", difference->count);
		json__u64(json, "others", difference->nr_others);
		json__u64(json, "usual_ns", trace__scale(trace, difference->usual_ticks));
		json__u64(json, "usual_count", difference->usual_count);
		json__end(json);
	}
	json__end(json);
}

static void print_call(struct json *json, const struct explanation *explanation)
{
	const struct scene *scene = &explanation->scene;
	const struct trace *trace = scene->trace;

	print_task(json, &explanation->task);
	json__u64(json, "start_ns", trace__elapsed(trace, scene->from));
	json__u64(json, "duration_ns", trace__scale(trace, scene->place.duration));
	json__string(json, "end", outcome_key(scene->place.outcome));
	json__string(json, "time", explanation->window);
	json__bool(json, "why", trace->kernel.recorded);
	json__bool(json, "kernel_events_lost", scene->losses.nr_events);
	print_causes(json, scene, explanation->causes);
	print_usual(json, trace, &explanation->usual);
}

void explanation__print_json(const struct explanation *explanation, struct json *json)
{
	const struct scene *scene = &explanation->scene;

	json__string(json, "function", scene->thread ? function__name(scene->function) : NULL);
	if (scene->thread)
		print_call(json, explanation);
	print_stuck(json, explanation, true);
	print_stuck(json, explanation, false);
}
