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
	u32 *words;
	size_t count;
};

struct call {
	u64 start, end, gaps;
	u32 tid, word, argument, result;
};

struct story {
	struct call *calls;	/* in the order of their ends */
	size_t count;
	u64 entries, waits, lost;
};

static void put(struct text *text, const u32 *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*array_append(text->words, text->count) = words[i];
}

#define PUT(text, ...) put(text, (u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }) / sizeof(u32))

static bool one_in(unsigned int n)
{
	return !(random() % n);
}

static struct text make_text(unsigned int seed)
{
	u32 stack[MAX_DEPTH], depth = 0, tid = 100, lost = 0, rare = seed % 2 ? 20 : 5000;
	u64 now = 1ULL << 40, epoch = 0;
	struct text text = {};

	srandom(seed);
	PUT(&text, NOTE(NOTE_THREAD, 2), tid, 0);
	for (int step = 0; step < NR_STEPS; step++) {
		u32 time, function = random() % NR_FUNCTIONS;

		now += one_in(3000) ? (u64)random() << 14 : (u64)random() % (one_in(50) ? 3000 : 20);
		time = (u32)now << EVENT_TAG_BITS;
		if (now >> EVENT_TIME_BITS != epoch)
			PUT(&text, NOTE(NOTE_EPOCH, 2), now, now >> 32);
		epoch = now >> EVENT_TIME_BITS;
		if (one_in(100 * rare)) {
			tid++;
			PUT(&text, NOTE(NOTE_THREAD, 2), tid, 0);
			depth = 0;
		} else if (one_in(20 * rare)) {
			lost++;
			PUT(&text, NOTE(NOTE_GAP, 3), lost, 0, depth / 4);
			depth -= depth / 4;
		} else if (one_in(10 * rare)) {
			PUT(&text, NOTE(NOTE_WAIT, 4), now, now >> 32, now, now >> 32);
		} else if (one_in(15)) {
			PUT(&text, time | EVENT_ENTRY, function | ENTRY_NO_EXIT);
		} else if (depth < MAX_DEPTH && random() % 100 < (step / 10000 % 2 ? 48 : 53)) {
			if (one_in(rare))
				PUT(&text, NOTE(NOTE_ARGUMENTS, 3), function, step + 1, 0);
			PUT(&text, time | EVENT_ENTRY, function);
			stack[depth++] = function;
		} else {
			if (depth && one_in(rare))
				PUT(&text, NOTE(NOTE_RESULT, 3), stack[depth - 1], step + 1, 0);
			PUT(&text, time | (one_in(100) ? EVENT_UNWOUND : EVENT_EXIT));
			depth -= !!depth;
		}
	}
	return text;
}

static struct story decode(struct text text)
{
	u32 depth = 0, tid = 0, argument = 0, result = 0;
	struct call stack[MAX_DEPTH];
	struct story story = {};
	u64 epoch = 0;

	for (const u32 *word = text.words; word < text.words + text.count; word += record_words(word)) {
		u64 time = epoch + (*word >> EVENT_TAG_BITS), end = LEFT_OPEN;
		u32 ended = 0;

		if (is_note(word, NOTE_THREAD)) {
			tid = word[1];
			ended = depth;
		} else if (is_note(word, NOTE_GAP)) {
			story.lost = word[1];
			ended = word[3];
			for (u32 i = 0; i < depth; i++)
				stack[i].gaps++;
		} else if (is_note(word, NOTE_EPOCH)) {
			epoch = u64_at(word + 1) >> EVENT_TIME_BITS << EVENT_TIME_BITS;
		} else if (is_note(word, NOTE_ARGUMENTS)) {
			argument = word[2];
		} else if (is_note(word, NOTE_RESULT)) {
			result = word[2];
		} else if (record_tag(word) == EVENT_NOTE) {
			story.waits += is_note(word, NOTE_WAIT);
		} else if (record_tag(word) == EVENT_ENTRY) {
			story.entries++;
			if (!(word[1] & ENTRY_NO_EXIT))
				stack[depth++] = (struct call){ time, 0, 0, tid, word[1], argument, 0 };
			argument = 0;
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
	return min(text.count - done, (size_t)(1 + random() % (one_in(2) ? 5 : 5000)));
}

static int collect(void *text, u32 stream __maybe_unused, const u32 *words, size_t size)
{
	put(text, words, size / sizeof(u32));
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
			ASSERT_EQ(0, duration_filter__events(duration_filter, 0, text.words + done,
							     piece * sizeof(u32)));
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
		window__events(window, stream, text.words + done, piece * sizeof(u32));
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
			*forgotten = u64_at((const u32 *)chunk.payload + 10);
		if (chunk.type == type && !chunk.stream)
			put(&text, chunk.payload, chunk.size / sizeof(u32));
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
		ASSERT_GT(got.count, MIN_WINDOW_SIZE / 24);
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
	struct text text = {};
	struct window *window;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	alarm__set_limit(&alarm, 1, 100);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	PUT(&text, NOTE(NOTE_THREAD, 2), 7, 0, NOTE(NOTE_EPOCH, 2), 0, 1,
	    0 << 2 | EVENT_ENTRY, 1, 100 << 2, 100 << 2 | EVENT_ENTRY, 2, 900 << 2,
	    900 << 2 | EVENT_ENTRY, 1, 1001 << 2, 1001 << 2 | EVENT_ENTRY, 1, 2000 << 2);
	window__events(window, 0, text.words, text.count * sizeof(u32));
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
	struct text text = {};
	struct window *window;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	alarm__set_limit(&alarm, 1, 100);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++)
		alarm__note_stall(&alarm, &stalls[i]);
	PUT(&text, NOTE(NOTE_THREAD, 2), 7, 0, NOTE(NOTE_EPOCH, 2), 0, 0,
	    0 << 2 | EVENT_ENTRY, 1, NOTE(NOTE_WAIT, 5), 50, 0, 850, 0, WAIT_FOR_LIBRARIES, 900 << 2,
	    1000 << 2 | EVENT_ENTRY, 1, 1500 << 2,
	    2000 << 2 | EVENT_ENTRY, 1, NOTE(NOTE_WAIT, 4), 2005, 0, 2035, 0, 2131 << 2);
	window__events(window, 0, text.words, text.count * sizeof(u32));
	ASSERT_EQ(2, alarm.nr_excused);
	ASSERT_TRUE(alarm.has_rung);
	ASSERT_EQ(131, alarm.call.duration_ns);
	ASSERT_EQ(30, alarm.call.tracer_ns);
}

TEST(calls_whose_switches_are_forgotten_go_too)
{
	struct text text = {};
	struct window *window;
	struct alarm alarm;
	struct story got;
	u64 forgotten = 0;

	alarm__init(&alarm, &counter);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	PUT(&text, NOTE(NOTE_THREAD, 2), 7, 0, NOTE(NOTE_EPOCH, 2), 0, 0,
	    1 << 2 | EVENT_ENTRY, 1, 2 << 2 | EVENT_ENTRY, 2, 9 << 2,
	    90000 << 2 | EVENT_ENTRY, 3, 90001 << 2, 90002 << 2);
	window__events(window, 0, text.words, text.count * sizeof(u32));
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
	struct text text = {};
	struct window *window;
	struct alarm alarm;
	u64 forgotten = 0;

	alarm__init(&alarm, &counter);
	alarm__set_limit(&alarm, 1, 100);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	PUT(&text, NOTE(NOTE_THREAD, 2), 7, 0, NOTE(NOTE_EPOCH, 2), 0, 0,
	    1 << 2 | EVENT_ENTRY, 1, 500 << 2);
	window__events(window, 0, text.words, text.count * sizeof(u32));
	ASSERT_TRUE(alarm.has_rung);
	for (u64 time = 501; time < 80000; time += 2)
		window__switch(window, &(struct trace_switch){ time, time + 1, 7, 0 });
	ASSERT_EQ(1, decode(read_back(window, &forgotten)).entries);
	ASSERT_EQ(0, forgotten);
}

TEST(lost_switches_are_told_of_while_earlier_events_are_kept)
{
	struct text early = {}, late = {}, switches;
	struct window *window;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	window = window__new(MIN_WINDOW_SIZE, &alarm);
	PUT(&early, NOTE(NOTE_THREAD, 2), 7, 0, NOTE(NOTE_EPOCH, 2), 0, 0,
	    1 << 2 | EVENT_ENTRY, 1, 9 << 2);
	feed(window, 0, early);
	window__lose_switches(window, 10);
	switches = read_chunks(window, CHUNK_SWITCHES, &(u64){ 0 });
	ASSERT_EQ(1 + SWITCH_SIZE / sizeof(u32), switches.count);
	ASSERT_EQ(SWITCH_AFTER_LOSS, switches.words[switches.count - 1]);

	for (u32 time = 11; time < 80000; time += 2)
		PUT(&late, time << 2 | EVENT_ENTRY, 1, (time + 1) << 2);
	feed(window, 0, late);
	ASSERT_EQ(0, read_chunks(window, CHUNK_SWITCHES, &(u64){ 0 }).count);
}

TEST(scribbled_words_end_one_stream)
{
	for (unsigned int seed = 0; seed < NR_SEEDS; seed++) {
		struct text text = make_text(seed), sifted = {}, kept;
		struct duration_filter *duration_filter = duration_filter__new(&counter, 100, 1,
									       collect, &sifted);
		struct window *window;
		struct alarm alarm;

		for (size_t i = text.count / 2; i < text.count; i += 1 + random() % 50)
			text.words[i] = random() >> random() % 31;
		alarm__init(&alarm, &counter);
		window = window__new(MIN_WINDOW_SIZE, &alarm);
		feed(window, 0, text);
		kept = read_back(window, &(u64){ 0 });
		ASSERT_EQ(DAMAGE_NOTE, kept.words[kept.count - 1]);
		ASSERT_EQ(0, duration_filter__events(duration_filter, 0, text.words,
						     text.count * sizeof(u32)));
		ASSERT_EQ(DAMAGE_NOTE, sifted.words[sifted.count - 1]);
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
