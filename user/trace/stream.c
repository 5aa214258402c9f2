// SPDX-License-Identifier: GPL-2.0
#include "trace/format1.h"
#include "trace/plain.h"
#include "trace/run.h"
#include "trace/stream.h"
#include "util/alloc.h"
#include "util/log.h"

struct stream_decoder {
	struct trace *trace;
	struct merge *merge;
	struct member *owner;
	struct thread *thread;
	struct format1_stream *format1;	/* NULL in a later version */
	u64 epoch;
	u64 lost;
	bool broken;
	bool resumes;		/* at the next sync note */
	bool is_cut;		/* its last piece has ended within a record */
};

struct stream_decoder *stream__new(struct trace *trace, struct merge *merge, u32 version)
{
	struct stream_decoder *stream = zalloc(1, sizeof(*stream));

	stream->trace = trace;
	stream->merge = merge;
	stream->epoch = epoch_of(trace->info.start);
	if (version == 1) {
		stream->format1 = zalloc(1, sizeof(*stream->format1));
		format1_stream__init(stream->format1, trace->info.start);
	}
	return stream;
}

void stream__set_owner(struct stream_decoder *stream, struct member *owner)
{
	stream->owner = owner;
}

void stream__free(struct stream_decoder *stream)
{
	free(stream->format1);
	free(stream);
}

static inline __attribute__((__always_inline__)) void emit(struct stream_decoder *stream,
							   struct merge_step step)
{
	if (unlikely(stream->merge->needed))
		merge__add(stream->merge, stream->thread, step);
	else
		step__apply(stream->thread, step);
}

static void give_up(struct stream_decoder *stream, const char *why)
{
	stream->trace->damaged = true;
	stream->broken = true;
	if (stream->thread) {
		log_warn("the events of thread %u are damaged (%s); the rest of them are left out",
			 stream->thread->tid, why);
		emit(stream, (struct merge_step){ .kind = STEP_GAP, .small = ~0U });
	} else {
		log_warn("the events of one thread are damaged (%s) and are left out", why);
	}
}

static void switch_thread(struct stream_decoder *stream, u32 tid, u32 level)
{
	struct member *member = trace__member_of(stream->trace, stream->owner, tid);

	if (stream->thread) {
		emit(stream, (struct merge_step){ .kind = STEP_END_STREAM });
		stream->thread->has_stream = false;
	}
	/* A thread's end shows only when its ring is reused, and its ID may be reused first. */
	stream->thread = trace__thread(stream->trace, member, tid, level);
	if (stream->thread->has_stream)
		stream->thread = trace__add_thread(stream->trace, member, tid, level);
	stream->thread->has_stream = true;
	if (stream->lost)
		emit(stream,
		     (struct merge_step){ .kind = STEP_RESUME, .small = ~0U, .large = true });
}

static void add_gap(struct stream_decoder *stream, u64 all_lost, u32 exits)
{
	u64 lost = all_lost - stream->lost;

	stream->lost = all_lost;
	if (!stream->thread || stream->broken)
		stream->trace->lost += lost;
	else
		emit(stream,
		     (struct merge_step){ .kind = STEP_GAP, .large = lost, .small = exits });
}

static void add_wait(struct stream_decoder *stream, struct wait_note wait)
{
	u64 start = trace__time(stream->trace, wait.begin);
	u64 end = trace__time(stream->trace, wait.end);

	emit(stream, (struct merge_step){ .kind = STEP_WAIT, .time = start,
					  .large = end > start ? end - start : 0,
					  .small = wait.cause });
}

/* With no signature they cannot be shown, but they still displace any that came before. */
static void add_values(struct stream_decoder *stream, enum merge_step_kind kind, const u16 *note)
{
	const struct traced_function *function = trace__function(stream->trace,
								 note_function(note));
	u32 count = note_nr_words(note);
	struct values *values = NULL;

	if (function && function->nr_parameters) {
		values = zalloc(1, sizeof(*values) + count * sizeof(*values->bits));
		values->function = function;
		values->count = count;
		for (size_t i = 0; i < count; i++)
			values->bits[i] = note_value(note, i);
	}
	emit(stream, (struct merge_step){ .kind = kind, .values = values });
}

static void add_threads_note(struct stream_decoder *stream, const u16 *note)
{
	if (!stream->thread)
		give_up(stream, "they name no thread");
	else if (is_note(note, NOTE_WAIT))
		add_wait(stream, wait_note_at(note));
	else if (is_note(note, NOTE_OVERHEAD))
		emit(stream, (struct merge_step){ .kind = STEP_OVERHEAD,
						  .large = overhead_note_at(note),
						  .detours = overhead_note_detours(note) });
	else if (is_note(note, NOTE_ARGUMENTS))
		add_values(stream, STEP_ARGUMENTS, note);
	else if (is_note(note, NOTE_RESULT))
		add_values(stream, STEP_RESULT, note);
	else
		emit(stream, (struct merge_step){ .kind = STEP_FORGOTTEN });
}

static inline __attribute__((__always_inline__)) bool add_entry(struct stream_decoder *stream,
								u64 time, u32 call)
{
	struct traced_function *function = trace__function(stream->trace, call & ENTRY_ID_MASK);

	if (unlikely(!function)) {
		give_up(stream, "a call names no known function");
		return false;
	}
	emit(stream, (struct merge_step){ .kind = STEP_ENTER, .time = time, .function = function,
					  .small = call & ~ENTRY_ID_MASK });
	return true;
}

/* It says nothing new, unless decoding starts or resumes here, or the ring has another thread. */
static void add_sync(struct stream_decoder *stream, const u16 *note)
{
	struct sync_note sync = sync_note_at(note);
	bool is_new = !stream->thread || stream->thread->tid != sync.tid ||
		      stream->thread->level != sync.level;

	if (!is_new && !stream->resumes)
		return;
	if (!stream->thread || stream->resumes)
		stream->lost = sync.all_lost;
	stream->resumes = false;
	if (is_new)
		switch_thread(stream, sync.tid, sync.level);
	else
		emit(stream, (struct merge_step){ .kind = STEP_RESUME, .large = stream->lost,
						  .small = sync.depth - sync.nr_calls });
	for (u32 i = 0; i < sync.nr_calls && !stream->broken; i++) {
		struct sync_call open = sync_call_at(note, i);

		add_entry(stream, trace__time(stream->trace, open.time),
			  open.call & (ENTRY_ID_MASK | ENTRY_TAIL_CALL));
	}
}

static void decode_note(struct stream_decoder *stream, const u16 *note)
{
	u32 type = note_type(note);

	if (note_is_too_short(note)) {
		give_up(stream, "a note is too short");
		return;
	}
	stream->epoch = epoch_after(note, stream->epoch);
	if (type == NOTE_THREAD)
		switch_thread(stream, thread_note_at(note).tid, thread_note_at(note).level);
	else if (type == NOTE_SYNC)
		add_sync(stream, note);
	else if (type == NOTE_GAP && gap_note_at(note).all_lost < stream->lost)
		give_up(stream, "the count of lost calls goes down");
	else if (type == NOTE_GAP)
		add_gap(stream, gap_note_at(note).all_lost, gap_note_at(note).exits);
	else if (type == NOTE_WAIT || type == NOTE_OVERHEAD ||
		 (type >= NOTE_ARGUMENTS && type <= NOTE_FORGOTTEN))
		add_threads_note(stream, note);
}

/* Any whole record. */
static void decode_record(struct stream_decoder *stream, const u16 *record)
{
	u32 tag = record_tag(record);
	u64 time = trace__time(stream->trace, stream->epoch) + event_ticks(record);

	if (tag == EVENT_NOTE)
		decode_note(stream, record);
	else if (tag == EVENT_EPOCH)
		stream->epoch = epoch_after(record, stream->epoch);
	else if (!stream->thread)
		give_up(stream, "they name no thread");
	else if (tag == EVENT_UNWOUND)
		emit(stream, (struct merge_step){ .kind = STEP_UNWOUND, .time = time,
						  .small = *record & UNWOUND_FLAGS });
	else if (tag == EVENT_EXIT)
		emit(stream, (struct merge_step){ .kind = STEP_EXIT, .time = time });
	else
		add_entry(stream, time, entry_call(record));
}

/* Returns the first record that it has left. */
static const u16 *take_ordinary(struct stream_decoder *stream, const u16 *next, const u16 *end)
{
	struct record_run *run;

	if (!stream->merge->needed)
		return take_plain_calls(stream->thread, &stream->epoch, next, end, ~0ULL);
	run = record_run__take(stream->trace, &stream->epoch, &next, end);
	if (run)
		merge__add(stream->merge, stream->thread, (struct merge_step){
			.kind = STEP_RUN, .time = record_run__time(run, stream->trace), .run = run
		});
	return next;
}

static void decode_records(struct stream_decoder *stream, const u16 *next, const u16 *end)
{
	stream__expect_whole(stream);
	for (; !stream->broken; next += record_size(next)) {
		if (stream->thread)
			next = take_ordinary(stream, next, end);
		if (next == end)
			return;
		if (end - next >= NOTE_HEADER_SIZE && record_size(next) > MAX_RECORD_SIZE) {
			give_up(stream, "a note is too long");
			return;
		}
		stream->is_cut = record_is_cut(next, end);
		if (stream->is_cut)
			return;
		decode_record(stream, next);
	}
}

static bool is_past(const struct stream_decoder *stream)
{
	return stream->trace->window.given && stream->thread && merge__is_past(stream->thread);
}

bool stream__decode(struct stream_decoder *stream, const void *payload, size_t size, bool resumes)
{
	size_t count = size / sizeof(u32);
	u16 *records;

	if (is_past(stream))
		return false;
	stream->resumes = resumes;
	if (stream->format1) {
		records = format1_stream__convert(stream->format1, payload, &count);
		decode_records(stream, records, records + count);
		free(records);
	} else {
		decode_records(stream, payload, (const u16 *)payload + size / sizeof(u16));
	}
	return !is_past(stream);
}

void stream__expect_whole(struct stream_decoder *stream)
{
	if (stream->is_cut && !stream->broken)
		give_up(stream, "a record is cut short");
}

void stream__last_gap(struct stream_decoder *stream, u64 all_lost, u32 exits)
{
	if (all_lost > stream->lost || exits)
		add_gap(stream, max(all_lost, stream->lost), exits);
}
