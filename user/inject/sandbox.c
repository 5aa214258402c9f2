// SPDX-License-Identifier: GPL-2.0
/* The checks of attach.h: whether the process allows what hooks do, now and as it goes on. */
#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "inject/attach.h"
#include "plan/values.h"
#include "proc/procfs.h"
#include "ptrace/seccomp.h"
#include "util/log.h"

static u32 callers_of(const struct backend *backend, u32 clock)
{
	return CALLS_RUNTIME | backend->ops->callers | (clock == CLOCK_SOURCE_SYSCALL ? CALLS_CLOCK : 0);
}

/*
 * A thread may have given up the counter, and could then neither find that out nor do without
 * it.
 */
static int check_some_clock(const struct plan *plan, const struct backend *backend)
{
	int mode;

	if ((backend->denied & DENIED_CLOCKS) != (DENIED_PRCTL | DENIED_CLOCK) || plan->late ||
	    !plan__needs_backend(plan) || prctl(PR_GET_TSC, &mode))
		return 0;
	return log_error(EPERM, "the seccomp filter of process %d allows neither prctl nor clock_gettime, so a hook may have no clock\n"
			 "allow one of them; or if the process never uses PR_SET_TSC, use --ignore-seccomp",
			 plan->process->pid);
}

static void warn_of_no_peek(const struct backend *backend, const char *cause)
{
	if (backend->peeks && backend->ops->doorbell != DOORBELL_MODULE)
		log_warn("texts and fields of process %d are recorded as unreadable: %s process_vm_readv\n"
			 "the kernel module does without that call", backend->pid, cause);
}

/* Once, when the first plan comes whose hooks are going to ask. */
static void check_peek(const struct plan *plan, struct backend *backend,
		       const struct attach_options *options)
{
	if (backend->peeks || !plan__reads_memory(plan))
		return;
	backend->peeks = true;
	if (options->ignore_seccomp)
		warn_of_no_peek(backend, "with --ignore-seccomp, nothing shows that it may call");
	else if (backend->denied & DENIED_PEEK)
		warn_of_no_peek(backend, "its seccomp filter does not allow");
	else if (syscall(__NR_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0) && errno == ENOSYS)
		warn_of_no_peek(backend, "the kernel lacks CONFIG_CROSS_MEMORY_ATTACH, and so");
}

static int check_filters(const struct plan *plan, struct backend *backend,
			 const struct attach_options *options, u32 clock)
{
	int err;

	backend->denied |= options->ignore_seccomp ? DENIED_PRCTL | DENIED_PEEK | DENIED_SIGACTION : 0;
	backend->seccomp_extent = options->ignore_seccomp ? ~0ULL : seccomp__extent(plan->process);
	if (options->ignore_seccomp || !backend->seccomp_extent)
		return 0;
	err = seccomp__weigh(plan->process, callers_of(backend, clock), &backend->denied);
	if ((backend->denied & DENIED_CLOCKS) == DENIED_PRCTL && !plan->late)
		backend->gate_flags |= GATE_DOUBTS_COUNTER;
	return err ?: check_some_clock(plan, backend);
}

int attach__check(const struct plan *plan, struct backend *backend,
		  const struct attach_options *options, u32 clock)
{
	int err = check_filters(plan, backend, options, clock);

	if (!err)
		check_peek(plan, backend, options);
	return err;
}

u32 attach__early_filters(const struct process *process, const struct backend *backend)
{
	u32 count = 0;

	if (backend->area)
		process__read(process, (unsigned long)&backend->runtime.state->early_filters, &count,
			      sizeof(count));
	return count;
}

int attach__check_again(const struct plan *plan, struct backend *backend,
			const struct attach_options *options, u32 clock)
{
	int err = 0;

	backend->early_filters = attach__early_filters(plan->process, backend);
	if (seccomp__extent(plan->process) > backend->seccomp_extent)
		err = attach__check(plan, backend, options, clock);
	if (err && backend->area)
		sandbox_of(backend->area)->entered = SANDBOX_ENTERED;
	return err;
}

static bool asks_kernel_for_time(const struct process *process, const struct backend *backend)
{
	bool given_up = false;

	process__read(process, (unsigned long)&backend->runtime.state->counter_given_up, &given_up,
		      sizeof(given_up));
	return given_up || (backend->gate_flags & GATE_DOUBTS_COUNTER) ||
	       (READ_ONCE(alerts_of(backend->area)->denied) & (DENIED_COUNTER | DENIED_CLOCK)) ==
	       DENIED_COUNTER;
}

/* The thread that enters the filter has asked about its own counter. No other has had to. */
static int check_coming_filter(const struct process *process, const struct backend *backend,
			       u32 clock, unsigned long filter)
{
	u32 *shared = &alerts_of(backend->area)->denied;
	u32 before = READ_ONCE(*shared), denied = before;
	int err = seccomp__check_coming(process, callers_of(backend, clock), filter, &denied);

	if ((denied & ~(before | backend->denied) & DENIED_PRCTL) &&
	    procfs_status(process->live_tid, "Threads", 1) > 1)
		denied |= DENIED_COUNTER;
	if (!err && (denied & ~(before | backend->denied) & DENIED_PEEK))
		warn_of_no_peek(backend, "its new seccomp filter does not allow");
	WRITE_ONCE(*shared, denied);
	return err;
}

#define ENDS_HERE ", so the recording ends here"
#define TRY_IGNORING "allows the calls in Documentation/attach.rst, use --ignore-seccomp"

/* What the process is doing, by the small numbers of &sandbox.filter. */
static const char *const endings[] = {
	[SANDBOX_STRICT] = "is entering strict seccomp" ENDS_HERE,
	[SANDBOX_NO_COUNTER] = "is giving up the counter, and its filter allows no other clock" ENDS_HERE,
	[SANDBOX_LONE_CHILD] = "is forking in the midst of a hook, which its child could not finish" ENDS_HERE,
	[SANDBOX_UNWATCHED] = "could now enter seccomp unseen" ENDS_HERE,
	[SANDBOX_NEW_CODE] = "seems about to enter seccomp, and could do so unseen from the code that it generates" ENDS_HERE
		"\nattach once it is in its filter; or if that code makes no system call, use --trust-jit",
	[SANDBOX_NEW_SYSCALL] = "has generated a system call that could enter seccomp unseen" ENDS_HERE
		"\nif its filter " TRY_IGNORING,
	[SANDBOX_EVICTION] = "is unmapping or protecting memory that the hooks need" ENDS_HERE,
	[SANDBOX_FAULT_HANDLER] = "is installing a handler of faults that cannot be watched" ENDS_HERE
		"\nattach once it has done that",
};

int attach__check_sandbox(const struct process *process, const struct backend *backend, u32 clock)
{
	unsigned long filter = READ_ONCE(sandbox_of(backend->area)->filter);

	if (sandbox_was_entered(backend->area) && filter != SANDBOX_NEW_SYSCALL)
		return log_error(EPERM, "process %d entered seccomp with no time to check it, so its hooks are off\n"
				 "if it " TRY_IGNORING, process->pid);
	if (filter < ARRAY_SIZE(endings) && endings[filter])
		return log_error(EPERM, "process %d %s", process->pid, endings[filter]);
	if (!filter || filter == SANDBOX_SHOWN_CODE)
		return 0;
	if (asks_kernel_for_time(process, backend))
		clock = CLOCK_SOURCE_SYSCALL;
	return check_coming_filter(process, backend, clock, filter);
}
