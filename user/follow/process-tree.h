/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that are followed. All their threads stay seized, and report forks,
 * execs and signals. Only the ptrace thread's thread may use this, since it is their tracer.
 */
#ifndef FOLLOW_PROCESS_TREE_H
#define FOLLOW_PROCESS_TREE_H

#include "follow/events.h"
#include "ptrace/lasting.h"
#include "ptrace/tracee.h"

/* Seize a running process, or a child that is yet to exec. Errors are unreported. */
int process_tree__adopt(const struct process *process);
int process_tree__adopt_command(pid_t pid);

/*
 * Deals with one stop or exit. Returns 0, -EAGAIN if there is none, or -ECHILD if nobody is
 * left.
 */
int process_tree__serve(void);

/* Whether the recorder should come and take the stalls. It is said once. */
bool process_tree__has_many_stalls(void);

/*
 * Call this ten times a second. While the recorder is @deaf, it would miss what hooks tell it. Once
 * it is @stuck, no process waits for it.
 */
void process_tree__tick(bool deaf, bool stuck);

/* Looks at sleeping threads, for sleep-log.h. Returns how long to wait until the next look. */
u64 process_tree__look(void);

/* The most by which a signal may have put off a timeout, since the last call. */
u64 process_tree__take_longest_delay(void);

/* Call this between stops. It lets go the processes that others want, or that must leave. */
void process_tree__serve_tracers(void);

/* See ptrace-thread.h. */
void process_tree__release(pid_t pid, enum hooking hooking);
void process_tree__expect_exec(pid_t pid, pid_t own_tid);
int process_tree__let_go(pid_t pid);
int process_tree__yield(pid_t asker, pid_t own_tid);
int process_tree__run_to(pid_t pid, unsigned long slot, unsigned long function);

/* Whether some process is on its way through a detour, which only we can remove. */
bool process_tree__has_starters(void);

/* The others go when their tracer ends. */
void process_tree__let_all_go(void);

/* The rest is for &struct lasting_tracer. */
enum kinship process_tree__kinship(pid_t pid);
void process_tree__forbid_restarts(pid_t pid);
void process_tree__claim_child(pid_t tid, int event);
bool process_tree__serve_others(pid_t pid, bool thorough);

#endif
