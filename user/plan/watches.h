/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks that the runtime needs for itself, to follow children, jumps and sandboxes. */
#ifndef PLAN_WATCHES_H
#define PLAN_WATCHES_H

#include "abi/syscalls.h"
#include "plan/plan.h"

/* For &hook.syscalls. */
#define CHILD_SYSCALLS		(BIT(SYSCALL_FORK) | BIT(SYSCALL_VFORK) | BIT(SYSCALL_CLONE) | \
				 BIT(SYSCALL_CLONE3))
#define SANDBOX_SYSCALLS	(BIT(SYSCALL_PRCTL) | BIT(SYSCALL_SECCOMP))
#define MAPPING_SYSCALLS	(BIT(SYSCALL_MMAP) | BIT(SYSCALL_MPROTECT))

/* Call this once the plan is otherwise final. runtime/watch.c says what a watch does. */
void plan__add_watches(struct plan *plan, bool checks_seccomp);

/* If the plan has then not been carried out, the next must have those on older objects again. */
void plan__forget_watches(struct plan *plan);

/* A watch needs that: anywhere else, the return address is not where its stub looks for it. */
bool function__starts_with_site(const struct function *function);

/* NULL if @function is not traced. */
struct hook *plan__hook_of(const struct plan *plan, const struct function *function);

/* Adds @watch to the hook of @function, or gives it one that records nothing. Returns that. */
struct hook *plan__watch(struct plan *plan, const struct object *library,
			 const struct function *function, u32 watch);

/*
 * watch-gaps.c: finds the safer way for each watch that is missing, as all are unless @written.
 * That may be to set &plan.has_twins or &plan.pad_problem. If the process could enter a sandbox
 * unseen there is none, and this reports it and fails.
 */
int plan__judge_watches(struct plan *plan, bool written);

/* watch-gaps.c: takes the safer way for generated code that cannot be shown to be harmless. */
void plan__note_unread_code(struct plan *plan);

/* watch-gaps.c: the GATE_* that tell the threads what to do about code that they generate. */
u32 plan__code_flags(const struct plan *plan);

/* Whether the process has a way to start a thread without its C library's knowledge. */
bool plan__may_clone(const struct plan *plan);

/*
 * Whether it is shown that none of its code, present or to come, calls ptrace(), enters seccomp or
 * gives flags of its own to clone().
 */
bool process__is_inert(const struct process *process);

/* Those of a shared C library and its loader are all behind functions that are watched by name. */
bool has_own_syscalls(const struct process *process, const struct object *object);

/* Between watches.c and watch-syscalls.c. @flags go into each watch's word. */
u32 watched_kind_of(u32 number);
bool plan__watches_syscall(const struct plan *plan, const struct function *function);
void plan__watch_syscalls(struct plan *plan, const struct object *object, u32 flags);

#endif
