/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a trace file in one pass, in memory that does not grow with the number of events. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "trace/chunks.h"
#include "trace/trace.h"

struct trace_reader;

/* "-" is standard input. Fails, with a message, if @path is not a trace that we can read. */
int trace_reader__open(const char *path, struct trace_reader **reader);

/* The same from a copy of @fd. */
int trace_reader__open_fd(int fd, const char *name, struct trace_reader **reader);

void trace_reader__set_hooks(struct trace_reader *reader, const struct read_hooks *hooks);

/*
 * Fills @trace, which must be new, shows every call to @visitor, and frees
 * @reader. It reads as far as the file is sound, and warns if that is not to
 * the end: see trace->has_end and trace->damaged. Every call that the visitor
 * sees begin, it also sees end.
 */
void trace_reader__run(struct trace_reader *reader, struct trace *trace,
		       const struct trace_visitor *visitor);

/* Frees a reader that will not be run. */
void trace_reader__close(struct trace_reader *reader);

#endif
