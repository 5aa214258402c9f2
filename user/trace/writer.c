// SPDX-License-Identifier: GPL-2.0
/*
 * A chunk's payload is built in a buffer, and then goes to the container. Only a chunk of an
 * array stays open between calls.
 */
#include "abi/codec.h"
#include "trace/container.h"
#include "trace/outfile.h"
#include "trace/writer.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/map.h"

#define ARRAY_LIMIT	(64U << 10)
#define STRING_LIMIT	(64U << 10)	/* so that every record fits in a chunk */
#define NAME_LIMIT	1024U		/* the same, for the many names of a signature */

#define ARRAY_HEADER_SIZE ((s64)sizeof(struct chunk_header) + 4)
#define END_SIZE	(sizeof(struct chunk_header) + 36)
#define MAX_LOSSES	((CHUNK_MAX_SIZE - END_SIZE) / LOSS_SIZE)

struct trace_writer {
	struct container *container;	/* NULL in a draft, whose chunks all stay in the buffer */
	struct outfile *file;	/* these two are NULL in a gauge as well */
	struct backlog *backlog;
	int err;
	u64 max_size;
	bool compresses;
	struct map streams;	/* under a size limit: each has room held back for its loss */

	u8 *buffer;
	size_t used, capacity;
	size_t chunk;		/* where the open chunk begins */
	u32 open_type;		/* or 0 */
	u32 open_stream;
	u32 element_size;	/* if it is an array */
};

static void put(struct trace_writer *writer, const void *data, size_t size)
{
	if (writer->used + size > writer->capacity) {
		writer->capacity = 2 * (writer->used + size);
		writer->buffer = resize(writer->buffer, writer->capacity, 1);
	}
	if (size)
		memcpy(writer->buffer + writer->used, data, size);
	writer->used += size;
}

static void put_u32(struct trace_writer *writer, u32 value)
{
	put(writer, &value, sizeof(value));
}

static void put_u64(struct trace_writer *writer, u64 value)
{
	put(writer, &value, sizeof(value));
}

static void put_bytes(struct trace_writer *writer, const void *data, size_t size)
{
	size = min(size, STRING_LIMIT);
	put_u32(writer, size);
	put(writer, data, size);
	put(writer, "\0\0\0", -size % 4);
}

static void put_string(struct trace_writer *writer, const char *s)
{
	put_bytes(writer, s, s ? strlen(s) : 0);
}

u64 trace_writer__size(const struct trace_writer *writer)
{
	return (writer->container ? container__size(writer->container) :
		sizeof(struct file_header)) +
	       writer->used + END_SIZE + (u64)writer->streams.count * LOSS_SIZE;
}

/*
 * How many more bytes may be put, leaving room for the end. Negative if too many were. If that
 * is less than is @wanted, it is made exact: what waits to be compressed may then take less.
 */
static s64 room(struct trace_writer *writer, s64 wanted)
{
	if (!writer->max_size)
		return CHUNK_MAX_SIZE * 2LL;
	if ((s64)(writer->max_size - trace_writer__size(writer)) < wanted)
		container__settle(writer->container);
	return (s64)(writer->max_size - trace_writer__size(writer));
}

static int file_error(struct trace_writer *writer)
{
	if (!writer->err && writer->backlog)
		writer->err = backlog__error(writer->backlog);
	return writer->err;
}

static void seal_chunk(struct trace_writer *writer)
{
	size_t payload = writer->chunk + sizeof(struct chunk_header);
	struct chunk_header header = {
		.type = writer->open_type, .size = writer->used - payload,
			.stream = writer->open_stream,
	};

	if (!writer->open_type)
		return;
	writer->open_type = 0;
	if (!writer->container) {
		memcpy(writer->buffer + writer->chunk, &header, sizeof(header));
		return;
	}
	container__chunk(writer->container, header.type, header.stream, writer->buffer + payload,
			 header.size);
	writer->used = 0;
}

static void open_chunk(struct trace_writer *writer, enum chunk_type type)
{
	struct chunk_header blank = {};

	seal_chunk(writer);
	writer->chunk = writer->used;
	writer->open_type = type;
	writer->open_stream = 0;
	put(writer, &blank, sizeof(blank));
}

static int flush(struct trace_writer *writer)
{
	if (writer->backlog) {
		container__settle(writer->container);
		backlog__flush(writer->backlog);
	}
	return file_error(writer);
}

/* Takes the open chunk back if it must not be written. */
static int close_chunk(struct trace_writer *writer)
{
	if (!writer->err && room(writer, 0) < 0)
		writer->err = -EFBIG;
	if (writer->err) {
		writer->used = writer->chunk;
		writer->open_type = 0;
		return writer->err;
	}
	seal_chunk(writer);
	return file_error(writer);
}

int trace_writer__create(const char *path, struct trace_storage storage,
			 struct trace_writer **result)
{
	struct trace_writer *writer;
	struct outfile *file;
	int err;

	if (storage.max_size && storage.max_size < sizeof(struct file_header) + END_SIZE)
		return log_error(EINVAL, "no trace fits in %llu bytes\nraise --max-size",
				 storage.max_size);
	err = outfile__create(path, &file);
	if (err)
		return err;

	writer = zalloc(1, sizeof(*writer));
	writer->file = file;
	writer->backlog = backlog__new(file);
	writer->container = container__new(writer->backlog, storage.compress);
	writer->max_size = storage.max_size;
	writer->compresses = storage.compress;

	/* A disk that is already full shows now, before the target is touched. */
	err = flush(writer);
	if (err) {
		trace_writer__discard(writer);
		return err;
	}
	*result = writer;
	return 0;
}

struct trace_writer *trace_writer__draft(void)
{
	return zalloc(1, sizeof(struct trace_writer));
}

struct trace_writer *trace_writer__gauge(void)
{
	struct trace_writer *writer = zalloc(1, sizeof(*writer));

	writer->container = container__new(NULL, false);
	writer->max_size = 1ULL << 62;
	return writer;
}

int trace_writer__verbatim(struct trace_writer *writer, u32 type, u32 stream, const void *payload,
			   size_t size)
{
	open_chunk(writer, type);
	writer->open_stream = stream;
	put(writer, payload, size);
	return close_chunk(writer);
}

int trace_writer__copy(struct trace_writer *writer, struct trace_writer *draft)
{
	struct chunk_header header;
	int err = 0;

	seal_chunk(draft);
	for (size_t at = 0; at < draft->used && !err; at += sizeof(header) + header.size) {
		memcpy(&header, draft->buffer + at, sizeof(header));
		err = trace_writer__verbatim(writer, header.type, header.stream,
					     draft->buffer + at + sizeof(header), header.size);
	}
	return err;
}

int trace_writer__info(struct trace_writer *writer, const struct trace_info *info)
{
	open_chunk(writer, CHUNK_INFO);
	put_u32(writer, info->pid);
	put_u32(writer, info->machine);
	put_u32(writer, info->address_bits);
	put_u64(writer, info->clock_hz);
	put_u64(writer, info->resolution_ps);
	put_u64(writer, info->overhead_ps);
	put_u64(writer, info->start);
	put_u64(writer, info->start_unix_ns);
	put_u64(writer, info->stall_ns);
	put_string(writer, info->command);
	put_string(writer, info->kernel);
	put_string(writer, info->attach);
	put_string(writer, info->transport);
	put_string(writer, info->clock);
	if (info->counts_instructions)
		put_u32(writer, INFO_COUNTS_INSTRUCTIONS);
	return close_chunk(writer);
}

int trace_writer__object(struct trace_writer *writer, const struct trace_object *object)
{
	open_chunk(writer, CHUNK_OBJECT);
	put_u64(writer, object->bias);
	put_u64(writer, object->entry);
	put_string(writer, object->path);
	put_bytes(writer, object->build_id, object->build_id_size);
	if (object->checksum)
		put_u64(writer, object->checksum);
	return close_chunk(writer);
}

int trace_writer__function(struct trace_writer *writer, const struct trace_function *function)
{
	open_chunk(writer, CHUNK_FUNCTION);
	put_u32(writer, function->id);
	put_u32(writer, function->object);
	put_u64(writer, function->address);
	put_u64(writer, function->size);
	put_string(writer, function->name);
	put_string(writer, function->method);
	if (function->flags)
		put_u32(writer, function->flags);
	return close_chunk(writer);
}

static void put_parameter(struct trace_writer *writer, const struct trace_parameter *parameter)
{
	put_u32(writer, parameter->kind);
	put_u32(writer, parameter->size);
	put_bytes(writer, parameter->name, strnlen(parameter->name ?: "", NAME_LIMIT));
	put_bytes(writer, parameter->type, strnlen(parameter->type ?: "", NAME_LIMIT));
}

/* Those that have no room are shown as numbers. */
static int write_enumerators(struct trace_writer *writer, u32 id, u32 index,
			     const struct trace_parameter *parameter)
{
	open_chunk(writer, CHUNK_ENUMERATORS);
	put_u32(writer, id);
	put_u32(writer, index);
	for (u32 i = 0; i < parameter->nr_enumerators &&
	     writer->used - writer->chunk < CHUNK_MAX_SIZE / 2; i++) {
		const struct enumerator *enumerator = &parameter->enumerators[i];

		put_u64(writer, enumerator->value);
		put_bytes(writer, enumerator->name, strnlen(enumerator->name, NAME_LIMIT));
	}
	return close_chunk(writer);
}

int trace_writer__signature(struct trace_writer *writer, u32 id,
			    const struct trace_parameter *parameters, size_t count,
			    size_t nr_fields, bool has_errno)
{
	int err;

	open_chunk(writer, CHUNK_SIGNATURE);
	put_u32(writer, id);
	put_u32(writer, count);
	for (size_t i = 0; i < count; i++)
		put_parameter(writer, &parameters[i]);
	if (has_errno || nr_fields)
		put_u32(writer, has_errno ? SIGNATURE_HAS_ERRNO : 0);
	if (nr_fields)
		put_u32(writer, nr_fields);
	for (size_t i = 0; i < nr_fields; i++)
		put_parameter(writer, &parameters[count + i]);
	err = close_chunk(writer);
	for (size_t i = 0; i < count + nr_fields && !err; i++) {
		if (parameters[i].nr_enumerators)
			err = write_enumerators(writer, id, i, &parameters[i]);
	}
	return err;
}

int trace_writer__selection(struct trace_writer *writer, char *const *options, size_t count)
{
	open_chunk(writer, CHUNK_SELECTION);
	for (size_t i = 0; i < count && writer->used - writer->chunk < CHUNK_MAX_SIZE / 2; i++)
		put_string(writer, options[i]);
	return close_chunk(writer);
}

int trace_writer__source(struct trace_writer *writer, const struct trace_source *source)
{
	open_chunk(writer, CHUNK_SOURCE);
	put_u32(writer, source->id);
	put_u32(writer, source->principal);
	put_u32(writer, source->flags);
	for (u32 i = 0; i < source->nr_names && writer->used - writer->chunk < CHUNK_MAX_SIZE / 2; i++)
		put_string(writer, source->names[i]);
	return close_chunk(writer);
}

int trace_writer__caveat(struct trace_writer *writer, const struct trace_caveat *caveat)
{
	u32 next = 0;
	int err;

	do {
		open_chunk(writer, CHUNK_CAVEAT);
		put_u32(writer, caveat->kind);
		put_string(writer, caveat->file);
		put_string(writer, caveat->reason);
		while (next < caveat->nr_names && writer->used - writer->chunk < CHUNK_MAX_SIZE / 2)
			put_string(writer, caveat->names[next++]);
		err = close_chunk(writer);
	} while (!err && next < caveat->nr_names);
	return err;
}

/* As many chunks as it takes, each with the same @head and then some of the @ids. */
static int write_id_lists(struct trace_writer *writer, enum chunk_type type, const void *head,
			  size_t head_size, const u32 *ids, size_t count)
{
	int err = 0;

	for (size_t done = 0, part; done < count && !err; done += part) {
		part = min(count - done, CHUNK_MAX_SIZE / 2 / sizeof(*ids));
		open_chunk(writer, type);
		put(writer, head, head_size);
		put_u32(writer, part);
		put(writer, ids + done, part * sizeof(*ids));
		err = close_chunk(writer);
	}
	return err;
}

int trace_writer__costs(struct trace_writer *writer, struct call_cost cost, const u32 *ids,
			size_t count)
{
	u32 head[] = { cost.inside_ps, cost.outside_ps };

	return write_id_lists(writer, CHUNK_COSTS, head, sizeof(head), ids, count);
}

int trace_writer__drop(struct trace_writer *writer, const struct trace_drop *drop)
{
	u32 head[] = { drop->time, drop->time >> 32, drop->budget_ppm };

	return write_id_lists(writer, CHUNK_DROPPED, head, sizeof(head), drop->ids, drop->count);
}

int trace_writer__turns(struct trace_writer *writer, const struct turn *turns, size_t count)
{
	int err = 0;

	for (const struct turn *turn = turns; turn < turns + count && !err; turn++) {
		u32 element[] = {
			turn->start, turn->start >> 32, turn->end, turn->end >> 32, 0,
			min(turn->ran, (u64)~0U),
		};

		err = trace_writer__element(writer, CHUNK_TURNS, 0, element, sizeof(element));
	}
	return err;
}

int trace_writer__thread_of(struct trace_writer *writer, u32 process, u32 tid, const char *name)
{
	open_chunk(writer, CHUNK_THREAD);
	put_u32(writer, tid);
	put_string(writer, name);
	if (process)
		put_u32(writer, process);
	return close_chunk(writer);
}

int trace_writer__thread(struct trace_writer *writer, u32 tid, const char *name)
{
	return trace_writer__thread_of(writer, 0, tid, name);
}

int trace_writer__process(struct trace_writer *writer, const struct trace_process *process)
{
	open_chunk(writer, CHUNK_PROCESS);
	put_u32(writer, process->pid);
	put_u32(writer, process->parent);
	put_u32(writer, process->own_pid);
	put_u32(writer, process->origin);
	put_u32(writer, process->fate);
	put_u64(writer, process->time);
	put_string(writer, process->command);
	put_string(writer, process->problem);
	return close_chunk(writer);
}

int trace_writer__stream(struct trace_writer *writer, u32 stream, u32 process)
{
	open_chunk(writer, CHUNK_STREAM);
	put_u32(writer, stream);
	put_u32(writer, process);
	return close_chunk(writer);
}

int trace_writer__exit(struct trace_writer *writer, u32 pid, enum trace_end_reason reason, u32 status)
{
	open_chunk(writer, reason == TRACE_END_TARGET_GONE ? CHUNK_GONE : CHUNK_EXIT);
	put_u32(writer, pid);
	put_u32(writer, reason);
	put_u32(writer, status);
	return close_chunk(writer);
}

int trace_writer__chunk(struct trace_writer *writer, u32 type, const void *head, size_t head_size,
			const void *bytes, size_t size)
{
	open_chunk(writer, type);
	put(writer, head, head_size);
	put_u32(writer, size);
	put(writer, bytes, size);
	put(writer, "\0\0\0", -size % 4);
	return close_chunk(writer);
}

static void put_events(struct trace_writer *writer, u32 stream, const u16 *records, size_t size)
{
	struct reading_span span = {};
	struct sync_note sync;

	if (!is_note(records, NOTE_SYNC) ||
	    !record_makes_sense(records, records + size / sizeof(u16))) {
		container__events(writer->container, stream, records, size, NULL);
		return;
	}
	sync = sync_note_at(records);
	span.until = sync.time;
	if (sync.nr_calls < sync.depth)
		span.from = sync.nr_calls ? sync_call_at(records, 0).time ?: 1 : 1;
	container__events(writer->container, stream, records, size, &span);
}

/* How many bytes come before the last sync note that begins within @size. 0 if none does. */
static size_t up_to_last_sync(const u16 *records, size_t size)
{
	const u16 *end = records + size / sizeof(u16), *last = records;

	for (const u16 *next = records; next < end && !record_is_cut(next, end);
	     next += record_size(next)) {
		if (is_note(next, NOTE_SYNC))
			last = next;
	}
	return (last - records) * sizeof(u16);
}

int trace_writer__events(struct trace_writer *writer, u32 stream, const void *words, size_t size)
{
	seal_chunk(writer);
	while (size && !writer->err) {
		bool first = writer->max_size && !map__find(&writer->streams, stream);
		s64 besides = (s64)sizeof(struct chunk_header) + (first ? LOSS_SIZE : 0);
		size_t piece = min(size, CHUNK_MAX_SIZE);
		s64 fits = ALIGN_DOWN(room(writer, besides + (s64)ALIGN(piece, 4)) - besides, 4);

		if (fits < 4) {
			writer->err = -EFBIG;
			break;
		}
		if (first)
			map__insert(&writer->streams, stream);
		if (fits < (s64)piece) {
			/* Once a part is compressed, there is room for more. */
			piece = writer->compresses ? up_to_last_sync(words, fits) : 0;
			if (!piece) {
				piece = fits;
				writer->err = -EFBIG;
			}
		}
		put_events(writer, stream, words, piece);
		words = (const u8 *)words + piece;
		size -= piece;
	}
	return file_error(writer);
}

/* Sees to it that a chunk of @type is open, and has room for one more element. */
static int open_array(struct trace_writer *writer, enum chunk_type type, u32 stream,
		      u32 element_size)
{
	bool is_open = writer->open_type == type && writer->open_stream == stream &&
		       writer->element_size == element_size &&
		       writer->used - writer->chunk < ARRAY_LIMIT;
	s64 wanted = element_size + (is_open ? 0 : ARRAY_HEADER_SIZE);

	if (!writer->err && room(writer, wanted) < wanted)
		writer->err = -EFBIG;
	if (!writer->err && !is_open) {
		open_chunk(writer, type);
		writer->open_stream = stream;
		writer->element_size = element_size;
		put_u32(writer, element_size);
	}
	return writer->err;
}

int trace_writer__element(struct trace_writer *writer, u32 type, u32 process, const void *element,
			  u32 size)
{
	if (open_array(writer, type, process, size))
		return writer->err;
	put(writer, element, size);
	return file_error(writer);
}

int trace_writer__probe_of(struct trace_writer *writer, u32 process,
			   const struct trace_probe *probe)
{
	if (open_array(writer, CHUNK_PROBES, process, PROBE_SIZE))
		return writer->err;
	put_u64(writer, probe->time);
	put_u64(writer, probe->stack);
	put_u32(writer, probe->tid);
	put_u32(writer, probe->function);
	return file_error(writer);
}

int trace_writer__probe(struct trace_writer *writer, const struct trace_probe *probe)
{
	return trace_writer__probe_of(writer, 0, probe);
}

int trace_writer__announce_switches(struct trace_writer *writer)
{
	open_chunk(writer, CHUNK_SWITCHES);
	put_u32(writer, SWITCH_SIZE);
	return close_chunk(writer);
}

int trace_writer__switch(struct trace_writer *writer, const struct trace_switch *record)
{
	if (open_array(writer, CHUNK_SWITCHES, 0, SWITCH_SIZE))
		return writer->err;
	put_u64(writer, record->out);
	put_u64(writer, record->in);
	put_u32(writer, record->tid);
	put_u32(writer, record->flags);
	return file_error(writer);
}

int trace_writer__lose_switches(struct trace_writer *writer, u64 time)
{
	struct trace_switch record = { .out = time, .in = time, .flags = SWITCH_AFTER_LOSS };

	return trace_writer__switch(writer, &record);
}

int trace_writer__kernel_sources(struct trace_writer *writer, u32 sources, const char *method,
				 const char *remark, const char *syscall_names)
{
	open_chunk(writer, CHUNK_KERNEL_SOURCES);
	put_u32(writer, sources);
	put_string(writer, method);
	put_string(writer, remark);
	put_string(writer, syscall_names);
	return close_chunk(writer);
}

int trace_writer__flight(struct trace_writer *writer, const struct trace_flight *flight)
{
	open_chunk(writer, CHUNK_FLIGHT);
	put_u32(writer, flight->cause);
	put_u32(writer, flight->function);
	put_u32(writer, flight->tid);
	put_u32(writer, flight->flags);
	put_u64(writer, flight->duration_ns);
	put_u64(writer, flight->limit_ns);
	put_u64(writer, flight->complete_from);
	put_u64(writer, flight->forgotten);
	put_u64(writer, flight->tracer_ns);
	if (flight->condition) {
		put_u64(writer, flight->start);
		put_string(writer, flight->condition);
	}
	return close_chunk(writer);
}

int trace_writer__stall(struct trace_writer *writer, const struct trace_stall *stall)
{
	open_chunk(writer, CHUNK_STALL);
	put_u64(writer, stall->start);
	put_u64(writer, stall->end);
	put_u32(writer, stall->tid);
	put_u32(writer, stall->process);
	return close_chunk(writer);
}

int trace_writer__alive(struct trace_writer *writer, u64 time, u32 process, const u32 *tids,
			size_t count)
{
	count = min(count, (size_t)CHUNK_MAX_SIZE / 2 / sizeof(*tids));
	open_chunk(writer, CHUNK_ALIVE);
	put_u64(writer, time);
	put_u32(writer, process);
	put_u32(writer, count);
	put(writer, tids, count * sizeof(*tids));
	return close_chunk(writer);
}

int trace_writer__window(struct trace_writer *writer, u64 start_ns, u64 length_ns)
{
	open_chunk(writer, CHUNK_WINDOW);
	put_u64(writer, start_ns);
	put_u64(writer, length_ns);
	return close_chunk(writer);
}

int trace_writer__mark(struct trace_writer *writer, u64 time)
{
	open_chunk(writer, CHUNK_MARK);
	put_u64(writer, time);
	return close_chunk(writer) ?: flush(writer);
}

/*
 * Under a size limit no room was held back for a stream that is not in the
 * file. It has no notes either, so its loss can be counted as lost elsewhere.
 */
static bool is_listed(const struct trace_writer *writer, const struct trace_stream_loss *loss)
{
	return (loss->calls || loss->unreported_exits) &&
	       (!writer->max_size || map__find(&writer->streams, loss->stream));
}

static void put_end(struct trace_writer *writer, const struct trace_end *end)
{
	u32 flags = (end->uncounted ? END_UNCOUNTED : 0) | (end->overwritten ? END_OVERWRITTEN : 0);
	u64 lost_elsewhere = end->lost_elsewhere;
	u32 nr_listed = 0;

	for (u32 i = 0; i < end->nr_losses; i++) {
		if (is_listed(writer, &end->losses[i]) && nr_listed < MAX_LOSSES)
			nr_listed++;
		else
			lost_elsewhere += end->losses[i].calls;
	}
	open_chunk(writer, CHUNK_END);
	put_u32(writer, end->reason);
	put_u32(writer, end->status);
	put_u64(writer, end->time);
	put_u64(writer, lost_elsewhere);
	put_u32(writer, LOSS_SIZE);
	put_u32(writer, nr_listed);
	for (const struct trace_stream_loss *loss = end->losses; nr_listed; loss++) {
		if (!is_listed(writer, loss))
			continue;
		put_u32(writer, loss->stream);
		put_u32(writer, loss->unreported_exits);
		put_u64(writer, loss->calls);
		nr_listed--;
	}
	if (flags)
		put_u32(writer, flags);
}

static void trace_writer__free(struct trace_writer *writer)
{
	if (writer->container)
		container__free(writer->container);
	map__clear(&writer->streams);
	free(writer->buffer);
	free(writer);
}

int trace_writer__finish(struct trace_writer *writer, const struct trace_end *end)
{
	size_t payload = sizeof(struct chunk_header);
	int err, close_err;

	/* Under a size limit only the end is sure to fit, and that says that calls are missing. */
	if (end->unjudged) {
		open_chunk(writer, CHUNK_UNJUDGED);
		put_u64(writer, end->unjudged);
		close_chunk(writer);
	}
	put_end(writer, end);
	container__end(writer->container, writer->buffer + payload, writer->used - payload,
		       writer->max_size);
	backlog__flush(writer->backlog);
	err = backlog__finish(writer->backlog);
	close_err = outfile__close(writer->file);
	trace_writer__free(writer);
	return err ?: close_err;
}

void trace_writer__commit(struct trace_writer *writer, struct backlog_options backlog)
{
	if (!writer->file)
		return;
	outfile__commit(writer->file);
	backlog__start(writer->backlog, backlog);
}

void trace_writer__discard(struct trace_writer *writer)
{
	if (writer->file) {
		backlog__finish(writer->backlog);
		outfile__discard(writer->file);
	}
	trace_writer__free(writer);
}
