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
 * Fills @trace, which must be new but for trace__narrow(), shows every call to @visitor, and frees
 * @reader. It reads as far as the file is sound, and warns if that is not to
 * the end: see trace->has_end and trace->damaged. Every call that the visitor
 * sees begin, it also sees end.
 */
void trace_reader__run(struct trace_reader *reader, struct trace *trace,
		       const struct trace_visitor *visitor);

/* @take's result counts only for events: whether their stream has yet to pass the window. */
struct chunk_tap {
	bool (*take)(void *context, const struct chunk *chunk, bool resumes);
	void *context;
};

/* The same, but it decodes no calls: @tap gets the sound chunks that the window may need. */
void trace_reader__sift(struct trace_reader *reader, struct trace *trace, struct chunk_tap tap);

/* That of the file's format. */
u32 trace_reader__version(const struct trace_reader *reader);

/* For a visitor: whether nothing more has come through the pipe yet. */
bool trace_reader__would_wait(const struct trace_reader *reader);

/* Frees a reader that will not be run. */
void trace_reader__close(struct trace_reader *reader);

#endif
