// SPDX-License-Identifier: GPL-2.0
/* The duration filter and the window against a plain decoder, on random streams that span days. */
#include "clock/map.h"
#include "record/duration-filter.h"
#include "record/flight/window.h"
#include "trace/chunks.h"
#include "trace/format.h"
#include "util/alloc.h"
#include "util/now.h"

#include "kselftest_harness.h"

#define NR_SEEDS	12
#define NR_STEPS	60000
#define MAX_DEPTH	600
#define NR_FUNCTIONS	8
#define LEFT_OPEN	(~0ULL)

static const struct clock counter = { .hz = NSEC_PER_SEC };

struct text {
	u16 *halves;
	size_t count;
	u64 epoch;
};

struct call {
	u64 start, end, gaps;
	u32 tid, word, argument, result;
};

struct story {
	struct call *calls;	/* in the order of their ends */
	size_t count;
	u64 entries, waits, lost, syncs;
};

static void put(struct text *text, const u16 *halves, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*array_append(text->halves, text->count) = halves[i];
}

/* @encode is one of abi/codec.h's put_*(). */
#define PUT(text, encode, ...) ({					\
	u16 record_[NOTE_HEADER_SIZE + SYNC_HEAD_SIZE];			\
									\
	put(text, record_, encode(record_, __VA_ARGS__) - record_);	\
})

static struct text begin_text(u32 tid)
{
	struct text text = { .epoch = NO_EPOCH };

	PUT(&text, put_thread_note, tid, 0);
	return text;
}

static void enter(struct text *text, u64 time, u32 call)
{
	PUT(text, put_epoch, time, &text->epoch);
	PUT(text, put_entry, time, call);
}

static void end_call(struct text *text, u64 time, u32 how)
{
	PUT(text, put_epoch, time, &text->epoch);
	PUT(text, put_call_end, time, how);
}

static void make_call(struct text *text, u64 start, u64 end, u32 function)
{
	enter(text, start, function);
	end_call(text, end, EVENT_EXIT);
}

static void put_value(struct text *text, u32 type, u32 function, u64 value)
{
	PUT(text, put_values_note, type, function, 1);
	PUT(text, put_quarters, value);
}

static bool one_in(unsigned int n)
{
	return !(random() % n);
}

static struct text make_text(unsigned int seed)
{
	u32 stack[MAX_DEPTH], depth = 0, tid = 100, lost = 0, rare = seed % 2 ? 20 : 5000;
	struct text text = begin_text(tid);
	u64 now = 1ULL << 40;

	srandom(seed);
	for (int step = 0; step < NR_STEPS; step++) {
		u32 function = random() % (one_in(100) ? ENTRY_ID_MASK : NR_FUNCTIONS);

		now += one_in(3000) ? (u64)random() << 14 : (u64)random() % (one_in(50) ? 3000 : 20);
		if (one_in(100 * rare)) {
			PUT(&text, put_thread_note, ++tid, 0);
			depth = 0;
		} else if (one_in(20 * rare)) {
			PUT(&text, put_gap_note, ++lost, depth / 4);
			depth -= depth / 4;
		} else if (one_in(10 * rare)) {
			PUT(&text, put_wait_note, now, now, WAIT_FOR_ROOM);
		} else if (one_in(15)) {
			enter(&text, now, function | ENTRY_NO_EXIT);
		} else if (depth < MAX_DEPTH && random() % 100 < (step / 10000 % 2 ? 48 : 53)) {
			if (one_in(rare))
				put_value(&text, NOTE_ARGUMENTS, function, step + 1);
			enter(&text, now, function | (one_in(10) ? ENTRY_TAIL_CALL : 0));
			stack[depth++] = function;
		} else {
			if (depth && one_in(rare))
				put_value(&text, NOTE_RESULT, stack[depth - 1], step + 1);
			end_call(&text, now, one_in(100) ? EVENT_UNWOUND : EVENT_EXIT);
			depth -= !!depth;
		}
	}
	return text;
}

static void check_sync(const u16 *note, const struct call *stack, u32 depth, u32 tid, u64 lost)
{
	struct sync_note sync = sync_note_at(note);

	if (sync.tid != tid || sync.all_lost != lost || sync.depth != depth ||
	    sync.nr_calls != min(depth, (u32)SYNC_MAX_CALLS))
		abort();
	for (u32 i = 0; i < sync.nr_calls; i++) {
		const struct call *call = &stack[depth - sync.nr_calls + i];

		if (sync_call_at(note, i).call != call->word || sync_call_at(note, i).time != call->start)
			abort();
	}
}

static struct story decode(struct text text)
{
	const u16 *record = text.halves, *last = record + text.count;
	u32 depth = 0, tid = 0, argument = 0, result = 0;
	struct call stack[MAX_DEPTH];
	struct story story = {};
	u64 epoch = 0;

	for (; record < last; record += record_size(record)) {
		u64 time = epoch + event_ticks(record), end = LEFT_OPEN;
		u32 ended = 0;

		epoch = epoch_after(record, epoch);
		if (is_note(record, NOTE_THREAD)) {
			tid = thread_note_at(record).tid;
			ended = depth;
		} else if (is_note(record, NOTE_GAP)) {
			story.lost = gap_note_at(record).all_lost;
			ended = gap_note_at(record).exits;
			for (u32 i = 0; i < depth; i++)
				stack[i].gaps++;
		} else if (is_note(record, NOTE_SYNC)) {
			check_sync(record, stack, depth, tid, story.lost);
			story.syncs++;
		} else if (is_note(record, NOTE_ARGUMENTS)) {
			argument = note_value(record, 0);
		} else if (is_note(record, NOTE_RESULT)) {
			result = note_value(record, 0);
		} else if (record_is_entry(record)) {
			u32 word = entry_call(record);

			story.entries++;
			if (!(word & ENTRY_NO_EXIT))
				stack[depth++] = (struct call){ time, 0, 0, tid, word, argument, 0 };
			argument = 0;
		} else if (!record_is_end(record)) {
			story.waits += is_note(record, NOTE_WAIT);
		} else {
			ended = !!depth;
			end = time;
		}
		for (; ended; ended--, result = 0) {
			stack[--depth].end = end;
			stack[depth].result = result;
			*array_append(story.calls, story.count) = stack[depth];
		}
	}
	while (depth--) {
		stack[depth].end = LEFT_OPEN;
		*array_append(story.calls, story.count) = stack[depth];
	}
	return story;
}

static size_t next_piece(struct text text, size_t done)
{
	size_t wanted = 1 + random() % (one_in(2) ? 5 : 10000), piece = 0;

	while (piece < wanted && done + piece + 1 < text.count)
		piece += record_size(text.halves + done + piece);
	return min(text.count - done, piece ?: 1);
}

static int collect(void *text, u32 stream __maybe_unused, const u16 *records, size_t size)
{
	put(text, records, size / sizeof(u16));
	return 0;
}

TEST(the_duration_filter_passes_just_the_long_calls)
{
	for (unsigned int seed = 0; seed < NR_SEEDS; seed++) {
		u64 limit = seed % 3 == 2 ? 3 * NSEC_PER_SEC : seed % 3 ? 1000 : 10;
		struct text text = make_text(seed), sifted = {};
		struct duration_filter *duration_filter = duration_filter__new(&counter, limit, 1,
									       collect, &sifted);
		struct story all = decode(text), got;
		size_t next = 0;

		for (size_t done = 0, piece; done < text.count; done += piece) {
			piece = next_piece(text, done);
			ASSERT_EQ(0, duration_filter__events(duration_filter, 0, text.halves + done,
							     piece * sizeof(u16)));
		}
		ASSERT_EQ(0, duration_filter__release(duration_filter, ALL_TIME));
		got = decode(sifted);
		for (size_t i = 0; i < all.count; i++) {
			if (all.calls[i].end - all.calls[i].start < limit && !all.calls[i].gaps)
				continue;
			ASSERT_LT(next, got.count);
			ASSERT_EQ(0, memcmp(&all.calls[i], &got.calls[next++], sizeof(struct call)));
		}
		ASSERT_GT(next, 0);
		ASSERT_EQ(next, got.count);
		ASSERT_EQ(next, got.entries);
		ASSERT_EQ(all.waits, got.waits);
		ASSERT_EQ(all.lost, got.lost);
		duration_filter__free(duration_filter);
	}
}

static void feed(struct window *window, u32 stream, struct text text)
{
	for (size_t done = 0, piece; done < text.count; done += piece) {
		piece = next_piece(text, done);
		window__events(window, stream, text.halves + done, piece * sizeof(u16));
	}
}

/* The payloads of one type of chunk in the file, for stream 0. */
static struct text read_chunks(struct window *window, u32 type, u64 *forgotten)
{
	char folder[] = "/tmp/streams.XXXXXX", *path = str_format("%s/trace", mkdtemp(folder));
	struct trace_writer *writer;
	struct text text = {};
	struct chunks *chunks;
	struct chunk chunk;

	if (trace_writer__create(path, (struct trace_storage){}, &writer) ||
	    window__write(window, (struct trace_flight){}, NULL, writer) ||
	    trace_writer__finish(writer, &(struct trace_end){}) || chunks__open(path, &chunks))
		abort();
	while (chunks__next(chunks, &chunk) == CHUNK_WHOLE) {
		if (chunk.type == CHUNK_FLIGHT)
			*forgotten = u64_at((const u16 *)chunk.payload + 20);
		if (chunk.type == type && !chunk.stream)
			put(&text, chunk.payload, chunk.size / sizeof(u16));
	}
	chunks__close(chunks);
	unlink(path);
	rmdir(folder);
	free(path);
	return text;
}

static struct text read_back(struct window *window, u64 *forgotten)
{
	return read_chunks(window, CHUNK_EVENTS, forgotten);
}

TEST(the_window_keeps_the_latest_calls_exactly)
{
	for (unsigned int seed = 0; seed < NR_SEEDS; seed++) {
		struct text text = make_text(seed);
		struct story all = decode(text), got;
		struct window *window;
		struct alarm alarm;
		u64 forgotten = 0;

		alarm__init(&alarm, &counter);
		window = window__new(MIN_WINDOW_SIZE, &alarm);
		feed(window, 0, text);
		got = decode(read_back(window, &forgotten));
		ASSERT_GT(forgotten, 0);
		ASSERT_GT(got.count, MIN_WINDOW_SIZE / 16);
		ASSERT_GT(got.syncs, 10);
		ASSERT_EQ(all.entries, got.entries + forgotten);
		ASSERT_EQ(all.lost, got.lost);
		for (size_t i = 0; i < got.count; i++) {
			const struct call *call = &all.calls[all.count - got.count + i];

			ASSERT_EQ(call->start, got.calls[i].start);
			ASSERT_EQ(call->end, got.calls[i].end);
			ASSERT_EQ(call->tid, got.calls[i].tid);
			ASSERT_EQ(call->word, got.calls[i].word);
		}
		window__free(window);
	}
}

TEST(a_call_must_pass_its_own_limit)
{
	struct text text = begin_text(7);
	struct window *window;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	alarm__set_limit(&alarm, 1, 100);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	make_call(&text, 0, 100, 1);
	make_call(&text, 100, 900, 2);
	make_call(&text, 900, 1001, 1);
	make_call(&text, 1001, 2000, 1);
	window__events(window, 0, text.halves, text.count * sizeof(u16));
	ASSERT_TRUE(alarm.has_rung);
	ASSERT_EQ(101, alarm.call.duration_ns);
	ASSERT_EQ(7, alarm.call.tid);
	ASSERT_EQ(3, decode(read_back(window, &(u64){ 0 })).entries);
}

/* The first call has a wait, and a stall inside that. The second has only stalls. */
TEST(our_own_time_does_not_count_towards_a_limit)
{
	static const struct trace_stall stalls[] = {
		{ 200, 300, 0, 0 }, { 1050, 1450, 7, 0 }, { 2010, 2030, 0, 0 }, { 2040, 2100, 8, 0 },
	};
	struct text text = begin_text(7);
	struct window *window;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	alarm__set_limit(&alarm, 1, 100);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++)
		alarm__note_stall(&alarm, &stalls[i]);
	enter(&text, 0, 1);
	PUT(&text, put_wait_note, 50, 850, WAIT_FOR_LIBRARIES);
	end_call(&text, 900, EVENT_EXIT);
	make_call(&text, 1000, 1500, 1);
	enter(&text, 2000, 1);
	PUT(&text, put_wait_note, 2005, 2035, WAIT_FOR_ROOM);
	end_call(&text, 2131, EVENT_EXIT);
	window__events(window, 0, text.halves, text.count * sizeof(u16));
	ASSERT_EQ(2, alarm.nr_excused);
	ASSERT_TRUE(alarm.has_rung);
	ASSERT_EQ(131, alarm.call.duration_ns);
	ASSERT_EQ(30, alarm.call.tracer_ns);
}

TEST(calls_whose_switches_are_forgotten_go_too)
{
	struct text text = begin_text(7);
	struct window *window;
	struct alarm alarm;
	struct story got;
	u64 forgotten = 0;

	alarm__init(&alarm, &counter);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	enter(&text, 1, 1);
	make_call(&text, 2, 9, 2);
	make_call(&text, 90000, 90001, 3);
	end_call(&text, 90002, EVENT_EXIT);
	window__events(window, 0, text.halves, text.count * sizeof(u16));
	for (u64 time = 3; time < 80000; time += 2)
		window__switch(window, &(struct trace_switch){ time, time + 1, 7, 0 });
	got = decode(read_back(window, &forgotten));
	ASSERT_EQ(1, forgotten);
	ASSERT_EQ(2, got.count);
	ASSERT_EQ(3, got.calls[0].word);
	ASSERT_EQ(1, got.calls[1].start);
}

TEST(switches_after_the_slow_call_do_not_push_it_out)
{
	struct text text = begin_text(7);
	struct window *window;
	struct alarm alarm;
	u64 forgotten = 0;

	alarm__init(&alarm, &counter);
	alarm__set_limit(&alarm, 1, 100);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	make_call(&text, 1, 500, 1);
	window__events(window, 0, text.halves, text.count * sizeof(u16));
	ASSERT_TRUE(alarm.has_rung);
	for (u64 time = 501; time < 80000; time += 2)
		window__switch(window, &(struct trace_switch){ time, time + 1, 7, 0 });
	ASSERT_EQ(1, decode(read_back(window, &forgotten)).entries);
	ASSERT_EQ(0, forgotten);
}

TEST(lost_switches_are_told_of_while_earlier_events_are_kept)
{
	struct text early = begin_text(7), late = { .epoch = NO_EPOCH }, switches;
	struct window *window;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	make_call(&early, 1, 9, 1);
	feed(window, 0, early);
	window__lose_switches(window, 10);
	switches = read_chunks(window, CHUNK_SWITCHES, &(u64){ 0 });
	ASSERT_EQ(2 + SWITCH_SIZE / sizeof(u16), switches.count);
	ASSERT_EQ(SWITCH_AFTER_LOSS, u32_at(switches.halves + switches.count - 2));

	for (u32 time = 11; time < 80000; time += 2)
		make_call(&late, time, time + 1, 1);
	feed(window, 0, late);
	ASSERT_EQ(0, read_chunks(window, CHUNK_SWITCHES, &(u64){ 0 }).count);
}

TEST(scribbled_records_end_one_stream)
{
	for (unsigned int seed = 0; seed < NR_SEEDS; seed++) {
		struct text text = make_text(seed), sifted = {}, kept;
		struct duration_filter *duration_filter = duration_filter__new(&counter, 100, 1,
									       collect, &sifted);
		struct window *window;
		struct alarm alarm;

		for (size_t i = text.count / 2; i < text.count; i += 1 + random() % 50)
			text.halves[i] = random();
		alarm__init(&alarm, &counter);
		window = window__new(MIN_WINDOW_SIZE, &alarm);
		feed(window, 0, text);
		kept = read_back(window, &(u64){ 0 });
		ASSERT_EQ(u32_at(DAMAGE_NOTE), u32_at(kept.halves + kept.count - 2));
		ASSERT_EQ(0, duration_filter__events(duration_filter, 0, text.halves,
						     text.count * sizeof(u16)));
		ASSERT_EQ(u32_at(DAMAGE_NOTE), u32_at(sifted.halves + sifted.count - 2));
		window__free(window);
		duration_filter__free(duration_filter);
	}
}

TEST(an_old_moment_converts_as_it_did_when_it_was_new)
{
	struct clock_map map;
	struct clock clock;
	u64 before, ns, after, reading;

	if (clock__init_counter(&clock))
		SKIP(return, "there is no counter");
	clock_map__init(&map, &clock, CLOCK_MONOTONIC);
	usleep(1000);
	before = clock__read(&clock);
	usleep(1000);
	ns = now_ns();
	usleep(1000);
	after = clock__read(&clock);
	for (int i = 0; i < 10 * CLOCK_MAP_SIZE; i++)
		clock_map__sample(&map);
	reading = clock_map__reading(&map, ns);
	ASSERT_LT(before, reading);
	ASSERT_LT(reading, after);
}

static u64 converted(struct clock_sample first, struct clock_sample second, u64 hz, u64 ns)
{
	struct clock_map map = { &(struct clock){ .hz = hz }, .samples = { first, second }, .count = 2 };

	return clock_map__reading(&map, ns);
}

/* The kernel's clock rounds the same ticks down to nanoseconds. */
TEST(a_moment_converts_to_the_very_tick_of_a_coarse_counter)
{
	struct clock_sample first = { 1, NSEC_PER_SEC / 32768, 0 };
	struct clock_sample second = { 32768, NSEC_PER_SEC, 0 };

	for (u64 tick = 1; tick < 32768; tick++)
		ASSERT_EQ(tick, converted(first, second, 32768, tick * NSEC_PER_SEC / 32768));
}

TEST(the_ticks_of_a_suspend_are_not_spread_over_its_neighbours)
{
	struct clock_sample first = {}, second = { 60 * NSEC_PER_SEC, 900 * NSEC_PER_MSEC, 0 };

	EXPECT_EQ(1000, converted(first, second, NSEC_PER_SEC, 1000));
	EXPECT_EQ(second.ticks - 1000, converted(first, second, NSEC_PER_SEC, second.ns - 1000));
}

TEST_HARNESS_MAIN
