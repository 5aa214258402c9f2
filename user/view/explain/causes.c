// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/text.h"
#include "view/explain/causes.h"
#include "view/kernel-words.h"

#define MAX_CHAIN	16

/* On a busy system, almost any wait has a moment of inversion. It is named from this share on. */
#define INVERSION_SHARE	5

/* The longest that it plausibly takes to switch from any task, and from one of lower priority. */
#define SWITCH_NS	(100 * NSEC_PER_USEC)
#define PREEMPTION_NS	NSEC_PER_MSEC

struct inquiry {
	const struct scene *scene;
	struct map causes;	/* by a hash of the parent, and of all that tells its parts apart */
};

/* One thread of a chain of waits. */
struct chain_link {
	const struct chain_link *waiter;	/* NULL for the thread of the call */
	const struct scene_track *track;
	struct cause *parent;		/* its time becomes the parts of this */
	int priority;			/* of the thread of the call, as it went to sleep */
	bool is_alive;			/* at the end of the time */
	u32 length;
};

/* A time in which nothing changes, with the event of each kind that covers it. */
struct slice {
	u64 from, until;
	const struct kernel_event *in[NR_SCENE_KINDS];
};

static void account(struct inquiry *inquiry, const struct chain_link *link, u64 from, u64 until);

static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/*
 * The workers of a pool are one preempter. A condition variable waits on two words in turn, so it
 * goes by its symbol.
 */
static u64 hash_event(u64 hash, enum cause_kind kind, const struct kernel_event *event)
{
	if (!event || kind == CAUSE_UNKNOWN)
		return hash;
	if (kind == CAUSE_PREEMPTED)
		return hash_text(mix(hash, (u16)event->task.priority + 1), event->task.name);
	if (kind == CAUSE_LOCK && (event->lock != LOCK_WAIT || !event->subject))
		return mix(hash, event->address);
	if (kind == CAUSE_INTERRUPT)
		return hash_text(mix(hash, event->interrupt), event->name ?: "");
	hash = mix(hash, kind == CAUSE_FAULT ? event->flags & KERNEL_IS_MAJOR : event->number);
	return event->subject ? hash_text(hash, event->subject) : mix(hash, event->fd);
}

static struct cause *get_part(struct inquiry *inquiry, struct cause *parent,
			      const struct scene_track *track, enum cause_kind kind, u32 variant,
			      const struct kernel_event *event)
{
	u64 hash = mix(mix(mix(mix(0, (size_t)parent), (size_t)track), variant), kind);
	struct map_entry *entry = map__get(&inquiry->causes, hash_event(hash, kind, event));
	struct cause *cause = entry->pointer;

	if (!cause) {
		cause = zalloc(1, sizeof(*cause));
		*cause = (struct cause){
			.kind = kind, .variant = variant, .track = track, .event = event,
			.first = ~0ULL,
		};
		*array_append(parent->parts, parent->nr_parts) = cause;
		entry->pointer = cause;
	}
	return cause;
}

static struct cause *charge(struct inquiry *inquiry, const struct chain_link *link, u64 from,
			    u64 until, enum cause_kind kind, u32 variant,
			    const struct kernel_event *event)
{
	struct cause *cause = get_part(inquiry, link->parent, link->track, kind, variant, event);

	cause->ticks += until - from;
	cause->count += event != cause->counted;
	cause->counted = event;
	cause->first = min(cause->first, from);
	cause->last = max(cause->last, until);
	cause->is_last |= until == inquiry->scene->until;
	return cause;
}

/* To the fault or the system call that @slice lies in. NULL if there is neither. */
static struct cause *charge_kernel(struct inquiry *inquiry, const struct chain_link *link,
				   const struct slice *slice, u64 from, u64 until)
{
	const struct kernel_event *event = slice->in[KERNEL_FAULT] ?: slice->in[KERNEL_SYSCALL];

	if (!event)
		return NULL;
	return charge(inquiry, link, from, until,
		      event->kind == KERNEL_FAULT ? CAUSE_FAULT :
		      kernel_event__waits_for_lock(event) ? CAUSE_LOCK : CAUSE_SYSCALL, 0, event);
}

/* The awaited thread has lost its CPU to one that could not have preempted the call. */
static bool is_inverted(const struct chain_link *link, const struct kernel_event *runnable,
			const struct kernel_task *task)
{
	return link->waiter && task->priority != NO_PRIORITY && task->priority > link->priority &&
	       runnable->priority > link->priority;
}

/* Whether @run, or nobody, has the CPU only because a wake-up takes time. */
static bool is_just_waking(const struct scene *scene, const struct chain_link *link,
			   const struct kernel_event *runnable, const struct kernel_event *run)
{
	u64 ns = trace__scale(scene->trace, runnable->end - runnable->start);

	if (!(runnable->flags & KERNEL_IS_WOKEN))
		return false;
	if (run)
		return !run->task.tid ||
		       ns < (run->task.priority > runnable->priority ? PREEMPTION_NS : SWITCH_NS);
	return scene->trace->kernel.sources & KERNEL_HAS_RUNS &&
	       scene__lost_until(scene, link->track, runnable->start, runnable->end) ==
	       runnable->start;
}

/* @run had the CPU from @from to @until, or NULL if nobody is known to have had it. */
static void account_run(struct inquiry *inquiry, const struct chain_link *link,
			const struct slice *slice, u64 from, u64 until,
			const struct kernel_event *run)
{
	const struct kernel_event *runnable = slice->in[KERNEL_RUNNABLE];
	bool is_woken = runnable->flags & KERNEL_IS_WOKEN;
	struct cause *cause = NULL;

	if (from >= until)
		return;
	if (is_just_waking(inquiry->scene, link, runnable, run))
		cause = charge_kernel(inquiry, link, slice, from, until);
	if (cause) {
		cause->waking += until - from;
		return;
	}
	if (run && run->task.flags & TASK_IS_TRACER) {
		charge(inquiry, link, from, until, CAUSE_TRACER, 0, NULL);
		return;
	}
	cause = charge(inquiry, link, from, until, CAUSE_PREEMPTED, is_woken, run);
	cause->has_namesakes |= run && run->task.tid != cause->event->task.tid;
	if (!run || !run->task.tid || !is_inverted(link, runnable, &run->task))
		return;
	cause->inverted += until - from;
	for (; link->waiter; link = link->waiter)
		link->parent->inverted += until - from;
}

static void account_runnable(struct inquiry *inquiry, const struct chain_link *link,
			     const struct slice *slice)
{
	const struct scene_track *runs = scene__track(inquiry->scene, 0, 0);
	u64 from = slice->from;

	for_each_event(each, runs, slice->from, slice->until) {
		const struct kernel_event *run = &each->event;
		u64 start = max(run->start, from), end = min(run->end, slice->until);

		if (run->kind != KERNEL_RUN || run->cpu != slice->in[KERNEL_RUNNABLE]->cpu ||
		    start >= end)
			continue;
		account_run(inquiry, link, slice, from, start, NULL);
		account_run(inquiry, link, slice, start, end, run);
		from = end;
	}
	account_run(inquiry, link, slice, from, slice->until, NULL);
}

/* What ends the last sleep of a call that has not returned is the end of the recording. */
static bool was_ended(const struct scene *scene, const struct kernel_event *sleep)
{
	return !(sleep->flags & KERNEL_IS_OPEN) &&
	       (scene->place.outcome != CALL_OPEN || sleep->end < scene->until);
}

/* A timeout or a signal may end a wait for a lock, which is the holder's doing all the same. */
static struct wait_peer find_peer(const struct scene *scene, const struct slice *slice)
{
	const struct kernel_event *sleep = slice->in[KERNEL_BLOCKED];
	const struct kernel_event *syscall = slice->in[KERNEL_FAULT] ? NULL :
					     slice->in[KERNEL_SYSCALL];
	struct wait_peer peer = { .sleep = sleep, .syscall = syscall };
	bool is_lock = syscall && kernel_event__waits_for_lock(syscall);
	bool was_released = is_lock && syscall->result >= 0;
	u32 holder;

	if (was_ended(scene, sleep) && !sleep->interrupt && sleep->task.tid &&
	    (sleep->task.flags & (TASK_IS_KNOWN | TASK_IS_TRACER)) == TASK_IS_KNOWN) {
		peer.task = sleep->task;
		peer.may_be_interrupt = !was_released &&
					!kernel_event__has_waker(scene->trace, sleep);
		peer.holds = is_lock && peer.task.pid == sleep->pid &&
			     peer.task.tid == syscall->holder;
	}
	if (!is_lock || !syscall->holder || (peer.task.tid && was_released))
		return peer;
	/* With no waker to tell, the holder's own release is what has ended the wait. */
	holder = was_released && was_ended(scene, sleep) ? syscall->holder :
		 scene__holder(scene, syscall, slice->until);
	if (holder) {
		peer.task = scene__thread(scene, syscall->pid, holder);
		peer.holds = true;
		peer.may_be_interrupt = false;
	}
	return peer;
}

static bool is_same_peer(const struct wait_peer *a, const struct wait_peer *b)
{
	return a->task.tid == b->task.tid && a->task.pid == b->task.pid &&
	       (a->task.tid || a->sleep->name == b->sleep->name);
}

static void add_peer(struct cause *cause, struct wait_peer peer, const struct slice *slice)
{
	struct wait_peer *known = cause->peers, *end = known + cause->nr_peers;

	while (known < end && !is_same_peer(known, &peer))
		known++;
	if (known == end)
		known = array_append(cause->peers, cause->nr_peers);
	peer.from = slice->from;
	peer.until = slice->until;
	peer.ticks = known->ticks;
	if (peer.until - peer.from > known->until - known->from)
		*known = peer;
	known->ticks += slice->until - slice->from;
}

static bool is_in_chain(const struct chain_link *link, const struct scene_track *track)
{
	while (link && link->track != track)
		link = link->waiter;
	return link;
}

/* NOLINTNEXTLINE(misc-no-recursion): a chain has MAX_CHAIN links at most */
static void account_sleep(struct inquiry *inquiry, const struct chain_link *link,
			  const struct slice *slice)
{
	const struct kernel_event *sleep = slice->in[KERNEL_BLOCKED];
	struct wait_peer peer = find_peer(inquiry->scene, slice);
	struct chain_link next = {
		.waiter = link, .length = link->length + 1,
		.track = scene__track(inquiry->scene, peer.task.pid, peer.task.tid),
		.priority = link->waiter ? link->priority : sleep->priority,
		.is_alive = peer.task.tid == sleep->task.tid,
	};

	next.parent = charge_kernel(inquiry, link, slice, slice->from, slice->until) ?:
		      charge(inquiry, link, slice->from, slice->until, CAUSE_UNKNOWN,
			     UNKNOWN_ASLEEP, sleep);
	next.parent->asleep += slice->until - slice->from;
	if (peer.task.tid || (sleep->interrupt && was_ended(inquiry->scene, sleep)))
		add_peer(next.parent, peer, slice);
	if (peer.task.flags & TASK_IS_TRACED && !peer.may_be_interrupt && next.track->tid &&
	    next.length < MAX_CHAIN && !is_in_chain(link, next.track))
		account(inquiry, &next, slice->from, slice->until);
}

/* The first event of a new thread is a wake-up with no sleep before it. */
static bool is_unseen(const struct chain_link *link, const struct slice *slice)
{
	const struct scene_track *track = link->track;
	const struct kernel_event *first, *last;

	if (!link->waiter)
		return false;
	if (!track->nr_events)
		return !link->is_alive && !track->nr_calls;
	first = &track->events[0].event;
	last = &track->events[track->nr_events - 1].event;
	if (slice->until <= first->start)
		return first->kind == KERNEL_RUNNABLE && first->flags & KERNEL_IS_WOKEN;
	return slice->from >= last->end && last->kind == KERNEL_SYSCALL && last->name &&
	       !strcmp(last->name, "exit");
}

/* No event covers @slice, but perhaps an interrupt. */
static struct cause *account_running(struct inquiry *inquiry, const struct chain_link *link,
				     const struct slice *slice)
{
	const struct scene *scene = inquiry->scene;
	u64 known = scene__lost_until(scene, link->track, slice->from, slice->until);
	struct cause *cause = NULL;

	if (scene->lacks_switches || is_unseen(link, slice))
		return charge(inquiry, link, slice->from, slice->until, CAUSE_UNKNOWN,
			      scene->lacks_switches ? UNKNOWN_UNRECORDED : UNKNOWN_UNSEEN, NULL);
	if (known > slice->from)
		cause = charge(inquiry, link, slice->from, known, CAUSE_UNKNOWN, UNKNOWN_LOST,
			       NULL);
	if (known < slice->until)
		cause = charge(inquiry, link, known, slice->until, CAUSE_RUNNING, 0, NULL);
	return known == slice->from || known == slice->until ? cause : NULL;
}

static bool is_ours(const struct kernel_event *event)
{
	return event && event->flags & KERNEL_IS_OURS;
}

/* NOLINTNEXTLINE(misc-no-recursion): see account_sleep() */
static void account_slice(struct inquiry *inquiry, const struct chain_link *link,
			   const struct slice *slice)
{
	const struct kernel_event *const *in = slice->in;
	struct chain_link within = *link;

	if (in[SCENE_TRACER_WAIT] ||
	    (!in[KERNEL_RUNNABLE] && (is_ours(in[KERNEL_SYSCALL]) || is_ours(in[KERNEL_FAULT])))) {
		charge(inquiry, link, slice->from, slice->until, CAUSE_TRACER, 0, NULL);
	} else if (in[KERNEL_RUNNABLE]) {
		struct slice outside = { slice->from, slice->until, { NULL } };

		outside.in[KERNEL_RUNNABLE] = in[KERNEL_RUNNABLE];
		account_runnable(inquiry, link, is_ours(in[KERNEL_SYSCALL]) ||
				 is_ours(in[KERNEL_FAULT]) ? &outside : slice);
	} else if (in[KERNEL_BLOCKED]) {
		account_sleep(inquiry, link, slice);
	} else {
		within.parent = charge_kernel(inquiry, link, slice, slice->from, slice->until) ?:
				account_running(inquiry, link, slice);
		if (within.parent && in[KERNEL_INTERRUPT])
			charge(inquiry, &within, slice->from, slice->until, CAUSE_INTERRUPT, 0,
			       in[KERNEL_INTERRUPT]);
	}
}

/*
 * Events nest in a sound trace, but nothing here depends on that.
 * NOLINTNEXTLINE(misc-no-recursion): see account_sleep()
 */
static void account(struct inquiry *inquiry, const struct chain_link *link, u64 from, u64 until)
{
	const struct scene_track *track = link->track;
	const struct scene_event *first = scene_track__seek(track, from);
	size_t next = first ? (size_t)(first - track->events) : track->nr_events;
	struct slice slice = { .from = from };

	for (; slice.from < until; slice.from = slice.until) {
		slice.until = until;
		for (; next < track->nr_events; next++) {
			const struct kernel_event *event = &track->events[next].event;

			if (event->start == event->end)
				continue;
			if (event->start > slice.from) {
				slice.until = min(until, event->start);
				break;
			}
			if (!slice.in[event->kind] || event->end > slice.in[event->kind]->end)
				slice.in[event->kind] = event;
		}
		for (int kind = 0; kind < NR_SCENE_KINDS; kind++) {
			if (slice.in[kind] && slice.in[kind]->end <= slice.from)
				slice.in[kind] = NULL;
			if (slice.in[kind])
				slice.until = min(slice.until, slice.in[kind]->end);
		}
		account_slice(inquiry, link, &slice);
	}
}

/* The hooks run in time that no event covers, and so do the callees. */
static void divide_running(struct inquiry *inquiry, const struct chain_link *link)
{
	const struct scene *scene = inquiry->scene;
	enum cause_kind kind = scene->lacks_switches ? CAUSE_UNKNOWN : CAUSE_RUNNING;
	struct cause *rest = get_part(inquiry, link->parent, link->track, kind, 0, NULL);
	u64 hooks = min(scene->overhead, rest->ticks), left;

	get_part(inquiry, link->parent, link->track, CAUSE_TRACER, 0, NULL)->ticks += hooks;
	rest->ticks -= hooks;
	for (u32 i = 0; i < rest->nr_parts; i++)
		rest->parts[i]->ticks = min(rest->parts[i]->ticks, rest->ticks);
	/* The callees' times would include what is unknown. */
	if (scene__lost_until(scene, link->track, scene->from, scene->until) > scene->from)
		return;
	left = rest->ticks;
	for (u32 i = 0; i < scene->nr_callees; i++) {
		const struct scene_callee *callee = &scene->callees[i];
		u64 ticks = less_overhead(callee->self - min(callee->self, callee->away),
					  callee->hooks);
		struct cause *part;

		if (!ticks)
			continue;
		part = get_part(inquiry, rest, link->track, CAUSE_CALLEE, i, NULL);
		part->function = scene->trace->functions[i];
		part->ticks = min(ticks, left);
		left -= part->ticks;
	}
}

struct kernel_task ranked_thread(const struct scene *scene, u32 pid, u32 tid, u64 from, u64 until,
				 s16 *inherited)
{
	const struct scene_track *track = scene__track(scene, pid, tid);
	struct kernel_task task = scene__thread(scene, pid, tid);
	u64 longest = 0;

	*inherited = NO_PRIORITY;
	for_each_event(each, track, from, until) {
		const struct kernel_event *event = &each->event;

		if (event->kind == KERNEL_PRIORITY && event->task.flags & TASK_IS_KNOWN)
			*inherited = min(*inherited, event->priority);
	}
	/* Inheritance may end just after the wake-up. The longest wait decides. */
	for_each_event(each, track, from, *inherited == NO_PRIORITY ? until : scene->until) {
		const struct kernel_event *event = &each->event;

		if ((event->kind > KERNEL_RUNNABLE && event->kind != KERNEL_PRIORITY) ||
		    event->priority == NO_PRIORITY || event->priority == *inherited ||
		    event->end - event->start < longest)
			continue;
		longest = event->end - event->start;
		task.priority = event->priority;
	}
	/* A thread that kept its CPU has its priority read only at interrupts. */
	for_each_event(each, track, from, until) {
		if (task.priority == NO_PRIORITY && each->event.kind == KERNEL_INTERRUPT &&
		    *inherited == NO_PRIORITY)
			task.priority = each->event.priority;
	}
	return task;
}

static void describe_peer(const struct scene *scene, struct wait_peer *peer)
{
	struct kernel_task *task = &peer->task;
	s16 own;

	peer->inherited = NO_PRIORITY;
	if (!(task->flags & TASK_IS_TRACED) || peer->may_be_interrupt)
		return;
	own = ranked_thread(scene, task->pid, task->tid,
			    max((peer->syscall ?: peer->sleep)->start, scene->from), peer->until,
			    &peer->inherited).priority;
	if (own != NO_PRIORITY || task->priority == peer->inherited)
		task->priority = own;
	peer->function = scene_track__function(scene__track(scene, task->pid, task->tid),
					       peer->from, peer->until);
}

static int compare_peers(const void *left, const void *right)
{
	const struct wait_peer *a = left, *b = right;

	return compare(b->ticks, a->ticks) ?: compare(a->from, b->from);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = *(struct cause *const *)left, *b = *(struct cause *const *)right;

	return compare(b->ticks, a->ticks) ?: compare(a->first, b->first) ?:
	       compare(a->kind, b->kind) ?: compare(a->variant, b->variant);
}

/* NOLINTNEXTLINE(misc-no-recursion): it is as deep as the longest chain */
static void finish(const struct scene *scene, struct cause *cause, bool in_inversion)
{
	if (cause->first < cause->last && cause->kind != CAUSE_TRACER)
		cause->function = scene_track__function(cause->track, cause->first, cause->last);
	cause->is_inversion = in_inversion && cause->inverted &&
			      cause->inverted >= cause->ticks / INVERSION_SHARE;
	if (cause->nr_peers) {
		qsort(cause->peers, cause->nr_peers, sizeof(*cause->peers), compare_peers);
		describe_peer(scene, cause->peers);
	}
	if (cause->nr_parts)
		qsort(cause->parts, cause->nr_parts, sizeof(struct cause *), compare_causes);
	while (cause->nr_parts && !cause->parts[cause->nr_parts - 1]->ticks)
		cause__free(cause->parts[--cause->nr_parts]);
	for (u32 i = 0; i < cause->nr_parts; i++)
		finish(scene, cause->parts[i], cause->is_inversion || !cause->track);
}

struct cause *find_causes(const struct scene *scene)
{
	struct inquiry inquiry = { .scene = scene };
	struct cause *call = zalloc(1, sizeof(*call));
	struct chain_link link = {
		.track = scene__track(scene, thread__pid(scene->thread), scene->thread->tid),
		.parent = call,
	};

	call->ticks = scene->until - scene->from;
	account(&inquiry, &link, scene->from, scene->until);
	divide_running(&inquiry, &link);
	map__clear(&inquiry.causes);
	finish(scene, call, false);
	return call;
}

/* NOLINTNEXTLINE(misc-no-recursion): see finish() */
void cause__free(struct cause *cause)
{
	for (u32 i = 0; i < cause->nr_parts; i++)
		cause__free(cause->parts[i]);
	free(cause->parts);
	free(cause->peers);
	free(cause);
}
