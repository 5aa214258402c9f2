/* SPDX-License-Identifier: GPL-2.0 */
/* What kernel.bpf.c and the tool tell each other. All times are of CLOCK_MONOTONIC. */
#ifndef BPF_KERNEL_MESSAGES_H
#define BPF_KERNEL_MESSAGES_H

#include "trace/kernel-format.h"

#define MAX_WATCHED_THREADS	4096
#define MAX_WATCHED_PROCESSES	4096
#define MAX_WATCHED_NAMESPACES	16
#define PID_FILTER_SIZE		4096
#define MAX_SYSCALLS		512
#define NR_LOCK_WORDS		6
#define NR_SET_WORDS		(NR_LOCK_WORDS / 2)	/* of each of select()'s first two sets */
#define TASK_SAMPLE_SIZE	256

/* The tool finds the load from this offset of a perf event's context, and puts in the true one. */
#define FAULT_ADDRESS_MARK	0x7ac8

/* For a time from before the process was watched. */
#define LONG_AGO		1

enum syscall_class {
	SYSCALL_OTHER,
	SYSCALL_IGNORED,
	SYSCALL_RESTART,
	SYSCALL_YIELD,
	SYSCALL_MMAP,
	SYSCALL_MUNMAP,
	SYSCALL_MREMAP,
	SYSCALL_MSYNC,
	SYSCALL_BRK,
	SYSCALL_CLOSE_RANGE,
	SYSCALL_CREATE,		/* it returns a new descriptor */

	/* Their arguments point to words that are read, before or after the call. */
	SYSCALL_FUTEX,
	SYSCALL_POLL,
	SYSCALL_SELECT,
	SYSCALL_PIPE,

	/* It is a descriptor. */
	SYSCALL_FD,
	SYSCALL_CLOSE,
	SYSCALL_DUP,
	SYSCALL_ACCEPT,

	/* It is a path, or with _AT the second is. */
	SYSCALL_PATH,
	SYSCALL_OPEN,
	SYSCALL_PATH_AT,
	SYSCALL_OPEN_AT,
};

/* Where struct task_struct has its fields, or 0 if that is unknown. */
struct task_layout {
	__u32 ids;		/* the thread's, and then its process's */
	__u32 name;
	__u32 priority;		/* the effective, the static and then the normal one */
	__u32 word_size;
	__u32 own_pid;		/* the tool's, in the initial PID namespace */
};

struct kernel_settings {
	struct task_layout task;
	__u32 why;			/* else there are only absences, without wakers */
	__u32 has_filter;		/* the tool knows the initial namespace's PIDs */
	__u32 registers_offset;		/* of the part of struct pt_regs that has the arguments */
	__u32 registers_size;
	__u32 argument_offsets[3];	/* in that part */
	__u64 address_mask;		/* of the traced programs */
	__u8 classes[MAX_SYSCALLS];
};

struct watched_namespace {
	__u64 device;			/* as in &target_identity */
	__u64 inode;
	__u64 is_set;			/* those that are come first */
};

/* With this index, a key has the kernel's ID of a thread that was asleep when the watch began. */
#define INDEX_OF_SLEEPERS	MAX_WATCHED_NAMESPACES

struct watched_key {
	__u32 namespace_index;
	__u32 pid;			/* in that namespace */
};

struct watched_ids {
	__u32 pid;			/* as the tool knows it */
	__u32 tid;			/* of a sleeper, in its own namespace */
};

/*
 * A time for which a thread had no CPU. Its kind is KERNEL_RUNNABLE if the kernel has preempted
 * it. But that is not said of a thread on its way back to user space, so what tells one that
 * blocked is that it had to be woken.
 */
struct absence {
	struct kernel_head head;	/* @from is 0 while the thread runs */
	__u64 woken;			/* or 0 */
	struct kernel_task waker;	/* only with --why */
};

/* In its head, @fd is 1 + the first descriptor that poll() or select() has found ready, or 0. */
struct syscall_message {
	struct kernel_head head;	/* @from is 0 between calls; @detail is set if a path follows */
	__u64 result;
	__u32 words[NR_LOCK_WORDS];
	__u64 registers[8];		/* without a path, only &kernel_settings.registers_size */
};

struct fault_message {
	struct kernel_head head;	/* likewise */
	__u64 address;
};

struct task_message {
	struct kernel_head head;
	struct kernel_task task;
};

/*
 * For a fault that the kernel has counted at @time; see backend/kernel/fault-cost.c. The @cost is a
 * median, so a gap since the thread's @last event that is not far above it is no more than that.
 */
static inline __u64 start_of_fault(__u64 time, __u64 last, __u64 cost)
{
	return time - last <= 2 * cost ? last : time - cost;
}

/* What has begun and not ended. Each message goes out from here. */
struct thread_state {
	struct absence absence;
	struct syscall_message syscall;
	struct fault_message fault;
	__u64 waking;			/* when a wake-up began that has yet to queue it, or 0 */
	__u64 last;		/* the latest start or end of any event but a fault that is open */
	__u32 kernel_tid;
	__u8 is_counted;		/* in &cpu_state.waiting */
	__u8 has_exited;
	__u8 knows_syscalls;		/* it cannot be in one whose start was not seen */
};

#endif
