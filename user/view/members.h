/* SPDX-License-Identifier: GPL-2.0 */
/* The processes of a trace that was recorded with --follow. Of any other, these print nothing. */
#ifndef VIEW_MEMBERS_H
#define VIEW_MEMBERS_H

#include "trace/trace.h"

/* A line for each, after an empty one. */
void print_members(const struct trace *trace);

/* The same as a member of a JSON object, followed by a comma. */
void print_json_members(const struct trace *trace);

/* Further members of the JSON object of a thread, each after a comma. */
void print_json_member_of(const struct thread *thread);

#endif
