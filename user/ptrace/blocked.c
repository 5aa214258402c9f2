// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a stop from showing in the system call that it interrupts.
 *
 * At the stop, most kernels have half prepared the call's restart, and keep the
 * rest to themselves. So the thread is let into the call again with another stop
 * pending. At the entry it has its own signal mask, not that of ppoll() and the
 * like, and at the exit the kernel's verdict is still in a register. From there
 * the kernel restarts the call, or fails it for a handler, as it would have.
 *
 * The calls of waits.c do not restart like that. One that has only failed is made
 * again. One that has done a part of its work, or used a part of its time, is resumed.
 */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc/procfs.h"
#include "ptrace/resume.h"
#include "util/alloc.h"
#include "util/now.h"

#define MAX_TRIES		1000
#define LONGEST_INSTRUCTION	4
#define SIGNAL_FRAME_REACH	0x4000UL
/* PTRACE_GET_SYSCALL_INFO and PTRACE_SYSCALL_INFO_SECCOMP, which older headers lack. */
#define GET_SYSCALL_INFO	0x420e
#define SYSCALL_INFO_SECCOMP	3

/* What is known of the thread's sleep holds for the call that it was stopped in, and no other. */
static void forget_sleep(struct tracee *tracee)
{
	tracee->slept_on = false;
	tracee->last_sleep = (struct last_sleep){};
}

/* With EINTR, these have done nothing. */
static bool is_repeatable(long number)
{
	const struct call_type *type = call_type__find(number);

	return type && !type->restarts;
}

/* Whether the kernel has kept the rest of this call's time for restart_syscall(). */
static bool has_restart_block(const struct remote_call *call)
{
	switch (call->number) {
	case __NR_clock_nanosleep:
#ifdef __NR_clock_nanosleep_time64
	case __NR_clock_nanosleep_time64:
#endif
		return !call->args[1];
	case __NR_futex:
#ifdef __NR_futex_time64
	case __NR_futex_time64:
#endif
		return call->args[3];
	default:
		return call->number == __NR_nanosleep || call->number == __NR_restart_syscall;
	}
}

static struct remote_call call_in(const struct regs *regs)
{
	struct remote_call call = { .number = (long)regs->words[remote.number] };

	for (unsigned int i = 0; i < NR_CALL_ARGS; i++)
		call.args[i] = regs->words[remote.args[i]];
	return call;
}

bool tracee__is_before_call(const struct tracee *tracee, const struct regs *regs)
{
	u32 code = 0;

	process__read(tracee->process, regs->words[remote.pc], &code, sizeof(code));
	return remote.before_call(regs, code);
}

/* From the entry stop. Returns 0 if the call was interrupted, or else the stop. */
static int run_to_exit(struct tracee *tracee, const struct regs *before)
{
	struct regs regs;
	long result;
	int stop = tracee__get_regs(tracee, &regs) ?: tracee__get_mask(tracee, &tracee->mask);

	tracee->call = call_in(&regs);
	if (!stop && remote.restart_is_broken) {
		tracee->call = call_in(before);
		if (!has_restart_block(&tracee->call)) {
			regs.words[remote.number] = tracee->call.number;
			stop = tracee__set_regs(tracee, &regs);
		}
	}
	stop = stop ?: tracee__request(tracee, PTRACE_INTERRUPT, 0, 0) ?: tracee__step(tracee, 0);
	if (stop != STOP_SYSCALL)
		return stop;
	stop = tracee__get_regs(tracee, &regs);
	if (stop)
		return stop;

	result = remote.result(&regs);
	if (result == -EINTR && is_repeatable(tracee->call.number))
		result = -ERESTARTNOHAND;
	if (!is_restart_code(result)) {
		tracee->seen = (struct blocked_call){
			.call = tracee->call, .sp = regs.words[remote.sp], .pc = regs.words[remote.pc],
		};
		return STOP_SYSCALL;
	}
	if (remote.hidden)
		regs.words[remote.hidden] = before->words[remote.hidden];
	tracee->regs = regs;
	tracee->restart = result;
	remote.restart(&regs, &tracee->call, result);
	return tracee__set_regs(tracee, &regs);
}

bool tracee__is_after_call(const struct tracee *tracee, const struct regs *regs)
{
	struct regs rewound = *regs;

	remote.rewind(&rewound, &tracee->seen.call);
	return tracee__is_before_call(tracee, &rewound);
}

static bool is_where_seen(const struct tracee *tracee, const struct regs *regs)
{
	const struct blocked_call *seen = &tracee->seen;

	/* Nios II's kernel shows the link register for the program counter. */
	return seen->call.number >= 0 && seen->sp == regs->words[remote.sp] &&
	       (seen->pc - regs->words[remote.pc] <= LONGEST_INSTRUCTION ||
		(remote.restart_is_broken && seen->pc == regs->words[remote.link])) &&
	       seen->call.args[1] == regs->words[remote.args[1]];
}

/* Whether rt_sigreturn() may have loaded @regs: a frame with them all is still beneath the stack. */
static bool comes_from_handler(const struct tracee *tracee, const struct regs *regs)
{
	unsigned long sp = regs->words[remote.sp];
	size_t size = SIGNAL_FRAME_REACH;
	void *stack = zalloc(1, size);
	bool found;

	while (size && process__read(tracee->process, sp - size, stack, size))
		size /= 2;
	/* Nios II's frame has only r1 to r23 in the same order. */
	found = remote.restart_is_broken ? memmem(stack, size, regs->words + 1, 23 * sizeof(long)) :
					   memmem(stack, size, regs->words,
						  (remote.pc + 1) * sizeof(long));
	free(stack);
	return found;
}

/*
 * An arm64 kernel forgets that there was a call, for 32-bit code too, and its result has
 * replaced its first argument. The kernel still has that, and since Linux 5.3 shows it at
 * a seccomp stop, which it tells by the siginfo. Naming the call anew would overwrite it.
 */
static bool read_first_argument(const struct tracee *tracee, unsigned long *argument)
{
	struct { u8 kind; u32 arch; u64 pc, sp, number, args[NR_CALL_ARGS]; } call = {};
	siginfo_t own, seccomp;

	if (tracee__request(tracee, PTRACE_GETSIGINFO, 0, (unsigned long)&own))
		return false;
	seccomp = own;
	seccomp.si_code = SIGTRAP | (PTRACE_EVENT_SECCOMP << 8);
	tracee__request(tracee, PTRACE_SETSIGINFO, 0, (unsigned long)&seccomp);
	tracee__request(tracee, GET_SYSCALL_INFO, sizeof(call), (unsigned long)&call);
	tracee__request(tracee, PTRACE_SETSIGINFO, 0, (unsigned long)&own);
	*argument = call.args[0];
	return call.kind == SYSCALL_INFO_SECCOMP;
}

static bool recall(const struct tracee *tracee, const struct regs *regs, struct remote_call *call)
{
	bool seen = is_where_seen(tracee, regs);

	*call = call_in(regs);
	if (read_first_argument(tracee, &call->args[0]))
		return call->args[0] != -1UL && ((seen && call->args[0] == tracee->seen.call.args[0]) ||
						 !comes_from_handler(tracee, regs));
	call->args[0] = tracee->seen.call.args[0];
	return seen && tracee->slept_on && call->number == tracee->seen.call.number;
}

/* A thread that is resuming a call has that at its stack pointer. */
static bool find_listed_call(const struct tracee *tracee, const struct regs *regs,
			     struct remote_call *call)
{
	struct remote_call entries[2];
	unsigned long sp = regs->words[remote.sp];

	if (process__read(tracee->process, sp, entries, sizeof(entries)) ||
	    memcmp(entries[0].args, call->args, 3 * sizeof(long)) != 0 || entries[1].result_at ||
	    sp - entries[1].args[EXIT_OWNER] >= REMOTE_FRAME_BYTES)
		return false;
	*call = entries[0];
	return true;
}

static bool find_call_in_code(const struct tracee *tracee, const struct regs *regs,
			      struct remote_call *call)
{
	u32 code[2 * RECALL_WORDS];

	return remote.find_call &&
	       !process__read(tracee->process, regs->words[remote.pc] - sizeof(code) / 2, code,
			      sizeof(code)) &&
	       remote.find_call(code + RECALL_WORDS, call) && !comes_from_handler(tracee, regs);
}

/* The call that has just returned, if the thread has not run an instruction since. */
static bool find_last_call(const struct tracee *tracee, const struct regs *regs,
			   struct remote_call *call)
{
	struct blocked_call blocked = tracee->seen;

	if (!tracee__is_after_call(tracee, regs))
		return false;
	if (remote.restart_is_broken) {
		*call = call_in(regs);
		call->number = blocked.call.number;
		/* That register now says whether the call has failed. */
		call->args[3] = blocked.call.args[3];
		return find_listed_call(tracee, regs, call) || is_where_seen(tracee, regs) ||
		       find_call_in_code(tracee, regs, call);
	}
	blocked_call__read(&blocked, tracee->tid);
	if (blocked.call.number < 0 && remote.name_call)
		return recall(tracee, regs, call);
	*call = blocked.call;
	/* After an interrupt, ARM still names the last call, with -1 for its first argument. */
	return call->number == (long)regs->words[remote.number] && call->args[0] != -1UL &&
	       blocked.sp == regs->words[remote.sp];
}

/*
 * Whether the kernel is about to restart a call whose start is known. If so, @cut has that
 * call, and is past it. Nios II's would make a call even if we sent the thread elsewhere.
 */
static bool find_restarting_call(const struct tracee *tracee, struct cut *cut)
{
	const struct blocked_call *seen = &tracee->seen;
	struct regs after = cut->regs, rewound = cut->regs;
	bool was_seen = tracee->slept_on && seen->since && seen->timeout_ns != NO_TIMEOUT &&
			is_where_seen(tracee, &after);

	if (remote.restart_is_broken || !(was_seen || tracee->last_sleep.start) ||
	    !tracee__is_before_call(tracee, &after))
		return false;
	remote.rewind(&rewound, &seen->call);
	after.words[remote.pc] += after.words[remote.pc] - rewound.words[remote.pc];
	if (was_seen)
		cut->call = seen->call;
	else if (!find_last_call(tracee, &after, &cut->call) || !is_repeatable(cut->call.number))
		return false;
	cut->regs = after;
	return true;
}

bool tracee__may_need_mending(const struct tracee *tracee, const struct regs *regs)
{
	long result = remote.result(regs);

	return remote.restart_is_broken || (tracee->seen.since && is_where_seen(tracee, regs)) ||
	       ((result == -EINTR || result > 0 || tracee->last_sleep.start) &&
		is_repeatable((long)regs->words[remote.number]));
}

/* Whether the stop has harmed a call. If so, @cut has the registers as if that had returned. */
static bool find_cut(struct tracee *tracee, struct cut *cut)
{
	struct wait *wait = &cut->wait;
	bool harmed;

	if (find_restarting_call(tracee, cut)) {
		cut->result = -EINTR;
		cut->restarting = true;
		return wait__describe(wait, tracee, &cut->call) &&
		       (wait->starts_afresh || (wait->type->restarts && tracee->cannot_restart));
	}
	cut->result = remote.result(&cut->regs);
	if ((cut->result != -EINTR && cut->result <= 0) ||
	    !find_last_call(tracee, &cut->regs, &cut->call) || !is_repeatable(cut->call.number))
		return false;
	tracee->has_returned = true;
	wait__describe(wait, tracee, &cut->call);
	tracee->has_returned = false;

	harmed = cut->result == -EINTR || (unsigned long)cut->result < wait->goal;
	if (wait->type->shape == SHAPE_RING && cut->result > 0)
		harmed = (unsigned long)cut->result + 1 == wait->goal;
	return harmed;
}

/*
 * A file's timeout may run from its latest progress. A sleep that has outlasted the timeout was
 * that of an earlier call.
 */
static bool times_call(const struct last_sleep *sleep, const struct cut *cut)
{
	if (sleep->is_whole_call && cut->wait.file_timeout && cut->result != -EINTR)
		return false;
	return sleep->start && sleep->start + cut->wait.timeout_ns > sleep->end;
}

/* If the call began unseen, it was so lately that it can have its whole timeout. */
static void find_deadline(struct tracee *tracee, const struct cut *cut)
{
	const struct blocked_call *seen = &tracee->seen;
	u64 timeout_ns = cut->wait.timeout_ns;

	/* A repetition that has not slept leaves in doubt whose the last sleep was. */
	if (tracee->slept_on &&
	    !blocked_call__is_expected(seen, &cut->call, cut->regs.words[remote.sp])) {
		tracee->slept_on = false;
		tracee->last_sleep.start *= tracee->last_sleep.is_whole_call;
	}
	tracee->began_unseen = false;
	if (timeout_ns == NO_TIMEOUT) {
		tracee->deadline = 0;
	} else if (tracee->slept_on && seen->since) {
		/* nanosleep() may have written what is left over its argument. */
		tracee->deadline = seen->since +
				   (seen->timeout_ns == NO_TIMEOUT ? timeout_ns : seen->timeout_ns);
	} else if (times_call(&tracee->last_sleep, cut)) {
		tracee->deadline = tracee->last_sleep.start + timeout_ns;
	} else {
		tracee->deadline = now_ns() + timeout_ns;
		tracee->began_unseen = true;
	}
	tracee->seen.repetition.awaited = false;
	forget_sleep(tracee);
}

static int repeat(struct tracee *tracee, struct cut *cut)
{
	remote.rewind(&cut->regs, &cut->call);
	tracee->rewound = true;
	return tracee__set_regs(tracee, &cut->regs);
}

/* The program's next call is likely to have its own timeout again, and must not pass for this. */
static void shorten_timeout(struct tracee *tracee, struct cut *cut)
{
	struct repetition *ours = &tracee->seen.repetition;
	unsigned int index = cut->wait.type->timeout - 1;
	int given_ms = (int)cut->call.args[index];
	int own_ms = ours->own_ms && given_ms == ours->timeout_ms ? ours->own_ms : given_ms;
	int left_ms = (int)milliseconds_until(tracee->deadline);

	if (left_ms == own_ms && left_ms < INT_MAX)
		left_ms++;
	*ours = (struct repetition){ .timeout_ms = left_ms, .own_ms = own_ms, .awaited = true };
	cut->call.args[index] = left_ms;
	cut->regs.words[remote.args[index]] = left_ms;
	tracee->seen.call = cut->call;
	tracee->seen.sp = cut->regs.words[remote.sp];
	tracee->seen.pc = cut->regs.words[remote.pc];
}

/* Sets the thread on its way back into the call, if the stop has harmed that. */
static int mend(struct tracee *tracee)
{
	struct cut cut = {};
	const struct call_type *type;
	int err = tracee__get_regs(tracee, &cut.regs);

	if (err || !tracee__may_need_mending(tracee, &cut.regs))
		return err;
	if (!find_cut(tracee, &cut))
		return 0;
	type = cut.wait.type;
	find_deadline(tracee, &cut);

	/* What has only been peeked at is still there. */
	if (type->flags && (call_arg(&cut.call, type->flags) & MSG_PEEK))
		cut.result = -EINTR;
	if (cut.result == -EINTR && !tracee->deadline)
		return repeat(tracee, &cut);
	if (!cut.restarting &&
	    tracee__may_change_timeout(tracee, &cut.wait, cut.regs.words[remote.pc])) {
		shorten_timeout(tracee, &cut);
		return repeat(tracee, &cut);
	}
	if (tracee__resume_call(tracee, &cut) || cut.result != -EINTR || cut.restarting)
		return 0;
	return repeat(tracee, &cut);
}

/* Brings the thread to where its registers and its mask are all that there is to its state. */
int tracee__settle(struct tracee *tracee)
{
	for (unsigned int tries = 0; tries < MAX_TRIES && !tracee->restart; tries++) {
		struct regs regs;
		int stop = tracee__get_regs(tracee, &regs);

		if (stop)
			return stop;
		if (tracee->launched || !tracee__is_before_call(tracee, &regs)) {
			tracee->regs = regs;
			return tracee__get_mask(tracee, &tracee->mask);
		}

		forget_sleep(tracee);
		stop = tracee__step(tracee, 0);
		if (stop == STOP_SYSCALL)
			stop = run_to_exit(tracee, &regs);
		while (stop > 0 && stop != STOP_TRAP && stop != STOP_JOB)
			stop = tracee__stop_again(tracee);
		/* A transfer may have got a little further, before that stop cut it short. */
		if (stop > 0)
			stop = mend(tracee);
		if (stop < 0)
			return stop;
	}
	return tracee->restart ? 0 : -ETIMEDOUT;
}

/* Where the kernel insists on making the call again, only its exit lets the thread go elsewhere. */
static int settle_and_mend(struct tracee *tracee)
{
	struct cut cut = { .result = -EINTR, .restarting = true };
	struct last_sleep sleep = tracee->last_sleep;
	bool slept_on = tracee->slept_on;
	int err = tracee__settle(tracee);

	cut.call = tracee->call;
	cut.regs = tracee->regs;
	if (err || !tracee->restart || tracee->met_job_control ||
	    !wait__describe(&cut.wait, tracee, &cut.call) || !cut.wait.starts_afresh)
		return err;
	tracee->last_sleep = sleep;
	tracee->slept_on = slept_on;
	find_deadline(tracee, &cut);
	if (!tracee__resume_call(tracee, &cut))
		return 0;
	tracee->restart = 0;
	return tracee__settle(tracee);
}

/* For a thread that has just stopped: undoes the harm, where the kernel would not. */
int tracee__mend_call(struct tracee *tracee)
{
	int err = tracee->stop;
	u64 sleeps;

	/* One that is stepped may have stopped at the entry or the exit of the call. */
	while (err > 0 && err != STOP_TRAP && err != STOP_JOB) {
		tracee->seen.sleeps += !!tracee->seen.sleeps;
		err = tracee__stop_again(tracee);
	}
	if (err < 0)
		return err;
	/* The stop counts as a sleep. A call that we have repeated may not have had its own yet. */
	sleeps = tracee->seen.sleeps ? count_sleeps(tracee->tid) : 0;
	tracee->slept_on = sleeps && (sleeps == tracee->seen.sleeps + 1 ||
				      (sleeps == tracee->seen.sleeps &&
				       tracee->seen.repetition.awaited));
	/* What job control does to a call, it would do without us. */
	err = tracee->stop == STOP_TRAP ? mend(tracee) : 0;
	if (!err && remote.restart_is_broken)
		return settle_and_mend(tracee);
	return err ?: tracee->rewound ? tracee__settle(tracee) : 0;
}

/*
 * For a thread that is about to go on, by trapping afresh. A handler would run before the trap, and
 * leave the call alone. So the call is entered first, and at its exit the kernel decides.
 */
void tracee__interrupt_for_handler(struct tracee *tracee)
{
	u64 mask = tracee->mask;
	struct regs before;
	int stop;

	if (!tracee__handler_is_due(tracee, mask) || tracee__get_regs(tracee, &before) ||
	    tracee__set_mask(tracee, ~0ULL))
		return;
	stop = tracee__step(tracee, 0);
	tracee->restart = 0;
	/* The call may have a mask of its own. */
	if (!tracee__set_mask(tracee, mask) && stop == STOP_SYSCALL &&
	    !run_to_exit(tracee, &before) &&
	    tracee__handler_is_due(tracee, procfs_mask(tracee->tid, "SigBlk")))
		tracee__set_regs(tracee, &tracee->regs);
}

/*
 * For a thread whose seccomp filter forbids restart_syscall(): it makes its own call again
 * instead. If that cannot be resumed it has a fresh timeout, and the thread must go on with
 * no further stop. Detaching counts as one, so if it is @leaving, the call is interrupted
 * here, and told how to restart.
 */
void tracee__repeat_call(struct tracee *tracee, bool leaving)
{
	struct regs before, entry;

	tracee->cannot_restart = true;
	if (tracee->restart || tracee->stop == STOP_JOB || mend(tracee) ||
	    tracee__get_regs(tracee, &before) ||
	    !tracee__is_before_call(tracee, &before) ||
	    tracee__step(tracee, tracee->stop < STOP_TRAP ? tracee->stop : 0) != STOP_SYSCALL ||
	    tracee__get_regs(tracee, &entry))
		return;
	if (entry.words[remote.number] == __NR_restart_syscall) {
		entry.words[remote.number] = before.words[remote.number];
		tracee__set_regs(tracee, &entry);
	}
	if (remote.name_call)
		remote.name_call(tracee->tid, (int)entry.words[remote.number]);
	if (!leaving || run_to_exit(tracee, &before) || tracee->restart != -ERESTART_RESTARTBLOCK)
		return;
	remote.restart(&tracee->regs, &tracee->call, -ERESTARTNOHAND);
	tracee__set_regs(tracee, &tracee->regs);
}
