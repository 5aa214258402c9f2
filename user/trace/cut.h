/* SPDX-License-Identifier: GPL-2.0 */
/* Copies a part of a trace into a trace of its own. */
#ifndef TRACE_CUT_H
#define TRACE_CUT_H

#include "trace/reader.h"

/* Besides the window of the trace that is read. 0 stands for all. */
struct cut_choice {
	u32 tid, pid;
};

static inline bool cut_choice__takes(struct cut_choice choice, const struct trace *trace,
				     const struct member *member, u32 tid)
{
	return (!choice.tid || tid == choice.tid) &&
	       (!choice.pid || choice.pid == (member ? member->record.pid : trace->info.pid));
}

/* Runs @reader, and writes @path. If nothing is chosen, that is an error and there is no file. */
int cut_trace(struct trace_reader *reader, struct trace *trace, struct cut_choice choice,
	      const char *path);

#endif
