/* SPDX-License-Identifier: GPL-2.0 */
/* The system calls that matter to the hooks, and what threads tell the reader about them. */
#ifndef ABI_SYSCALLS_H
#define ABI_SYSCALLS_H

#include <asm/unistd.h>

#include "abi/doorbell.h"

/* The same on every architecture, and missing from older headers. */
#define NR_CLONE3	435

/* A watch in the place of a call of the loader's notifier. */
#define WATCH_LOADER	(WATCH_FORKED | WATCH_MAY_DIVERT)

/* A watch on ptrace(). Neither that nor exec ever has its return diverted. */
#define WATCH_PTRACE	(WATCH_EXEC | WATCH_MAY_DIVERT)

/* Nor have these, and what they do about seccomp is for the gate's flags to say. */
#define WATCH_MPROTECT	WATCH_CHECKS_SECCOMP
#define WATCH_MMAP	(WATCH_NOTHING | WATCH_CHECKS_SECCOMP)
#define WATCH_MUNMAP	(WATCH_MADVISE | WATCH_MAY_DIVERT)
#define WATCH_MREMAP	(WATCH_PRCTL | WATCH_MAY_DIVERT)
#define WATCH_SIGACTION	(WATCH_EXIT | WATCH_MAY_DIVERT)

#ifdef __NR_mmap2
#define NR_MAP		__NR_mmap2
#else
#define NR_MAP		__NR_mmap
#endif

/* PR_SET_TSC: on x86-64, and from Linux 6.12 on arm64. */
#define COUNTER_CAN_BE_FORBIDDEN (WORD == 8)

enum syscall_kind {
	SYSCALL_OTHER,
	SYSCALL_FORK,
	SYSCALL_VFORK,
	SYSCALL_CLONE,
	SYSCALL_CLONE3,
	SYSCALL_PRCTL,
	SYSCALL_SECCOMP,
	SYSCALL_MADVISE,
	SYSCALL_EXIT,
	SYSCALL_EXEC,
	SYSCALL_PTRACE,
	SYSCALL_MMAP,
	SYSCALL_MPROTECT,
	SYSCALL_MUNMAP,
	SYSCALL_MREMAP,
	SYSCALL_SIGACTION,
	SYSCALL_FLUSH,		/* only the architecture knows its number */
};

/* Not a switch, which could become a table: the runtime has no data. */
static inline enum syscall_kind syscall_kind(u32 number)
{
#ifdef __NR_fork
	if (number == __NR_fork || number == __NR_vfork)
		return number == __NR_fork ? SYSCALL_FORK : SYSCALL_VFORK;
#endif
	if (number == __NR_clone || number == NR_CLONE3)
		return number == __NR_clone ? SYSCALL_CLONE : SYSCALL_CLONE3;
	if (number == __NR_prctl || number == __NR_seccomp)
		return number == __NR_prctl ? SYSCALL_PRCTL : SYSCALL_SECCOMP;
	if (number == __NR_madvise)
		return SYSCALL_MADVISE;
	if (number == __NR_execve || number == __NR_execveat)
		return SYSCALL_EXEC;
	if (number == __NR_ptrace)
		return SYSCALL_PTRACE;
	if (number == NR_MAP || number == __NR_mprotect)
		return number == NR_MAP ? SYSCALL_MMAP : SYSCALL_MPROTECT;
	if (number == __NR_munmap || number == __NR_mremap)
		return number == __NR_munmap ? SYSCALL_MUNMAP : SYSCALL_MREMAP;
	if (number == __NR_rt_sigaction)
		return SYSCALL_SIGACTION;
	return number == __NR_exit_group ? SYSCALL_EXIT : SYSCALL_OTHER;
}

/* Not what a stray write is likely to leave. */
#define ALERT_RAISED	0xa1e27ed5

/**
 * struct alerts - in the ring area's spare words
 * @code_dropped: ALERT_RAISED if pages that may have had patches were dropped or made writable
 * @clock_failed: likewise, if the clock's system call has failed
 * @lane_stolen: likewise, if two hooks may have used one lane at once; see runtime/lanes.c
 * @hidden_child: likewise, if one has been made that no tracer can follow
 * @exec_coming: the ID of a thread that waits for a notice before an exec, or 0
 * @wanted_by_ptrace: the ID of a thread that one wants to trace; the reader lets it go and clears this
 * @unwatched: ALERT_RAISED from the reader: new code may start children unseen
 * @denied: from the reader: the DENIED_* of the filter that it has just allowed
 */
struct alerts {
	u32 code_dropped;
	u32 clock_failed;
	u32 lane_stolen;
	u32 hidden_child;
	u32 exec_coming;
	u32 wanted_by_ptrace;
	u32 unwatched;
	u32 denied;
};

#define ALERTS_OFFSET	(sizeof(struct sledtrace_area) - sizeof(struct alerts))

_Static_assert(BELL_OFFSET + sizeof(struct doorbell) <= ALERTS_OFFSET, "they overlap the bell");

static inline struct alerts *alerts_of(struct sledtrace_area *area)
{
	return (struct alerts *)((char *)area + ALERTS_OFFSET);
}

#endif
