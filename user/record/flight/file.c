// SPDX-License-Identifier: GPL-2.0
/* Makes a trace file of the descriptions, the processes and the events that are kept. */
#include "record/recorder.h"
#include "util/log.h"

static u32 number_of(const struct target *target, const struct map *numbers)
{
	const struct map_entry *entry = map__find(numbers, target->intake.number);

	return entry ? entry->number : 0;
}

static int write_contents(struct recorder *recorder, struct trace_flight cause,
			  struct trace_writer *writer)
{
	bool is_last = cause.cause != TRACE_FLIGHT_SIGNAL &&
		       cause.cause != TRACE_FLIGHT_PROCESS_GONE;
	const struct roster *roster = &recorder->lineage.roster;
	const struct alarm *alarm = &recorder->flight.alarm;
	/* Exits from after a slow call are not kept. */
	u64 limit = alarm->has_rung ? alarm->call.time : ~0ULL;
	struct map numbers = {};
	int err = hardware__write(recorder, writer, is_last) ?:
		  trace_writer__copy(writer, recorder->output.writer) ?:
		  trace_writer__turns(writer, recorder->sharing.kept, recorder->sharing.nr_kept) ?:
		  heaps__write(recorder, writer) ?: roster__write(roster, &numbers, writer);

	for_each_target(target, recorder)
		err = err ?:
		      thread_names__write(&target->threads.names, number_of(target, &numbers),
						 writer);
	err = err ?: window__write(recorder->output.window, cause, &numbers, writer);
	if (!err && !is_last && recorder->kernel)
		err = kernel_watch__write_open(recorder->kernel, writer);
	err = err ?: roster__write_roll_calls(roster, limit, writer);
	for_each_target(target, recorder)
		err = err ?: roll_call__write(&target->threads.roll_call, limit,
					      number_of(target, &numbers), writer);
	map__clear(&numbers);
	return err;
}

static u64 measure(struct recorder *recorder, struct trace_flight cause)
{
	struct trace_writer *gauge = trace_writer__gauge();
	struct held_messages repeated;
	u64 size;

	log_hold_back(&repeated);
	write_contents(recorder, cause, gauge);
	log_let_go(&repeated, false);
	size = trace_writer__size(gauge);
	trace_writer__discard(gauge);
	return size;
}

/* The writer's own limit would cut off the latest events, so the oldest are forgotten first. */
static void fit(struct recorder *recorder, struct trace_flight cause, u64 max_size)
{
	struct window *window = recorder->output.window;
	u64 size = measure(recorder, cause);

	while (size > max_size) {
		roster__prune(&recorder->lineage.roster, window);
		size = measure(recorder, cause);
		if (size > max_size && !window__shrink(window, size - max_size))
			return;
	}
}

int flight__write(struct recorder *recorder, const char *path, struct trace_flight cause,
		  struct trace_end end)
{
	u64 max_size = recorder->options->max_size;
	struct trace_storage storage = { max_size, recorder->options->compress };
	struct trace_writer *writer;
	int err = trace_writer__create(path, storage, &writer);

	if (err)
		return err;
	cause.complete_from = recorder->output.info.start;
	if (max_size)
		fit(recorder, cause, max_size);
	end.lost_elsewhere += window__dropped_losses(recorder->output.window);
	err = write_contents(recorder, cause, writer);
	if (err == -EFBIG) {
		log_warn("%s has no events, since all else fills --max-size\nraise it", path);
		end.reason = TRACE_END_MAX_SIZE;
		err = 0;
	}
	return trace_writer__finish(writer, &end) ?: err;
}
