// SPDX-License-Identifier: GPL-2.0
/*
 * The ptrace thread sleeps in sigtimedwait(), and the recorder wakes it with the same SIGCHLD
 * as the kernel does. When it ends, the kernel lets go any process that it has not.
 *
 * Any signal may cut a followed thread's call short, so the ptrace thread's thread leaves its
 * work to a ptrace helper if it can.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "follow/process-tree.h"
#include "follow/ptrace-thread.h"
#include "proc/procfs.h"
#include "ptrace/helper.h"
#include "ptrace/hold.h"
#include "ptrace/policy.h"
#include "ptrace/resume.h"
#include "ptrace/switch-log.h"
#include "util/log.h"
#include "util/now.h"
#include "util/thread.h"

#define TICK_NS		(100 * NSEC_PER_MSEC)
/* As long as the loader waits for a reader that does not begin. */
#define PATIENCE_TICKS	20
/* Well within the wait of announce_exec() in runtime/syscalls.c. */
#define DEAF_TICKS	3
#define LOCK_PATIENCE_NS (5 * NSEC_PER_MSEC)
/* A busy machine makes any timeout as late as this. */
#define NOTABLE_DELAY_NS (20 * NSEC_PER_MSEC)
#define STOPS_PER_ROUND	64
#define STACK_BYTES	0x80000

static struct {
	pthread_t thread;
	pid_t recorder;
	pid_t tracer;			/* the thread, or its ptrace helper; 0 until that runs */
	bool guarded;
	pthread_mutex_t lock;
	pthread_cond_t done;
	int (*work)(void *argument);	/* until it is done */
	void *argument;
	int result;
	int wake_fd;
	void (*end_waits)(void);
	bool running;
	bool alone;
	u64 end_by;			/* 0 until it is to end */
} ptrace_thread = { .lock = PTHREAD_MUTEX_INITIALIZER, .done = PTHREAD_COND_INITIALIZER };

static bool do_work(void)
{
	u64 limit = clock_ns(CLOCK_REALTIME) + LOCK_PATIENCE_NS;
	struct timespec until = { (time_t)(limit / NSEC_PER_SEC), (long)(limit % NSEC_PER_SEC) };
	bool has_work;

	/* The recorder may have been killed with the lock. */
	if (pthread_mutex_timedlock(&ptrace_thread.lock, &until))
		return true;
	has_work = ptrace_thread.work;
	if (has_work) {
		ptrace_thread.result = ptrace_thread.work(ptrace_thread.argument);
		ptrace_thread.work = NULL;
		pthread_cond_signal(&ptrace_thread.done);
	}
	pthread_mutex_unlock(&ptrace_thread.lock);
	return has_work;
}

/* Returns false if there may be more to do. */
static bool serve_round(void)
{
	bool was_alone = ptrace_thread.alone;
	int err = 0;

	for (unsigned int i = 0; i < STOPS_PER_ROUND && !err; i++)
		err = process_tree__serve();
	process_tree__serve_tracers();
	__atomic_store_n(&ptrace_thread.alone, err == -ECHILD, __ATOMIC_RELEASE);
	if (process_tree__has_many_stalls() || process_events__is_waiting() ||
	    ptrace_thread.alone != was_alone)
		wake(ptrace_thread.wake_fd);
	return err;
}

/* Counted in ticks, since time may have passed with both of us stopped, or without a CPU. */
static void tick(unsigned int *unread)
{
	char state = procfs_state(ptrace_thread.recorder);

	*unread = process_events__is_read() ? 0 : *unread + (state != 'R');
	/* It may have been stopped while it was busy. */
	process_tree__tick(*unread >= DEAF_TICKS || state == 'T', *unread >= PATIENCE_TICKS);
}

static int serve(void *argument __maybe_unused)
{
	u64 next_tick = now_ns() + TICK_NS, next_look = 0;
	unsigned int unread = 0;
	sigset_t signals;

	pthread_mutex_lock(&ptrace_thread.lock);
	ptrace_thread.tracer = (pid_t)syscall(__NR_gettid);
	ptrace_thread.guarded = getpid() != ptrace_thread.recorder;
	pthread_mutex_unlock(&ptrace_thread.lock);
	/* A hold's timer must interrupt this thread. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);

	while (!ptrace_thread.end_by ||
	       (process_tree__has_starters() && now_ns() < ptrace_thread.end_by)) {
		bool idle = serve_round();
		u64 pause;

		if (ptrace_helper__is_orphan()) {
			ptrace_thread.end_waits();
			break;
		}
		if (now_ns() >= next_tick) {
			tick(&unread);
			next_tick = now_ns() + TICK_NS;
		}
		if (now_ns() >= next_look) {
			pause = process_tree__look();
			next_look = now_ns() + min(pause, (u64)TICK_NS);
		}
		pause = next_look - min(now_ns(), next_look);
		if (!do_work() && idle)
			sigtimedwait(&signals, NULL, &(struct timespec){ .tv_nsec = (long)pause });
	}
	process_tree__let_all_go();
	return 0;
}

/* Yama may allow only a process's ancestors to trace it. */
static void *run(void *argument __maybe_unused)
{
	int err = 0;

	switch_logs__begin();
	if (yama_scope() || !ptrace_helper__run(serve, NULL, &err))
		serve(NULL);
	switch_logs__end();
	/* It has been killed, at any point of its work in our memory. */
	if (err)
		kill(ptrace_thread.recorder, SIGKILL);
	return NULL;
}

pid_t ptrace_thread__tracer(void)
{
	return ptrace_thread.tracer;
}

static int ptrace_thread__call(int (*work)(void *argument), void *argument)
{
	if (!ptrace_thread.running)
		return work(argument);
	pthread_mutex_lock(&ptrace_thread.lock);
	ptrace_thread.work = work;
	ptrace_thread.argument = argument;
	if (ptrace_thread.tracer)
		syscall(__NR_tgkill, ptrace_thread.guarded ? ptrace_thread.tracer :
			ptrace_thread.recorder, ptrace_thread.tracer,
			SIGCHLD);
	while (ptrace_thread.work)
		pthread_cond_wait(&ptrace_thread.done, &ptrace_thread.lock);
	pthread_mutex_unlock(&ptrace_thread.lock);
	return ptrace_thread.result;
}

static const struct lasting_tracer operations = {
	.call = ptrace_thread__call,
	.kinship = process_tree__kinship,
	.serve = process_tree__serve,
	.serve_others = process_tree__serve_others,
	.claim_child = process_tree__claim_child,
	.forbid_restarts = process_tree__forbid_restarts,
};

int ptrace_thread__start(int wake_fd, void (*end_waits)(void))
{
	sigset_t signals;
	int err;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	lasting_tracer = &operations;
	ptrace_thread.wake_fd = wake_fd;
	ptrace_thread.end_waits = end_waits;
	ptrace_thread.recorder = getpid();
	err = start_thread(&ptrace_thread.thread, STACK_BYTES, run, NULL);
	if (err)
		return log_error(-err, "cannot start a thread to follow children: %s",
				 strerror(-err));
	ptrace_thread.running = true;
	return 0;
}

struct follow_request {
	const struct process *process;
	pid_t pid;
	pid_t own_tid;
	enum hooking hooking;
	unsigned long slot;
	unsigned long function;
};

static int adopt(void *argument)
{
	const struct follow_request *request = argument;

	WRITE_ONCE(ptrace_thread.alone, false);
	return request->process ? process_tree__adopt(request->process) :
	       process_tree__adopt_command(request->pid);
}

int ptrace_thread__adopt(const struct process *process)
{
	struct follow_request request = { .process = process };

	return ptrace_failed(process, ptrace_thread__call(adopt, &request), "follow");
}

int ptrace_thread__adopt_command(pid_t pid)
{
	int err = ptrace_thread__call(adopt, &(struct follow_request){ .pid = pid });

	return err ? log_error(-err, "--follow needs ptrace, which fails: %s\n"
			       "'sledtrace doctor' says whether a policy forbids it",
			       strerror(-err)) : 0;
}

static int release(void *argument)
{
	const struct follow_request *request = argument;

	process_tree__release(request->pid, request->hooking);
	return 0;
}

void ptrace_thread__release(pid_t pid, enum hooking hooking)
{
	ptrace_thread__call(release, &(struct follow_request){ .pid = pid, .hooking = hooking });
}

static int expect_exec(void *argument)
{
	const struct follow_request *request = argument;

	process_tree__expect_exec(request->pid, request->own_tid);
	return 0;
}

void ptrace_thread__expect_exec(pid_t pid, pid_t own_tid)
{
	ptrace_thread__call(expect_exec,
			    &(struct follow_request){ .pid = pid, .own_tid = own_tid });
}

static int let_go(void *argument)
{
	return process_tree__let_go(*(const pid_t *)argument);
}

void ptrace_thread__let_go(pid_t pid)
{
	ptrace_thread__call(let_go, &pid);
}

static int yield(void *argument)
{
	const struct follow_request *request = argument;

	return process_tree__yield(request->pid, request->own_tid);
}

int ptrace_thread__yield(pid_t asker, pid_t own_tid)
{
	return ptrace_thread__call(yield, &(struct follow_request){ .pid = asker, .own_tid = own_tid });
}

/* Between two holds it may be on its way to a stop, but one that is killed never gets there. */
static int is_parked(void *argument)
{
	pid_t pid = *(const pid_t *)argument;
	struct tracee thread = { .process = &(struct process){ .pid = pid }, .tid = pid };

	return process_tree__kinship(pid) == KIN_PARKED &&
	       tracee__wait(&thread, STOP_TIMEOUT_NS) != -ESRCH;
}

bool ptrace_thread__is_parked(pid_t pid)
{
	return ptrace_thread__call(is_parked, &pid);
}

static int run_to(void *argument)
{
	const struct follow_request *request = argument;

	return process_tree__run_to(request->pid, request->slot, request->function);
}

int ptrace_thread__run_to(pid_t pid, unsigned long slot, unsigned long function)
{
	return ptrace_thread__call(run_to, &(struct follow_request){ .pid = pid, .slot = slot,
								     .function = function });
}

bool ptrace_thread__is_alone(void)
{
	return __atomic_load_n(&ptrace_thread.alone, __ATOMIC_ACQUIRE);
}

static int begin_to_end(void *argument __maybe_unused)
{
	ptrace_thread.end_by = now_ns() + STOP_TIMEOUT_NS;
	return 0;
}

void ptrace_thread__stop(void)
{
	u64 delay;

	if (!ptrace_thread.running)
		return;
	ptrace_thread__call(begin_to_end, NULL);
	pthread_join(ptrace_thread.thread, NULL);
	ptrace_thread.running = false;
	warn_of_cut_calls();
	delay = process_tree__take_longest_delay();
	if (delay > NOTABLE_DELAY_NS)
		log_info("a signal that the program ignores may have put off a timeout by up to %llu ms",
			 delay / NSEC_PER_MSEC + 1);
}
