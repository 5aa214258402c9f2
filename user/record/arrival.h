/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process on its way into a recording. Those that it begins with take each step together, and
 * one that comes later takes them all at once.
 */
#ifndef RECORD_ARRIVAL_H
#define RECORD_ARRIVAL_H

#include "record/recorder.h"

/* How a step may end, if not with an error. */
enum arrival_outcome {
	GOES_ON,
	NOTHING_TO_HOOK,
	SHARES_HOOKS,
	COMES_AGAIN,
	VANISHED,	/* it has ended or called exec before it could make a traced call */
};

struct arrival {
	struct recorder *recorder;
	struct process_event event;
	const struct selector *selector;	/* NULL unless -p names it */
	struct target *target;			/* until its outcome is another than GOES_ON */
	int outcome;
	enum hooking hooking;			/* as the outcome has left it */
	bool adopted;				/* by the ptrace thread */
	const char *unfollowed;			/* why it is not, though it should be */
	char problem[256];			/* if @outcome is an error */
};

/* The first takes over the command of @event. */
void arrival__init(struct arrival *arrival, struct recorder *recorder,
		   const struct process_event *event);
void arrival__init_running(struct arrival *arrival, struct recorder *recorder,
			   const struct candidate *candidate, enum process_event_kind kind);
void arrival__free(struct arrival *arrival);

/* For one that is not parked, once its target is open: settles whether it is to be followed. */
int arrival__look_at_running(struct arrival *arrival);

/* The steps, in their order. The first changes nothing, and the second needs the clock. */
int arrival__plan(struct arrival *arrival);
int arrival__connect(struct arrival *arrival);
int arrival__hook(struct arrival *arrival);
int arrival__start(struct arrival *arrival);

/* Takes in the @outcome of a step, whose last message was @message. */
void arrival__settle(struct arrival *arrival, int outcome, const char *message);

/* Has the trace say what has become of it so far. The errors are those of the trace file. */
int arrival__describe(struct arrival *arrival);

/* All of that, for one that comes after the start. It fails only if the recording must end. */
int arrival__admit(struct arrival *arrival);

/* Likewise for each of @candidates, which it frees. */
int recorder__admit(struct recorder *recorder, struct candidates candidates,
		    enum process_event_kind kind);

#endif
