/* SPDX-License-Identifier: GPL-2.0 */
/* An element of CHUNK_KERNEL_EVENTS: a head, the body that its kind has, and then any text. */
#ifndef TRACE_KERNEL_FORMAT_H
#define TRACE_KERNEL_FORMAT_H

#include "trace/kernel-kinds.h"

/* With its NUL. It is padded with more of those to a multiple of 8. */
#define MAX_KERNEL_TEXT		256

/* It begins as a struct trace_switch does. */
struct kernel_head {
	__u64 from, until;	/* readings */
	__u32 tid, pid;
	__u8 kind;
	__u8 flags;
	__u8 detail;		/* the enum kernel_lock of a system call; else kernel_interrupt */
	__u8 eighths;		/* the element's size, in units of 8 bytes */
	__s16 priority;
	__u16 cpu;
	__u32 number;
	__s32 fd;
};

/* The text of a system call or a fault is its subject. Any other names an interrupt. */
struct kernel_element {
	struct kernel_head head;
	union {
		struct kernel_task task;
		struct {
			__u64 address;		/* a fault has only this */
			__s64 result;		/* and a system call these two, but for a futex */
			__u64 file_address;
			__u32 holder, offset, object, operation;
		};
	};
};

/* Where its text begins. */
static inline unsigned int kernel_head__fixed_size(const struct kernel_head *head)
{
	switch (head->kind) {
	case KERNEL_BLOCKED:
	case KERNEL_PRIORITY:
	case KERNEL_RUN:
		return sizeof(*head) + 32;
	case KERNEL_FAULT:
		return sizeof(*head) + 8;
	case KERNEL_SYSCALL:
		return head->detail >= LOCK_WAIT ? sizeof(struct kernel_element) : sizeof(*head) + 16;
	default:
		return sizeof(*head);
	}
}

#endif
