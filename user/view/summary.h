/* SPDX-License-Identifier: GPL-2.0 */
/* What every view must say: the losses, the waits, and whether the trace is whole. */
#ifndef VIEW_SUMMARY_H
#define VIEW_SUMMARY_H

#include "trace/trace.h"
#include "util/json.h"

/* Neither cut off nor damaged, so the count of lost calls is exact. */
bool summary_is_complete(const struct trace *trace);

/* Nothing tells how many calls a gap in hardware trace held. */
bool summary_has_uncounted_gaps(const struct trace *trace);

/* Whether calls that should have been recorded may not have been. */
bool summary_misses_calls(const struct trace *trace);

/* Whether @option, such as "--depth", is among those that chose its calls. */
bool summary_has_option(const struct trace *trace, const char *option);

/* Incomplete, or with losses or waits. */
bool summary_needs_attention(const struct trace *trace);

/* "12 calls recorded, 0 lost, 0 waits for the reader", to be freed. */
char *summary_counts(const struct trace *trace);

/* "the target was killed by signal 11 (SIGSEGV)", to be freed. */
char *summary_ending(const struct trace *trace);

/* Calls @print with each of the trace's remarks: its selection, why it was written, and so on. */
void summary_remarks(const struct trace *trace,
		     void (*print)(void *context, const char *key, const char *text), void *context);

/* All three, as the last lines of a view on standard output. Each starts with @prefix. */
void summary_print_as(const struct trace *trace, const char *prefix);
void summary_print(const struct trace *trace);

/* The same as members of a JSON object. */
void summary_print_json(struct json *json, const struct trace *trace);

/* Members that say which edges of the window @call crosses. */
void print_json_edges(struct json *json, const struct call *call);

/* One thread's title and counts on standard output: bare, or as a heading line. */
void print_thread_summary(const struct thread *thread);
void print_thread_heading(const struct thread *thread);

/* For formats with no place for them: the remarks, and a warning of any losses or waits. */
void summary_warn(const struct trace *trace);

#endif
