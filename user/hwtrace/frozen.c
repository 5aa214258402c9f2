// SPDX-License-Identifier: GPL-2.0
#include "clock/map.h"
#include "hwtrace/coresight-events.h"
#include "hwtrace/frozen.h"
#include "sites/sources.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

/* A crash takes the code along, so it is noted beforehand. */
#define CODE_PERIOD_NS	NSEC_PER_SEC

/* Bounds the memory where buffers are tiny or empty. */
#define MAX_BUFFERS	(1U << 16)

#define SINK_FRAME_SIZE	16

struct etm_recorder {
	struct coresight_options options;
	struct capture capture;		/* its writer is a draft, with the latest code */
	struct saved_settings *settings;
	struct etm_events events;
	struct clock_map clock_map;
	u64 code_noted_at;
	struct sink_buffer *buffers;	/* of all CPUs, oldest first */
	size_t first, nr_buffers;
};

int etm_recorder__open(pid_t pid, size_t size, const struct clock *clock,
		       struct etm_recorder **result)
{
	struct etm_recorder *recorder = zalloc(1, sizeof(*recorder));
	struct capture *capture = &recorder->capture;
	int err;

	recorder->events = (struct etm_events){ .capture = capture, .aux_size = size, .circular = true };
	capture->options = &recorder->options;
	clock_map__init(&recorder->clock_map, clock, CLOCK_MONOTONIC);
	err = capture__find_devices(capture) ?: process__open(pid, &capture->process) ?:
	      saved_settings__take(capture, &recorder->settings) ?:
	      etm_events__open(&recorder->events);
	if (err)
		etm_recorder__close(recorder);
	else
		*result = recorder;
	return err;
}

static void forget_oldest(struct etm_recorder *recorder)
{
	free(recorder->buffers[recorder->first++].runs);
	if (recorder->first <= recorder->nr_buffers / 2)
		return;
	recorder->nr_buffers -= recorder->first;
	memmove(recorder->buffers, recorder->buffers + recorder->first,
		recorder->nr_buffers * sizeof(*recorder->buffers));
	recorder->first = 0;
}

static void forget_all(struct etm_recorder *recorder)
{
	while (recorder->nr_buffers)
		forget_oldest(recorder);
}

void etm_recorder__close(struct etm_recorder *recorder)
{
	forget_all(recorder);
	etm_events__close(&recorder->events);
	saved_settings__restore(recorder->settings);
	if (recorder->capture.writer)
		trace_writer__discard(recorder->capture.writer);
	capture__free(&recorder->capture);
	free(recorder->buffers);
	free(recorder);
}

/* A process that ends during the scan seems to have lost its code, so the old draft stands. */
static void note_code(struct etm_recorder *recorder)
{
	struct capture *capture = &recorder->capture;
	struct trace_writer *old = capture->writer, *unwanted;
	bool changed;

	capture->writer = trace_writer__draft();
	changed = capture__store_code(capture) > 0 && capture__target_lives(capture);
	unwanted = changed || !old ? old : capture->writer;
	if (unwanted == capture->writer)
		capture->writer = old;
	if (unwanted)
		trace_writer__discard(unwanted);
	recorder->code_noted_at = now_ns();
}

/* How much of @buffer, from its start, the kernel has written over. */
static u64 overwritten(const struct etm_recorder *recorder, const struct sink_buffer *buffer)
{
	u64 head = cpu_ring__aux_head(buffer->ring), size = recorder->events.aux_size;

	return buffer->size && head - buffer->start > size ? head - buffer->start - size : 0;
}

static bool is_gone(const struct etm_recorder *recorder, const struct sink_buffer *buffer)
{
	return buffer->size && overwritten(recorder, buffer) >= buffer->size;
}

static int keep_buffer(struct etm_events *events, struct sink_buffer *buffer)
{
	struct etm_recorder *recorder = container_of(events, struct etm_recorder, events);

	for (struct stored_run *run = buffer->runs; run < buffer->runs + buffer->nr_runs; run++) {
		if (!run->tid)
			continue;
		run->earliest_end = clock_map__reading(&recorder->clock_map, run->earliest_end);
		run->latest_end = clock_map__reading(&recorder->clock_map, run->latest_end);
	}
	*array_append(recorder->buffers, recorder->nr_buffers) = *buffer;
	while (recorder->nr_buffers && (recorder->nr_buffers - recorder->first > MAX_BUFFERS ||
					is_gone(recorder, &recorder->buffers[recorder->first])))
		forget_oldest(recorder);
	return 0;
}

void etm_recorder__start(struct etm_recorder *recorder)
{
	forget_all(recorder);
	if (!recorder->capture.writer)
		process__refresh(recorder->capture.process);
	note_code(recorder);
	etm_events__enable(&recorder->events);
}

void etm_recorder__poll(struct etm_recorder *recorder)
{
	etm_events__read(&recorder->events, keep_buffer);
	if (now_ns() - recorder->code_noted_at >= CODE_PERIOD_NS)
		note_code(recorder);
}

void etm_recorder__freeze(struct etm_recorder *recorder)
{
	if (recorder->events.disabled_at)
		return;
	etm_events__disable(&recorder->events);
	etm_events__read(&recorder->events, keep_buffer);
	note_code(recorder);
}

/* The rings fill at different rates. What is older than a buffer that is gone would hide a hole. */
static size_t find_first_whole(const struct etm_recorder *recorder)
{
	size_t i = recorder->nr_buffers;

	while (i > recorder->first && !overwritten(recorder, &recorder->buffers[i - 1]))
		i--;
	return i > recorder->first && !is_gone(recorder, &recorder->buffers[i - 1]) ? i - 1 : i;
}

static int write_buffer(struct etm_recorder *recorder, struct sink_buffer buffer, u64 events_until,
			struct trace_writer *writer)
{
	u64 cut = min(ALIGN(overwritten(recorder, &buffer), SINK_FRAME_SIZE), buffer.size);

	buffer.start += cut;
	buffer.size -= cut;
	/* Without the hooks' events of that time, it would tie the trace to the wrong ones. */
	for (struct stored_run *run = buffer.runs; run < buffer.runs + buffer.nr_runs; run++) {
		if (run->latest_end > events_until) {
			run->earliest_end = 0;
			run->latest_end = 0;
		}
	}
	recorder->capture.bytes += buffer.size;
	return etm_events__store(&recorder->events, &buffer, writer);
}

int etm_recorder__write(struct etm_recorder *recorder, u64 events_until,
			struct trace_writer *writer)
{
	struct capture *capture = &recorder->capture;
	int err = 0;

	capture->bytes = 0;
	for (size_t i = 0; !err && i < capture->nr_sources; i++)
		err = store_frozen_unit(writer, capture->sources[i].cpu,
					&capture->sources[i].registers);
	err = err ?: trace_writer__copy(writer, capture->writer);
	for (size_t i = find_first_whole(recorder); !err && i < recorder->nr_buffers; i++)
		err = write_buffer(recorder, recorder->buffers[i], events_until, writer);
	if (!err && !capture->bytes)
		log_warn("the hardware trace is empty\n"
			 "the process did not run, or the firmware forbids tracing");
	return err;
}
