// SPDX-License-Identifier: GPL-2.0
/*
 * The second reading. After each of a thread's events, the steps of its flow are
 * played up to the next one that the hooks have recorded too.
 */
#include "abi/events.h"
#include "util/alloc.h"
#include "view/weave-plan.h"
#include "view/weave.h"

struct shown_call {
	struct untimed_call call;
	u32 index;		/* in the flow */
	u32 depth;		/* of the timed call that it is in */
};

struct player {
	const struct thread_plan *plan;
	const struct aligned_stretch *stretch;	/* the current or the next */
	bool playing;
	u32 step, nr_events;
	struct shown_call *stack;
	u32 depth, capacity;
};

struct weave {
	struct weave_plan plan;
	struct trace *trace;
	const struct trace_visitor *visitor;
	const struct weave_visitor *untimed;
	struct player *players;
};

static u32 object_for(struct trace *trace, const char *path)
{
	u32 i = 0;

	while (i < trace->nr_objects && strcmp(trace->objects[i].path, path) != 0)
		i++;
	if (i == trace->nr_objects)
		array_append(trace->objects, trace->nr_objects)->path = str_copy(path);
	return i;
}

/* One that the recording does not know gets an ID that no event can have. */
static struct traced_function *function_for(struct weave *weave, u32 index)
{
	const struct flow_function *seen = &weave->plan.flows.functions[index];
	u32 id = seen->id == NO_FUNCTION_ID ? ENTRY_ID_MASK + 1 + index : seen->id;
	struct traced_function *function = trace__function(weave->trace, id);

	if (!function)
		function = trace__add_function(weave->trace, &(struct trace_function){
			.id = id, .object = object_for(weave->trace, seen->path), .address = seen->address,
			.size = seen->size, .name = str_copy(seen->name), .method = str_copy("etm"),
		});
	function->called = true;
	return function;
}

static u64 latest_time(const struct player *player)
{
	return player->plan->events.list[player->nr_events - 1].time;
}

static u64 time_after(const struct player *player, u32 step)
{
	const struct flow_step *steps = player->plan->flow->steps;
	const struct aligned_stretch *stretch = player->stretch;
	u32 event = stretch->first_event + steps[step].timed_before - steps[stretch->first].timed_before;
	const struct hook_events *events = &player->plan->events;

	return event < events->count && events->list[event].kind != STEP_GAP ?
	       events->list[event].time : NO_BOUND;
}

/* Enters call @index, if it is untimed, after those of its untimed callers that are not yet. */
static void show(struct weave *weave, struct player *player, const struct thread *thread, u32 index)
{
	struct flow *flow = player->plan->flow;
	struct traced_function *caller = thread->depth ? thread->stack[thread->depth].function :
					 NULL;
	struct shown_call *shown;
	struct flow_call *call;

	if (index == NO_CALL || flow->calls[index].is_shown ||
	    flow__function(&weave->plan.flows, flow, index)->is_timed)
		return;
	call = &flow->calls[index];
	call->is_shown = true;
	show(weave, player, thread, call->caller);
	if (player->depth && player->stack[player->depth - 1].depth == thread->depth)
		caller = player->stack[player->depth - 1].call.function;
	if (player->depth == player->capacity)
		array_append(player->stack, player->capacity);
	shown = &player->stack[player->depth++];
	*shown = (struct shown_call){ .index = index, .depth = thread->depth, .call = {
		.function = function_for(weave, call->function),
		.caller = caller,
		.instructions = call->instructions,
		.from = latest_time(player),
		.tail = call->tail,
		.began_earlier = call->first_step != player->step,
		.ends_later = call->last_step >= player->stretch->end,
		.outcome = call->unwound ? CALL_UNWOUND : CALL_RETURNED,
	} };
	shown->call.until = shown->call.ends_later ? NO_BOUND : time_after(player, call->last_step);
	weave->untimed->enter(weave->visitor->context, thread, &shown->call);
}

static void leave_shown(struct weave *weave, struct player *player, const struct thread *thread)
{
	const struct shown_call *shown = &player->stack[--player->depth];

	player->plan->flow->calls[shown->index].is_shown = false;
	if (weave->untimed->leave)
		weave->untimed->leave(weave->visitor->context, thread, &shown->call);
}

/* Leaves the untimed calls inside the innermost timed one, whose own ends are not in the trace. */
static void cut_off(struct weave *weave, struct player *player, const struct thread *thread)
{
	while (player->depth && player->stack[player->depth - 1].depth >= thread->depth) {
		struct untimed_call *call = &player->stack[player->depth - 1].call;

		call->ends_later = true;
		call->outcome = player->nr_events == player->plan->events.count &&
				flow__ends_at(player->plan->flow, player->step) ? CALL_OPEN : CALL_RETURNED;
		leave_shown(weave, player, thread);
	}
}

/* Returns false if the step is one that a hook's event must stand for. */
static bool play_step(struct weave *weave, struct player *player, const struct thread *thread)
{
	const struct flow *flow = player->plan->flow;
	const struct flow_step *step = &flow->steps[player->step];
	bool timed = flow__is_timed(flow, player->step);

	show(weave, player, thread, timed && step->kind == STEP_ENTER ? flow->calls[step->call].caller :
									 step->call);
	if (!timed && step->kind == STEP_EXIT && player->depth &&
	    player->stack[player->depth - 1].depth == thread->depth)
		leave_shown(weave, player, thread);
	player->step++;
	return !timed;
}

static bool begins_stretch(const struct player *player)
{
	return player->stretch < player->plan->stretches + player->plan->nr_stretches &&
	       player->stretch->first_event == player->nr_events;
}

static void end_stretch(struct weave *weave, struct player *player, const struct thread *thread)
{
	const struct flow *flow = player->plan->flow;
	const struct flow_step *next = &flow->steps[player->step];

	/* A function that makes no calls has no step of its own, if it was found running. */
	show(weave, player, thread, next->kind == STEP_ENTER ? flow->calls[next->call].caller : next->call);
	weave->untimed->end(weave->visitor->context, thread, latest_time(player));
	player->playing = false;
	player->stretch++;
}

/* After an event of @thread, whose depth no longer counts a call that has ended. */
static void play(struct weave *weave, const struct thread *thread)
{
	struct player *player = &weave->players[thread->index];

	player->nr_events++;
	for (;;) {
		if (!player->playing) {
			if (player->nr_events < player->plan->events.count || begins_stretch(player))
				cut_off(weave, player, thread);
			if (!begins_stretch(player))
				return;
			player->playing = true;
			player->step = player->stretch->first;
			weave->untimed->begin(weave->visitor->context, thread, latest_time(player),
					      player->stretch->until - player->stretch->since);
		}
		while (player->step < player->stretch->end) {
			if (!play_step(weave, player, thread))
				return;
		}
		end_stretch(weave, player, thread);
	}
}

/* NULL if the thread has no hardware trace, or the file has changed since the first reading. */
static struct player *player_of(const struct weave *weave, const struct thread *thread)
{
	struct player *player = thread->index < weave->plan.nr_threads ? &weave->players[thread->index] :
									  NULL;

	return player && player->plan->nr_stretches ? player : NULL;
}

static bool is_timed(const struct weave *weave, const struct call *call)
{
	return map__find(&weave->plan.timed, call->function->record.id);
}

static void take_event(struct weave *weave, const struct thread *thread)
{
	const struct player *player = player_of(weave, thread);

	if (player && player->nr_events < player->plan->events.count)
		play(weave, thread);
}

/* The hardware shows such a call, and what is in it. */
static bool is_replaced(const struct weave *weave, const struct thread *thread, const struct call *call)
{
	const struct player *player = player_of(weave, thread);

	return player && player->playing && !is_timed(weave, call);
}

static void take_entry(void *context, const struct thread *thread, struct call *call)
{
	struct weave *weave = context;

	if (!is_replaced(weave, thread, call))
		weave->visitor->enter(weave->visitor->context, thread, call);
	if (is_timed(weave, call))
		take_event(weave, thread);
}

static void take_exit(void *context, const struct thread *thread, const struct call *call)
{
	struct weave *weave = context;
	struct player *player = player_of(weave, thread);
	struct thread after = *thread;

	if (is_replaced(weave, thread, call))
		return;
	if (player)
		cut_off(weave, player, thread);
	weave->visitor->leave(weave->visitor->context, thread, call);
	after.depth--;
	if (call__has_exit_event(call))
		take_event(weave, &after);
}

static void take_gap(void *context, const struct thread *thread, u64 lost_calls)
{
	struct weave *weave = context;

	weave->visitor->gap(weave->visitor->context, thread, lost_calls);
	take_event(weave, thread);
}

static void take_forgotten(void *context, const struct thread *thread)
{
	struct weave *weave = context;

	weave->visitor->forgotten(weave->visitor->context, thread);
	take_event(weave, thread);
}

static void take_wait(void *context, const struct thread *thread, u64 start, u64 duration, u32 cause)
{
	const struct weave *weave = context;

	weave->visitor->wait(weave->visitor->context, thread, start, duration, cause);
}

static void take_absence(void *context, const struct thread *thread, u64 start, u64 duration,
			 enum absence_cause why)
{
	const struct weave *weave = context;

	weave->visitor->absent(weave->visitor->context, thread, start, duration, why);
}

static void take_kernel_event(void *context, const struct kernel_event *event)
{
	const struct weave *weave = context;

	weave->visitor->kernel(weave->visitor->context, event);
}

static void take_event_in_call(void *context, const struct thread *thread,
			       const struct kernel_event *event)
{
	const struct weave *weave = context;

	weave->visitor->kernel_in_call(weave->visitor->context, thread, event);
}

void weave__run(struct trace_reader *reader, struct trace *trace, const struct view_options *options,
		const struct trace_visitor *visitor, const struct weave_visitor *untimed)
{
	struct weave weave = { .trace = trace, .visitor = visitor, .untimed = untimed };
	struct trace_visitor woven = {
		.enter = take_entry, .leave = take_exit, .gap = take_gap, .forgotten = take_forgotten,
		.wait = take_wait, .absent = visitor->absent ? take_absence : NULL, .context = &weave,
		.kernel = visitor->kernel ? take_kernel_event : NULL,
		.kernel_in_call = visitor->kernel_in_call ? take_event_in_call : NULL,
	};

	if (!options->hardware) {
		trace_reader__run(reader, trace, visitor);
		return;
	}
	weave_plan__init(&weave.plan, options->hardware, options->sysroot);
	weave.players = zalloc(weave.plan.nr_threads + 1, sizeof(*weave.players));
	for (u32 i = 0; i < weave.plan.nr_threads; i++) {
		weave.players[i].plan = &weave.plan.threads[i];
		weave.players[i].stretch = weave.plan.threads[i].stretches;
	}
	trace_reader__run(reader, trace, &woven);
	for (u32 i = 0; i < weave.plan.nr_threads; i++) {
		if (i < trace->nr_threads)
			cut_off(&weave, &weave.players[i], trace->threads[i]);
		free(weave.players[i].stack);
	}
	free(trace->hardware);
	trace->hardware = weave_plan__describe(&weave.plan, trace);
	free(weave.players);
	weave_plan__free(&weave.plan);
}
