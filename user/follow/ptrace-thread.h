/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The thread that is the tracer of all followed processes. It passes their signals on
 * whatever the recorder is doing, and parks each new process or program until the
 * recorder has hooked it. The recorder's thread calls these, and reads events.h.
 */
#ifndef FOLLOW_PTRACE_THREAD_H
#define FOLLOW_PTRACE_THREAD_H

#include "follow/events.h"
#include "proc/process.h"

/*
 * It writes a byte to @wake_fd when there may be events. If it outlives the recorder, it calls
 * @end_waits before it stops any thread to let it go. Errors are reported.
 */
int ptrace_thread__start(int wake_fd, void (*end_waits)(void));
int ptrace_thread__adopt(const struct process *process);

/* For a child of ours that is yet to exec. It is parked like any other once it has. */
int ptrace_thread__adopt_command(pid_t pid);

/* Lets a process run. If it is BARREN or INERT, no event tells of its children until they exec. */
void ptrace_thread__release(pid_t pid, enum hooking hooking);

/*
 * The thread that @pid knows as @own_tid is about to call exec. It is let go first, if privileges
 * need that.
 */
void ptrace_thread__expect_exec(pid_t pid, pid_t own_tid);

/* Likewise, but neither it nor its descendants are followed any more. */
void ptrace_thread__let_go(pid_t pid);

/*
 * Lets go of the process whose thread @asker knows as @own_tid. Returns its ID; 0 if there is none;
 * or -EAGAIN if it is too new, and must first be served.
 */
int ptrace_thread__yield(pid_t asker, pid_t own_tid);

/* What TracerPid says of the processes that it has adopted. */
pid_t ptrace_thread__tracer(void);

/* False once it has been killed. */
bool ptrace_thread__is_parked(pid_t pid);

/*
 * Parks a parked process again, as it calls @function through the pointer at @slot. If
 * both are 0, as the function returns at whose start it is. Errors are unreported.
 */
int ptrace_thread__run_to(pid_t pid, unsigned long slot, unsigned long function);

/* Whether the last process has ended or been let go. There may still be events. */
bool ptrace_thread__is_alone(void);

/* Lets every process go. */
void ptrace_thread__stop(void);

#endif
