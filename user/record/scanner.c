// SPDX-License-Identifier: GPL-2.0
#include "abi/layout.h"
#include "record/scanner.h"
#include "util/alloc.h"

#define RUN_SIZE	8192U
#define LEAST_ROOM	80U

/* Follows the records in a buffer. It passes for no event, so loops need no other bound. */
#define END_MARK	0xffff

static u16 *copy_note(const u16 *note)
{
	size_t count = record_size(note);

	return memcpy(resize(NULL, count, sizeof(*note)), note, count * sizeof(*note));
}

static void drop_note(struct scanner *scanner, u16 *note)
{
	u16 **spare;

	if (!note)
		return;
	spare = &scanner->spares[is_note(note, NOTE_RESULT)];
	if (*spare)
		free(*spare);
	*spare = note;
}

/* Puts a copy of @note in @slot. */
static void hold_note(struct scanner *scanner, u16 **slot, const u16 *note)
{
	u16 **spare = &scanner->spares[is_note(note, NOTE_RESULT)];

	drop_note(scanner, *slot);
	if (*spare && note_size(*spare) == note_size(note)) {
		*slot = memcpy(*spare, note, record_size(note) * sizeof(*note));
		*spare = NULL;
	} else {
		*slot = copy_note(note);
	}
}

static inline void push(struct scanner *scanner, u64 time, u32 word, u16 *arguments, u64 calls,
			u64 overhead)
{
	if (unlikely(scanner->depth == MAX_FRAMES)) {
		scanner->damaged = true;
		free(arguments);
		return;
	}
	if (scanner->depth == scanner->capacity) {
		scanner->capacity = 2 * scanner->capacity ?: 8;
		scanner->stack = resize(scanner->stack, scanner->capacity, sizeof(*scanner->stack));
	}
	scanner->stack[scanner->depth++] =
		(struct open_call){ time, word, arguments, scanner->waited, calls, overhead };
}

static void pop(struct scanner *scanner, u32 count)
{
	for (; count && scanner->depth; count--)
		drop_note(scanner, scanner->stack[--scanner->depth].arguments);
	scanner->untouched = min(scanner->untouched, scanner->depth);
}

static u16 *take_arguments(struct scanner *scanner, u32 function)
{
	u16 *note = scanner->arguments;

	scanner->arguments = NULL;
	if (!note || note_function(note) == function)
		return note;
	free(note);
	return NULL;
}

static void step_entry(struct scanner *scanner, u32 call)
{
	u16 *arguments = take_arguments(scanner, call & ENTRY_ID_MASK);

	scanner->at.calls++;
	if (call & ENTRY_NO_EXIT)
		drop_note(scanner, arguments);
	else
		push(scanner, scanner->at.time, call, arguments, scanner->at.calls - 1,
		     scanner->at.overhead);
}

static void step_note(struct scanner *scanner, const u16 *note)
{
	if (is_note(note, NOTE_THREAD)) {
		pop(scanner, scanner->depth);
		free(take_arguments(scanner, 0));
		scanner->at.tid = thread_note_at(note).tid;
		scanner->at.level = thread_note_at(note).level;
	} else if (is_note(note, NOTE_GAP)) {
		scanner->at.lost = gap_note_at(note).all_lost;
		pop(scanner, gap_note_at(note).exits);
	} else if (is_note(note, NOTE_OVERHEAD)) {
		scanner->at.overhead += overhead_note_at(note);
	} else if (is_note(note, NOTE_ARGUMENTS)) {
		hold_note(scanner, &scanner->arguments, note);
	} else if (is_note(note, NOTE_RESULT)) {
		hold_note(scanner, &scanner->result, note);
	}
}

void scanner__step(struct scanner *scanner, const u16 *record)
{
	if (!record_is_entry(record) && !record_is_end(record)) {
		scanner->at.epoch = epoch_after(record, scanner->at.epoch);
		step_note(scanner, record);
		return;
	}
	scanner->at.time = scanner__time_of(scanner, record);
	drop_note(scanner, scanner->result);
	scanner->result = NULL;
	if (record_is_entry(record))
		step_entry(scanner, entry_call(record));
	else
		pop(scanner, 1);
}

/* A stretch of short entries, and of exits of calls that began in it. It lies within one epoch. */
struct event_run {
	const u16 *end;
	long nr_opened;
	const u16 *opened[RUN_SIZE / 2 + 1];	/* these point just past their entries */
};

/* This loop is most of what a flight recorder costs, so all that can be worked out afterwards is. */
static inline __attribute__((__always_inline__))
void find_run(struct event_run *run, const u16 *next, bool timed, u32 long_ticks)
{
	const u16 **opened = run->opened;
	long depth = 0;

	for (;;) {
		u32 first = *next++;

		if (first < EVENT_ENTRY) {
			if (--depth >= 0 &&
			    (!timed || first - (opened[depth][-2] & EVENT_TIME_MASK) < long_ticks))
				continue;
			depth++;
			break;
		}
		if (unlikely(first >= EVENT_EPOCH))
			break;
		opened[depth++] = ++next;
	}
	run->end = next - 1;
	run->nr_opened = depth;
}

static __attribute__((__noinline__)) void find_any_run(struct event_run *run, const u16 *start)
{
	find_run(run, start, false, 0);
}

static __attribute__((__noinline__))
void find_run_of_short_calls(struct event_run *run, const u16 *start, u32 long_ticks)
{
	find_run(run, start, true, long_ticks);
}

static bool ends_with_entry(const struct event_run *run)
{
	return run->nr_opened && run->end == run->opened[run->nr_opened - 1];
}

static const u16 *skip_short_calls(struct scanner *scanner, const u16 *start, const u16 *end,
				   u64 long_ticks)
{
	struct event_run run;

	if (long_ticks > EVENT_TIME_MASK)
		find_any_run(&run, start);
	else
		find_run_of_short_calls(&run, start, long_ticks);
	/* The last entry may have taken the first END_MARK for its ID. */
	if (run.end > end) {
		run.end -= 2;
		run.nr_opened--;
	}
	if (run.end == start)
		return start;

	scanner->at.time = scanner__time_of(scanner, run.end - (ends_with_entry(&run) ? 2 : 1));
	/* A call is three halfwords, less one if it has had no exit. */
	for (long i = 0; i < run.nr_opened; i++) {
		const u16 *entry = run.opened[i] - 2;
		size_t earlier = (size_t)(entry - start + i) / 3;

		push(scanner, scanner__time_of(scanner, entry), entry_call(entry), NULL,
		     scanner->at.calls + earlier, scanner->at.overhead);
	}
	scanner->at.calls += (size_t)(run.end - start + run.nr_opened) / 3;
	return run.end;
}

static bool frames_block(const u16 *record)
{
	return is_note(record, NOTE_SYNC) || is_note(record, NOTE_PADDING);
}

static void consume(struct halfwords *input, size_t count)
{
	input->next += count;
	input->count -= count;
}

/* Puts in @buffer what is worth keeping of such a note, which may be too long for it. */
static size_t scan_framing(struct scanner *scanner, struct halfwords *input, u16 *buffer,
			   struct scan_visitor *visitor)
{
	u16 note[NOTE_HEADER_SIZE + SYNC_HEAD_SIZE] = {}, *end = buffer;
	u64 epoch = NO_EPOCH;

	memcpy(note, input->next, min(sizeof(note), input->count * sizeof(u16)));
	scanner->damaged = !frames_block(note) || record_size(note) > input->count ||
			   note_is_too_short(note);
	if (scanner->damaged)
		return 0;
	consume(input, record_size(note));
	if (is_note(note, NOTE_SYNC)) {
		struct sync_note sync = sync_note_at(note);

		if (sync.tid != scanner->at.tid || sync.level != scanner->at.level)
			end = put_thread_note(end, sync.tid, sync.level);
		end = put_epoch(end, sync.time, &epoch);
	}
	for (const u16 *record = buffer; record < end; record += record_size(record)) {
		visitor->record(visitor, scanner, record);
		scanner__step(scanner, record);
	}
	return end - buffer;
}

size_t scanner__room_for(const struct halfwords *input)
{
	size_t size = input->count >= NOTE_HEADER_SIZE && !frames_block(input->next) ?
		      min(record_size(input->next), (size_t)MAX_SCANNED_SIZE) : 0;

	return max(size, (size_t)LEAST_ROOM) + 2;
}

size_t scanner__scan(struct scanner *scanner, struct halfwords *input, u16 *buffer, size_t room,
		     struct scan_visitor *visitor)
{
	size_t count = min(input->count, min(room - 2, (size_t)RUN_SIZE));
	const u16 *next = buffer, *end = buffer + count;
	bool goes_on = true;

	if (frames_block(input->next))
		return scan_framing(scanner, input, buffer, visitor);
	memcpy(buffer, input->next, count * sizeof(u16));
	buffer[count] = END_MARK;
	buffer[count + 1] = END_MARK;
	while (goes_on && next < end && !scanner->damaged) {
		if (!scanner->arguments && !scanner->result && *next < EVENT_EPOCH)
			next = skip_short_calls(scanner, next, end, visitor->long_ticks);
		/* What the buffer has cut short comes first the next time. */
		if (next == end || frames_block(next) || (next > buffer && record_is_cut(next, end)))
			break;
		scanner->damaged = !record_makes_sense(next, end) || record_size(next) > MAX_SCANNED_SIZE;
		if (scanner->damaged)
			break;
		goes_on = visitor->record(visitor, scanner, next);
		scanner__step(scanner, next);
		next += record_size(next);
	}
	consume(input, next - buffer);
	return next - buffer;
}

void scanner__skip_to(struct scanner *scanner, const struct scan_state *at)
{
	scanner->at = *at;
	drop_note(scanner, scanner->arguments);
	drop_note(scanner, scanner->result);
	scanner->arguments = NULL;
	scanner->result = NULL;
}

struct scan_change *scanner__take_change(struct scanner *scanner)
{
	u32 count = scanner->depth - scanner->untouched;
	size_t bytes = sizeof(struct scan_change) + count * sizeof(struct open_call);
	struct scan_change *change = resize(NULL, 1, bytes);

	*change = (struct scan_change){ scanner->at, bytes, scanner->untouched, count };
	for (u32 i = 0; i < count; i++) {
		struct open_call *call = &change->opened[i];

		*call = scanner->stack[scanner->untouched + i];
		if (call->arguments) {
			call->arguments = copy_note(call->arguments);
			change->bytes += record_size(call->arguments) * sizeof(u16);
		}
	}
	scanner->untouched = scanner->depth;
	return change;
}

void scanner__apply_change(struct scanner *scanner, struct scan_change *change)
{
	scanner->at = change->at;
	free(take_arguments(scanner, 0));
	pop(scanner, scanner->depth - change->untouched);
	for (struct open_call *call = change->opened; call < change->opened + change->nr_opened;
	     call++)
		push(scanner, call->time, call->word, call->arguments, call->calls, call->overhead);
	free(change);
}

void scanner__free(struct scanner *scanner)
{
	pop(scanner, scanner->depth);
	free(scanner->stack);
	free(scanner->arguments);
	free(scanner->result);
	free(scanner->spares[0]);
	free(scanner->spares[1]);
}

u16 *put_omission(u16 *next, struct omissions *omissions, u64 calls, u64 overhead, bool is_timed)
{
	u64 each = omissions->call_overhead ? *omissions->call_overhead : 0;
	u64 hooks = (calls - omissions->calls) * each, detours = overhead - omissions->overhead;

	omissions->calls = calls;
	omissions->overhead = overhead;
	return (hooks || detours) && is_timed ? put_mixed_overhead_note(next, hooks, detours) : next;
}

u16 *put_opening(u16 *next, struct omissions *omissions, const struct open_call *call,
		 bool has_caller, u64 *epoch)
{
	next = put_omission(next, omissions, call->calls, call->overhead, has_caller);
	omissions->calls++;
	next = put_epoch(next, call->time, epoch);
	if (call->arguments)
		next = mempcpy(next, call->arguments, record_size(call->arguments) * sizeof(u16));
	return put_entry(next, call->time, call->word);
}

u16 *put_closing(u16 *next, struct omissions *omissions, const struct scanner *scanner,
		 const u16 *end, u64 *epoch)
{
	next = put_omission(next, omissions, scanner->at.calls, scanner->at.overhead, true);
	next = put_epoch(next, scanner__time_of(scanner, end), epoch);
	if (scanner->result)
		next = mempcpy(next, scanner->result, record_size(scanner->result) * sizeof(u16));
	return mempcpy(next, end, record_size(end) * sizeof(u16));
}
