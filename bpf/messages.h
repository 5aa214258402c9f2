/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs put into the perf rings, and what the tool tells them. */
#ifndef BPF_MESSAGES_H
#define BPF_MESSAGES_H

#include <linux/types.h>

#define MESSAGE_BATCH		1
#define MESSAGE_ENTRY		2
#define MESSAGE_RETURN		3	/* from a uretprobe */
#define MESSAGE_EXIT		4	/* from a uprobe on a return instruction */

/* How many processes of one recording can use the perf transport at one time. */
#define MAX_SESSIONS		1024

/* Followed by @size bytes of a thread's ring. */
struct batch_message {
	__u32 kind;
	__u32 session;
	__u32 ring;
	__u32 position;
	__u32 size;
};

/* Its time is that of its perf sample, since BPF cannot read the raw clock. */
struct probe_message {
	__u16 kind;
	__u16 id;		/* of &probe_settings */
	__u32 tid;
	__u64 pc;
	__u64 sp;
};

struct target_identity {
	__u64 namespace_device;		/* both 0 in the initial PID namespace */
	__u64 namespace_inode;
	__u32 pid;			/* in that namespace */
	__u32 unused;
};

/* The board's kernel has no BTF, and its registers may be narrower than BPF's. */
struct probe_settings {
	struct target_identity target;
	__u32 owner;		/* the thread that has the uprobes, as the target knows it */
	__u32 register_size;
	__u32 pc_offset;
	__u32 sp_offset;
	__u32 id;		/* tells the uprobes of one process from those of another */
};

/* Keys of the uprobe programs' state. */
#define PROBES_ENABLED		0
#define PROBES_OUTLIVED		1	/* the process has called exec */
#define PROBES_ORPHANED		2	/* their owner has ended */
#define NR_PROBE_STATES		3

/* Keys of counters.h. */
#define COUNT_LOST		0	/* messages that met a full ring, or a full table */
#define COUNT_LATER_EXITS	1	/* threads that have ended since the uprobes' owner */
#define COUNT_KILLS		2	/* threads that have got SIGKILL */
#define NR_COUNTERS		3

#define MAX_LOSING_THREADS	1024
#define MAX_SWITCHING_THREADS	4096
#define MAX_WATCHED_PROCESSES	4096
#define MAX_WATCHED_NAMESPACES	16

#define ABSENCE_PREEMPTED	1	/* in the kernel, perhaps on its way to sleep */
#define ABSENCE_WOKEN		2
#define ABSENCE_PID_SHIFT	8	/* the rest is the PID, as the tool knows it */

struct watched_namespace {
	__u64 device;			/* as in &target_identity */
	__u64 inode;
	__u64 is_set;			/* those that are come first */
};

struct watched_key {
	__u32 namespace_index;
	__u32 pid;			/* in that namespace */
};

/* A time for which a thread had no CPU. */
struct absence {
	__u64 out_ns;			/* 0 while the thread runs */
	__u64 in_ns;
	__u32 tid;
	__u32 flags;
};

#endif
