// SPDX-License-Identifier: GPL-2.0
/* Lets go the processes that another tracer wants, or that following would harm. */
#include <errno.h>

#include "follow/members.h"
#include "follow/untraced.h"
#include "proc/procfs.h"
#include "ptrace/hold.h"
#include "util/alloc.h"
#include "util/now.h"

/* A hold that fails has kept all other processes waiting for their turns. */
#define RETRY_NS	(5 * STOP_TIMEOUT_NS)
#define SANDBOX_PROBLEM	"a process whose seccomp filter forbids restart_syscall is no longer followed"

void report_yield(pid_t pid, const char *problem)
{
	process_events__post(&(struct process_event){
		.kind = PROCESS_YIELD, .pid = pid, .problem = problem,
	});
}

/* A library's constructor may have started threads. */
int process_tree__let_go(pid_t pid)
{
	struct tracee leader;
	struct hold hold;
	int err;

	if (!member__find(pid))
		return -ESRCH;
	err = thread__open(&leader, pid, pid);
	if (!err) {
		err = hold__take(&hold, leader.process, HOLD_ALL);
		if (!err) {
			bool cannot_restart = member__find(pid)->cannot_restart;

			member__drop(member__find(pid));
			for_each_thread(thread, &hold) {
				thread->launched = false;
				if (cannot_restart && !thread->gone)
					tracee__repeat_call(thread, true);
			}
		}
		hold__release(&hold);
	}
	thread__close(&leader);
	return err;
}

static bool share_namespace(pid_t a, pid_t b)
{
	struct stat first = {}, second = {};

	procfs_file_status(a, &first, "ns/pid");
	procfs_file_status(b, &second, "ns/pid");
	return first.st_ino == second.st_ino;
}

int process_tree__yield(pid_t asker, pid_t own_tid)
{
	for (size_t i = 0; i < nr_members; i++) {
		pid_t pid = members[i]->pid;

		if (!share_namespace(asker, pid) || !thread_known_as(pid, own_tid))
			continue;
		if (members[i]->state != RUNNING)
			return -EAGAIN;
		return process_tree__let_go(pid) ? 0 : pid;
	}
	return 0;
}

/* Letting a process go serves other stops, and so may change the members. */
static void serve_tracer(pid_t pid, pid_t tid, pid_t wanted, bool may_wait)
{
	int yielded = thread_known_as(pid, wanted) ? 0 : process_tree__yield(pid, wanted);
	struct followed_process *member = member__find(pid);

	if (yielded > 0)
		report_yield(yielded, NULL);
	if (!member || (yielded < 0 && may_wait))
		return;
	member->wanted = 0;
	stop__resume(member, tid, 0);
}

void member__dismiss(struct followed_process *member, const char *problem)
{
	member->leaving = member->leaving ?: problem;
}

/* Each ignored signal stops it, and a second one during the repair would be its death. */
void process_tree__forbid_restarts(pid_t pid)
{
	struct followed_process *member = member__find(pid);

	if (!member)
		return;
	member->cannot_restart = true;
	member__dismiss(member, SANDBOX_PROBLEM);
}

static void see_off(struct followed_process *member)
{
	const char *problem = member->leaving;
	pid_t pid = member->pid;

	member->leaves_at = now_ns() + RETRY_NS;
	if (!process_tree__let_go(pid))
		report_yield(pid, problem);
}

void process_tree__serve_tracers(void)
{
	for (size_t i = 0; i < nr_members; i++) {
		struct followed_process *member = members[i];

		if (member->wanted)
			serve_tracer(member->pid, member->tracing_thread, member->wanted,
				     now_ns() - member->wanted_since < STOP_TIMEOUT_NS);
		else if (member->leaving && member->state == RUNNING &&
			 now_ns() >= member->leaves_at)
			see_off(member);
	}
}

/* A signal may be on its way to a stop, with a call cut short, so our mere end will not do. */
void process_tree__let_all_go(void)
{
	pid_t *pids = NULL;
	size_t count = 0;

	for (size_t i = 0; i < nr_members; i++) {
		if (members[i]->state == RUNNING)
			*array_append(pids, count) = members[i]->pid;
	}
	while (count)
		process_tree__let_go(pids[--count]);
	free(pids);
	members__free();
	signals__free();
	untraced_children__free();
}
