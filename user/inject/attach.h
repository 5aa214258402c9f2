/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks the sled functions of a plan: first everything is put in place, then switched on. */
#ifndef INJECT_ATTACH_H
#define INJECT_ATTACH_H

#include "backend/backend.h"
#include "plan/instance.h"
#include "plan/plan.h"

struct attach_options {
	enum backend_choice backend;
	u32 ring_size;		/* 0 for the default */
	u32 max_threads;	/* 0 for the default */
	bool no_wait;
	bool maps_counter;	/* the clock is CLOCK_SOURCE_MAPPED */
	bool follows;		/* children that share the process's memory are traced too */
	bool ignore_seccomp;
	bool trust_jit;
};

/* Refuses a process that hooks could harm. Changes nothing. */
int attach__check(const struct plan *plan, struct backend *backend,
		  const struct attach_options *options, u32 clock);

/* Until the hooks are on, no watch tells of a new sandbox. Call this before each step. */
int attach__check_again(const struct plan *plan, struct backend *backend,
			const struct attach_options *options, u32 clock);

/* How many filters it has entered with no reader to ask; see abi/sandbox.h. */
u32 attach__early_filters(const struct process *process, const struct backend *backend);

/* At each notice: fails if the process is entering a sandbox that the hooks must not run in. */
int attach__check_sandbox(const struct process *process, const struct backend *backend, u32 clock);

/* Maps and patches; the hooks stay silent. Functions may yet be skipped, and get their IDs. */
int attach__install(struct instance *instance, struct backend *backend, struct plan *plan,
		    const struct attach_options *options, bool forward);

/* Later, with the hooks on: adds those of another @plan. After an error, some may be live. */
int attach__extend(struct instance *instance, struct backend *backend, struct plan *plan);

/* Switches all hooks on at once, with a CLOCK_SOURCE_*. */
int attach__start(const struct instance *instance, struct backend *backend, const struct plan *plan,
		  u32 clock);

#endif
