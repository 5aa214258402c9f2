/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's headers that compat.h builds on, and that features.sh searches. */
#ifndef SLEDTRACE_HEADERS_H
#define SLEDTRACE_HEADERS_H

#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/rt.h>
#include <linux/signal.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint-defs.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <asm/syscall.h>

#endif
