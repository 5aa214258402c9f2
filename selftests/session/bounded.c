// SPDX-License-Identifier: GPL-2.0
/* A flight recorder keeps to its memory and its sums, however many processes come and go. */
#include <malloc.h>

#include "abi/codec.h"
#include "record/flight/roster.h"
#include "trace/reader.h"
#include "util/alloc.h"

#include "kselftest_harness.h"

#define NR_PROCESSES	50000
#define WINDOW_SIZE	(256U << 10)
#define LOST_BY_EACH	2

static const struct clock counter = { .hz = NSEC_PER_SEC };

/* One call, which is still open at the end. */
static void run_process(struct roster *roster, struct window *window, u32 number)
{
	struct trace_process record = {
		.pid = number, .own_pid = number, .origin = PROCESS_FORKED, .command = "child",
	};
	u16 records[4 * MAX_OPENING_SIZE], *next = put_thread_note(records, number, 0);
	u64 epoch = NO_EPOCH;

	next = put_gap_note(next, LOST_BY_EACH, 0);
	next = put_entry(put_epoch(next, number, &epoch), number, 0);
	roster__trim(roster, window);
	roster__add(roster, number, &record, "child", true);
	window__add_stream(window, number, number);
	window__events(window, number, records, (next - records) * sizeof(u16));
	roster__end(roster, number, &(struct trace_end){ .reason = TRACE_END_TARGET_EXITED });
	window__end_stream(window, number, roster__retire(roster, number, &(struct thread_log){}));
}

static struct trace *read_back(const struct roster *roster, struct window *window)
{
	char folder[] = "/tmp/bounded.XXXXXX", *path = str_format("%s/trace", mkdtemp(folder));
	struct trace_end end = { .lost_elsewhere = window__dropped_losses(window) };
	struct trace_info info = { .clock_hz = counter.hz };
	struct trace *trace = trace__new();
	struct trace_writer *writer;
	struct trace_reader *reader;
	struct map numbers = {};

	if (trace_writer__create(path, (struct trace_storage){}, &writer) ||
	    trace_writer__info(writer, &info) ||
	    trace_writer__object(writer, &(struct trace_object){}) ||
	    trace_writer__function(writer, &(struct trace_function){}) ||
	    roster__write(roster, &numbers, writer) ||
	    window__write(window, (struct trace_flight){}, &numbers, writer) ||
	    trace_writer__finish(writer, &end) || trace_reader__open(path, &reader))
		abort();
	trace_reader__run(reader, trace, &(struct trace_visitor){});
	map__clear(&numbers);
	unlink(path);
	rmdir(folder);
	free(path);
	return trace;
}

static size_t memory_in_use(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

TEST(many_short_processes)
{
	size_t before = memory_in_use();
	struct roster roster = {};
	struct window *window;
	struct trace *trace;
	struct alarm alarm;

	alarm__init(&alarm, &counter);
	window = window__new(WINDOW_SIZE, &alarm);
	for (u32 number = 1; number <= NR_PROCESSES; number++)
		run_process(&roster, window, number);
	EXPECT_LT(memory_in_use() - before, 2 * WINDOW_SIZE);

	trace = read_back(&roster, window);
	EXPECT_FALSE(trace->damaged);
	EXPECT_EQ(NR_PROCESSES, trace__nr_calls(trace) + trace->flight.forgotten);
	EXPECT_EQ(NR_PROCESSES * LOST_BY_EACH, trace->lost);
	ASSERT_GT(trace->nr_threads, 100);
	for (u32 i = 0; i < trace->nr_threads; i++) {
		const struct thread *thread = trace->threads[i];

		ASSERT_EQ(thread->tid, thread__pid(thread));
		ASSERT_GT(thread->tid, NR_PROCESSES - trace->nr_threads);
	}
	trace__free(trace);
	roster__free(&roster);
	window__free(window);
}

TEST_HARNESS_MAIN
