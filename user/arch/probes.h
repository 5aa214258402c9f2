/* SPDX-License-Identifier: GPL-2.0 */
/* How uprobes can trace a function that has no sled. */
#ifndef ARCH_PROBES_H
#define ARCH_PROBES_H

#include "util/base.h"

/* A uprobe fires each time that its instruction runs, so every turn would count as a call. */
#define PROBE_LOOP_PROBLEM \
	"it loops back to its first instruction, so a uprobe would miscount; rebuild it with a sled"

/* A return instruction. */
struct probe_exit {
	u64 address;		/* in the file */
	u32 popped;		/* the stack pointer on entry, less the one here */
};

/* Each problem is a constant string that gives the cause and the way out. */
struct probing {
	const char *problem;		/* why it can have no uprobe at all */
	const char *exit_problem;	/* why only its entries can be traced */
	u8 entry_offset;		/* from the function to the probe that counts its calls */
	bool uretprobe;			/* else a plain uprobe goes on each of @exits */
	struct probe_exit *exits;	/* to be freed */
	size_t nr_exits;
};

#endif
