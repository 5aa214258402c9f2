// SPDX-License-Identifier: GPL-2.0
/* Makes a trace of what a flight recorder has kept. */
#include "backend/kernel/watch.h"
#include "record/flight/window-private.h"
#include "trace/framer.h"
#include "util/alloc.h"

#define OPENING_BATCH	2048

/* How many of the kept records go up to the last event whose thread has later switches forgotten. */
static size_t count_unexplained(const struct window *window, const struct kept_stream *stream)
{
	struct scanner place = { .at = stream->base.at };
	size_t seen = 0, count = 0;

	for (const struct window_block *block = stream->queue.oldest; block; block = block->next) {
		for (u32 i = block->first; i < block->used; i += record_size(&block->halves[i])) {
			const struct queue *switches = window->switches[place.at.tid % NR_SWITCH_QUEUES];

			scanner__step(&place, &block->halves[i]);
			seen++;
			if ((record_is_entry(&block->halves[i]) || record_is_end(&block->halves[i])) &&
			    switches && place.at.time < switches->forgotten_until)
				count = seen;
		}
	}
	scanner__free(&place);
	return count;
}

/* Without its switches, a call that waited would seem to have run. */
static void forget_unexplained(const struct window *window, struct kept_stream *stream)
{
	size_t count = count_unexplained(window, stream);

	for (struct window_block *block = stream->queue.oldest; block; block = block->next) {
		for (; count && block->first < block->used; count--) {
			scanner__step(&stream->base, &block->halves[block->first]);
			block->first += record_size(&block->halves[block->first]);
		}
	}
}

static bool has_forgotten_switches(const struct window *window)
{
	for (size_t i = 0; i < NR_SWITCH_QUEUES; i++) {
		if (window->switches[i] && window->switches[i]->forgotten_until)
			return true;
	}
	return false;
}

/* A loss of switches stops mattering once all the events from before it are forgotten. */
static bool reaches_back_to(const struct kept_stream *stream, u64 time)
{
	return stream->base.at.time < min(time, stream->head.scanner.at.time);
}

static int write_records(struct framer *framer, struct trace_writer *writer,
			 const struct kept_stream *stream, const u16 *records, const u16 *end)
{
	return framer__records(framer, writer, stream->index, records, (end - records) * sizeof(u16));
}

/* Leaves the reader of the trace in the state that the forgotten events would have. */
static int write_opening(struct framer *framer, struct trace_writer *writer,
			 const struct window *window, const struct kept_stream *stream)
{
	struct omissions omissions = { .call_overhead = window->call_overhead };
	const struct scanner *base = &stream->base;
	u16 records[OPENING_BATCH + 2 * MAX_OPENING_SIZE];
	u16 *next = put_thread_note(records, base->at.tid, base->at.level);
	u64 epoch = NO_EPOCH;
	int err = 0;

	if (!base->at.tid)
		return 0;
	if (base->at.lost)
		next = put_gap_note(next, base->at.lost, 0);
	for (u32 i = 0; i < base->depth && !err; i++) {
		next = put_opening(next, &omissions, &base->stack[i], i, &epoch);
		if (next > records + OPENING_BATCH) {
			err = write_records(framer, writer, stream, records, next);
			next = records;
		}
	}
	next = put_omission(next, &omissions, base->at.calls, base->at.overhead, base->depth);
	next = put_note_header(next, NOTE_FORGOTTEN, 0);
	next = put_epoch(next, base->at.epoch, &epoch);
	return err ?: write_records(framer, writer, stream, records, next);
}

static int write_block(const struct window *window, struct framer *framer,
		       struct trace_writer *writer, const struct window_block *block)
{
	int err = 0;

	if (block->queue->stream)
		return write_records(framer, writer, block->queue->stream,
				     block->halves + block->first, block->halves + block->used);
	for_each_timed(record, window, block)
		err = err ?: window->has_kernel_events ?
		      write_kernel_event(writer, (const void *)record) :
							 trace_writer__switch(writer, record);
	return err;
}

/* For each thread that the queue still has. With no events, it would seem to have been running. */
static int write_forgotten(const struct window *window, const struct queue *queue, u64 start,
			   struct trace_writer *writer)
{
	struct map told = {};
	int err = 0;

	for (const struct window_block *block = queue->oldest; block; block = block->next) {
		for_each_timed(record, window, block) {
			const struct kernel_head *kept = (const void *)record;
			struct kernel_head lost = {
				start, queue->forgotten_until, kept->tid, kept->pid, KERNEL_LOST,
				KERNEL_IS_FORGOTTEN, .eighths = sizeof(lost) / 8,
				.cpu = UNKNOWN_CPU,
			};

			if (!map__get(&told, (u64)kept->pid << 32 | kept->tid)->number++)
				err = err ?: write_kernel_event(writer, &lost);
		}
	}
	map__clear(&told);
	return err;
}

static int compare_births(const void *a, const void *b)
{
	return compare((*(const struct window_block *const *)a)->born,
		       (*(const struct window_block *const *)b)->born);
}

/* In the order of their births, the marks of that time are still true. */
static int write_blocks(const struct window *window, struct framer *framer,
			struct trace_writer *writer)
{
	const struct window_block **blocks = NULL;
	size_t count = 0;
	u64 mark = 0;
	int err = 0;

	for (size_t i = 0; i < window->nr_queues; i++) {
		for (const struct window_block *block = window->queues[i]->oldest; block;
		     block = block->next)
			*array_append(blocks, count) = block;
	}
	if (count)
		qsort(blocks, count, sizeof(const struct window_block *), compare_births);
	for (size_t i = 0; i < count && !err; i++) {
		if (blocks[i]->since > mark) {
			mark = blocks[i]->since;
			err = trace_writer__mark(writer, mark);
		}
		err = err ?: write_block(window, framer, writer, blocks[i]);
	}
	free(blocks);
	return err;
}

/* 0 for one that the file leaves out. */
static u32 number_in_file(const struct map *numbers, u32 process)
{
	const struct map_entry *entry = process ? map__find(numbers, process) : NULL;

	return entry ? entry->number : 0;
}

static int write_stalls(const struct alarm *alarm, const struct map *numbers,
			struct trace_writer *writer)
{
	int err = 0;

	for (size_t i = 0; i < alarm->nr_stalls && !err; i++) {
		struct trace_stall stall = alarm->stalls[i];

		stall.process = number_in_file(numbers, stall.process);
		if (stall.process || !alarm->stalls[i].process)
			err = trace_writer__stall(writer, &stall);
	}
	return err;
}

static int write_owner(struct trace_writer *writer, const struct kept_stream *stream,
		       const struct map *numbers)
{
	u32 process = number_in_file(numbers, stream->head.process);

	return process ? trace_writer__stream(writer, stream->index, process) : 0;
}

void window__charge_calls(struct window *window, const u64 *call_overhead)
{
	window->call_overhead = call_overhead;
}

int window__write(struct window *window, struct trace_flight flight, const struct map *numbers,
		  struct trace_writer *writer)
{
	bool lacks_switches = has_forgotten_switches(window), spans_loss = false;
	u64 start = flight.complete_from;
	struct framer framer = {};
	int err;

	flight.forgotten += window->dropped.calls;
	flight.complete_from = max(flight.complete_from, window->dropped.time + 1);
	map__for_each(&window->streams, entry) {
		struct kept_stream *stream = entry->pointer;

		if (lacks_switches)
			forget_unexplained(window, stream);
		spans_loss |= reaches_back_to(stream, window->switches_lost_until);
		flight.forgotten += stream->base.at.calls - stream->base.depth;
		flight.complete_from = max(flight.complete_from, stream->base.at.time + 1);
	}
	err = trace_writer__flight(writer, &flight) ?: write_stalls(window->alarm, numbers, writer);
	if (!err && spans_loss)
		err = trace_writer__lose_switches(writer, window->switches_lost_until);
	for (size_t i = 0; i <= QUEUE_OF_LOSSES && window->has_kernel_events; i++) {
		if (i != QUEUE_OF_RUNS && window->switches[i] &&
		    window->switches[i]->forgotten_until)
			err = err ?: write_forgotten(window, window->switches[i], start, writer);
	}
	map__for_each(&window->streams, entry)
		err = err ?: write_owner(writer, entry->pointer, numbers) ?:
		      write_opening(&framer, writer, window, entry->pointer);
	err = err ?: write_blocks(window, &framer, writer);
	map__for_each(&window->streams, entry) {
		struct kept_stream *stream = entry->pointer;

		if (!err && stream->head.scanner.damaged)
			err = framer__records(&framer, writer, stream->index, DAMAGE_NOTE, sizeof(DAMAGE_NOTE));
	}
	framer__free(&framer);
	return err;
}
