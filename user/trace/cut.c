// SPDX-License-Identifier: GPL-2.0
/*
 * One rule covers every chunk but events, probes and marks, of any type that there is or will be.
 * Of a timed chunk, the elements are copied that overlap the window and are about a chosen thread
 * or about all. Any other chunk describes the recording, and is copied as it is, unless it is about
 * the heap of a process that is not chosen.
 */
#include "trace/cut-probes.h"
#include "trace/heap.h"
#include "trace/index.h"
#include "trace/window.h"
#include "util/alloc.h"
#include "util/log.h"

struct trace_cutter {
	struct cut_output output;
	struct map streams;
	struct cut_probes probes;
	struct trace_stream_loss *losses;
	u32 nr_losses;
	u32 version;
	u64 last_mark;
	bool has_begun;		/* the copy says what it was cut to */
	bool needs_mark;	/* as in trace/index.c */
	bool has_hardware;
};

/* Only at the first events is the window certain: the input may have one of its own. */
static void begin(struct trace_cutter *cutter)
{
	const struct cut_output *output = &cutter->output;
	const struct time_window *window = &output->trace->window;
	char *options[2];
	size_t count = 0;

	if (cutter->has_begun)
		return;
	cutter->has_begun = true;
	if (window->given)
		trace_writer__window(output->writer, window->start_ns, window->length_ns);
	if (output->choice.pid)
		options[count++] = str_format("-p %u", output->choice.pid);
	if (output->choice.tid)
		options[count++] = str_format("--thread %u", output->choice.tid);
	if (count)
		trace_writer__selection(output->writer, options, count);
	while (count)
		free(options[--count]);
}

static struct cut_stream *get_stream(struct trace_cutter *cutter, u32 id)
{
	struct map_entry *entry = map__get(&cutter->streams, id);

	entry->pointer = entry->pointer ?: cut_stream__new(&cutter->output, id, cutter->version);
	return entry->pointer;
}

static void open_all(struct trace_cutter *cutter)
{
	map__for_each(&cutter->streams, entry)
		cut_stream__open(entry->pointer);
	cut_probes__open(&cutter->probes, &cutter->output);
}

/* The calls that are open at the window's start are written late, so no earlier mark holds. */
static void take_mark(struct trace_cutter *cutter, u64 reading)
{
	const struct time_window *window = &cutter->output.trace->window;
	u64 time = trace__time(cutter->output.trace, reading);

	if (time < window->from) {
		open_hits__settle(&cutter->probes.early, reading);
		if (cutter->needs_mark)
			trace_writer__mark(cutter->output.writer, 0);
	} else if (!window->given || cutter->last_mark <= window->until) {
		open_all(cutter);
		trace_writer__mark(cutter->output.writer, reading);
	}
	cutter->last_mark = max(cutter->last_mark, time);
	cutter->needs_mark = false;
}

static bool takes_element(const struct trace_cutter *cutter, const struct chunk *chunk,
			  const void *element)
{
	const struct trace *trace = cutter->output.trace;
	const struct member *member = trace__member(trace, chunk->stream);
	struct reading_span span = timed_element__span(chunk->type, element);
	struct cut_choice choice = cutter->output.choice;
	struct timed_element head;

	memcpy(&head, element, sizeof(head));
	/* explain follows a wait into other threads, and takes one with no events for running. */
	if (!head.tid || span.until == ~0ULL || chunk->type == CHUNK_KERNEL_EVENTS)
		choice.tid = 0;
	if (!member)
		choice.pid = 0;
	return trace__overlaps(trace, span.from, span.until) &&
	       cut_choice__takes(choice, trace, member, head.tid);
}

static void take_timed(struct trace_cutter *cutter, const struct chunk *chunk, u32 element_size)
{
	for (size_t at = sizeof(element_size); at < chunk->size; at += element_size) {
		if (takes_element(cutter, chunk, chunk->payload + at))
			trace_writer__element(cutter->output.writer, chunk->type, chunk->stream,
					      chunk->payload + at, element_size);
	}
}

static void take_losses(struct trace_cutter *cutter, struct fields fields)
{
	u32 size, count;

	fields__take(&fields, END_HEAD_SIZE);
	size = fields__u32(&fields);
	for (count = fields__u32(&fields); count; count--) {
		struct fields element = fields__take(&fields, size);
		struct trace_stream_loss loss;

		loss.stream = fields__u32(&element);
		loss.unreported_exits = fields__u32(&element);
		loss.calls = fields__u64(&element);
		if (cut_stream__take_loss(get_stream(cutter, loss.stream), &loss))
			*array_append(cutter->losses, cutter->nr_losses) = loss;
	}
}

/* Its chunks begin with its number. Allocations have no thread, so only the process decides. */
static bool takes_heap(struct trace_cutter *cutter, struct fields fields)
{
	const struct trace_heaps *heaps = cutter->output.trace->heaps;
	const struct map_entry *entry = heaps ? map__find(&heaps->by_number, fields__u32(&fields)) :
						NULL;
	struct cut_choice choice = cutter->output.choice;

	if (!choice.pid)
		return true;
	if (!entry || heaps->all[entry->number].pid != choice.pid)
		return false;
	cutter->output.has_chosen |= !choice.tid;
	return true;
}

static void take_description(struct trace_cutter *cutter, const struct chunk *chunk,
			     struct fields fields)
{
	if ((chunk->type == CHUNK_HEAP || chunk->type == CHUNK_HEAP_STACK ||
	     chunk->type == CHUNK_HEAP_PERIOD) && !takes_heap(cutter, fields))
		return;
	if (chunk->type == CHUNK_STREAM) {
		struct cut_stream *stream = get_stream(cutter, fields__u32(&fields));

		cut_stream__set_owner(stream,
				      trace__member(cutter->output.trace, fields__u32(&fields)));
	}
	trace_writer__verbatim(cutter->output.writer, chunk->type, chunk->stream, chunk->payload,
			       chunk->size);
	cutter->needs_mark = true;
}

static bool take_chunk(void *context, const struct chunk *chunk, bool resumes)
{
	struct fields fields = { .next = chunk->payload, .left = chunk->size };
	u32 type = chunk->type, element_size = 0;
	struct trace_cutter *cutter = context;

	if (is_timed_chunk(type) && chunk->size > sizeof(element_size))
		element_size = timed_chunk__element_size(type, chunk->payload, chunk->size);
	if (type == CHUNK_EVENTS || type == CHUNK_PROBES || type == CHUNK_END || element_size)
		begin(cutter);

	if (type == CHUNK_EVENTS)
		return cut_stream__take(get_stream(cutter, chunk->stream), chunk, resumes);
	if (type == CHUNK_PROBES)
		cut_probes__take(&cutter->probes, &cutter->output, chunk);
	else if (type == CHUNK_MARK)
		take_mark(cutter, fields__u64(&fields));
	else if (type == CHUNK_END)
		take_losses(cutter, fields);
	else if (element_size)
		take_timed(cutter, chunk, element_size);
	else if (type >= CHUNK_ETM_UNIT && type <= CHUNK_ETM_FROZEN_UNIT)
		cutter->has_hardware = true;
	else if (type && type != CHUNK_INDEX && type != CHUNK_WINDOW && type != CHUNK_LOCATOR &&
		 type != CHUNK_BUNDLE && type != CHUNK_PACKED_EVENTS)
		take_description(cutter, chunk, fields);
	return true;
}

static int check_choice(const struct trace_cutter *cutter)
{
	struct cut_choice choice = cutter->output.choice;

	if (cutter->output.has_chosen || (!choice.tid && !choice.pid))
		return 0;
	return log_error(ENOENT, "%s %u made no call in what was chosen\n"
			 "'sledtrace info' lists the processes and the threads",
			 choice.tid ? "thread" : "process", choice.tid ?: choice.pid);
}

/* The copy of a trace that has no end has one, which admits to that. */
static int finish(struct trace_cutter *cutter)
{
	struct trace_writer *writer = cutter->output.writer;
	const struct trace *trace = cutter->output.trace;
	struct trace_end end = trace->end;

	begin(cutter);
	open_all(cutter);
	if (!trace->has_end) {
		end.reason = TRACE_END_ERROR;
		trace_writer__caveat(writer, &(struct trace_caveat){
			.kind = CAVEAT_UNCOUNTED, .file = "",
			.reason = "this was cut from a trace that was cut off or damaged",
		});
	}
	if (cutter->has_hardware)
		log_warn("hardware trace cannot be cut, and is left out");
	end.losses = cutter->losses;
	end.nr_losses = cutter->nr_losses;
	return trace_writer__finish(writer, &end);
}

int cut_trace(struct trace_reader *reader, struct trace *trace, struct cut_choice choice,
	      const char *path)
{
	struct trace_cutter cutter = {
		.output = { .trace = trace, .choice = choice },
		.version = trace_reader__version(reader),
	};
	int err = trace_writer__create(path, (struct trace_storage){ .compress = true },
				       &cutter.output.writer);

	if (err) {
		trace_reader__close(reader);
		return err;
	}
	trace_reader__sift(reader, trace, (struct chunk_tap){ take_chunk, &cutter });
	err = trace__check_window(trace) ?: check_choice(&cutter);
	if (err)
		trace_writer__discard(cutter.output.writer);
	else
		err = finish(&cutter);
	map__for_each(&cutter.streams, entry)
		cut_stream__free(entry->pointer);
	map__clear(&cutter.streams);
	cut_probes__free(&cutter.probes);
	framer__free(&cutter.output.framer);
	free(cutter.losses);
	return err;
}
