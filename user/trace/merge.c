// SPDX-License-Identifier: GPL-2.0
#include "abi/codec.h"
#include "trace/merge.h"
#include "trace/run.h"
#include "util/alloc.h"

#define END_OF_TIME	(~0ULL)

struct steps {
	struct merge_step *all;
	size_t count, done;
};

struct merge_queue {
	struct steps sleds;	/* in order */
	struct steps probes;	/* and switches, as they came, from several CPUs */
};

void step__drop(struct merge_step step)
{
	if (step.kind == STEP_ARGUMENTS || step.kind == STEP_RESULT)
		free(step.values);
}

bool merge__is_past(const struct thread *thread)
{
	const struct steps *sleds = thread->queue ? &thread->queue->sleds : NULL;
	const struct merge_step *last;

	if (thread->is_past || !sleds || !sleds->count)
		return thread->is_past;
	last = &sleds->all[sleds->count - 1];
	return (last->kind == STEP_RUN ? last->run->last_time : last->time) >
	       thread->trace->window.until;
}

void merge__add(struct merge *merge, struct thread *thread, struct merge_step step)
{
	struct steps *steps;

	if (!thread->queue) {
		thread->queue = zalloc(1, sizeof(*thread->queue));
		*array_append(merge->waiting, merge->nr_waiting) = thread;
	}
	if (step.kind >= STEP_PROBE_ENTER)
		steps = &thread->queue->probes;
	else
		steps = &thread->queue->sleds;
	*array_append(steps->all, steps->count) = step;
}

void merge__add_switch(struct merge *merge, struct context_switch context_switch)
{
	*array_append(merge->switches, merge->nr_switches) = context_switch;
}

/* Threads in two PID namespaces may have one ID, and so have the programs that a process runs. */
static bool is_switch_of(const struct context_switch *away, const struct thread *thread)
{
	const struct member *member = thread->member;

	return !member || (away->pid == member->record.pid && away->start < member->until);
}

/*
 * A switch names only a thread, and concerns every tree of that thread. This
 * waits for a mark, as only then has each tree with earlier events been seen.
 */
static void deal_switches(struct merge *merge, struct trace *trace, u64 limit)
{
	size_t kept = 0;

	for (size_t i = 0; i < merge->nr_switches; i++) {
		struct context_switch away = merge->switches[i];
		struct merge_step step = {
			.kind = away.preempted ? STEP_PREEMPTED : STEP_BLOCKED,
			.time = away.start, .large = away.end - away.start,
		};

		if (away.start >= limit) {
			merge->switches[kept++] = away;
			continue;
		}
		for (struct thread *thread = trace__threads_with_id(trace, away.tid); thread;
		     thread = thread->same_id) {
			if ((thread->depth || thread->queue) && is_switch_of(&away, thread))
				merge__add(merge, thread, step);
		}
	}
	merge->nr_switches = kept;
}

static int compare_hits(const void *left, const void *right)
{
	const struct merge_step *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->small, b->small);
}

/* Hits of the same time keep their order. */
static void steps__sort(struct steps *steps)
{
	bool sorted = true;

	for (size_t i = 0; i < steps->count; i++) {
		steps->all[i].small = i;
		if (i && steps->all[i].time < steps->all[i - 1].time)
			sorted = false;
	}
	if (!sorted)
		qsort(steps->all, steps->count, sizeof(*steps->all), compare_hits);
}

static const struct merge_step *steps__peek(const struct steps *steps, u64 limit)
{
	if (steps->done == steps->count)
		return NULL;
	if (steps->all[steps->done].time >= limit && limit != END_OF_TIME)
		return NULL;
	return &steps->all[steps->done];
}

static void steps__drop_done(struct steps *steps)
{
	if (!steps->done)
		return;
	steps->count -= steps->done;
	memmove(steps->all, steps->all + steps->done, steps->count * sizeof(*steps->all));
	steps->done = 0;
}

/* A coarse clock gives ties. A uprobe call then returns before the sled call around it. */
static bool probe_is_first(const struct thread *thread, const struct merge_step *probe,
			   const struct merge_step *sled)
{
	if (probe->time != sled->time)
		return probe->time < sled->time;
	return calls__in_probe(thread) &&
	       (sled->kind == STEP_RUN ? record_is_end(sled->run->next) : sled->kind == STEP_EXIT);
}

/* After a thread's last event, only the time until it was last seen belongs to its open calls. */
static bool is_too_late(const struct thread *thread, const struct merge_step *step)
{
	return step->kind >= STEP_BLOCKED && thread->alive_at > thread->now &&
	       step->time >= thread->alive_at;
}

static void advance_run(struct thread *thread, struct steps *sleds, u64 until)
{
	struct merge_step *step = &sleds->all[sleds->done];

	if (record_run__advance(step->run, thread, until)) {
		step->time = record_run__time(step->run, thread->trace);
		return;
	}
	free(step->run);
	sleds->done++;
}

/* Returns whether any step is left. */
static bool advance_thread(struct thread *thread, u64 limit)
{
	struct steps *sleds = &thread->queue->sleds, *probes = &thread->queue->probes;

	steps__sort(probes);
	for (;;) {
		const struct merge_step *sled = steps__peek(sleds, limit);
		const struct merge_step *probe = steps__peek(probes, limit);
		struct steps *next = sleds;

		if (!sled && !probe)
			break;
		if (!sled || (probe && probe_is_first(thread, probe, sled)))
			next = probes;
		if (sleds->done == sleds->count &&
		    (limit == END_OF_TIME || thread->has_all_events) &&
		    is_too_late(thread, probe))
			next->done++;
		else if (next->all[next->done].kind == STEP_RUN)
			advance_run(thread, sleds, probe ? probe->time : limit);
		else
			step__apply(thread, next->all[next->done++]);
	}
	steps__drop_done(sleds);
	steps__drop_done(probes);
	return sleds->count || probes->count;
}

void merge__advance(struct merge *merge, struct trace *trace, u64 time)
{
	u32 kept = 0;

	deal_switches(merge, trace, time);
	if (trace->window.given)
		window__sort_threads(merge->waiting, merge->nr_waiting);
	for (u32 i = 0; i < merge->nr_waiting; i++) {
		struct thread *thread = merge->waiting[i];

		if (advance_thread(thread, time)) {
			merge->waiting[kept++] = thread;
			continue;
		}
		free(thread->queue->sleds.all);
		free(thread->queue->probes.all);
		free(thread->queue);
		thread->queue = NULL;
	}
	merge->nr_waiting = kept;
}

void merge__finish(struct merge *merge, struct trace *trace, bool whole)
{
	trace->switches.stopped = !whole;
	for (u32 i = 0; i < merge->nr_waiting && !whole && merge->has_probes; i++)
		calls__distrust(merge->waiting[i]);
	merge__advance(merge, trace, END_OF_TIME);
	free(merge->switches);
	merge->switches = NULL;
	free(merge->waiting);
	merge->waiting = NULL;
}
