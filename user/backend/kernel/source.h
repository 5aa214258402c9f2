/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is BPF, perf or /proc. It adds messages, in any order. They are then put in the order
 * of their ends, which is that in which descriptors and mappings have come and gone, and each
 * gets its names and becomes an element of the trace.
 */
#ifndef BACKEND_KERNEL_SOURCE_H
#define BACKEND_KERNEL_SOURCE_H

#include "backend/kernel/watch.h"
#include "clock/map.h"
#include "kernel-messages.h"
#include "util/map.h"

#define NR_SYSCALL_ARGUMENTS	5

/* The kind of a message that only tells of a mapping: its first two arguments, and its text. */
#define KERNEL_MAPPED		NR_KERNEL_KINDS

struct kernel_message {
	struct kernel_element element;	/* its times are of CLOCK_MONOTONIC */
	u64 arguments[NR_SYSCALL_ARGUMENTS];
	u32 words[NR_LOCK_WORDS];	/* as in &syscall_message */
	u32 ready;			/* 1 + a descriptor that was found ready, or 0 */
	char *text;			/* which it owns, or NULL */
};

/* A thread that was asleep when its process was added, until it is heard of. */
struct early_sleeper {
	struct kernel_message call;
	pid_t tid;			/* in our PID namespace */
	bool has_woken;
	u64 ran_at;			/* when it got a CPU after that sleep, or 0 */
};

struct watched_process {
	pid_t pid;
	u32 users;			/* an exec makes a second */
	bool has_namespace;
	u64 since;
	const struct process *process;	/* NULL once that is freed */

	/* For --why. */
	struct map sleepers;		/* by their own IDs */
	struct map tids;		/* of the threads that have been heard of */
	struct map files;		/* names, by descriptor */
	struct process space;		/* only its mappings */
	u64 space_read_at;
	u64 first_break;		/* where a heap that is still empty begins, or 0 */
	struct lock_symbol *symbols;
	size_t nr_symbols;

	/* The source's own. */
	struct watched_key key;		/* its PID is 0 until it is in use */
	int *fds;
	size_t nr_fds;
};

struct kernel_source {
	const char *name;
	/* Adds what has ended, and brings @losses up to date. */
	void (*collect)(struct kernel_watch *watch);
	/* Adds what has not, as if it did @now, with KERNEL_IS_OPEN. That is passed on at once. */
	void (*collect_open)(struct kernel_watch *watch, u64 now);
	void (*close)(struct kernel_watch *watch);

	/* The rest are optional. @remove is also called after an @add that has failed. */
	int (*add)(struct kernel_watch *watch, struct watched_process *process);
	void (*remove)(struct kernel_watch *watch, struct watched_process *process);
	void (*expect_sleeper)(struct kernel_watch *watch, const struct early_sleeper *sleeper);
	void (*stop)(struct kernel_watch *watch);
};

struct kernel_losses {
	u64 switches, details;	/* at least */
};

struct kernel_watch {
	const struct kernel_source *source;
	struct kernel_request request;
	u32 sources;			/* KERNEL_HAS_* */
	char *remark;
	u64 period_ns;			/* between two looks */
	u64 fault_cost_ns;		/* a fault begins this long before the kernel counts it */
	struct kernel_losses losses;
	u8 classes[MAX_SYSCALLS];
	bool proc_knows_syscalls;

	struct clock_map clock_map;
	struct map processes;
	pid_t *leaving;			/* those that end with the next drain */
	size_t nr_leaving;
	struct kernel_message *pending;
	size_t nr_pending, nr_done;
	struct trace_writer *snapshot;	/* or NULL; it gets what is open, in place of the sink */
	struct map irq_names;
	u64 drained_at, next_look;
	u64 unwatched;
	struct kernel_losses told;
	int err;			/* the sink's first */
};

/*
 * Each returns NULL or a reason. It makes a larger structure, and has kernel_watch__init()
 * called.
 */
const char *kernel_watch__open_bpf(const struct kernel_request *request,
				   struct kernel_watch **watch);
const char *kernel_watch__open_perf(const struct kernel_request *request,
				    struct kernel_watch **watch);
const char *kernel_watch__open_proc(const struct kernel_request *request,
				    struct kernel_watch **watch);

/* watch.c */
void kernel_watch__init(struct kernel_watch *watch, const struct kernel_source *source,
			const struct kernel_request *request);
void kernel_watch__leave_out(struct kernel_watch *watch, u32 sources, const char *remark);
struct watched_process *kernel_watch__process(const struct kernel_watch *watch, u32 pid);
size_t switch_ring_pages(void);

/* messages.c. The first takes over the text. */
void kernel_watch__add_message(struct kernel_watch *watch, struct kernel_message *message);
void kernel_watch__add_absence(struct kernel_watch *watch, const struct absence *absence);
/* For what is open or lost, which need not wait for its turn. */
void kernel_watch__pass_on_now(struct kernel_watch *watch, struct kernel_message *message);
void kernel_watch__pass_on(struct kernel_watch *watch, u64 until);
void kernel_watch__show_sleepers(struct kernel_watch *watch, u64 now);

/* syscalls.c: the second returns what trace_writer__kernel_sources() takes, to be freed. */
void classify_syscalls(u8 classes[MAX_SYSCALLS], bool hooks_ask_time);
char *syscall_names(void);

static inline enum syscall_class class_of_call(const struct kernel_watch *watch,
					       const struct kernel_message *call)
{
	u32 number = call->element.head.number;

	return number < MAX_SYSCALLS ? watch->classes[number] : SYSCALL_OTHER;
}

/* The descriptor that a call is about, or -1. */
int descriptor_of_call(const struct kernel_watch *watch, const struct kernel_message *call);

/*
 * sleepers.c: the call in which /proc shows thread @tid to be asleep, and the time of that look
 * for both its ends. Its kind is KERNEL_BLOCKED if it is in none. False if it is not asleep.
 */
bool look_at_sleeper(const struct kernel_watch *watch, const struct watched_process *process,
		     pid_t tid, struct kernel_message *call);
bool proc_knows_syscalls(void);
void find_early_sleepers(struct kernel_watch *watch, struct watched_process *process);
void forget_early_sleeper(struct watched_process *process, u32 own_tid);
u32 own_tid_of(const struct watched_process *process, pid_t tid);
s16 priority_from_proc(pid_t tid);

/* Adds a copy of such a @call, between these times, if it is one. */
void add_sampled_call(struct kernel_watch *watch, const struct kernel_message *call, u64 from,
		      u64 until, u32 flags);

/* files.c. The first is to be freed; the second lasts until the next call of any of these. */
char *read_descriptor(const struct watched_process *process, int fd);
const char *files__name(struct kernel_watch *watch, struct watched_process *process, int fd);
void files__follow(struct kernel_watch *watch, struct watched_process *process,
		   const struct kernel_message *call);
void files__read_all(struct watched_process *process);
void files__forget(struct watched_process *process);

/* mappings.c. A name is NULL if it is unknown. */
const char *mappings__name(struct watched_process *process, u64 address);
void mappings__set(struct watched_process *process, u64 start, u64 size, const char *name);
void mappings__follow(struct kernel_watch *watch, struct watched_process *process,
		      const struct kernel_message *call);
void mappings__read(struct watched_process *process);
void mappings__forget(struct watched_process *process);

/* fault-cost.c: while our own process is watched. Returns 0 if that fails. */
u64 measure_fault_cost(struct kernel_watch *watch);

/* locks.c: completes the element of a futex call. Returns its symbol, or NULL. */
const char *locks__describe(const struct kernel_watch *watch, struct watched_process *process,
			    struct kernel_message *call);
void locks__forget(struct watched_process *process);

#endif
