/* SPDX-License-Identifier: GPL-2.0 */
/* The times for which we have kept threads from running, so that a trace can show them as ours. */
#ifndef PTRACE_STALLS_H
#define PTRACE_STALLS_H

#include <sys/types.h>

#include "util/base.h"

struct stall {
	u64 start_ns;
	u64 end_ns;
	pid_t pid;	/* 0 for every process */
	pid_t tid;	/* 0 for all its threads */
};

/* Until this is called with false, stalls__add() has an effect. No hold may be under way. */
void stalls__collect(bool collect);

/* For what is done by the recorder's thread, or while that waits. */
void stalls__add(struct stall stall);

/* For what the ptrace thread does by itself. Returns whether they should be taken soon. */
bool stalls__post(struct stall stall);

/* For the recorder's thread: of both kinds, the one that ended first. False if there is none. */
bool stalls__take(struct stall *stall);

#endif
