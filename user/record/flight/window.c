// SPDX-License-Identifier: GPL-2.0
#include "record/flight/window-private.h"
#include "util/alloc.h"

/* Small blocks let many threads have some, and large ones cost a busy thread less for each call. */
#define MIN_BLOCK_SIZE	(1U << 10)
#define MAX_BLOCK_SIZE	(32U << 10)
#define LEAST_SHARE	(4 * MIN_BLOCK_SIZE)

static size_t next_block_size(const struct queue *queue)
{
	size_t size = MIN_BLOCK_SIZE;

	while (size < MAX_BLOCK_SIZE && 16 * size <= queue->bytes)
		size *= 2;
	return size;
}

static size_t block_size(const struct window_block *block)
{
	return sizeof(*block) + block->capacity * sizeof(u16);
}

static void charge(struct window *window, struct queue *queue, ssize_t bytes)
{
	queue->bytes += bytes;
	window->bytes += bytes;
}

static void seal(struct window *window, struct window_block *block)
{
	if (!block->queue->stream || block->change)
		return;
	block->change = scanner__take_change(&block->queue->stream->head.scanner);
	charge(window, block->queue, (ssize_t)block->change->bytes);
}

static void forget_oldest(struct window *window, struct queue *queue)
{
	struct window_block *block = queue->oldest;

	seal(window, block);
	if (queue->stream) {
		charge(window, queue, -(ssize_t)block->change->bytes);
		scanner__apply_change(&queue->stream->base, block->change);
	} else {
		for_each_timed(record, window, block)
			queue->forgotten_until = max(queue->forgotten_until, record->in);
	}
	charge(window, queue, -(ssize_t)block_size(block));
	queue->oldest = block->next;
	if (!queue->oldest) {
		queue->newest = NULL;
		window->nr_filled--;
	}
	free(block);
}

static void free_queue(struct queue *queue)
{
	if (!queue->stream) {
		free(queue);
		return;
	}
	scanner__free(&queue->stream->head.scanner);
	scanner__free(&queue->stream->base);
	free(queue->stream);
}

/* For one that has ended and is empty. A damaged one stays, so that each file tells of it. */
static void drop_stream(struct window *window, struct kept_stream *stream)
{
	const struct scan_state *at = &stream->base.at;
	size_t i = 0;

	charge(window, &stream->queue, -(ssize_t)stream->queue.bytes);
	window->nr_ended--;
	if (stream->head.scanner.damaged)
		return;
	window->dropped.calls += at->calls;
	window->dropped.lost += at->lost;
	window->dropped.time = max(window->dropped.time, at->time);
	while (window->queues[i] != &stream->queue)
		i++;
	window->queues[i] = window->queues[--window->nr_queues];
	map__remove(&window->streams, stream->index);
	free_queue(&stream->queue);
}

/* A process's end is news, even if its last call is not. */
static u64 last_news(const struct queue *queue)
{
	return max(queue->oldest->touched, queue->ended_at);
}

/* A stream that has ended has no share. Those of many short processes would soon have it all. */
static struct queue *stalest_above(const struct window *window, size_t share)
{
	struct queue *stalest = NULL;

	for (size_t i = 0; i < window->nr_queues; i++) {
		struct queue *queue = window->queues[i];

		if (queue->bytes > (queue->has_ended ? 0 : share) &&
		    (!stalest || last_news(queue) < last_news(stalest)))
			stalest = queue;
	}
	return stalest;
}

/*
 * Half of the memory is shared out equally, so that a busy thread cannot push out a quiet one.
 * The rest goes to the latest events, whosever they are. If the least shares come to more than
 * that half, they must not leave the streams that have ended with nothing.
 */
static struct queue *next_to_forget(const struct window *window, size_t bytes)
{
	size_t share = bytes / 2 / max(window->nr_filled - window->nr_ended, (size_t)1);
	struct queue *queue = stalest_above(window, max(share, (size_t)LEAST_SHARE));

	if (!queue || (queue->has_ended && share < LEAST_SHARE))
		return stalest_above(window, 0);
	return queue;
}

static void shrink_to(struct window *window, size_t bytes)
{
	while (window->nr_filled && window->bytes > bytes) {
		struct queue *queue = next_to_forget(window, bytes);

		if (!queue)
			return;
		forget_oldest(window, queue);
		if (queue->has_ended && !queue->oldest)
			drop_stream(window, queue->stream);
	}
}

bool window__shrink(struct window *window, u64 bytes)
{
	bool had_any = window->nr_filled;

	shrink_to(window, window->bytes - min((u64)window->bytes, bytes));
	return had_any;
}

static struct window_block *add_block(struct window *window, struct queue *queue, size_t count)
{
	size_t size = max(next_block_size(queue),
			  sizeof(struct window_block) + count * sizeof(u16));
	struct window_block *block;

	if (queue->newest)
		seal(window, queue->newest);
	shrink_to(window, window->size - size);
	block = resize(NULL, 1, size);
	*block = (struct window_block){
		.queue = queue, .born = window->age, .since = window->mark,
		.capacity = (size - sizeof(*block)) / sizeof(u16),
	};
	charge(window, queue, (ssize_t)size);
	if (queue->newest) {
		queue->newest->next = block;
	} else {
		queue->oldest = block;
		window->nr_filled++;
	}
	queue->newest = block;
	return block;
}

static struct window_block *block_with_room(struct window *window, struct queue *queue,
					    size_t count)
{
	struct window_block *block = queue->newest;

	if (!block || block->capacity - block->used < count)
		block = add_block(window, queue, count);
	block->touched = window->age++;
	return block;
}

static void add_queue(struct window *window, struct queue *queue)
{
	*array_append(window->queues, window->nr_queues) = queue;
}

static struct kept_stream *get_stream(struct window *window, u32 index)
{
	struct map_entry *entry = map__get(&window->streams, index);
	struct kept_stream *stream = entry->pointer;

	if (stream)
		return stream;
	stream = zalloc(1, sizeof(*stream));
	stream->index = index;
	stream->queue.stream = stream;
	add_queue(window, &stream->queue);
	entry->pointer = stream;
	return stream;
}

void window__add_stream(struct window *window, u32 index, u32 process)
{
	get_stream(window, index)->head.process = process;
}

void window__end_stream(struct window *window, u32 index, size_t extra)
{
	struct queue *queue = &get_stream(window, index)->queue;

	/* Even with no events left, it has the calls that were open at its end. */
	if (!queue->oldest)
		add_block(window, queue, 0);
	queue->has_ended = true;
	queue->ended_at = window->age++;
	window->nr_ended++;
	charge(window, queue, (ssize_t)(sizeof(struct kept_stream) + extra));
	shrink_to(window, window->size);
}

void window__list_processes(const struct window *window, struct map *processes)
{
	map__for_each(&window->streams, entry)
		map__get(processes, ((const struct kept_stream *)entry->pointer)->head.process);
}

u64 window__dropped_losses(const struct window *window)
{
	return window->dropped.lost;
}

static bool check_exit(struct scan_visitor *visitor, struct scanner *scanner, const u16 *record)
{
	struct window *window = container_of(visitor, struct window, visitor);
	struct timed_thread *thread = container_of(scanner, struct timed_thread, scanner);
	struct alarm *alarm = window->alarm;

	if (is_note(record, NOTE_WAIT))
		alarm__note_wait(alarm, thread, record);
	if (!record_is_end(record) || !scanner->depth || alarm->has_rung)
		return true;
	alarm__check_end(alarm, thread, record);
	return !alarm->has_rung || window->sequel_room;
}

/* What came after the slow call must not push out what led up to it. */
static bool is_closed(const struct window *window, const struct kept_stream *stream)
{
	return window->alarm->has_rung && !window->sequel_room &&
	       stream->head.scanner.at.time >= window->alarm->call.time;
}

void window__keep_sequel(struct window *window)
{
	window->sequel_room = window->size / 4;
}

u64 window__whole_until(const struct window *window, bool all_came)
{
	return all_came ? window->whole_until : min(window->whole_until, window->mark);
}

void window__events(struct window *window, u32 index, const u16 *records, size_t size)
{
	struct kept_stream *stream = get_stream(window, index);
	struct halfwords input = { records, size / sizeof(*records) };

	stream->is_stale = false;
	window->visitor.long_ticks = window->alarm->least_ticks;
	while (input.count && !stream->head.scanner.damaged && !is_closed(window, stream)) {
		struct window_block *block = block_with_room(window, &stream->queue,
							     scanner__room_for(&input));
		size_t before = input.count;
		bool is_sequel = window->alarm->has_rung;

		block->used += scanner__scan(&stream->head.scanner, &input,
					     block->halves + block->used,
					     block->capacity - block->used, &window->visitor);
		if (is_sequel)
			window->sequel_room -= min(window->sequel_room, (before - input.count) * sizeof(u16));
	}
	if (input.count)
		window->whole_until = min(window->whole_until, stream->head.scanner.at.time);
}

/* Whether its thread's kept events end, for good, before this switch. IDs need not be unique. */
static bool comes_too_late(const struct window *window, const struct trace_switch *record)
{
	bool is_known = false;

	if (!window->alarm->has_rung || record->out < window->alarm->call.time)
		return false;
	map__for_each(&window->streams, entry) {
		const struct kept_stream *stream = entry->pointer;
		const struct scan_state *at = &stream->head.scanner.at;

		if (at->tid != record->tid || at->level || stream->queue.has_ended)
			continue;
		if (!is_closed(window, stream) || record->out < at->time)
			return false;
		is_known = true;
	}
	return is_known;
}

static void keep_timed(struct window *window, size_t index, const void *record)
{
	size_t size = window__timed_size(window, record);
	struct queue **queue = &window->switches[index];
	struct window_block *block;

	if (comes_too_late(window, record))
		return;
	if (!*queue) {
		*queue = zalloc(1, sizeof(**queue));
		add_queue(window, *queue);
	}
	block = block_with_room(window, *queue, size / sizeof(u16));
	memcpy(block->halves + block->used, record, size);
	block->used += size / sizeof(u16);
}

void window__switch(struct window *window, const struct trace_switch *record)
{
	keep_timed(window, record->tid % NR_SWITCH_QUEUES, record);
}

void window__kernel_event(struct window *window, const struct kernel_head *element)
{
	window->has_kernel_events = true;
	keep_timed(window, element->tid ? element->tid % NR_SWITCH_QUEUES :
			   element->kind == KERNEL_LOST ? QUEUE_OF_LOSSES : QUEUE_OF_RUNS, element);
}

void window__lose_switches(struct window *window, u64 time)
{
	window->switches_lost_until = time;
}

void window__mark(struct window *window, u64 time)
{
	/* Open calls end at the alarm, so no later switch may be applied before that is known. */
	if (!window->alarm->has_rung)
		window->mark = time;
}

static bool find_due_call(const struct window *window, const struct timed_thread *thread,
			  u64 margin_ns, struct slow_call *slow)
{
	const struct scanner *scanner = &thread->scanner;

	for (u32 i = 0; i < scanner->depth; i++) {
		if (alarm__is_due(window->alarm, thread, &scanner->stack[i], window->mark,
				  margin_ns,
				  slow))
			return true;
	}
	return false;
}

void window__check_open_calls(struct window *window, u64 margin_ns,
			      bool (*is_current)(void *context, u32 stream, u32 tid), void *context)
{
	if (!window->alarm->limits.count && !window->alarm->conditions.count)
		return;
	for (size_t i = 0; i < window->nr_queues && !window->alarm->has_rung; i++) {
		struct kept_stream *stream = window->queues[i]->stream;
		struct slow_call slow;

		if (!stream || stream->is_stale || stream->queue.has_ended ||
		    stream->head.scanner.damaged)
			continue;
		if (!find_due_call(window, &stream->head, margin_ns, &slow))
			continue;
		stream->is_stale = !is_current(context, stream->index, stream->head.scanner.at.tid);
		if (!stream->is_stale)
			alarm__ring(window->alarm, &slow);
	}
}

bool window__has_closed(const struct window *window, u32 index)
{
	const struct map_entry *entry = map__find(&window->streams, index);

	return entry && is_closed(window, entry->pointer);
}

struct window *window__new(size_t size, struct alarm *alarm)
{
	struct window *window = zalloc(1, sizeof(*window));

	window->visitor.record = check_exit;
	window->alarm = alarm;
	window->size = size;
	window->whole_until = ~0ULL;
	return window;
}

void window__free(struct window *window)
{
	for (size_t i = 0; i < window->nr_queues; i++) {
		struct queue *queue = window->queues[i];

		while (queue->oldest)
			forget_oldest(window, queue);
		free_queue(queue);
	}
	map__clear(&window->streams);
	free(window->queues);
	free(window);
}
