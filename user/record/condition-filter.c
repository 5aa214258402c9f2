// SPDX-License-Identifier: GPL-2.0
/*
 * Each stream is read twice. The head sees events as they come, and judges each conditional call at
 * its end, or sooner if it can. The tail follows through the held events, up to the entry of the
 * outermost call that is still pending, and passes on those that are wanted. Both know a call
 * by its number in the stream.
 *
 * Mostly all that is held is outermost calls that have failed. The tail then jumps past them.
 *
 * If too much is held, the tail is made to go on past the pending calls. One that holds after all
 * is then let through without the calls that have ended beneath it, and those count as lost.
 */
#include "abi/overhead.h"
#include "record/condition-filter.h"
#include "util/alloc.h"

#define SCAN_ROOM	(4096 + MAX_SCANNED_SIZE)
#define NO_CALL		(~0ULL)

struct judged_stream {
	struct scanner head, tail;
	u16 *held;			/* the records between the two */
	size_t nr_held, capacity;
	u64 *chosen;			/* calls that hold, in order; none is beneath another */
	size_t nr_chosen, next_chosen;
	u32 holding_depth;		/* of the outermost call that holds in the head, or 0 */
	u64 pending, pending_since;	/* the outermost such call in the head, or NO_CALL */
	size_t nr_notes;		/* those in @held that the tail must pass on */
	size_t nr_dead;			/* halfwords at the start of @held that nothing wants */
	struct scan_state after_dead;

	u32 kept_depth;			/* of the call in the tail that is being kept, or 0 */
	u64 last_kept;			/* the latest such. It is too late for any earlier call. */
	bool has_root;			/* the tail's outermost call has passed for --beneath */
	u64 epoch;			/* of what has passed */
	struct omissions omissions;
};

struct condition_filter {
	struct scan_visitor visitor;
	const struct call_conditions *conditions;
	struct judged_stream **streams;
	u32 nr_streams;
	size_t held_bytes;
	u64 now;			/* open calls have lasted until this reading */
	struct condition_counts counts;
	struct outlet outlet;
};

void call_conditions__add(struct call_conditions *conditions, u32 function,
			  const struct condition_code *code)
{
	condition_codes__add(&conditions->codes, function, code);
	conditions->has_bare_functions |= condition_code__has_no_values(code);
}

/* The head */

/* How a call stands: it has surely lasted until @seen, and had ended by @gone. */
struct call_state {
	u64 seen, gone;			/* readings; the second may be ALL_TIME */
	const u16 *result;
	bool is_open;
};

static u64 ns_until(const struct clock *clock, const struct open_call *call, u64 time)
{
	if (time == ALL_TIME)
		return ~0ULL;
	return time > call->time ? clock__ns_for(clock, clock__between(clock, call->time, time)) :
	       0;
}

static enum call_verdict judge(const struct condition_filter *filter, const struct open_call *call,
			       const struct call_state *state)
{
	const struct condition_code *code = condition_codes__find(&filter->conditions->codes,
								  call->word);
	struct call_evidence evidence = {
		.notes = { call->arguments, state->result }, .is_open = state->is_open,
	};

	if (!code)
		return VERDICT_FAILS;
	if (code->needs_duration) {
		evidence.least_ns = ns_until(filter->conditions->clock, call, state->seen);
		evidence.most_ns = ns_until(filter->conditions->clock, call, state->gone);
	}
	return condition_code__judge(code, &evidence);
}

static void choose(struct judged_stream *stream, u64 number)
{
	while (stream->nr_chosen && stream->chosen[stream->nr_chosen - 1] > number)
		stream->nr_chosen--;
	*array_append(stream->chosen, stream->nr_chosen) = number;
}

/*
 * @call, at @depth, has ended. In the head, &scanner.waited sums up the calls that are wanted, so
 * that one which holds too late knows how many beneath it have not been seen to.
 */
static void settle(struct condition_filter *filter, struct judged_stream *stream,
		   const struct open_call *call, u32 depth, const struct call_state *state)
{
	u64 wanted = call->waited + max(stream->head.at.calls - call->calls, 1ULL);
	enum call_verdict verdict;

	if (stream->holding_depth && depth > stream->holding_depth)
		return;
	verdict = stream->holding_depth ? VERDICT_HOLDS : judge(filter, call, state);
	filter->counts.unjudged += verdict == VERDICT_UNKNOWN;
	if (verdict != VERDICT_HOLDS)
		return;
	if (stream->holding_depth)
		stream->holding_depth = 0;
	else if (call->calls < stream->last_kept)
		filter->counts.lost += wanted - stream->head.waited;
	else
		choose(stream, call->calls);
	stream->head.waited = wanted;
}

/* For the innermost @count calls, whose ends are not seen. */
static void settle_unfinished(struct condition_filter *filter, struct judged_stream *stream,
			      u32 count, u64 seen)
{
	for (u32 depth = stream->head.depth; depth && count; depth--, count--)
		settle(filter, stream, &stream->head.stack[depth - 1], depth,
		       &(struct call_state){ .seen = seen, .gone = ALL_TIME });
}

/* For an entry that opens no call. */
static struct open_call call_of_entry(const struct scanner *scanner, const u16 *entry)
{
	struct open_call call = {
		.time = scanner__time_of(scanner, entry), .word = entry_call(entry),
		.waited = scanner->waited, .calls = scanner->at.calls,
		.overhead = scanner->at.overhead,
	};

	if (scanner->arguments && note_function(scanner->arguments) == (call.word & ENTRY_ID_MASK))
		call.arguments = scanner->arguments;
	return call;
}

/* At the @end of an outermost call. One that has no condition is for adopt_orphan(). */
static void extend_dead(const struct condition_filter *filter, struct judged_stream *stream,
			const u16 *end)
{
	const struct open_call *call = stream->head.stack;

	if (stream->nr_chosen || stream->nr_notes || stream->tail.depth ||
	    call->calls != (stream->nr_dead ? stream->after_dead.calls : stream->tail.at.calls) ||
	    !condition_codes__find(&filter->conditions->codes, call->word))
		return;
	stream->nr_dead = end + record_size(end) - stream->held;
	stream->after_dead = stream->head.at;
	stream->after_dead.time = scanner__time_of(&stream->head, end);
}

static bool is_passed_on(const u16 *record)
{
	return record_tag(record) == EVENT_NOTE && !scanner__absorbs(record);
}

static bool watch(struct scan_visitor *visitor, struct scanner *head, const u16 *record)
{
	struct condition_filter *filter = container_of(visitor, struct condition_filter, visitor);
	struct judged_stream *stream = container_of(head, struct judged_stream, head);

	stream->nr_notes += is_passed_on(record);
	if (record_is_end(record) && head->depth) {
		u64 time = scanner__time_of(head, record);
		bool is_timed = record_tag(record) == EVENT_EXIT || (*record & UNWOUND_JUST_NOW);

		settle(filter, stream, &head->stack[head->depth - 1], head->depth,
		       &(struct call_state){ is_timed ? time : head->at.time, time,
					     scanner__result_at(head, record), false });
		if (head->depth == 1)
			extend_dead(filter, stream, record);
	} else if (record_is_entry(record) && (entry_call(record) & ENTRY_NO_EXIT)) {
		struct open_call call = call_of_entry(head, record);

		settle(filter, stream, &call, head->depth + 1,
		       &(struct call_state){ .gone = ALL_TIME });
	} else if (is_note(record, NOTE_GAP)) {
		settle_unfinished(filter, stream, gap_note_at(record).exits, head->at.time);
	} else if (is_note(record, NOTE_THREAD)) {
		settle_unfinished(filter, stream, head->depth, head->at.time);
	}
	return true;
}

/* Finds the outermost open call that holds already, or that may yet. */
static void review_open_calls(struct condition_filter *filter, struct judged_stream *stream)
{
	struct call_state state = { max(filter->now, stream->head.at.time), ALL_TIME, NULL, true };
	u32 end = stream->holding_depth ? stream->holding_depth - 1 : stream->head.depth;

	stream->pending = NO_CALL;
	for (u32 i = 0; i < end; i++) {
		const struct open_call *call = &stream->head.stack[i];
		enum call_verdict verdict = call->calls < stream->last_kept ? VERDICT_FAILS :
					    judge(filter, call, &state);

		if (verdict == VERDICT_PENDING) {
			stream->pending = call->calls;
			stream->pending_since = call->time;
			return;
		}
		if (verdict == VERDICT_HOLDS) {
			stream->holding_depth = i + 1;
			choose(stream, call->calls);
			return;
		}
	}
}

/* The tail */

/* Whether the call at @depth of the tail is let through. */
static bool is_passed(const struct condition_filter *filter, const struct judged_stream *stream,
		      u32 depth)
{
	u32 limit = filter->conditions->depth;

	if (depth == 1 && stream->has_root)
		return true;
	return stream->kept_depth && depth >= stream->kept_depth &&
	       (!limit || depth - stream->kept_depth + stream->has_root < limit);
}

static void pass_opening(struct condition_filter *filter, struct judged_stream *stream,
			 const struct open_call *call, u32 depth)
{
	bool has_caller = depth > 1 && (stream->has_root || depth > stream->kept_depth);

	if (is_passed(filter, stream, depth))
		filter->outlet.next = put_opening(outlet__room(&filter->outlet), &stream->omissions,
						  call, has_caller, &stream->epoch);
}

static void keep(struct judged_stream *stream, u32 depth, u64 number)
{
	stream->kept_depth = depth;
	stream->last_kept = number;
}

static void leave_depth(struct judged_stream *stream, u32 depth)
{
	if (depth <= stream->kept_depth)
		stream->kept_depth = 0;
	stream->has_root &= depth > 1;
}

/* The hooks record such a call only beneath one that may hold, which this stream does not have. */
static void adopt_orphan(struct condition_filter *filter, struct judged_stream *stream, u64 number)
{
	if (filter->conditions->has_roots)
		stream->has_root = true;
	else if (filter->conditions->needs_exits)
		filter->counts.unjudged++;
	else
		keep(stream, 1, number);
}

static void pass_entry(struct condition_filter *filter, struct judged_stream *stream,
		       const u16 *record)
{
	struct open_call call = call_of_entry(&stream->tail, record);
	bool is_chosen = stream->next_chosen < stream->nr_chosen &&
			 stream->chosen[stream->next_chosen] == call.calls;
	u32 depth = stream->tail.depth + 1;

	stream->next_chosen += is_chosen;
	if (is_chosen && !stream->kept_depth)
		keep(stream, depth, call.calls);
	else if (depth == 1 && !condition_codes__find(&filter->conditions->codes, call.word))
		adopt_orphan(filter, stream, call.calls);
	pass_opening(filter, stream, &call, depth);
	if (call.word & ENTRY_NO_EXIT)
		leave_depth(stream, depth);
}

static void pass_end(struct condition_filter *filter, struct judged_stream *stream,
		     const u16 *record)
{
	if (is_passed(filter, stream, stream->tail.depth))
		filter->outlet.next = put_closing(outlet__room(&filter->outlet), &stream->omissions,
						  &stream->tail, record, &stream->epoch);
	leave_depth(stream, stream->tail.depth);
}

static void pass_gap(struct condition_filter *filter, struct judged_stream *stream,
		     struct gap_note gap)
{
	u32 passed = 0;

	for (u32 depth = stream->tail.depth; depth && gap.exits; depth--, gap.exits--) {
		passed += is_passed(filter, stream, depth);
		leave_depth(stream, depth);
	}
	filter->outlet.next = put_gap_note(outlet__room(&filter->outlet), gap.all_lost, passed);
}

static void pass_note(struct condition_filter *filter, struct judged_stream *stream,
		      const u16 *note)
{
	struct wait_note wait;

	stream->nr_notes--;
	if (is_note(note, NOTE_GAP)) {
		pass_gap(filter, stream, gap_note_at(note));
		return;
	}
	/* It must not overtake the entry of the pending call, which is charged with it instead. */
	if (is_note(note, NOTE_WAIT) && stream->tail.at.calls > stream->pending &&
	    !stream->kept_depth) {
		wait = wait_note_at(note);
		stream->tail.at.overhead += wait.end < wait.begin ? 0 :
			overhead_from_ticks(clock__between(filter->conditions->clock, wait.begin,
							   wait.end));
		return;
	}
	if (is_note(note, NOTE_THREAD))
		leave_depth(stream, 0);
	outlet__pass(&filter->outlet, note);
}

/* For a call that has been chosen since the tail went past its entry. */
static void open_late(struct condition_filter *filter, struct judged_stream *stream, u64 number)
{
	const struct scanner *tail = &stream->tail;
	u32 first = tail->depth;
	u64 lost;

	while (first && tail->stack[first - 1].calls != number)
		first--;
	if (!first || stream->kept_depth)
		return;
	keep(stream, first, number);
	for (u32 depth = first; depth <= tail->depth; depth++)
		pass_opening(filter, stream, &tail->stack[depth - 1], depth);
	lost = tail->at.calls - number - (tail->depth - first + 1);
	filter->counts.lost += lost;
	if (lost)
		filter->outlet.next = put_note_header(outlet__room(&filter->outlet), NOTE_FORGOTTEN,
						      0);
}

static size_t bytes_held(const struct judged_stream *stream)
{
	return stream->nr_held * sizeof(*stream->held) +
	       stream->nr_chosen * sizeof(*stream->chosen);
}

/* Most streams hold nothing most of the time, and there may be thousands. */
static void forget_passed(struct judged_stream *stream, const u16 *next)
{
	stream->nr_chosen -= stream->next_chosen;
	if (stream->next_chosen)
		memmove(stream->chosen, stream->chosen + stream->next_chosen,
			stream->nr_chosen * sizeof(*stream->chosen));
	stream->next_chosen = 0;
	if (next == stream->held)
		return;
	stream->nr_held -= next - stream->held;
	memmove(stream->held, next, stream->nr_held * sizeof(*next));
	stream->capacity = stream->nr_held + 1;
	stream->held = resize(stream->held, stream->capacity, sizeof(*next));
}

/* Moves the tail up to the entry of the call @until. */
static void advance(struct condition_filter *filter, struct judged_stream *stream, u64 until)
{
	const u16 *next = stream->held, *end = next + stream->nr_held;
	struct scanner *tail = &stream->tail;

	if (tail->at.calls > until)
		return;
	if (stream->nr_dead) {
		scanner__skip_to(tail, &stream->after_dead);
		next += stream->nr_dead;
		stream->nr_dead = 0;
	}
	while (stream->next_chosen < stream->nr_chosen &&
	       stream->chosen[stream->next_chosen] < tail->at.calls)
		open_late(filter, stream, stream->chosen[stream->next_chosen++]);
	for (; next < end; next += record_size(next)) {
		if (record_is_entry(next) && tail->at.calls == until)
			break;
		if (record_is_entry(next))
			pass_entry(filter, stream, next);
		else if (record_is_end(next) && tail->depth)
			pass_end(filter, stream, next);
		else if (is_passed_on(next))
			pass_note(filter, stream, next);
		scanner__step(tail, next);
	}
	forget_passed(stream, next);
}

/* The filter */

static struct judged_stream *take_stream(struct condition_filter *filter, u32 index)
{
	struct judged_stream *stream = filter->streams[index];

	if (!stream) {
		stream = zalloc(1, sizeof(*stream));
		stream->held = zalloc(1, sizeof(*stream->held));
		stream->epoch = NO_EPOCH;
		stream->pending = NO_CALL;
		stream->omissions.call_overhead = filter->conditions->call_overhead;
		filter->streams[index] = stream;
	}
	filter->outlet.stream = index;
	filter->held_bytes -= bytes_held(stream);
	return stream;
}

static void put_stream(struct condition_filter *filter, struct judged_stream *stream)
{
	filter->held_bytes += bytes_held(stream);
	outlet__flush(&filter->outlet);
}

static void end_stream(struct condition_filter *filter, struct judged_stream *stream, u64 seen)
{
	settle_unfinished(filter, stream, stream->head.depth, seen);
	stream->pending = NO_CALL;
	advance(filter, stream, NO_CALL);
	/* Nothing more is judged. */
	stream->head.damaged = true;
}

static void shed_greatest(struct condition_filter *filter)
{
	struct judged_stream *stream;
	size_t most = 0;
	u32 index = 0;

	for (u32 i = 0; i < filter->nr_streams; i++) {
		if (filter->streams[i] && bytes_held(filter->streams[i]) > most) {
			most = bytes_held(filter->streams[i]);
			index = i;
		}
	}
	stream = take_stream(filter, index);
	advance(filter, stream, NO_CALL);
	put_stream(filter, stream);
}

static void scan(struct condition_filter *filter, struct judged_stream *stream,
		 struct halfwords *input)
{
	if (stream->capacity < stream->nr_held + SCAN_ROOM) {
		stream->capacity = stream->nr_held + stream->nr_held / 4 + SCAN_ROOM;
		stream->held = resize(stream->held, stream->capacity, sizeof(*stream->held));
	}
	stream->nr_held += scanner__scan(&stream->head, input, stream->held + stream->nr_held,
					 SCAN_ROOM, &filter->visitor);
}

int condition_filter__events(struct condition_filter *filter, u32 index, const u16 *records,
			     size_t size)
{
	struct halfwords input = { records, size / sizeof(*records) };

	filter->visitor.long_ticks = filter->conditions->has_bare_functions ? 0 : ~0ULL;
	while (input.count && !(filter->streams[index] && filter->streams[index]->head.damaged)) {
		struct judged_stream *stream = take_stream(filter, index);

		scan(filter, stream, &input);
		if (stream->head.damaged) {
			end_stream(filter, stream, stream->head.at.time);
			outlet__pass(&filter->outlet, DAMAGE_NOTE);
		} else {
			review_open_calls(filter, stream);
			advance(filter, stream, stream->pending);
		}
		put_stream(filter, stream);
		while (filter->held_bytes > filter->conditions->max_held)
			shed_greatest(filter);
	}
	return filter->outlet.err;
}

int condition_filter__release(struct condition_filter *filter, u64 time)
{
	filter->now = time == ALL_TIME ? filter->now : time;
	for (u32 i = 0; i < filter->nr_streams; i++) {
		struct judged_stream *stream = filter->streams[i];

		if (!stream || stream->head.damaged)
			continue;
		take_stream(filter, i);
		if (time == ALL_TIME) {
			end_stream(filter, stream, max(filter->now, stream->head.at.time));
		} else {
			review_open_calls(filter, stream);
			advance(filter, stream, stream->pending);
		}
		put_stream(filter, stream);
	}
	return filter->outlet.err;
}

u64 condition_filter__held_since(const struct condition_filter *filter)
{
	u64 since = ALL_TIME;

	for (u32 i = 0; i < filter->nr_streams; i++) {
		if (filter->streams[i] && filter->streams[i]->pending != NO_CALL)
			since = min(since, filter->streams[i]->pending_since);
	}
	return since;
}

struct condition_counts condition_filter__counts(const struct condition_filter *filter)
{
	return filter ? filter->counts : (struct condition_counts){};
}

struct condition_filter *condition_filter__new(const struct call_conditions *conditions,
					       u32 nr_streams, outlet_output output, void *context)
{
	struct condition_filter *filter = zalloc(1, sizeof(*filter));

	filter->visitor.record = watch;
	filter->conditions = conditions;
	filter->streams = zalloc(nr_streams, sizeof(struct judged_stream *));
	filter->nr_streams = nr_streams;
	outlet__init(&filter->outlet, output, context);
	return filter;
}

void condition_filter__free(struct condition_filter *filter)
{
	if (!filter)
		return;
	for (u32 i = 0; i < filter->nr_streams; i++) {
		struct judged_stream *stream = filter->streams[i];

		if (!stream)
			continue;
		scanner__free(&stream->head);
		scanner__free(&stream->tail);
		free(stream->held);
		free(stream->chosen);
		free(stream);
	}
	free(filter->streams);
	free(filter);
}
