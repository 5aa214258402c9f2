/* SPDX-License-Identifier: GPL-2.0 */
/* The trace that a recording is making, and what the user is told along with it. */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include <sys/utsname.h>

#include "record/catalogue.h"
#include "record/condition-filter.h"
#include "record/costs.h"
#include "record/flight/window.h"
#include "record/libraries.h"
#include "record/options.h"
#include "trace/framer.h"

struct output {
	const struct record_options *options;
	const struct clock *clock;
	struct trace_writer *writer;	/* in a flight recorder a draft, with the descriptions */
	struct window *window;		/* a flight recorder's events; otherwise NULL */
	struct framer framer;
	struct catalogue catalogue;
	struct costs costs;
	struct call_conditions conditions;	/* of --when */
	struct function_ids ids;
	struct utsname system;
	struct trace_info info;		/* its process is the first */
	struct trace_end end;
	struct trace_stream_loss *losses;	/* for @end */
	struct library_doubts doubts;
	bool begun;			/* the user has been told so, and a trace will be written */
};

/* Errors are those of the trace file. The process and the parts must be in &output.info. */
int output__write_info(struct output *output);

/* From now on the trace is kept. */
void output__commit(struct output *output);

int output__describe_objects(struct output *output, const struct process *process);

/* Once @plan is carried out: writes its functions, and tells of those that it falls short with. */
int output__describe_plan(struct output *output, struct plan *plan);

/* Warns that calls may be uncounted, because of @reason, once; and has the trace say so. */
void output__note_uncounted(struct output *output, const char *reason);

/* Likewise, that calls may be shown beneath others which had already been left. */
void output__note_misplaced(struct output *output, const char *reason);

/* As framer__blocks() if they are straight @from_ring, and otherwise as framer__records(). */
static inline int output__events(struct output *output, u32 stream, const u16 *records, size_t size,
				 bool from_ring)
{
	if (!output->window)
		return (from_ring ? framer__blocks : framer__records)(&output->framer, output->writer,
								      stream, records, size);
	window__events(output->window, stream, records, size);
	return 0;
}

struct kernel_sink output__kernel_sink(struct output *output);

void output__free(struct output *output);

#endif
