// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "abi/syscalls.h"
#include "proc/procfs.h"
#include "ptrace/borrow.h"
#include "ptrace/hold.h"
#include "ptrace/lasting.h"
#include "ptrace/seccomp.h"
#include "util/alloc.h"
#include "util/log.h"

#define ANY		ANY_ARG
#define RW		(PROT_READ | PROT_WRITE)
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* Callers that follow from the others and from this machine. */
#define CALLS_MEMFD	BIT(8)
#define CALLS_SEGMENT	BIT(9)
#define CALLS_SIGRETURN	BIT(10)
#define CALLS_LETTING_GO BIT(11)	/* ptrace, at the end of a recording */

#define CALL(callers, name, nr, ...) { callers, name, { .args = { __VA_ARGS__ }, .number = (nr) } }

/* Every system call that the runtime and the ptrace back end make in the target. */
static const struct added_call {
	u32 callers;
	const char *name;
	struct remote_call call;
} added_calls[] = {
	CALL(CALLS_RUNTIME, "gettid", __NR_gettid, 0),
	CALL(CALLS_RUNTIME | CALLS_PTRACE, "getpid", __NR_getpid, ANY),
	CALL(CALLS_RUNTIME, "tgkill", __NR_tgkill, ANY, ANY, 0),
	CALL(CALLS_RUNTIME, "sigaltstack", __NR_sigaltstack, 0, ANY),
	CALL(CALLS_RUNTIME, "rt_sigprocmask", __NR_rt_sigprocmask, SIG_BLOCK, ANY, ANY, 8),
	CALL(CALLS_RUNTIME | CALLS_PTRACE, "rt_sigprocmask", __NR_rt_sigprocmask, SIG_SETMASK, ANY, 0,
	     8),
	CALL(CALLS_RUNTIME, "mmap", NR_MMAP, ANY, ANY, RW, ANONYMOUS, -1),
	CALL(CALLS_RUNTIME, "mmap", NR_MMAP, 0, ANY, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1),
	CALL(CALLS_RUNTIME | CALLS_LETTING_GO, "munmap", __NR_munmap, ANY, ANY),
	CALL(CALLS_CLOCK, "clock_gettime", __NR_clock_gettime, CLOCK_MONOTONIC, ANY, ANY, ANY, ANY,
	     ANY),
	CALL(CALLS_MODULE_BELL, "msync", __NR_msync, ANY, ANY, MS_SYNC, ANY, ANY, ANY),
	CALL(CALLS_FUTEX_BELL, "futex", __NR_futex, ANY, FUTEX_WAKE, 1),
	CALL(CALLS_FUTEX_BELL, "futex", __NR_futex, ANY, FUTEX_WAIT, ANY, ANY),
	CALL(CALLS_FUTEX_BELL, "sched_getscheduler", __NR_sched_getscheduler, 0),
	CALL(CALLS_FUTEX_BELL, "mremap", __NR_mremap, ANY, 0, ANY, MREMAP_MAYMOVE),
	CALL(CALLS_FUTEX_BELL, "mremap", __NR_mremap, ANY, ANY, ANY, MREMAP_MAYMOVE | MREMAP_FIXED, ANY),
	CALL(CALLS_PTRACE, "mprotect", __NR_mprotect, ANY, ANY, RW),
	CALL(CALLS_PTRACE, "mprotect", __NR_mprotect, ANY, ANY, PROT_NONE),
	CALL(CALLS_PTRACE, "mmap of code", NR_MMAP, ANY, ANY, PROT_READ | PROT_EXEC,
	     ANONYMOUS | MAP_FIXED_NOREPLACE, -1),
	CALL(CALLS_PTRACE, "mmap", NR_MMAP, ANY, ANY, RW, ANONYMOUS | MAP_FIXED_NOREPLACE, -1),
	CALL(CALLS_RUNTIME | CALLS_LETTING_GO, "mmap", NR_MMAP, ANY, ANY, RW, ANONYMOUS | MAP_FIXED,
	     -1),
	CALL(CALLS_LETTING_GO, "madvise", __NR_madvise, ANY, ANY, MADV_DONTNEED),
	CALL(CALLS_PTRACE, "madvise", __NR_madvise, ANY, ANY, MADV_WIPEONFORK),
	CALL(CALLS_PTRACE, "madvise", __NR_madvise, ANY, ANY, MADV_DONTFORK),
	CALL(CALLS_PTRACE, "madvise", __NR_madvise, ANY, ANY, MADV_DONTDUMP),
	CALL(CALLS_LETTING_GO, "close", __NR_close, ANY),
	CALL(CALLS_LETTING_GO | CALLS_FOLLOWED, "restart_syscall", __NR_restart_syscall, ANY, ANY, ANY,
	     ANY, ANY, ANY),
	CALL(CALLS_MEMFD, "memfd_create", __NR_memfd_create, ANY, MFD_CLOEXEC, ANY, ANY, ANY),
	CALL(CALLS_MEMFD, "mmap", NR_MMAP, ANY, ANY, RW, MAP_SHARED | MAP_FIXED, ANY),
	CALL(CALLS_SEGMENT, "shmat", __NR_shmat, ANY, ANY, 0),
	CALL(CALLS_SEGMENT, "mremap", __NR_mremap, ANY, ANY, ANY, MREMAP_MAYMOVE | MREMAP_FIXED, ANY),
	CALL(CALLS_SIGRETURN, "rt_sigreturn", __NR_rt_sigreturn, ANY, ANY, ANY, ANY, ANY, ANY),
};

/* These have a DENIED_* in place of the callers. The last two are those of runtime/clock.c. */
static const struct added_call optional_calls[] = {
	CALL(DENIED_PEEK, "process_vm_readv", __NR_process_vm_readv, ANY, ANY, 1, ANY, 1, 0),
	CALL(DENIED_SIGACTION, "rt_sigaction", __NR_rt_sigaction, ANY, 0, ANY, 8),
	CALL(DENIED_PRCTL, "prctl", __NR_prctl, PR_GET_TSC, ANY),
	CALL(DENIED_CLOCK, "clock_gettime", __NR_clock_gettime, CLOCK_MONOTONIC, ANY, ANY, ANY, ANY, ANY),
};

#define NR_OPTIONAL_CALLS (ARRAY_SIZE(optional_calls) - (COUNTER_CAN_BE_FORBIDDEN ? 0 : 2))

#define for_each_optional_call(each, denied)				\
	for (const struct added_call *each = optional_calls;		\
	     (denied) && each < optional_calls + NR_OPTIONAL_CALLS; each++)

struct filter_set {
	struct sock_fprog *filters;
	size_t count;
};

/* The calls of @callers, to be freed. */
static struct added_call *list_calls(u32 callers, size_t *count)
{
	struct added_call *calls = NULL, extra = { .callers = CALLS_RUNTIME };

	if (callers & CALLS_PTRACE)
		callers |= (can_use_memfd() ? CALLS_MEMFD : CALLS_SEGMENT) | CALLS_LETTING_GO;
	if ((callers & CALLS_LETTING_GO) && remote.uses_sigreturn)
		callers |= CALLS_SIGRETURN;
	*count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(added_calls); i++) {
		if (added_calls[i].callers & callers)
			*array_append(calls, *count) = added_calls[i];
	}
	extra.name = remote.runtime_call ? remote.runtime_call(&extra.call) : NULL;
	if (extra.name && (callers & CALLS_RUNTIME))
		*array_append(calls, *count) = extra;
	return calls;
}

static void add_filter(struct filter_set *set, const struct sock_filter *code, size_t length)
{
	size_t size = length * sizeof(*code);

	for (size_t i = 0; i < set->count; i++) {
		if (set->filters[i].len == length && !memcmp(set->filters[i].filter, code, size))
			return;
	}
	*array_append(set->filters, set->count) = (struct sock_fprog){
		length, memcpy(zalloc(1, size), code, size)
	};
}

static bool allows_restart(const struct sock_filter *code, size_t length)
{
	struct remote_call call = { .args = { ANY, ANY, ANY, ANY, ANY, ANY }, .number = __NR_restart_syscall };

	return filter_allows(code, length, remote.audit_arch, &call);
}

static int forbid_restarts(void *pid)
{
	if (lasting_tracer->kinship(*(const pid_t *)pid))
		lasting_tracer->forbid_restarts(*(const pid_t *)pid);
	return 0;
}

/* The stop that has let us read the filter must not itself break it. */
static void avoid_restarts(struct hold *hold)
{
	forbid_restarts(&(pid_t){ hold->process->pid });
	for_each_thread(thread, hold) {
		if (!thread->gone && !thread->launched &&
		    !lasting_tracer->kinship(hold->process->pid))
			tracee__repeat_call(thread, true);
	}
}

/* Each thread has its own filters. */
static int read_filters(struct hold *hold, void *set)
{
	struct sock_filter *code = zalloc(BPF_MAXINSNS, sizeof(*code));
	bool may_restart = true;
	int err = 0;

	for (size_t i = 0; i < hold->count && !err; i++) {
		const struct tracee *thread = &hold->threads[i];

		if (thread->gone || !procfs_status(thread->tid, "Seccomp", 0))
			continue;
		for (unsigned long index = 0; !err; index++) {
			int length = tracee__request(thread, PTRACE_SECCOMP_GET_FILTER, index,
						     (unsigned long)code);

			if (length == -ENOENT)
				break;
			if (length > 0)
				add_filter(set, code, length);
			may_restart &= length > 0 && allows_restart(code, length);
			err = min(length, 0);
		}
	}
	if (!may_restart)
		avoid_restarts(hold);
	free(code);
	return err;
}

/* With these arguments no call does anything, and none is refused except by a filter. */
static void __attribute__((__noreturn__)) try_calls(const struct added_call *calls, size_t count,
						    size_t *current)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	for (*current = 0; *current < count; ++*current) {
		const struct added_call *added = &calls[*current];
		unsigned long args[NR_CALL_ARGS];

		for (unsigned int i = 0; i < NR_CALL_ARGS; i++)
			args[i] = added->call.args[i] == ANY ? 0 : added->call.args[i];
		if (added->callers != CALLS_SIGRETURN &&
		    syscall(added->call.number, args[0], args[1], args[2], args[3], args[4],
			    args[5]) < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS))
			break;
	}
	_exit(0);
}

/* Returns the index of the first call that our own filters do not allow. */
static size_t try_in_child(const struct added_call *calls, size_t count)
{
	size_t *current = mmap(NULL, sizeof(*current), RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0), first;
	pid_t child;

	if (current == MAP_FAILED)
		return 0;
	child = fork();
	if (!child)
		try_calls(calls, count, current);
	if (child > 0)
		waitpid(child, NULL, 0);
	first = *current;
	munmap(current, sizeof(*current));
	return first;
}

/*
 * Filters are inherited and only ever added. So a process that has as many as we
 * do has ours, if we started it, or if ours are the container's, which init has.
 */
static bool has_our_filters(const struct process *process)
{
	u64 ours = procfs_status(getpid(), "Seccomp_filters", 0);
	bool same = ours && (procfs_parent(process->pid) == getpid() ||
			     procfs_status(1, "Seccomp_filters", 0) == ours);
	size_t count;
	pid_t *tids = procfs_threads(process->pid, &count);

	for (size_t i = 0; i < count && same; i++)
		same = procfs_status(tids[i], "Seccomp_filters", 0) == ours;
	free(tids);
	return same;
}

static int refuse_call(const struct process *process, const struct added_call *call)
{
	return log_error(EPERM,
			 "the seccomp filter of process %d does not allow %s, which tracing needs\n"
			 "allow the calls in Documentation/attach.rst", process->pid, call->name);
}

static int refuse_unread(const struct process *process, int err)
{
	if (err == -ESRCH || err == -ETIMEDOUT)
		return ptrace_failed(process, err, "read the seccomp filter of");
	return log_error(EPERM, "process %d has a seccomp filter, which cannot be read: %s\n"
			 "if it allows the calls in Documentation/attach.rst, use --ignore-seccomp",
			 process->pid,
			 err == -EACCES ? "that takes CAP_SYS_ADMIN, outside any filter" :
			 err == -EPERM ? "ptrace is denied" :
			 "the kernel lacks CONFIG_CHECKPOINT_RESTORE");
}

/* Known beforehand, so that the process is not stopped in vain. */
static bool may_read_filters(void)
{
	return (procfs_mask(getpid(), "CapEff") & BIT(CAP_SYS_ADMIN)) &&
	       !procfs_status(getpid(), "Seccomp", 0);
}

static int check_filter(const struct process *process, const struct sock_filter *code, size_t length,
			const struct added_call *calls, size_t count, u32 *denied)
{
	for_each_optional_call(optional, denied)
		*denied |= filter_allows(code, length, remote.audit_arch, &optional->call) ? 0 : optional->callers;
	for (size_t i = 0; i < count; i++) {
		if (!filter_allows(code, length, remote.audit_arch, &calls[i].call))
			return refuse_call(process, &calls[i]);
	}
	return 0;
}

static int check_filters(const struct process *process, const struct added_call *calls, size_t count,
			 u32 *denied)
{
	struct filter_set set = {};
	int err = may_read_filters() ? hold__run(process, HOLD_ALL, read_filters, &set, NULL) : -EACCES;

	if (err)
		err = refuse_unread(process, err);
	for (size_t i = 0; i < set.count; i++) {
		const struct sock_fprog *filter = &set.filters[i];

		err = err ?: check_filter(process, filter->filter, filter->len, calls, count, denied);
		free(filter->filter);
	}
	free(set.filters);
	return err;
}

int seccomp__weigh(const struct process *process, u32 callers, u32 *denied)
{
	size_t count, nr_threads, first;
	pid_t *threads = procfs_threads(process->pid, &nr_threads);
	struct added_call *calls;
	u32 modes = 0;
	int err;

	for (size_t i = 0; i < nr_threads; i++)
		modes |= procfs_status(threads[i], "Seccomp", 0);
	free(threads);
	if (!modes || !callers)
		return 0;
	if (modes & SECCOMP_MODE_STRICT)
		return log_error(EPERM, "process %d is under strict seccomp: a hook would kill it\n"
				 "trace a build that does not enter that mode", process->pid);

	calls = list_calls(callers, &count);
	if (has_our_filters(process)) {
		first = try_in_child(calls, count);
		err = first < count ? refuse_call(process, &calls[first]) : 0;
		for_each_optional_call(optional, denied)
			*denied |= try_in_child(optional, 1) ? 0 : optional->callers;
	} else {
		err = check_filters(process, calls, count, denied);
	}
	free(calls);
	return err;
}

int seccomp__check(const struct process *process, u32 callers)
{
	return seccomp__weigh(process, callers, NULL);
}

/* Returns its length, or 0 for one that the kernel is going to refuse. */
static size_t read_coming(const struct process *process, u64 address, struct sock_filter *code)
{
	struct sock_fprog filter;

	if (process__read(process, address, &filter, sizeof(filter)) || filter.len > BPF_MAXINSNS ||
	    process__read(process, (unsigned long)filter.filter, code, filter.len * sizeof(*code)))
		return 0;
	return filter.len;
}

bool seccomp__will_allow_restarts(const struct process *process, u64 address)
{
	struct sock_filter *code = zalloc(BPF_MAXINSNS, sizeof(*code));
	size_t length = read_coming(process, address, code);
	bool allows = !length || allows_restart(code, length);

	free(code);
	return allows;
}

int seccomp__check_coming(const struct process *process, u32 callers, u64 address, u32 *denied)
{
	struct sock_filter *code = zalloc(BPF_MAXINSNS, sizeof(*code));
	size_t length = read_coming(process, address, code);
	struct added_call *calls;
	size_t count;
	int err = 0;

	/* The calls that hook a new library are checked when one comes. */
	if (callers & CALLS_PTRACE)
		callers ^= CALLS_PTRACE | CALLS_LETTING_GO;
	calls = list_calls(callers, &count);
	if (length) {
		if (!allows_restart(code, length))
			lasting_tracer->call(forbid_restarts, &(pid_t){ process->pid });
		err = check_filter(process, code, length, calls, count, denied);
	}
	free(calls);
	free(code);
	return err;
}

u64 seccomp__thread_extent(pid_t tid)
{
	u64 mode = procfs_status(tid, "Seccomp", 0);

	return mode ? mode + procfs_status(tid, "Seccomp_filters", 0) : 0;
}

u64 seccomp__extent(const struct process *process)
{
	size_t count;
	pid_t *tids = procfs_threads(process->pid, &count);
	u64 extent = 0;

	for (size_t i = 0; i < count; i++)
		extent = max(extent, seccomp__thread_extent(tids[i]));
	free(tids);
	return extent;
}
