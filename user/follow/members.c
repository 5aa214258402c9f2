// SPDX-License-Identifier: GPL-2.0
/* The records of followed processes and threads. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "follow/members.h"
#include "follow/untraced.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "ptrace/resume.h"
#include "util/alloc.h"
#include "util/map.h"

#define FEW_MEMBERS 8

struct followed_process **members;
size_t nr_members;
static struct map threads;

struct followed_process *member__find(pid_t pid)
{
	for (size_t i = 0; i < nr_members; i++) {
		if (members[i]->pid == pid)
			return members[i];
	}
	return NULL;
}

bool is_thread_of(pid_t pid, pid_t tid)
{
	return !syscall(__NR_tgkill, pid, tid, 0) || errno != ESRCH;
}

struct followed_process *member__of_thread(pid_t tid)
{
	struct followed_process *member = member__find(tid);

	/* With few members, that is quicker than /proc. */
	for (size_t i = 0; !member && i < min(nr_members, (size_t)FEW_MEMBERS); i++)
		member = is_thread_of(members[i]->pid, tid) ? members[i] : NULL;
	return member ?: member__find((pid_t)procfs_status(tid, "Tgid", 0));
}

struct followed_process *member__add(pid_t pid, enum follow_state state)
{
	struct followed_process *member = zalloc(1, sizeof(*member));

	untraced_children__exclude(pid);
	member->pid = pid;
	member->state = state;
	member->hooking = UNHOOKED;
	*array_append(members, nr_members) = member;
	return member;
}

void member__drop(struct followed_process *member)
{
	for (size_t i = 0; i < nr_members; i++) {
		if (members[i] == member)
			members[i] = members[--nr_members];
	}
	member__forget_threads(member);
	free(member);
}

void members__free(void)
{
	while (nr_members)
		member__drop(members[0]);
	free(members);
	members = NULL;
	map__clear(&threads);
	forget_resumed_calls();
}

void thread__forget(pid_t tid)
{
	struct map_entry *entry = map__find(&threads, tid);
	struct followed_thread *thread = entry ? entry->pointer : NULL;

	if (!thread)
		return;
	forget_resumed_call(tid);
	switch_log__close(&thread->switches);
	free(thread);
	map__remove(&threads, tid);
}

struct followed_thread *member__thread(const struct followed_process *member, pid_t tid)
{
	struct map_entry *entry = map__find(&threads, tid);
	struct followed_thread *thread = entry ? entry->pointer : NULL;

	if (thread && thread->pid == member->pid)
		return thread;
	/* A hold may have seen the end of an earlier thread with this ID. */
	thread__forget(tid);
	thread = zalloc(1, sizeof(*thread));
	thread->pid = member->pid;
	map__get(&threads, tid)->pointer = thread;
	return thread;
}

void member__forget_threads(const struct followed_process *member)
{
	pid_t *tids = NULL;
	size_t count = 0;

	map__for_each(&threads, entry) {
		if (((const struct followed_thread *)entry->pointer)->pid == member->pid)
			*array_append(tids, count) = (pid_t)entry->key;
	}
	while (count)
		thread__forget(tids[--count]);
	free(tids);
}

void member__report(struct followed_process *member, const char *problem)
{
	struct process_event event;

	process_event__describe(&event, member->origin, member->pid);
	event.parent = member->parent;
	event.parked = member->state == PARKED;
	event.nr_runs = member->nr_runs;
	event.problem = problem;
	process_events__post(&event);
	member->known = true;
}

pid_t thread_known_as(pid_t pid, pid_t own_tid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count), found = 0;

	for (size_t i = 0; i < count; i++) {
		if ((pid_t)procfs_status(tids[i], "NSpid", tids[i]) == own_tid)
			found = tids[i];
	}
	free(tids);
	return found;
}

int thread__open(struct tracee *thread, pid_t pid, pid_t tid)
{
	struct process *process = zalloc(1, sizeof(*process));

	*process = (struct process){ .pid = pid, .live_tid = tid, .mem_fd = -1 };
	*thread = (struct tracee){ .process = process, .tid = tid, .stop = STOP_TRAP };
	process->mem_fd = memory__open(process);
	return min(process->mem_fd, 0);
}

void thread__close(struct tracee *thread)
{
	process__close((struct process *)thread->process);
}
