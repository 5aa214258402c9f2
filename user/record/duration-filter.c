// SPDX-License-Identifier: GPL-2.0
#include "record/duration-filter.h"
#include "record/flight/alarm.h"
#include "record/scanner.h"
#include "util/alloc.h"

#define BUFFER_SIZE	4096	/* halfwords */

struct sifted_stream {
	struct scanner scanner;
	u32 passed;			/* how many of the open calls, outermost first */
	u64 epoch;			/* of what has passed */
	struct omissions omissions;
	struct wait_note *waits;	/* held, so as not to overtake the entries before them */
	size_t nr_waits;
};

struct duration_filter {
	struct scan_visitor visitor;
	const struct clock *clock;
	u64 min_ticks;
	const struct alarm *alarm;	/* or NULL */
	const u64 *call_overhead;	/* or NULL */
	struct sifted_stream **streams;
	u32 nr_streams;
	struct outlet outlet;
	u16 in[BUFFER_SIZE];
};

static void pass_waits(struct duration_filter *filter, struct sifted_stream *stream,
		       u64 before)
{
	size_t count = 0;

	while (count < stream->nr_waits && stream->waits[count].begin < before) {
		const struct wait_note *wait = &stream->waits[count++];

		filter->outlet.next = put_wait_note(outlet__room(&filter->outlet), wait->begin,
						    wait->end, wait->cause);
	}
	if (!count)
		return;
	stream->nr_waits -= count;
	memmove(stream->waits, stream->waits + count, stream->nr_waits * sizeof(*stream->waits));
}

static void pass_held(struct duration_filter *filter, struct sifted_stream *stream,
		      u64 before)
{
	for (; stream->passed < stream->scanner.depth; stream->passed++) {
		const struct open_call *call = &stream->scanner.stack[stream->passed];

		pass_waits(filter, stream, min(call->time, before));
		if (call->time >= before && before != ALL_TIME)
			return;
		filter->outlet.next = put_opening(outlet__room(&filter->outlet), &stream->omissions,
						  call, stream->passed,
						  &stream->epoch);
	}
	pass_waits(filter, stream, ALL_TIME);
}

static bool is_short(const struct duration_filter *filter, const struct scanner *scanner,
		     const u16 *end)
{
	u64 ticks = clock__between(filter->clock, scanner->stack[scanner->depth - 1].time,
				   scanner__time_of(scanner, end));

	return ticks < filter->min_ticks &&
	       !(filter->alarm && alarm__may_ring(filter->alarm, scanner, end, ticks));
}

static void sift_exit(struct duration_filter *filter, struct sifted_stream *stream,
		      const u16 *record)
{
	const struct scanner *scanner = &stream->scanner;

	if (stream->passed < scanner->depth && is_short(filter, scanner, record))
		return;
	pass_held(filter, stream, ALL_TIME);
	filter->outlet.next = put_closing(outlet__room(&filter->outlet), &stream->omissions,
					  scanner, record,
					  &stream->epoch);
	stream->passed--;
}

static void sift_note(struct duration_filter *filter, struct sifted_stream *stream,
		      const u16 *note)
{
	if (scanner__absorbs(note))
		return;
	if (is_note(note, NOTE_WAIT)) {
		*array_append(stream->waits, stream->nr_waits) = wait_note_at(note);
		return;
	}
	pass_held(filter, stream, ALL_TIME);
	outlet__pass(&filter->outlet, note);
	if (is_note(note, NOTE_THREAD))
		stream->passed = 0;
	else if (is_note(note, NOTE_GAP))
		stream->passed -= min(gap_note_at(note).exits, stream->passed);
}

static bool sift(struct scan_visitor *visitor, struct scanner *scanner, const u16 *record)
{
	struct duration_filter *filter = container_of(visitor, struct duration_filter, visitor);
	struct sifted_stream *stream = container_of(scanner, struct sifted_stream, scanner);

	if (record_tag(record) == EVENT_NOTE)
		sift_note(filter, stream, record);
	else if (record_is_end(record) && scanner->depth)
		sift_exit(filter, stream, record);
	return true;
}

struct duration_filter *duration_filter__new(const struct clock *clock, u64 min_ns, u32 nr_streams,
					     outlet_output output, void *context)
{
	struct duration_filter *filter = zalloc(1, sizeof(*filter));

	filter->min_ticks = clock__ticks_for(clock, min_ns);
	filter->visitor = (struct scan_visitor){ filter->min_ticks, sift };
	filter->clock = clock;
	filter->streams = zalloc(nr_streams, sizeof(struct sifted_stream *));
	filter->nr_streams = nr_streams;
	outlet__init(&filter->outlet, output, context);
	return filter;
}

void duration_filter__keep_late(struct duration_filter *filter, const struct alarm *alarm)
{
	filter->alarm = alarm;
}

void duration_filter__charge_calls(struct duration_filter *filter, const u64 *call_overhead)
{
	filter->call_overhead = call_overhead;
}

void duration_filter__free(struct duration_filter *filter)
{
	if (!filter)
		return;
	for (u32 i = 0; i < filter->nr_streams; i++) {
		if (!filter->streams[i])
			continue;
		scanner__free(&filter->streams[i]->scanner);
		free(filter->streams[i]->waits);
		free(filter->streams[i]);
	}
	free(filter->streams);
	free(filter);
}

int duration_filter__events(struct duration_filter *filter, u32 index, const u16 *records,
			    size_t size)
{
	struct halfwords input = { records, size / sizeof(*records) };
	struct sifted_stream *stream = filter->streams[index];

	if (!stream) {
		stream = zalloc(1, sizeof(*stream));
		stream->epoch = NO_EPOCH;
		stream->omissions.call_overhead = filter->call_overhead;
		filter->streams[index] = stream;
	}
	filter->outlet.stream = index;
	if (filter->alarm)
		filter->visitor.long_ticks = min(filter->min_ticks, filter->alarm->least_ticks);
	while (input.count && !stream->scanner.damaged) {
		scanner__scan(&stream->scanner, &input, filter->in, BUFFER_SIZE,
			      &filter->visitor);
		if (stream->scanner.damaged) {
			pass_held(filter, stream, ALL_TIME);
			outlet__pass(&filter->outlet, DAMAGE_NOTE);
		}
	}
	return outlet__flush(&filter->outlet);
}

int duration_filter__release(struct duration_filter *filter, u64 time)
{
	for (u32 i = 0; i < filter->nr_streams; i++) {
		if (!filter->streams[i])
			continue;
		filter->outlet.stream = i;
		pass_held(filter, filter->streams[i], time);
		outlet__flush(&filter->outlet);
	}
	return filter->outlet.err;
}
