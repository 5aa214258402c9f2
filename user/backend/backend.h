/* SPDX-License-Identifier: GPL-2.0 */
/* A way to change a running process. Each operation reports its own errors, except as noted. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "abi/layout.h"
#include "backend/sentinel.h"
#include "proc/process.h"

struct backend;

/**
 * struct backend_ops - the operations, in the order of a recording
 * @name: for the trace
 * @doorbell: the DOORBELL_* that the runtime is to ring
 * @callers: the CALLS_* of seccomp.h that come with it
 * @retry_pause_us: between tries of a busy patch; each try holds up the target
 * @map: makes all the mappings or none; -EEXIST, unreported, if an address is taken
 * @share_rings: maps the ring area here at &backend.area, and its header into the target
 * @patch: writes the patches, to be undone by @stop, or marks them SLEDTRACE_PATCH_BUSY
 * @forget: drops the patches in a range without undoing them
 * @get_handlers: of the @signals, a bit for each, by their numbers; unreported
 * @set_clock: before @start, tells the kernel the rate of the hooks' clock; optional
 * @start: opens the gate
 * @wait: sleeps until a ring wants draining; only if there is no &backend.event_fd
 * @doze: in place of @wait, around a poll() of &backend.wake_fd's pipe; false if a ring has
 *	wanted draining since the last call
 * @progress: says that the reader has made room
 * @flush: has the rings forwarded to BPF; -ENOSPC, unreported, if some is left; optional
 * @status: fills in @status
 * @release: gives memory back, as far as it can; unreported
 * @stop: closes the gate, restores the text and gives memory back; the rings can still be read
 * @close: stops, and frees everything
 */
struct backend_ops {
	const char *name;
	u32 doorbell;
	u32 callers;
	u32 retry_pause_us;
	int (*map)(struct backend *backend, const struct sledtrace_mapping *mappings, u32 count);
	int (*share_rings)(struct backend *backend, const struct sledtrace_rings *rings);
	int (*patch)(struct backend *backend, struct sledtrace_patch *patches, u32 count);
	int (*forget)(struct backend *backend, u64 address, u64 size);
	int (*get_handlers)(struct backend *backend, u32 signals, unsigned long handlers[32]);
	void (*set_clock)(struct backend *backend, u64 hz);
	int (*start)(struct backend *backend, const struct sledtrace_start *start);
	void (*wait)(struct backend *backend, u64 timeout_ns);
	bool (*doze)(struct backend *backend, bool asleep);
	void (*progress)(struct backend *backend);
	int (*flush)(struct backend *backend);
	int (*status)(struct backend *backend, struct sledtrace_status *status);
	int (*release)(struct backend *backend, const struct sledtrace_release *releases, u32 count);
	void (*stop)(struct backend *backend);
	void (*close)(struct backend *backend);
};

/* What &backend_ops.stop leaves to the code that has filled the process. Errors are unreported. */
struct stop_steps {
	void (*recall_returns)(struct backend *backend);	/* once the gate is closed */
	void (*remove_guards)(struct backend *backend);		/* after that */
	int (*release_unneeded)(struct backend *backend);	/* once the code is restored */
};

struct backend {
	const struct backend_ops *ops;
	const struct stop_steps *stop_steps;	/* NULL until the process is changed */
	struct process *process;
	pid_t pid;
	u32 session;
	int event_fd;		/* readable when a ring wants draining or the target is gone */
	int wake_fd;		/* for @doze: a pipe to write to, or -1; set it before the rings are shared */
	u32 gate_flags;
	u32 denied;		/* for the gate, like the next two */
	u32 detour_price;
	u32 asking_price;
	struct counter_scale counter;
	u32 max_rings;		/* that the process's limits have room for */
	bool has_guards;	/* that @stop does not undo; see inject/guards.h */
	bool peeks;		/* some hook reads memory through the kernel */
	bool needs_whole_pages;	/* it cannot safely write a patch that lies on two pages */
	bool may_share_memory;	/* with another process, as after clone(CLONE_VM) */
	u64 marker;		/* with no @area: a word of the process that holds @session, or 0 */
	u64 seccomp_extent;	/* when the process was last checked; all ones for no limit */
	u32 early_filters;	/* likewise; see abi/sandbox.h */
	struct runtime runtime;	/* the instance that the rings belong to */
	struct sentinel sentinel;	/* the module's; the other back end's is in its listener */
	struct sledtrace_area *area;
	u32 nr_rings;
	u32 nr_inherited;	/* hooks of earlier recordings may still write to these */
	u32 ring_size;
};

/* Whether the libraries may have changed since the reader last began to look at them. */
static inline bool backend__has_new_notice(const struct backend *backend)
{
	return backend->area &&
	       READ_ONCE(backend->area->notices.posted) != READ_ONCE(backend->area->notices.taken);
}

enum backend_choice {
	BACKEND_AUTO,
	BACKEND_MODULE,
	BACKEND_PTRACE,
};

/* Chooses a back end, and refuses a process that is being recorded. Changes nothing in it. */
int backend__open(struct process *process, enum backend_choice choice, struct backend **backend);

/* For --follow, which opens many: settles what BACKEND_AUTO means, and checks that it can work. */
int backend__choose(enum backend_choice *choice);

/* Keeps other tracers away from @pid until the descriptor that it returns is closed. */
int lock_process(pid_t pid);

/* Says that another recording has the process, and returns -EBUSY. */
int report_busy(pid_t pid);

/* For the back ends: sets &backend.area to addresses that are to be mapped over. Unreported. */
int backend__reserve_area(struct backend *backend, const struct sledtrace_rings *rings);
size_t backend__area_size(const struct backend *backend);
void backend__release_area(struct backend *backend);

/* 0, or unreported: -ENODEV if it is not loaded, -EPERM, -EPROTO for another ABI, and so on. */
int module__probe(void);

/* The same, reported. */
int module__check(void);

/*
 * Ends every recording that this process has open. A ptrace helper keeps a dead recorder's files
 * open, so the module would go on waiting for the reader, in threads that no ptrace can then stop.
 */
void module__stop_all(void);

/* For -ENODEV and -EPERM: what that means, and the way out. */
const char *module__problem(int err);
const char *module__advice(int err);

int module_backend__open(struct process *process, struct backend **backend);
int ptrace_backend__open(struct process *process, struct backend **backend);

/* Closes the gate that a killed ptrace back end has left open, and takes its rings away. */
int ptrace_backend__reclaim(struct process *process, const struct runtime *runtime);

#endif
