/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a process's seccomp filters let it make the system calls that tracing adds. */
#ifndef PTRACE_SECCOMP_H
#define PTRACE_SECCOMP_H

#include <linux/filter.h>

#include "arch/remote.h"
#include "proc/process.h"

/* Who is going to make calls. */
#define CALLS_RUNTIME		BIT(0)
#define CALLS_CLOCK		BIT(1)
#define CALLS_MODULE_BELL	BIT(2)
#define CALLS_FUTEX_BELL	BIT(3)
#define CALLS_PTRACE		BIT(4)
#define CALLS_FOLLOWED		BIT(5)

/* Refuses a process that such calls could harm, or whose filters cannot be read. */
int seccomp__check(const struct process *process, u32 callers);

/* The same. It also adds to @denied the DENIED_* of the calls that hooks can do without. */
int seccomp__weigh(const struct process *process, u32 callers, u32 *denied);

/* A number that grows when the process, or the thread, enters a further filter. It is 0 with none. */
u64 seccomp__thread_extent(pid_t tid);
u64 seccomp__extent(const struct process *process);

/* As seccomp__weigh(), for a filter that it is about to enter: the struct sock_fprog at @address. */
int seccomp__check_coming(const struct process *process, u32 callers, u64 address, u32 *denied);

/* Whether that one would allow restart_syscall(), which any stop may lead to. */
bool seccomp__will_allow_restarts(const struct process *process, u64 address);

/* cbpf.c: whether the filter allows @call whatever its ANY_ARG arguments are. */
bool filter_allows(const struct sock_filter *code, size_t length, u32 audit_arch,
		   const struct remote_call *call);

#endif
