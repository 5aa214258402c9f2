// SPDX-License-Identifier: GPL-2.0
/* Sorts decoded trace by thread, for stack.c, and chooses the clock. */
#include "hwtrace/convert.h"
#include "hwtrace/stack.h"
#include "util/alloc.h"
#include "util/log.h"

/* Each costs over 4 KB, and a few bytes of trace can name a new one. */
#define MAX_THREADS	4096

#define KEY_SHARED	(2ULL << 32)
#define SHARED_TID	0x7fffffffU

struct converted_thread {
	struct stack stack;
	const struct unit *unit;	/* that it ran on last */
};

struct unit_state {
	struct converted_thread *thread;	/* that ran on it last */
	u32 tid;
	enum interruption interruption;	/* since then */
	struct converted_thread *told;	/* of that already */
};

struct converter {
	struct hwtrace *hwtrace;
	struct timeline *timeline;
	struct map threads;	/* by unit__thread_key(), or KEY_SHARED and the unit */
	struct map units;
	bool warned_of_order, warned_of_limit;
};

static struct unit_state *state_of(struct converter *converter, const struct unit *unit)
{
	struct map_entry *entry = map__get(&converter->units, unit->index);

	if (!entry->pointer)
		entry->pointer = zalloc(1, sizeof(struct unit_state));
	return entry->pointer;
}

static struct converted_thread *thread_of(const struct converter *converter, u64 key)
{
	const struct map_entry *entry = map__find(&converter->threads, key);

	return entry ? entry->pointer : NULL;
}

static struct converted_thread *add_thread(struct converter *converter, u64 key, u32 tid,
					   const char *name)
{
	struct converted_thread *thread = zalloc(1, sizeof(*thread));

	stack__init(&thread->stack, &converter->hwtrace->memory,
		    timeline__add_track(converter->timeline, tid, name));
	map__get(&converter->threads, key)->pointer = thread;
	return thread;
}

/* The threads beyond the limit share one stack on each unit, and a gap keeps them apart. */
static struct converted_thread *shared_thread(struct converter *converter, const struct unit *unit)
{
	struct converted_thread *thread = thread_of(converter, KEY_SHARED | unit->index) ?:
				add_thread(converter, KEY_SHARED | unit->index,
					   SHARED_TID - unit->index, "other threads");

	if (!converter->warned_of_limit)
		log_warn("more than %u threads: the rest are shown as 'other threads', with gaps\n"
			 "trace fewer processes", MAX_THREADS);
	converter->warned_of_limit = true;
	stack__interrupt(&thread->stack, INTERRUPTION_LOST, NULL);
	return thread;
}

static void break_order(struct converter *converter, struct converted_thread *thread,
			const struct unit *unit)
{
	stack__interrupt(&thread->stack, INTERRUPTION_LOST, NULL);
	if (converter->warned_of_order || !unit->tid)
		return;
	log_warn("threads moved between CPUs at unknown times, so their calls have gaps there\n"
		 "record with cs_etm/timestamp/, or with --per-thread");
	converter->warned_of_order = true;
}

/* The thread whose trace begins or resumes on @unit. */
static struct converted_thread *resume_thread(struct converter *converter, const struct unit *unit)
{
	u64 key = unit__thread_key(unit, unit->tid);
	struct converted_thread *thread = thread_of(converter, key);

	if (thread && unit->out_of_order)
		break_order(converter, thread, unit);
	if (thread)
		return thread;
	if (!unit->tid)
		return add_thread(converter, key, unit->registers.trace_id, unit->name);
	if (converter->threads.count >= MAX_THREADS)
		return shared_thread(converter, unit);
	return add_thread(converter, key, unit->tid,
			  hwtrace__task_name(converter->hwtrace, unit->tid));
}

/* The stack of the thread that ran on @unit last, unless it has moved on; else NULL. */
static struct stack *last_stack(const struct unit_state *state, const struct unit *unit)
{
	return state->thread && state->thread->unit == unit ? &state->thread->stack : NULL;
}

/* The stack of the thread that @unit is tracing now. */
static struct stack *running_stack(struct converter *converter, struct unit *unit)
{
	struct unit_state *state = state_of(converter, unit);

	if (!last_stack(state, unit) || state->tid != unit->tid || state->interruption ||
	    unit->out_of_order) {
		state->thread = resume_thread(converter, unit);
		state->thread->unit = unit;
		state->tid = unit->tid;
		track__move(state->thread->stack.track, unit);
		if (state->thread == state->told)
			state->interruption = INTERRUPTION_FILTERED;
		stack__interrupt(&state->thread->stack, state->interruption, NULL);
		state->interruption = INTERRUPTION_NONE;
		state->told = NULL;
		unit->out_of_order = false;
	}
	return &state->thread->stack;
}

static void take_range(void *context, struct unit *unit, const struct etm_range *range)
{
	stack__range(running_stack(context, unit), range);
}

/* It concerns the thread that comes next; a gap, the one before as well. */
static void interrupt(struct converter *converter, const struct unit *unit,
		      enum interruption interruption, const struct etm_event *event)
{
	struct unit_state *state = state_of(converter, unit);
	struct stack *stack = last_stack(state, unit);
	struct converted_thread *named = unit->tid ? thread_of(converter, unit->tid) : NULL;

	if (stack && unit->space != ETM_SPACE_IGNORED && state->tid == unit->tid)
		stack__interrupt(stack, interruption, state->interruption ? NULL : event);
	else if (stack)
		stack__interrupt(stack, INTERRUPTION_FILTERED, NULL);
	/* The thread may leave this CPU before anything of it is decoded here. */
	if (interruption > INTERRUPTION_FILTERED) {
		if (named)
			stack__interrupt(&named->stack, max(state->interruption, interruption), NULL);
		state->told = named;
	}
	state->interruption = max(state->interruption, interruption);
	timeline__pause(converter->timeline, unit);
}

/* An M-profile handler returns by an ordinary instruction, and only the trace shows it. */
static void take_exception_return(struct converter *converter, const struct unit *unit)
{
	struct stack *stack = last_stack(state_of(converter, unit), unit);

	if (stack && (stack->branch == ETM_FLOW_RETURN || stack->branch == ETM_FLOW_INDIRECT_JUMP))
		stack->branch = ETM_FLOW_EXCEPTION_RETURN;
}

static void take_event(void *context, struct unit *unit, const struct etm_event *event)
{
	struct converter *converter = context;
	bool unseen = event->value == ETM_GAP_NO_IMAGE || event->value == ETM_GAP_OPAQUE;
	bool undone = event->kind == ETM_EVENT_TRANSACTION && event->value == ETM_TRANSACTION_FAIL;

	if (event->kind == ETM_EVENT_TIMESTAMP)
		timeline__stamp(converter->timeline, unit, event->value);
	else if (event->kind == ETM_EVENT_GAP)
		interrupt(converter, unit, unseen ? INTERRUPTION_UNSEEN : INTERRUPTION_LOST, event);
	else if (event->kind == ETM_EVENT_TRACE_ON || undone || unit->space == ETM_SPACE_IGNORED)
		interrupt(converter, unit, INTERRUPTION_FILTERED, NULL);
	else if (event->kind == ETM_EVENT_EXCEPTION)
		stack__exception(running_stack(converter, unit), event);
	else if (event->kind == ETM_EVENT_EXCEPTION_RETURN)
		take_exception_return(converter, unit);
}

static void take_buffer_end(void *context, struct unit *unit)
{
	interrupt(context, unit, INTERRUPTION_FILTERED, NULL);
}

static void note_timestamp(void *context, struct unit *unit __maybe_unused,
			   const struct etm_event *event)
{
	u64 *first = context;

	if (event->kind == ETM_EVENT_TIMESTAMP)
		*first = min(*first, event->value);
}

/* Reads the input a first time, to see that every unit that has trace has timestamps. */
static bool has_timestamps(const struct hwtrace *hwtrace, u64 *first)
{
	struct hwtrace_options options = *hwtrace->options;
	struct hwtrace *survey;
	bool enough;

	options.survey = true;
	if (hwtrace__open(hwtrace->path, &options, &survey))
		return false;
	*first = ~0ULL;
	hwtrace__run(survey, &(struct hwtrace_visitor){ .event = note_timestamp, .context = first });
	enough = *first != ~0ULL;
	for (u32 i = 0; i < survey->nr_units; i++) {
		struct etm_totals totals = hwtrace__totals(survey, survey->units[i]);

		enough &= totals.timestamps >= 2 || totals.bytes == totals.skipped_bytes;
	}
	hwtrace__close(survey);
	return enough;
}

static struct trace_info describe(const struct hwtrace *hwtrace)
{
	struct trace_info info = hwtrace->info;
	u64 hz = hwtrace->timestamp_hz, first;

	info.command = info.command ?: hwtrace->path;
	info.attach = "etm";
	info.transport = info.transport ?: "file";
	if (hz && hz <= MAX_TIMESTAMP_HZ && has_timestamps(hwtrace, &first)) {
		info.clock = "trace timestamps, interpolated";
		info.clock_hz = hz;
		info.start = first;
	} else {
		info.clock = "instructions";
		info.counts_instructions = true;
	}
	return info;
}

static int rebuild_calls(struct hwtrace *hwtrace, struct timeline *timeline)
{
	struct converter converter = { .hwtrace = hwtrace, .timeline = timeline };
	int err;

	err = hwtrace__run(hwtrace, &(struct hwtrace_visitor){
		.range = take_range,
		.event = take_event,
		.buffer_end = take_buffer_end,
		.context = &converter,
	});

	for (u32 i = 0; i < hwtrace->nr_units; i++) {
		const struct unit_state *state = state_of(&converter, hwtrace->units[i]);

		/* A gap must show even if nothing was decoded around it. */
		if (state->interruption > INTERRUPTION_FILTERED && !state->thread && !state->told)
			running_stack(&converter, hwtrace->units[i]);
	}
	map__for_each(&converter.threads, entry) {
		stack__exit(&((struct converted_thread *)entry->pointer)->stack);
		free(entry->pointer);
	}
	map__for_each(&converter.units, entry)
		free(entry->pointer);
	map__clear(&converter.threads);
	map__clear(&converter.units);
	return err;
}

int hwtrace__convert(struct hwtrace *hwtrace, const char *path)
{
	struct trace_info info = describe(hwtrace);
	struct trace_writer *writer;
	struct timeline *timeline;
	struct trace_end end = {};
	int err, write_err;

	err = trace_writer__create(path, (struct trace_storage){}, &writer);
	if (err)
		return err;
	trace_writer__info(writer, &info);
	timeline = timeline__new(writer, !info.counts_instructions);
	err = rebuild_calls(hwtrace, timeline);
	write_err = timeline__finish(timeline, &end.time);

	end.reason = hwtrace->info.command ? hwtrace->end.reason : TRACE_END_OF_INPUT;
	end.status = hwtrace->end.status;
	if (err || hwtrace->cut_off)
		end.reason = TRACE_END_ERROR;
	if (info.counts_instructions && hwtrace__totals(hwtrace, NULL).timestamps)
		log_info("counting instructions, since %s", hwtrace->timestamp_hz ?
			 "there are too few timestamps to tell the time" :
			 "the timestamps' frequency is unknown\n"
			 "for times, give it to 'sledtrace etm decode -o FILE' with --timestamp-hz");
	return trace_writer__finish(writer, &end) ?: write_err ?: err;
}
