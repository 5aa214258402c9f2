/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the ptrace thread tells the recorder, in order. These functions are safe between the two
 * threads.
 */
#ifndef FOLLOW_EVENTS_H
#define FOLLOW_EVENTS_H

#include <sys/types.h>

#include "util/base.h"

enum process_event_kind {
	PROCESS_FORK,
	PROCESS_VFORK,
	PROCESS_EXEC,
	PROCESS_EXIT,
	PROCESS_YIELD,		/* it is not followed: for a problem, or else for another tracer */

	/* The recorder's own. */
	PROCESS_ATTACH,		/* the process ran before the recording did */
	PROCESS_DISCOVERY,	/* it has been found by its name since then */
	PROCESS_SANDBOX,	/* its hooks have had to be taken off */
	PROCESS_FAILURE,	/* the same, for another reason than seccomp */
};

/* What the recorder has made of a process. */
enum hooking {
	HOOKED,
	SHARING,	/* it runs the hooks of its parent, whose memory it shares */
	UNHOOKED,
	BARREN,		/* it has nothing to hook, so its forks have nothing either */
	INERT,		/* likewise, and none of its code makes the calls that calls.c looks for */
};

#define HIDDEN_CHILD_PROBLEM "a child was hidden from tracers (CLONE_UNTRACED)"

/**
 * struct process_event - something that has happened to a process
 * @kind: what
 * @pid: the process
 * @parent: the one that it was born of
 * @own_pid: @pid in the process's own namespace
 * @status: for PROCESS_EXIT, as wait() gives it
 * @parked: it waits for ptrace_thread__release()
 * @nr_runs: how often it has been through ptrace_thread__run_to()
 * @problem: why it cannot be traced, or NULL
 * @name: of its first thread
 * @command: its command line, to be freed
 */
struct process_event {
	enum process_event_kind kind;
	pid_t pid;
	pid_t parent;
	pid_t own_pid;
	int status;
	bool parked;
	u8 nr_runs;
	const char *problem;
	char name[16];
	char *command;
};

/* Fills in what /proc says of @pid. */
void process_event__describe(struct process_event *event, enum process_event_kind kind, pid_t pid);

/* Takes over its command. Unless the process is parked, events that pile up are dropped. */
void process_events__post(const struct process_event *event);

/* The oldest, or the oldest PROCESS_VFORK. False if there is none. */
bool process_events__take(struct process_event *event);
bool process_events__take_vfork(struct process_event *event);

bool process_events__is_waiting(void);

/* How much has been dropped that was about a process which was not traced. */
u32 process_events__dropped(void);

/* The recorder is at work on something that takes time, and is not stuck. */
void process_events__set_busy(bool busy);

/* Whether the recorder is busy, or has looked for events since the last call. */
bool process_events__is_read(void);

/* Gives @problem to the parked processes that no recorder has taken, and unparks each. */
void process_events__abandon(const char *problem, void (*unpark)(pid_t pid));

#endif
