/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Has the ptrace thread stay with processes, and deals with the children and programs that it
 * reports. That is for --follow, and for the children of processes that are chosen by name.
 */
#ifndef RECORD_FOLLOW_H
#define RECORD_FOLLOW_H

#include "proc/process.h"

struct recorder;
struct target;

struct follower {
	int go_fd;		/* see launch__prepare(), or -1 */
	bool running;		/* the ptrace thread is */
	bool has_more;		/* events may be waiting */
	bool has_processes;	/* or events of them */
};

/* These two refuse a process that following could harm, and change nothing. They report why. */
int follow__check_program(const struct process *process);

/* Stops following any process that @target is about to trace itself. */
void follow__yield(struct target *target);
int follow__check(struct recorder *recorder, const struct process *process);

/* Whether it may make children that go on with its own program, or start that program anew. */
bool process__may_fork(const struct process *process);

/* Why a process that is chosen by name must not be followed unasked, and the way out; or NULL. */
const char *follow__obstacle_by_name(struct recorder *recorder, const struct process *process);

int follow__adopt(struct recorder *recorder, const struct process *process);

/* Forks the command, and later sets it going. The recording has begun once it has arrived. */
int follow__prepare_command(struct recorder *recorder);
int follow__begin_command(struct recorder *recorder);

/* What TracerPid says of the processes that are followed; 0 if there are none. */
pid_t follow__tracer(const struct follower *follower);

/* Deals with the events, but with one new program at most, so that the others are drained. */
int follow__serve(struct recorder *recorder);

/* Once all hooks are off: lets the processes go. */
void follow__finish(struct recorder *recorder);
void follow__free(struct follower *follower);

#endif
