// SPDX-License-Identifier: GPL-2.0
/*
 * Looks at a thread that sleeps in a system call, without waking it.
 *
 * A call's deadline is on the kernel's stack, and is lost when the call is interrupted.
 * But the scheduler notes when each thread last ran, which was inside that call. Every
 * error in this estimate makes it later, so no timeout ends early.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "elf/linkage.h"
#include "proc/procfs.h"
#include "ptrace/resume.h"
#include "sites/routine.h"
#include "util/now.h"

#define STAT_PROCESSOR		39
/* The scheduler's clock is not steered by NTP, which may change a rate by 1 in 2,000. */
#define DRIFT_SHARE		1024
#define OFFSET_LASTS_NS		(5 * NSEC_PER_MSEC)
/* A look that takes longer may have been preempted, and be out of date. */
#define BRIEF_LOOK_NS		(50 * NSEC_PER_USEC)
#define MAX_LAST_LOOKS		3

/* NUMBER ARGUMENT... SP PC, or "running", or -1 SP PC */
void blocked_call__read(struct blocked_call *blocked, pid_t tid)
{
	char text[256], *next = text;

	*blocked = (struct blocked_call){ .call.number = -1 };
	if (!procfs_read(tid, text, sizeof(text), "syscall") || text[0] < '0' || text[0] > '9')
		return;
	blocked->call.number = strtol(next, &next, 10);
	for (unsigned int i = 0; i < NR_CALL_ARGS; i++)
		blocked->call.args[i] = strtoull(next, &next, 16);
	blocked->sp = strtoull(next, &next, 16);
	blocked->pc = strtoull(next, &next, 16);
}

u64 count_sleeps(pid_t tid)
{
	return procfs_status(tid, "voluntary_ctxt_switches", 0);
}

/* By the task clock of its CPU, or 0. Before Linux 6.15 this takes CONFIG_SCHED_DEBUG. */
static u64 last_run(pid_t tid)
{
	char text[512], *next;
	u64 ms;

	next = procfs_read(tid, text, sizeof(text), "sched") ? strstr(text, "\nse.exec_start") :
	       NULL;
	next = next ? strchr(next, ':') : NULL;
	if (!next)
		return 0;
	ms = strtoull(next + 1, &next, 10);
	return ms * NSEC_PER_MSEC + strtoull(next + 1, NULL, 10);
}

/* Each CPU's task clock leaves out its own interrupts and stolen time, so it must be read there. */
static u64 task_clock_of(unsigned int cpu)
{
	static struct { unsigned int cpu; u64 clock, at; } last;
	cpu_set_t ours, theirs;

	if (last.clock && last.cpu == cpu && now_ns() - last.at < OFFSET_LASTS_NS)
		return last.clock + now_ns() - last.at;
	CPU_ZERO(&theirs);
	CPU_SET(cpu, &theirs);
	if (sched_getaffinity(0, sizeof(ours), &ours) || sched_setaffinity(0, sizeof(theirs), &theirs))
		return 0;
	/* This brings the scheduler's note of our own thread up to date. */
	clock_ns(CLOCK_THREAD_CPUTIME_ID);
	last.clock = last_run((pid_t)syscall(__NR_gettid));
	last.at = now_ns();
	last.cpu = cpu;
	sched_setaffinity(0, sizeof(ours), &ours);
	return last.clock;
}

/* 0 if the kernel does not say. */
static u64 asleep_since(pid_t tid)
{
	u64 then = last_run(tid);
	u64 now = then ? task_clock_of(procfs_stat(tid, STAT_PROCESSOR, 0)) : 0;
	u64 slept = now > then ? now - then : 0;

	return now ? now_ns() - slept + slept / DRIFT_SHARE : 0;
}

/* A repeated call may return without sleeping. The next sleep is then that of another call. */
bool blocked_call__is_expected(const struct blocked_call *seen, const struct remote_call *call,
			       unsigned long sp)
{
	const struct repetition *ours = &seen->repetition;
	const struct call_type *type = call_type__find(call->number);

	if (!ours->awaited)
		return true;
	if (ours->list)
		return sp - ours->list < MAX_RESUMED_ENTRIES * sizeof(*call) &&
		       !((sp - ours->list) % sizeof(*call));
	return call->number == seen->call.number && sp == seen->sp && type && type->timeout &&
	       (int)call_arg(call, type->timeout) == ours->timeout_ms;
}

static void find_start(struct blocked_call *seen, const struct blocked_call *earlier, pid_t tid)
{
	bool same_sleep = seen->sleeps == earlier->sleeps &&
			  blocked_call__is_expected(earlier, &seen->call, seen->sp);

	if (same_sleep && earlier->since) {
		*seen = *earlier;
		seen->repetition.awaited = false;
		return;
	}
	seen->since = asleep_since(tid);
	if (same_sleep)
		seen->looked_at = earlier->looked_at;
	/* Watching tells too: it has just fallen asleep, or has slept on past the timeout. */
	if (!seen->since && earlier->looked_at &&
	    (!same_sleep || now_ns() - seen->looked_at > seen->timeout_ns))
		seen->since = seen->looked_at;
}

/* A static glibc brings pthread_cancel() with pthread_create(), whether or not it is wanted. */
static bool uses(const struct image *image, const char *name)
{
	return image__uses(image, name) &&
	       (image__imports(image, name) || image__refers_to(image, image__function_named(image, name)));
}

/* libstdc++ and libgcc name pthread_cancel() only to find out whether there are threads. */
static bool any_own_code_uses(const struct process *process, const char *name)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct image *image = process->objects[i].image;
		const char *file = basename(image->path);

		if (!strstr(file, "libstdc++") && !strstr(file, "libgcc_s") && uses(image, name))
			return true;
	}
	return false;
}

/* No unwinder knows the routine, so a thread that was cancelled there would skip its destructors. */
static bool may_unwind_by_cancelling(const struct process *process)
{
	static struct { pid_t pid; size_t nr_objects; bool may; } last;

	if (last.pid != process->pid || last.nr_objects != process->nr_objects) {
		last.pid = process->pid;
		last.nr_objects = process->nr_objects;
		last.may = any_own_code_uses(process, "pthread_cancel") &&
			   (any_own_code_uses(process, "_Unwind_Resume") ||
			    any_own_code_uses(process, "__cxa_end_cleanup"));
	}
	return last.may && procfs_status(process->live_tid, "Threads", 1) > 1;
}

static bool needs_routine(const struct tracee *thread, const struct wait *wait)
{
	return !wait->type->restarts && (wait->goal > 1 || wait->timeout_ns != NO_TIMEOUT) &&
	       !tracee__may_change_timeout(thread, wait, thread->seen.pc);
}

static enum fragility look_closer(struct tracee *thread, const struct blocked_call *earlier)
{
	struct blocked_call *seen = &thread->seen;
	/* First, so that it is the count that differs if the thread goes on to another call. */
	u64 sleeps = count_sleeps(thread->tid);
	struct wait wait;

	blocked_call__read(seen, thread->tid);
	if (!wait__describe(&wait, thread, &seen->call))
		return CALL_HARMLESS;
	seen->sleeps = sleeps;
	seen->looked_at = now_ns();
	seen->timeout_ns = wait.timeout_ns;
	seen->problem = wait.problem;
	/* A socket that cannot be asked yet may turn out to have a timeout. */
	if (wait.timeout_ns != NO_TIMEOUT || (wait.socket && wait.may_fail))
		find_start(seen, earlier, thread->tid);
	if (wait.timeout_ns != NO_TIMEOUT && !seen->since && !wait.type->restarts)
		seen->problem = "the kernel does not show when its timeout began";
	if (thread->process->nr_objects && needs_routine(thread, &wait) &&
	    may_unwind_by_cancelling(thread->process))
		seen->problem = "pthread_cancel() could no longer run its destructors";
	return seen->problem ? CALL_FRAGILE : CALL_MENDABLE;
}

enum fragility tracee__look(struct tracee *thread)
{
	struct blocked_call earlier = thread->seen;
	enum fragility fragility = CALL_HARMLESS;
	const struct call_type *type;

	blocked_call__read(&thread->seen, thread->tid);
	thread->seen.looked_at = now_ns();
	type = call_type__find(thread->seen.call.number);
	if (type && (!type->restarts || procfs_status(thread->tid, "Seccomp", 0)))
		fragility = look_closer(thread, &earlier);
	if (!fragility && remote.restart_is_broken)
		return CALL_MENDABLE;
	return fragility;
}

/* The kernel says "running" unless the thread is off its CPU's queue. */
static bool is_still_asleep(int fd)
{
	char first = 0;

	for (unsigned int looks = 0; looks < MAX_LAST_LOOKS; looks++) {
		u64 start = now_ns();

		if (pread(fd, &first, 1, 0) != 1 || first == 'r')
			return false;
		if (now_ns() - start < BRIEF_LOOK_NS)
			break;
	}
	return true;
}

/*
 * The count of sleeps shows any that came after the one that was seen. It does not show that the
 * thread has woken, and is stopped before its next call can sleep. So nothing may come between
 * a last look and the request.
 */
int tracee__interrupt(struct tracee *thread)
{
	int fd = thread->seen.since ? procfs_open(thread->tid, O_RDONLY, "syscall") : -1, err;

	if (thread->seen.since && !is_still_asleep(fd))
		thread->seen.sleeps = 0;
	err = tracee__request(thread, PTRACE_INTERRUPT, 0, 0);
	if (fd >= 0)
		close(fd);
	return err;
}
