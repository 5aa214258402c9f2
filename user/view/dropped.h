/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that were unhooked to keep the overhead within a budget. */
#ifndef VIEW_DROPPED_H
#define VIEW_DROPPED_H

#include "trace/trace.h"
#include "util/json.h"

/* For a row of a table: "  (dropped at 1.200 s)", or nothing if it was not. */
void print_when_dropped(FILE *out, const struct trace *trace,
			const struct traced_function *function);

/* Calls @print with a line about them all, and then with lines that name each. */
void dropped_remarks(const struct trace *trace,
		     void (*print)(void *context, const char *key, const char *text),
		     void *context);

/* The members that name one, and say when. */
void print_json_dropped_function(struct json *json, const struct trace *trace,
				 struct traced_function *function);

/* For the summary; nothing if there are none. */
void print_json_dropped(struct json *json, const struct trace *trace);

#endif
