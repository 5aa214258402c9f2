/* SPDX-License-Identifier: GPL-2.0 */
/* One process, for as long as it runs one program. */
#ifndef RECORD_TARGET_H
#define RECORD_TARGET_H

#include "backend/uprobes.h"
#include "inject/audit.h"
#include "record/budget.h"
#include "record/fate.h"
#include "record/intake.h"

struct recorder;

struct target {
	struct recorder *recorder;
	struct target *next;
	struct process *process;
	int lock_fd;
	bool followed;			/* the ptrace thread tells of its children and its end */
	struct fate_watch fate;		/* for one that is not */
	char *problem;			/* why it can be traced no further */
	enum process_event_kind problem_kind;

	struct plan plan;		/* its hooks are stale once libraries have come or gone */
	bool lacks_threads;		/* --thread names only those of other processes */
	struct libraries libraries;
	struct backend *backend;	/* NULL if there are only uprobes */
	struct uprobes *uprobes;	/* NULL if there are none */
	struct instance instance;
	struct audit audit;
	struct account account;
	struct heap *heap;		/* NULL without --heap */
	u64 live_ns;			/* when its hooks went live */
	struct noted_handlers handlers;	/* that have been dealt with */
	bool stopped;

	struct intake intake;
	struct thread_log threads;
	bool has_switches;
	unsigned int ticks;
};

/* In the order of a target's life. Errors are reported, and a failed one is just freed. */
struct target *target__new(struct recorder *recorder);
int target__open(struct target *target, pid_t pid);

/*
 * choose.c. Unless it is @strict, what is chosen may be in another process, and there may be
 * nothing to hook in this one.
 */
int target__plan(struct target *target, bool strict);
int target__dry_run(struct target *target, bool strict);
bool target__has_work(const struct target *target);
void target__skip_uprobes(struct target *target, const char *why);
void target__sum_up_plan(const struct target *target);

/* Opens its back end, and refuses a process that hooks could harm. Changes nothing. */
int target__connect(struct target *target);

/* Puts the hooks in place, silent. */
int target__hook(struct target *target);

/* Writes what target__hook() has done. The errors are those of the trace file. */
int target__describe(struct target *target, const struct process_event *event);

/* Returns NULL or a reason, unreported. */
const char *target__watch_switches(struct target *target);
int target__start(struct target *target);

u64 target__count_lost(struct target *target);

/*
 * These fail if the recording must end. Of several targets only this one must, and gets a
 * problem.
 */
int target__check_sandbox(struct target *target);
int target__check_uprobes(struct target *target);

/* Since the attach, the process may have entered a sandbox that forbids what ptrace has it call. */
int target__check_late_calls(struct target *target, const struct plan *plan);

void target__stop(struct target *target);
int target__drain_all(struct target *target);

/* Adds what it has lost so far to @end, whose list is @all. False if it has overwritten a ring. */
bool target__add_losses(struct target *target, struct trace_end *end,
			struct trace_stream_loss **all, struct library_doubts *doubts);

/* Once it is drained: adds what it has lost to &output.end. */
void target__account(struct target *target);
void target__free(struct target *target);

/* doubts.c: the second is for just before the hooks are taken out. */
void target__audit(struct target *target);
void target__close_audit(struct target *target);

/*
 * new-code.c: the second must come before a notice is answered, and before the sandbox is
 * checked.
 */
bool target__is_shown_code(const struct target *target);
void target__read_new_code(struct target *target);
void target__audit_code(struct target *target);

/* handlers.c: likewise, once the libraries are known. It may ask that the recording end. */
void target__meet_handlers(struct target *target);

#endif
