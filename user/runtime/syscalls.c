// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread does before a system call that matters to the hooks. It comes here from a
 * watch on a function of the C library, or from one on the instruction itself.
 */
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>

#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "runtime/runtime.h"

/* <linux/ptrace.h> would bring each architecture's own names with it. */
#define PTRACE_TRACEME		0
#define PTRACE_ATTACH		16
#define PTRACE_SEIZE		0x4206

#define PAUSE_NS		(5 * NSEC_PER_MSEC)
#define PTRACE_PAUSES		1000
#define EXEC_PAUSES		200

/* In &sledtrace_notices.ignored, where post_notice() puts 1. */
#define IGNORED_LONG		2

/* What a thread library asks for. Its threads have thread blocks of their own. */
#define LIBRARY_THREAD		(CLONE_THREAD | CLONE_SETTLS | CLONE_CHILD_CLEARTID)

static void before_hidden_child(const struct runtime *rt)
{
	u64 blocked;

	if (!(READ_ONCE(rt->gate->flags) & GATE_FOLLOWS) || !enter_area(rt, &blocked))
		return;
	WRITE_ONCE(alerts_of(rt->area)->hidden_child, ALERT_RAISED);
	restore_signals(&blocked);
}

static bool before_clone(const struct runtime *rt, u32 flags)
{
	bool is_bare = (flags & LIBRARY_THREAD) != LIBRARY_THREAD;

	if ((flags & (CLONE_UNTRACED | CLONE_THREAD)) == CLONE_UNTRACED)
		before_hidden_child(rt);
	/* It runs beside its parent with the same thread pointer, or gets one that may be anything. */
	if (is_bare && ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM || (flags & CLONE_SETTLS)))
		lanes_expect_twin(rt);
	if (!(flags & CLONE_VM)) {
		lanes_suspend(rt);
		lanes_expect_child(rt);
		return true;
	}
	if (flags & CLONE_VFORK)
		lanes_expect_child(rt);
	return false;
}

/* Programs pass a bad address, to see whether the kernel has the call. */
static bool before_clone3(const struct runtime *rt, unsigned long arguments)
{
	bool readable;
	u64 blocked;

	block_signals(&blocked);
	readable = page_readable(arguments) && page_readable(arguments + sizeof(u32) - 1);
	restore_signals(&blocked);
	return readable && before_clone(rt, *(const u32 *)arguments);
}

static void before_seccomp(const struct runtime *rt, bool strict, unsigned long filter, bool checked)
{
	if (checked)
		before_sandbox(rt, strict ? SANDBOX_STRICT : filter);
}

static void before_prctl(const struct runtime *rt, const unsigned long *arguments, bool checked)
{
	if ((int)arguments[0] == PR_SET_TSC && (int)arguments[1] == PR_TSC_SIGSEGV)
		clock_give_up_counter(rt);
	/* Only a process that means to enter a filter has much reason to set this. */
	if ((int)arguments[0] == PR_SET_NO_NEW_PRIVS && checked)
		before_no_new_privileges(rt);
	if ((int)arguments[0] == PR_SET_SECCOMP &&
	    (arguments[1] == SECCOMP_MODE_STRICT || arguments[1] == SECCOMP_MODE_FILTER))
		before_seccomp(rt, arguments[1] == SECCOMP_MODE_STRICT, arguments[2], checked);
}

static bool has_module(const struct runtime *rt)
{
	return READ_ONCE(rt->gate->doorbell) != DOORBELL_FUTEX;
}

/*
 * To be let go, this thread may have to stop, which it cannot while it waits in the module. A
 * shared futex would fail at once in its memory. Without it, seccomp is checked for a shared one.
 */
static void wait_for_change(const struct runtime *rt, u32 *word, u32 value, unsigned int pauses)
{
	long operation = has_module(rt) ? FUTEX_WAIT_PRIVATE : FUTEX_WAIT;
	long pause[2];

	pause[0] = 0;
	pause[1] = PAUSE_NS;
	while (pauses-- && has_reader(rt) && READ_ONCE(*word) == value)
		machine_syscall4(__NR_futex, (long)word, operation, value, (long)pause);
}

/* At each notice the reader checks the patches, and this is its last chance. */
static void ask_for_audit(const struct runtime *rt, u32 cause)
{
	if (post_notice(rt, cause))
		WRITE_ONCE(alerts_of(rt->area)->code_dropped, 0);
}

/*
 * The ptrace thread needs a moment to notice that the reader does not listen, and then looks at
 * system calls itself. Both may be dead, so that wait is not repeated. Whoever has the module has
 * the capability too.
 */
static void wait_for_ptrace_thread(const struct runtime *rt)
{
	u32 *ignored = &rt->area->notices.ignored;

	if (!(READ_ONCE(rt->gate->flags) & GATE_FOLLOWS) || has_module(rt))
		return;
	wait_for_change(rt, ignored, 1, EXEC_PAUSES);
	if (has_reader(rt) && READ_ONCE(*ignored))
		WRITE_ONCE(*ignored, IGNORED_LONG);
}

/* Under --follow, a privileged program keeps its rights only if its tracer lets go beforehand. */
static void announce_exec(const struct runtime *rt)
{
	WRITE_ONCE(alerts_of(rt->area)->exec_coming, (u32)machine_syscall(__NR_gettid, 0, 0, 0));
	ask_for_audit(rt, WAIT_FOR_AUDIT);
	wait_for_ptrace_thread(rt);
	if (has_reader(rt))
		WRITE_ONCE(alerts_of(rt->area)->exec_coming, 0);
}

static void before_leaving(const struct runtime *rt, bool by_exec)
{
	u64 blocked;

	if (!enter_area(rt, &blocked))
		return;
	if (!is_child(rt)) {
		WRITE_ONCE(rt->state->is_leaving, true);
		if (by_exec)
			announce_exec(rt);
		else
			ask_for_audit(rt, WAIT_AT_EXIT);
		WRITE_ONCE(rt->state->is_leaving, false);
	}
	restore_signals(&blocked);
}

/* A thread has one tracer, so the reader must let go of one that it follows. */
static void before_ptrace(const struct runtime *rt, unsigned long request, u32 tid)
{
	u64 blocked;

	if ((request != PTRACE_TRACEME && request != PTRACE_ATTACH && request != PTRACE_SEIZE) ||
	    !(READ_ONCE(rt->gate->flags) & GATE_FOLLOWS) || !enter_area(rt, &blocked))
		return;
	if (request == PTRACE_TRACEME)
		tid = machine_syscall(__NR_gettid, 0, 0, 0);
	WRITE_ONCE(alerts_of(rt->area)->wanted_by_ptrace, tid);
	/* The module lets some threads never wait, but closes the gate if the reader dies. */
	if (post_notice(rt, WAIT_FOR_AUDIT) || has_module(rt))
		wait_for_change(rt, &alerts_of(rt->area)->wanted_by_ptrace, tid, PTRACE_PAUSES);
	restore_signals(&blocked);
}

bool before_syscall(const struct runtime *rt, u32 number, const unsigned long *arguments,
		    bool checks_seccomp)
{
	switch (syscall_kind(number)) {
	case SYSCALL_FORK:
		return before_clone(rt, 0);
	case SYSCALL_VFORK:
		return before_clone(rt, CLONE_VM | CLONE_VFORK);
	case SYSCALL_CLONE:
		return before_clone(rt, arguments[0]);
	case SYSCALL_CLONE3:
		return before_clone3(rt, arguments[0]);
	case SYSCALL_PRCTL:
		before_prctl(rt, arguments, checks_seccomp);
		break;
	case SYSCALL_SECCOMP:
		if ((int)arguments[0] == SECCOMP_SET_MODE_FILTER ||
		    ((int)arguments[0] == SECCOMP_SET_MODE_STRICT && !(int)arguments[1]))
			before_seccomp(rt, (int)arguments[0] == SECCOMP_SET_MODE_STRICT, arguments[2],
				       checks_seccomp);
		break;
	case SYSCALL_MADVISE:
		before_madvise(rt, arguments);
		break;
	case SYSCALL_MPROTECT:
		before_mprotect(rt, arguments);
		break;
	case SYSCALL_MUNMAP:
		before_munmap(rt, arguments);
		break;
	case SYSCALL_SIGACTION:
		before_sigaction(rt, arguments);
		break;
	case SYSCALL_EXIT:
		before_leaving(rt, false);
		break;
	case SYSCALL_EXEC:
		before_leaving(rt, true);
		break;
	case SYSCALL_PTRACE:
		before_ptrace(rt, arguments[0], arguments[1]);
		break;
	case SYSCALL_MMAP:	/* for these three, see watch_any_syscall() */
	case SYSCALL_MREMAP:
	case SYSCALL_FLUSH:
	case SYSCALL_OTHER:
		break;
	}
	return false;
}
