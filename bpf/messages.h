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
#define COUNT_LOST_DETAILS	3	/* messages of --why other than absences */
#define NR_COUNTERS		4

#define MAX_LOSING_THREADS	1024

#endif
