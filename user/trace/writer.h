/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a trace file: a description of the recording, then events, then how it ended. */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include "trace/backlog.h"
#include "trace/records.h"
#include "util/turns.h"

struct trace_writer;

struct trace_storage {
	u64 max_size;		/* or 0 */
	bool compress;
};

/*
 * Creates @path. An existing regular file is kept as @path.old; a device or a
 * pipe is written as it is, and "-" is standard output. The file never grows past
 * @max_size, if that is not 0: room for trace_writer__finish() is held back.
 */
int trace_writer__create(const char *path, struct trace_storage storage,
			 struct trace_writer **writer);

/* One that takes no events, and keeps the rest to be copied into files. It ends by being discarded. */
struct trace_writer *trace_writer__draft(void);
int trace_writer__copy(struct trace_writer *writer, struct trace_writer *draft);

/* One that keeps nothing, and finds how large a file would be uncompressed. It is discarded too. */
struct trace_writer *trace_writer__gauge(void);

/* The least size limit that all that was written, and an end, would fit under. */
u64 trace_writer__size(const struct trace_writer *writer);

/*
 * All of these return 0, or -EFBIG (unreported) when the data would pass
 * @max_size, or another error (reported). After either, further calls write
 * nothing and return the same error. What was written before stays readable.
 */
int trace_writer__info(struct trace_writer *writer, const struct trace_info *info);
int trace_writer__object(struct trace_writer *writer, const struct trace_object *object);
int trace_writer__function(struct trace_writer *writer, const struct trace_function *function);
int trace_writer__thread(struct trace_writer *writer, u32 tid, const char *name);

/* For several processes. A @process is the number of one that has been written. */
int trace_writer__process(struct trace_writer *writer, const struct trace_process *process);
int trace_writer__stream(struct trace_writer *writer, u32 stream, u32 process);
int trace_writer__thread_of(struct trace_writer *writer, u32 process, u32 tid, const char *name);
int trace_writer__exit(struct trace_writer *writer, u32 pid, enum trace_end_reason reason, u32 status);

/* The result and the arguments of function @id, and after those @count, the result's fields. */
int trace_writer__signature(struct trace_writer *writer, u32 id,
			    const struct trace_parameter *parameters, size_t count,
			    size_t nr_fields, bool has_errno);

int trace_writer__source(struct trace_writer *writer, const struct trace_source *source);
int trace_writer__caveat(struct trace_writer *writer, const struct trace_caveat *caveat);

/* After the functions with these @ids, and before their events. */
int trace_writer__costs(struct trace_writer *writer, struct call_cost cost, const u32 *ids,
			size_t count);
int trace_writer__drop(struct trace_writer *writer, const struct trace_drop *drop);

/* The options by which calls are left out. */
int trace_writer__selection(struct trace_writer *writer, char *const *options, size_t count);

/* A chunk of hardware trace: whole words at @head, then @bytes as a string. */
int trace_writer__chunk(struct trace_writer *writer, u32 type, const void *head, size_t head_size,
			const void *bytes, size_t size);

/*
 * The next @size bytes of @stream, in the format of abi/events.h. If they do not all fit under
 * @max_size, as many as fit are written.
 */
int trace_writer__events(struct trace_writer *writer, u32 stream, const void *words, size_t size);

/* Any chunk but events, from another trace. Its type is not 0. */
int trace_writer__verbatim(struct trace_writer *writer, u32 type, u32 stream, const void *payload,
			   size_t size);

/* An element of a timed chunk, which starts with a struct timed_element. @process may be 0. */
int trace_writer__element(struct trace_writer *writer, u32 type, u32 process, const void *element,
			  u32 size);

/* Before any events: only this part of the trace is whole, and is to be shown. */
int trace_writer__window(struct trace_writer *writer, u64 start_ns, u64 length_ns);

/* One uprobe hit. Hits from different CPUs may come in any order between two marks. */
int trace_writer__probe(struct trace_writer *writer, const struct trace_probe *probe);
int trace_writer__probe_of(struct trace_writer *writer, u32 process,
			   const struct trace_probe *probe);

/* The first, and the flight chunk, come before any events. A switch counts as of when it ended. */
int trace_writer__announce_switches(struct trace_writer *writer);
int trace_writer__switch(struct trace_writer *writer, const struct trace_switch *record);
int trace_writer__lose_switches(struct trace_writer *writer, u64 time);
int trace_writer__flight(struct trace_writer *writer, const struct trace_flight *flight);

/* For --why, in place of announcing switches. The names are in order of number, between spaces. */
int trace_writer__kernel_sources(struct trace_writer *writer, u32 sources, const char *method,
				 const char *remark, const char *syscall_names);

/* In order of time, and before any event of its threads that comes after it. */
int trace_writer__stall(struct trace_writer *writer, const struct trace_stall *stall);

/* Likewise: readings between which we have had the one CPU. */
int trace_writer__turns(struct trace_writer *writer, const struct turn *turns, size_t count);

/* These threads were alive and traced at the reading @time. It comes after all their events. */
int trace_writer__alive(struct trace_writer *writer, u64 time, u32 process, const u32 *tids,
			size_t count);

/* Promises that every event before the clock reading @time is written, and flushes. */
int trace_writer__mark(struct trace_writer *writer, u64 time);

/* Writes @end if it can, closes the file and frees @writer. */
int trace_writer__finish(struct trace_writer *writer, const struct trace_end *end);

/*
 * The recording has begun, and will not be discarded. From now on a thread writes the file, so
 * an error of the file is returned by a later call than the one that caused it.
 */
void trace_writer__commit(struct trace_writer *writer, struct backlog_options backlog);

/* For a recording that never began: removes the file, puts the old ones back, frees @writer. */
void trace_writer__discard(struct trace_writer *writer);

#endif
