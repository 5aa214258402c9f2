/* SPDX-License-Identifier: GPL-2.0 */
/* report --by: sorts the calls of some functions into groups, by one of their values. */
#ifndef VIEW_GROUPS_H
#define VIEW_GROUPS_H

#include "trace/trace.h"

/* Past this, the further values of each function share a group. An address may never recur. */
#define MAX_GROUPS	50000

struct call_group {
	char *label;		/* 'topic="log"', or why it has no value */
	char *json;		/* the value, or null */
	bool is_rest;
};

struct call_groups {
	char *glob;
	const char *value;
	bool is_of_result;	/* so a call's group is known only at its end */
	struct call_group **all;
	u32 count;
	struct map parameters;	/* by function; see find_parameter() */
	struct map numbers;	/* by a hash of the function and the label */
};

/* Whether @text is GLOB@VALUE. */
bool call_groups__is_valid(const char *text);

/* @text must last. */
void call_groups__init(struct call_groups *groups, const char *text);
void call_groups__free(struct call_groups *groups);

/* The index of its group + 1; 0 if the pattern does not match, or the function lacks the value. */
u32 call_groups__number(struct call_groups *groups, const struct thread *thread,
			const struct call *call);

/* Once @trace is read: reports why there is no group, or warns of functions that have none. */
int call_groups__check(const struct call_groups *groups, const struct trace *trace);

#endif
