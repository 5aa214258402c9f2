// SPDX-License-Identifier: GPL-2.0
#include "trace/annotations.h"
#include "trace/format.h"
#include "util/alloc.h"

/* After the @first that it has. Returns how many of @count there were. */
static u32 add_parameters(struct traced_function *function, u32 first, u32 count,
			  struct fields *fields)
{
	u32 total = first;

	while (count-- && !fields->overrun) {
		struct traced_parameter *parameter = array_append(function->parameters, total);

		parameter->kind = fields__u32(fields);
		parameter->may_fail = parameter->kind & TRACE_VALUE_MAY_FAIL;
		parameter->kind &= ~TRACE_VALUE_MAY_FAIL;
		parameter->size = fields__u32(fields);
		parameter->name = fields__string(fields, NULL);
		free(fields__string(fields, NULL));
	}
	return total - first;
}

/* Values that were recorded by one signature must not be shown by another, so the first stands. */
bool annotations__signature(struct trace *trace, struct fields *fields)
{
	struct traced_function *function = trace__function(trace, fields__u32(fields));
	u32 count = fields__u32(fields);

	if (!function || !count)
		return false;
	if (function->nr_parameters)
		return true;
	function->nr_parameters = add_parameters(function, 0, count, fields);
	function->has_errno = fields->left >= sizeof(u32) &&
			      (fields__u32(fields) & SIGNATURE_HAS_ERRNO);
	count = fields->left >= sizeof(u32) ? fields__u32(fields) : 0;
	function->nr_fields = add_parameters(function, function->nr_parameters, count, fields);
	return true;
}

bool annotations__enumerators(struct trace *trace, struct fields *fields)
{
	struct traced_function *function = trace__function(trace, fields__u32(fields));
	u32 index = fields__u32(fields);
	struct traced_parameter *parameter;

	if (!function || index >= function->nr_parameters + function->nr_fields)
		return false;
	parameter = &function->parameters[index];
	if (parameter->nr_enumerators)
		return true;
	while (fields->left && !fields->overrun) {
		struct enumerator *enumerator = array_append(parameter->enumerators,
							     parameter->nr_enumerators);

		enumerator->value = fields__u64(fields);
		enumerator->name = fields__string(fields, NULL);
	}
	return true;
}

bool annotations__selection(struct trace *trace, struct fields *fields)
{
	while (fields->left && !fields->overrun)
		*array_append(trace->selection, trace->nr_selection) = fields__string(fields, NULL);
	return true;
}

bool annotations__source(struct trace *trace, struct fields *fields)
{
	struct traced_function *function = trace__function(trace, fields__u32(fields));
	struct traced_function *principal = trace__function(trace, fields__u32(fields));

	if (!function || !principal || function->called || function->nr_source_names)
		return false;
	function->principal = principal;
	function->source_flags = fields__u32(fields);
	while (fields->left && !fields->overrun)
		*array_append(function->source_names, function->nr_source_names) =
			fields__string(fields, NULL);
	return true;
}

bool annotations__caveat(struct trace *trace, struct fields *fields)
{
	struct trace_caveat *caveat = array_append(trace->caveats, trace->nr_caveats);

	caveat->kind = fields__u32(fields);
	caveat->file = fields__string(fields, NULL);
	caveat->reason = fields__string(fields, NULL);
	while (fields->left && !fields->overrun)
		*array_append(caveat->names, caveat->nr_names) = fields__string(fields, NULL);
	return true;
}

bool annotations__costs(struct trace *trace, struct fields *fields)
{
	u64 inside = overhead_from_ps(trace->info.clock_hz, fields__u32(fields));
	u64 outside = overhead_from_ps(trace->info.clock_hz, fields__u32(fields));

	for (u32 count = fields__u32(fields); count && !fields->overrun; count--) {
		struct traced_function *function = trace__function(trace, fields__u32(fields));

		if (!function)
			return false;
		function->inside = inside;
		function->outside = outside;
	}
	trace->has_costs = true;
	return true;
}

bool annotations__dropped(struct trace *trace, struct fields *fields)
{
	u64 time = trace__time(trace, fields__u64(fields));

	trace->budget_ppm = fields__u32(fields);
	for (u32 count = fields__u32(fields); count && !fields->overrun; count--) {
		struct traced_function *function = trace__function(trace, fields__u32(fields));

		if (!function)
			return false;
		function->principal->loses_exits |= !strcmp(function->record.method, "xray") ||
						    !strcmp(function->record.method, "uprobe");
		function = function->principal;
		if (function->dropped)
			continue;
		function->dropped = true;
		function->dropped_at = time;
		*array_append(trace->dropped, trace->nr_dropped) = function;
	}
	return true;
}

static void parse_switch(struct trace *trace, struct merge *merge, struct fields fields)
{
	struct context_switch away;
	u32 flags;

	away.start = trace__time(trace, fields__u64(&fields));
	away.end = trace__time(trace, fields__u64(&fields));
	away.tid = fields__u32(&fields);
	flags = fields__u32(&fields);
	away.pid = flags >> SWITCH_PID_SHIFT;
	away.preempted = flags & SWITCH_PREEMPTED;
	if ((flags & SWITCH_AFTER_LOSS) || away.end < away.start)
		trace->switches.lost = true;
	if (trace->window.given &&
	    (away.start > trace->window.until || away.end < trace->window.from))
		return;
	if (away.end > away.start) {
		trace->switches.count++;
		merge__add_switch(merge, away);
	}
}

bool annotations__switches(struct trace *trace, struct merge *merge, struct fields *fields)
{
	u32 size = fields__u32(fields);

	if (size < SWITCH_SIZE || fields->left % size)
		return false;
	trace->switches.recorded = true;
	merge->needed = true;
	while (fields->left)
		parse_switch(trace, merge, fields__take(fields, size));
	return true;
}

bool annotations__flight(struct trace *trace, struct fields *fields)
{
	struct flight_record flight = { .recorded = true };

	flight.cause = fields__u32(fields);
	flight.function = fields__u32(fields);
	flight.tid = fields__u32(fields);
	flight.flags = fields__u32(fields);
	flight.duration_ns = fields__u64(fields);
	flight.limit_ns = fields__u64(fields);
	flight.complete_from = trace__time(trace, fields__u64(fields));
	flight.forgotten = fields__u64(fields);
	if (flight.flags & FLIGHT_NET_OF_TRACER)
		flight.tracer_ns = fields__u64(fields);
	if (flight.cause == TRACE_FLIGHT_CONDITION) {
		flight.start = trace__time(trace, fields__u64(fields));
		flight.condition = fields__string(fields, NULL);
	}
	free(fields->overrun ? flight.condition : trace->flight.condition);
	if (!fields->overrun)
		trace->flight = flight;
	return true;
}

bool annotations__unjudged(struct trace *trace, struct fields *fields)
{
	trace->unjudged = fields__u64(fields);
	return true;
}

/* Stalls and turns are seen only by threads that have details. */
static void begin_details(struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_threads; i++) {
		if (trace->threads[i]->stack)
			details__begin(trace->threads[i]);
	}
}

bool annotations__turns(struct trace *trace, struct fields *fields)
{
	u32 size = fields__u32(fields);

	if (size < sizeof(struct timed_element) || fields->left % size)
		return false;
	if (!trace->nr_turns)
		begin_details(trace);
	while (fields->left) {
		struct fields element = fields__take(fields, size);
		u64 earliest = trace->nr_turns ? trace->turns[trace->nr_turns - 1].end : 0;
		struct turn *turn = array_append(trace->turns, trace->nr_turns);

		turn->start = max(trace__time(trace, fields__u64(&element)), earliest);
		turn->end = max(trace__time(trace, fields__u64(&element)), turn->start);
		fields__u32(&element);
		turn->ran = element.left >= sizeof(u32) ? fields__u32(&element) : ~0U;
	}
	return true;
}

bool annotations__stall(struct trace *trace, struct fields *fields)
{
	struct trace_stall *stall = array_append(trace->stalls, trace->nr_stalls);

	stall->start = trace__time(trace, fields__u64(fields));
	stall->end = max(trace__time(trace, fields__u64(fields)), stall->start);
	stall->tid = fields__u32(fields);
	stall->process = fields__u32(fields);
	if (trace->nr_stalls == 1)
		begin_details(trace);
	return true;
}

/* A handler's own tree is left out: nothing shows whether a jump has left it. */
bool annotations__alive(struct trace *trace, struct fields *fields)
{
	u64 time = trace__time(trace, fields__u64(fields));
	const struct member *member = trace__member(trace, fields__u32(fields));

	for (u32 count = fields__u32(fields); count && !fields->overrun; count--) {
		struct thread *thread = trace__threads_with_id(trace, fields__u32(fields));

		while (thread && (thread->level || thread->member != member))
			thread = thread->same_id;
		if (!thread)
			continue;
		thread->alive_at = max(thread->alive_at, time);
		thread->has_all_events = true;
	}
	return true;
}
