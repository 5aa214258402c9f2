/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's events can say. BPF, the trace file and the views all use these numbers. */
#ifndef TRACE_KERNEL_KINDS_H
#define TRACE_KERNEL_KINDS_H

#include <linux/types.h>

enum kernel_kind {
	KERNEL_BLOCKED,		/* asleep, until it was woken */
	KERNEL_RUNNABLE,	/* waiting for one CPU; moving to another's queue begins a new event */
	KERNEL_SYSCALL,
	KERNEL_FAULT,
	KERNEL_INTERRUPT,	/* while the thread had the CPU */
	KERNEL_PRIORITY,	/* it has inherited one, or given that up */
	KERNEL_RUN,		/* any task had a CPU for which a traced thread was waiting */
	KERNEL_LOST,		/* events that ended in this time may be missing */
	NR_KERNEL_KINDS
};

#define KERNEL_IS_OPEN		0x01	/* it had not ended when the trace did */
#define KERNEL_IS_EARLIER	0x02	/* it began before its process was watched */
#define KERNEL_IS_SAMPLED	0x04	/* seen in /proc: it may have lasted longer at both ends */
#define KERNEL_IS_WOKEN		0x08	/* RUNNABLE: after a wake-up, and not a preemption */
#define KERNEL_IS_MAJOR		0x10	/* FAULT */
#define KERNEL_IS_FORGOTTEN	0x20	/* LOST: a flight recorder had no more room for them */
#define KERNEL_IS_OURS		0x40	/* SYSCALL or FAULT: the hooks have caused it */

enum kernel_interrupt {
	INTERRUPT_NONE,
	INTERRUPT_HARD,
	INTERRUPT_SOFT,
	INTERRUPT_TIMER,	/* these two are a processor's own, and have no IRQ number */
	INTERRUPT_OTHER,
};

/* What a futex call does. The C library's own layouts tell the kinds of wait apart. */
enum kernel_lock {
	LOCK_NONE,		/* it is some other system call */
	LOCK_WAKE,		/* any operation that does not wait */
	LOCK_WAIT,		/* a condition variable, a semaphore, or a lock of unknown kind */
	LOCK_MUTEX,
	LOCK_PI_MUTEX,
	LOCK_RWLOCK,		/* that a writer holds */
	LOCK_JOIN,		/* its holder is the thread whose end is awaited */
};

#define KERNEL_HAS_SWITCHES	0x01	/* else BLOCKED and RUNNABLE are only sampled */
#define KERNEL_HAS_WAKERS	0x02	/* else BLOCKED includes the wait for a CPU after it */
#define KERNEL_HAS_RUNS		0x04
#define KERNEL_HAS_PRIORITIES	0x08	/* and their inheritance */
#define KERNEL_HAS_SYSCALLS	0x10	/* else only some long sleeps have one, sampled */
#define KERNEL_HAS_FAULTS	0x20
#define KERNEL_HAS_INTERRUPTS	0x40	/* else a waker may just have been interrupted */
#define KERNEL_HAS_ALL		0x7f

#define UNKNOWN_CPU		0xffff

/*
 * Priorities are the kernel's own, so the lower runs first. -1 is SCHED_DEADLINE, 0 to 98 are the
 * real-time priorities 99 to 1, and 100 to 139 are the nice values -20 to 19.
 */
#define NO_PRIORITY		0x7fff
#define PRIORITY_OF_RT_0	99
#define PRIORITY_OF_NICE_0	120

#define TASK_IS_KNOWN		0x01	/* else the other fields say nothing */
#define TASK_IS_TRACED		0x02	/* its IDs are as in its own events; else the kernel's */
#define TASK_IS_TRACER		0x04	/* a thread of sledtrace */

/* Any task of the system. A @tid of 0 is a CPU's idle task. */
struct kernel_task {
	__u32 pid, tid;
	__s16 priority;
	__u16 flags;
	char name[16];		/* it ends with a NUL */
};

#endif
