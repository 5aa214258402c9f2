// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "trace/annotations.h"
#include "trace/format.h"
#include "trace/heap.h"
#include "trace/reader.h"
#include "trace/seek.h"
#include "trace/stream.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

/* trace__scale() multiplies a remainder by 10^9, in 64 bits. */
#define MAX_CLOCK_HZ	(~0ULL / NSEC_PER_SEC)

struct trace_reader {
	struct chunks *chunks;
	struct trace *trace;
	struct map streams;
	struct merge merge;
	struct seeker *seeker;
	struct map hit_later;	/* by index: the threads that have a hit past the window */
	struct chunk_tap tap;
	u64 last_mark;
	bool has_info, has_events;
};

/* Each of these returns false if the chunk makes no sense. */
typedef bool (*chunk_parser)(struct trace_reader *reader, const struct chunk *chunk,
			     struct fields *fields);

static bool parse_info(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
		       struct fields *fields)
{
	struct trace_info info;

	info.pid = fields__u32(fields);
	info.machine = fields__u32(fields);
	info.address_bits = fields__u32(fields);
	info.clock_hz = fields__u64(fields);
	if (info.clock_hz > MAX_CLOCK_HZ ||
	    (reader->has_info && info.clock_hz != reader->trace->info.clock_hz))
		return false;
	info.resolution_ps = fields__u64(fields);
	info.overhead_ps = fields__u64(fields);
	info.start = fields__u64(fields);
	info.start_unix_ns = fields__u64(fields);
	info.stall_ns = fields__u64(fields);
	info.command = fields__string(fields, NULL);
	info.kernel = fields__string(fields, NULL);
	info.attach = fields__string(fields, NULL);
	info.transport = fields__string(fields, NULL);
	info.clock = fields__string(fields, NULL);
	info.counts_instructions = fields->left >= sizeof(u32) &&
				   (fields__u32(fields) & INFO_COUNTS_INSTRUCTIONS);
	if (!reader->has_info && info.counts_instructions)
		reader->trace->unit = TRACE_UNIT_INSTRUCTIONS;
	trace__set_info(reader->trace, &info);
	window__place(reader->trace);
	reader->has_info = true;
	return true;
}

static bool parse_object(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			 struct fields *fields)
{
	struct trace *trace = reader->trace;
	struct trace_object *object = array_append(trace->objects, trace->nr_objects);

	object->bias = fields__u64(fields);
	object->entry = fields__u64(fields);
	object->path = fields__string(fields, NULL);
	object->build_id = (u8 *)fields__string(fields, &object->build_id_size);
	object->checksum = fields->left >= sizeof(u64) ? fields__u64(fields) : 0;
	return true;
}

static void expect_probes(struct trace_reader *reader)
{
	reader->merge.needed = true;
	reader->merge.has_probes = true;
}

static bool parse_function(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			   struct fields *fields)
{
	struct trace_function record;

	record.id = fields__u32(fields);
	record.object = fields__u32(fields);
	if (record.object >= reader->trace->nr_objects || trace__function(reader->trace, record.id))
		return false;
	record.address = fields__u64(fields);
	record.size = fields__u64(fields);
	record.name = fields__string(fields, NULL);
	record.method = fields__string(fields, NULL);
	record.flags = fields->left >= sizeof(u32) ? fields__u32(fields) : 0;
	if (!strcmp(record.method, "uprobe"))
		expect_probes(reader);
	trace__add_function(reader->trace, &record);
	return true;
}

static bool parse_thread(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			 struct fields *fields)
{
	u32 tid = fields__u32(fields);
	char *name = fields__string(fields, NULL);
	u32 process = fields->left >= sizeof(u32) ? fields__u32(fields) : 0;

	trace__name_thread(reader->trace, trace__member(reader->trace, process), tid, name);
	return true;
}

static struct stream_decoder *get_stream(struct trace_reader *reader, u32 id)
{
	struct map_entry *entry = map__get(&reader->streams, id);

	if (!entry->pointer)
		entry->pointer = stream__new(reader->trace, &reader->merge,
					     chunks__version(reader->chunks));
	return entry->pointer;
}

static bool parse_process(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			  struct fields *fields)
{
	struct trace_process record;

	record.pid = fields__u32(fields);
	record.parent = fields__u32(fields);
	record.own_pid = fields__u32(fields);
	record.origin = fields__u32(fields);
	record.fate = fields__u32(fields);
	record.time = fields__u64(fields);
	record.command = fields__string(fields, NULL);
	record.problem = fields__string(fields, NULL);
	trace__add_member(reader->trace, &record);
	return true;
}

static bool parse_stream(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			 struct fields *fields)
{
	u32 id = fields__u32(fields);
	struct member *owner = trace__member(reader->trace, fields__u32(fields));

	if (!reader->has_info || !owner)
		return false;
	stream__set_owner(get_stream(reader, id), owner);
	return true;
}

static bool parse_exit(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
		       struct fields *fields)
{
	u32 pid = fields__u32(fields), reason = fields__u32(fields), status = fields__u32(fields);

	trace__end_member(reader->trace, pid, reason, status);
	return true;
}

static bool parse_window(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			 struct fields *fields)
{
	u64 start_ns = fields__u64(fields), length_ns = fields__u64(fields);

	if (reader->trace->nr_threads || reader->has_events)
		return false;
	trace__narrow(reader->trace, start_ns, length_ns);
	return true;
}

/* Only at the first events or hits is it certain where the window lies. */
static void begin_events(struct trace_reader *reader)
{
	if (!reader->has_events && reader->trace->window.given)
		reader->seeker = seeker__new(reader->chunks, reader->trace);
	reader->has_events = true;
}

static bool parse_events(struct trace_reader *reader, const struct chunk *chunk,
			 struct fields *fields __maybe_unused)
{
	enum seek_verdict verdict;
	bool wants_more;

	if (!reader->has_info || chunk->size % (trace_reader__version(reader) == 1 ? 4 : 2))
		return false;
	begin_events(reader);
	verdict = reader->seeker ? seeker__judge(reader->seeker, chunk) : SEEK_DECODE;
	if (verdict == SEEK_SKIP)
		return true;
	if (reader->tap.take)
		wants_more = reader->tap.take(reader->tap.context, chunk, verdict == SEEK_RESUME);
	else
		wants_more = stream__decode(get_stream(reader, chunk->stream), chunk->payload,
					    chunk->size, verdict == SEEK_RESUME);
	if (reader->seeker && !wants_more)
		seeker__end_stream(reader->seeker, chunk->stream);
	return true;
}

static bool has_marked_window(const struct trace_reader *reader)
{
	return reader->trace->window.given && reader->last_mark > reader->trace->window.until;
}

/* Of a thread's hits past the window only the earliest counts, and none is applied before the end. */
static void add_hit(struct trace_reader *reader, struct thread *thread, struct merge_step step)
{
	const struct time_window *window = &reader->trace->window;

	if (step.time < window->hits_from)
		return;
	if (window->given && step.time > window->until &&
	    map__get(&reader->hit_later, thread->index)->number++ && has_marked_window(reader))
		return;
	merge__add(&reader->merge, thread, step);
}

static bool parse_probe(struct trace_reader *reader, struct member *member, struct fields fields)
{
	struct merge_step step = { .kind = STEP_PROBE_RETURN };
	u32 tid, id;

	step.time = trace__time(reader->trace, fields__u64(&fields));
	step.large = fields__u64(&fields);
	tid = fields__u32(&fields);
	id = fields__u32(&fields);
	if (id != TRACE_PROBE_RETURN) {
		step.kind = id & ENTRY_NO_EXIT ? STEP_PROBE_ENTRY_ONLY : STEP_PROBE_ENTER;
		step.function = trace__function(reader->trace, id & ~ENTRY_NO_EXIT);
		if (!step.function)
			return false;
	}
	add_hit(reader, trace__thread(reader->trace, member, tid, 0), step);
	return true;
}

static bool parse_probes(struct trace_reader *reader, const struct chunk *chunk,
			 struct fields *fields)
{
	struct member *member = trace__member(reader->trace, chunk->stream);
	u32 size = fields__u32(fields);

	if (!reader->has_info || size < PROBE_SIZE || fields->left % size)
		return false;
	expect_probes(reader);
	begin_events(reader);
	while (fields->left && !reader->tap.take) {
		if (!parse_probe(reader, member, fields__take(fields, size)))
			return false;
	}
	return true;
}

/* Marks past a window must not change the order of calls, since the index passes over most. */
static bool parse_mark(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
		       struct fields *fields)
{
	u64 time = trace__time(reader->trace, fields__u64(fields));

	reader->trace->nr_marks++;
	if (reader->has_info) {
		reader->trace->last_time = max(reader->trace->last_time, time);
		if (!has_marked_window(reader)) {
			merge__advance(&reader->merge, reader->trace, time);
			kernel__mark(reader->trace, time);
		}
		reader->last_mark = max(reader->last_mark, time);
	}
	if (reader->trace->visitor.mark)
		reader->trace->visitor.mark(reader->trace->visitor.context);
	return true;
}

static void parse_loss(struct trace_reader *reader, struct fields fields)
{
	struct stream_decoder *stream = get_stream(reader, fields__u32(&fields));
	u32 exits = fields__u32(&fields);

	/* At the size limit a stream stops early, and the exits belong to a later stack. */
	if (reader->trace->end.reason == TRACE_END_MAX_SIZE)
		exits = 0;
	stream__last_gap(stream, fields__u64(&fields), exits);
}

static bool parse_end(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
		      struct fields *fields)
{
	struct trace *trace = reader->trace;
	struct trace_end end = {};
	u32 size, count, flags;

	end.reason = fields__u32(fields);
	end.status = fields__u32(fields);
	end.time = fields__u64(fields);
	end.lost_elsewhere = fields__u64(fields);
	size = fields__u32(fields);
	count = fields__u32(fields);
	if (fields->overrun || size < LOSS_SIZE || count > fields->left / size)
		return false;

	trace->end = end;
	trace->has_end = true;
	trace->lost += end.lost_elsewhere;
	if (reader->has_info)
		trace->last_time = max(trace->last_time, trace__time(trace, end.time));
	map__for_each(&reader->streams, entry) {
		if (end.reason != TRACE_END_MAX_SIZE)
			stream__expect_whole(entry->pointer);
	}
	while (count--)
		parse_loss(reader, fields__take(fields, size));
	flags = fields->left >= sizeof(u32) ? fields__u32(fields) : 0;
	trace->end.uncounted = flags & END_UNCOUNTED;
	if (flags & END_OVERWRITTEN) {
		log_warn("the process overwrote a ring, so events may be missing or wrong");
		trace->damaged = true;
	}
	return true;
}

static bool parse_annotation(struct trace_reader *reader, const struct chunk *chunk,
			     struct fields *fields)
{
	switch (chunk->type) {
	case CHUNK_SIGNATURE:
		return annotations__signature(reader->trace, fields);
	case CHUNK_ENUMERATORS:
		return annotations__enumerators(reader->trace, fields);
	case CHUNK_SELECTION:
		return annotations__selection(reader->trace, fields);
	case CHUNK_SOURCE:
		return annotations__source(reader->trace, fields);
	case CHUNK_CAVEAT:
		return annotations__caveat(reader->trace, fields);
	case CHUNK_COSTS:
		return reader->has_info && annotations__costs(reader->trace, fields);
	case CHUNK_DROPPED:
		return reader->has_info && annotations__dropped(reader->trace, fields);
	case CHUNK_UNJUDGED:
		return annotations__unjudged(reader->trace, fields);
	case CHUNK_TURNS:
		return reader->has_info && annotations__turns(reader->trace, fields);
	case CHUNK_KERNEL_SOURCES:
		return reader->has_info && kernel__parse_sources(reader->trace, &reader->merge, fields);
	case CHUNK_KERNEL_EVENTS:
		return kernel__parse_events(reader->trace, &reader->merge, fields);
	case CHUNK_STALL:
		return reader->has_info && annotations__stall(reader->trace, fields);
	case CHUNK_ALIVE:
		return reader->has_info && annotations__alive(reader->trace, fields);
	case CHUNK_SWITCHES:
		return reader->has_info && annotations__switches(reader->trace, &reader->merge, fields);
	default:
		return reader->has_info && annotations__flight(reader->trace, fields);
	}
}

static bool parse_heap(struct trace_reader *reader, const struct chunk *chunk, struct fields *fields)
{
	return reader->has_info && trace__parse_heap(reader->trace, chunk->type, fields);
}

static bool parse_hardware(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			   struct fields *fields __maybe_unused)
{
	log_info("'%s' is hardware trace, which cannot be decoded from a pipe\nsave it to a file",
		 chunks__name(reader->chunks));
	return false;
}

static bool parse_frozen(struct trace_reader *reader, const struct chunk *chunk __maybe_unused,
			 struct fields *fields __maybe_unused)
{
	if (!reader->trace->hardware)
		reader->trace->hardware = str_copy("hardware trace is left out: replay and the chrome format show it, from a file and without --time");
	return true;
}

static void name_functions(struct trace *trace)
{
	if (trace->namer)
		trace->namer->catch_up(trace->namer, trace);
}

static bool describes_functions(u32 type)
{
	return type == CHUNK_OBJECT || type == CHUNK_FUNCTION || type == CHUNK_SIGNATURE ||
	       type == CHUNK_ENUMERATORS || type == CHUNK_SOURCE;
}

static bool parse_chunk(struct trace_reader *reader, const struct chunk *chunk)
{
	static const chunk_parser parsers[] = {
		[CHUNK_INFO] = parse_info,
		[CHUNK_OBJECT] = parse_object,
		[CHUNK_FUNCTION] = parse_function,
		[CHUNK_THREAD] = parse_thread,
		[CHUNK_EVENTS] = parse_events,
		[CHUNK_PROBES] = parse_probes,
		[CHUNK_MARK] = parse_mark,
		[CHUNK_END] = parse_end,
		[CHUNK_PROCESS] = parse_process,
		[CHUNK_STREAM] = parse_stream,
		[CHUNK_EXIT] = parse_exit,
		[CHUNK_GONE] = parse_exit,
		[CHUNK_ETM_UNIT] = parse_hardware,
		[CHUNK_ETM_FROZEN_UNIT] = parse_frozen,
		[CHUNK_WINDOW] = parse_window,
		[CHUNK_SIGNATURE] = parse_annotation,
		[CHUNK_ENUMERATORS] = parse_annotation,
		[CHUNK_SELECTION] = parse_annotation,
		[CHUNK_SWITCHES] = parse_annotation,
		[CHUNK_FLIGHT] = parse_annotation,
		[CHUNK_CAVEAT] = parse_annotation,
		[CHUNK_SOURCE] = parse_annotation,
		[CHUNK_STALL] = parse_annotation,
		[CHUNK_ALIVE] = parse_annotation,
		[CHUNK_COSTS] = parse_annotation,
		[CHUNK_DROPPED] = parse_annotation,
		[CHUNK_UNJUDGED] = parse_annotation,
		[CHUNK_HEAP ... CHUNK_HEAP_PERIOD] = parse_heap,
		[CHUNK_TURNS] = parse_annotation,
		[CHUNK_KERNEL_SOURCES] = parse_annotation,
		[CHUNK_KERNEL_EVENTS] = parse_annotation,
	};
	struct fields fields = { .next = chunk->payload, .left = chunk->size };

	if (!describes_functions(chunk->type))
		name_functions(reader->trace);
	if (chunk->type >= ARRAY_SIZE(parsers) || !parsers[chunk->type])
		return true;
	return parsers[chunk->type](reader, chunk, &fields) && !fields.overrun;
}

static void read_chunks(struct trace_reader *reader)
{
	const char *name = chunks__name(reader->chunks);
	enum chunk_status status;
	struct chunk chunk;

	do {
		if (reader->seeker)
			seeker__advance(reader->seeker);
		status = chunks__next(reader->chunks, &chunk);
		if (status == CHUNK_WHOLE && !parse_chunk(reader, &chunk))
			status = CHUNK_DAMAGED;
		if (status == CHUNK_WHOLE && reader->tap.take && chunk.type != CHUNK_EVENTS)
			reader->tap.take(reader->tap.context, &chunk, false);
	} while (status == CHUNK_WHOLE && !reader->trace->has_end);

	name_functions(reader->trace);
	chunks__done(reader->chunks);
	if (status == CHUNK_WHOLE)
		reader->trace->has_sequel = chunks__expect_no_more(reader->chunks);
	else if (status == CHUNK_NO_MORE)
		log_warn("'%s' is cut off: using its whole chunks, the first %llu bytes",
			 name, chunk.offset);
	else if (status == CHUNK_DAMAGED)
		log_warn("'%s' is damaged after byte %llu: using only what comes before\n"
			 "copy or record it again", name, chunk.offset);
	else if (status == CHUNK_UNREADABLE)
		log_warn("cannot read '%s' after byte %llu (%s): using only what comes before",
			 name, chunk.offset, strerror(errno));
	if (status == CHUNK_DAMAGED || status == CHUNK_UNREADABLE)
		reader->trace->damaged = true;
}

static int wrap_chunks(struct chunks *chunks, struct trace_reader **reader)
{
	*reader = zalloc(1, sizeof(**reader));
	(*reader)->chunks = chunks;
	return 0;
}

int trace_reader__open(const char *path, struct trace_reader **reader)
{
	struct chunks *chunks;

	return chunks__open(path, &chunks) ?: wrap_chunks(chunks, reader);
}

int trace_reader__open_fd(int fd, const char *name, struct trace_reader **reader)
{
	struct chunks *chunks;

	return chunks__open_fd(fd, name, &chunks) ?: wrap_chunks(chunks, reader);
}

void trace_reader__set_hooks(struct trace_reader *reader, const struct read_hooks *hooks)
{
	chunks__set_hooks(reader->chunks, hooks);
}

u32 trace_reader__version(const struct trace_reader *reader)
{
	return chunks__version(reader->chunks);
}

bool trace_reader__would_wait(const struct trace_reader *reader)
{
	return chunks__would_wait(reader->chunks);
}

void trace_reader__close(struct trace_reader *reader)
{
	map__for_each(&reader->streams, entry)
		stream__free(entry->pointer);
	map__clear(&reader->streams);
	map__clear(&reader->hit_later);
	seeker__free(reader->seeker);
	chunks__close(reader->chunks);
	free(reader);
}

/* Whether a call that has no exit in the trace had none. */
static bool has_every_exit(const struct trace *trace)
{
	return trace->has_end && !trace->damaged && trace->end.reason != TRACE_END_MAX_SIZE &&
	       trace->end.reason != TRACE_END_ERROR;
}

static void finish_threads(struct trace *trace)
{
	struct thread **threads = zalloc(trace->nr_threads, sizeof(struct thread *));

	for (u32 i = 0; i < trace->nr_threads; i++)
		threads[i] = trace->threads[i];
	if (trace->window.given)
		window__sort_threads(threads, trace->nr_threads);
	for (u32 i = 0; i < trace->nr_threads; i++) {
		calls__outlast(threads[i], has_every_exit(trace));
		calls__finish(threads[i]);
		if (threads[i]->member)
			threads[i]->member->calls += threads[i]->calls;
	}
	free(threads);
}

void trace_reader__run(struct trace_reader *reader, struct trace *trace,
		       const struct trace_visitor *visitor)
{
	reader->trace = trace;
	trace->visitor = *visitor;
	read_chunks(reader);
	merge__finish(&reader->merge, trace, has_marked_window(reader) ||
		      (trace->has_end && trace->end.reason != TRACE_END_MAX_SIZE));
	/* A switch is told of when it ends, and a snapshot does not wait for that. */
	trace->switches.stopped |= trace->flight.cause == TRACE_FLIGHT_SIGNAL ||
				   trace->flight.cause == TRACE_FLIGHT_PROCESS_GONE;
	finish_threads(trace);
	/* Also if the trace is cut off before its end can say so. */
	trace->end.uncounted |= trace->nr_untraced > 0;
	for (u32 i = 0; i < trace->nr_caveats; i++)
		trace->end.uncounted |= trace->caveats[i].kind == CAVEAT_UNCOUNTED;
	if (trace->clock_steps)
		log_warn("time went backwards %llu time%s: the calls open then are not timed",
			 trace->clock_steps, plural(trace->clock_steps));
	trace_reader__close(reader);
}

void trace_reader__sift(struct trace_reader *reader, struct trace *trace, struct chunk_tap tap)
{
	reader->tap = tap;
	trace_reader__run(reader, trace, &(struct trace_visitor){});
}
