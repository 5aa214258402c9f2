// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/explain/deadlock.h"

static const struct kernel_event *last_wait(const struct scene *scene,
					    const struct scene_track *track)
{
	for_each_event(each, track, scene->until, scene->until) {
		const struct kernel_event *event = &each->event;

		if (event->kind == KERNEL_SYSCALL && event->lock > LOCK_WAIT &&
		    !(event->flags & KERNEL_IS_OURS) && event->end >= scene->until)
			return event;
	}
	return NULL;
}

static struct stuck_thread *holder_of(const struct stuck_threads *stuck,
				      const struct stuck_thread *thread)
{
	for (u32 i = 0; i < stuck->count; i++) {
		const struct kernel_event *wait = stuck->all[i].wait;

		if (wait->tid == thread->holder && wait->pid == thread->wait->pid)
			return &stuck->all[i];
	}
	return NULL;
}

static int compare_stuck(const void *left, const void *right)
{
	const struct stuck_thread *a = left, *b = right;

	return compare(a->deadlock - 1, b->deadlock - 1) ?: compare(a->step, b->step) ?:
	       compare(a->wait->pid, b->wait->pid) ?: compare(a->wait->tid, b->wait->tid);
}

/* Each thread waits for one other, so a walk from it either ends or comes to a cycle. */
static void number_cycles(struct stuck_threads *stuck)
{
	u32 *walks = zalloc(stuck->count, sizeof(*walks)), nr_cycles = 0;

	for (u32 walk = 1; walk <= stuck->count; walk++) {
		struct stuck_thread *thread = &stuck->all[walk - 1];

		for (; thread && !walks[thread - stuck->all]; thread = holder_of(stuck, thread))
			walks[thread - stuck->all] = walk;
		if (!thread || walks[thread - stuck->all] != walk)
			continue;
		nr_cycles++;
		for (u32 step = 0; thread && !thread->deadlock; thread = holder_of(stuck, thread)) {
			thread->deadlock = nr_cycles;
			thread->step = step++;
		}
	}
	free(walks);
}

struct stuck_threads find_stuck_threads(const struct scene *scene)
{
	bool has_ended = scene->place.outcome != CALL_OPEN;
	struct stuck_threads stuck = {};

	/* Samples do not show a lock change hands, and so might make a cycle of brief waits. */
	if (has_ended && !(scene->trace->kernel.sources & KERNEL_HAS_SYSCALLS))
		return stuck;
	map__for_each(&scene->tracks, entry) {
		const struct kernel_event *wait = last_wait(scene, entry->pointer);

		if (wait && wait->tid)
			*array_append(stuck.all, stuck.count) = (struct stuck_thread){
				.wait = wait, .holder = scene__holder(scene, wait, scene->until),
			};
	}
	if (!stuck.count)
		return stuck;
	qsort(stuck.all, stuck.count, sizeof(*stuck.all), compare_stuck);
	number_cycles(&stuck);
	qsort(stuck.all, stuck.count, sizeof(*stuck.all), compare_stuck);
	while (has_ended && stuck.count && !stuck.all[stuck.count - 1].deadlock)
		stuck.count--;
	return stuck;
}
