// SPDX-License-Identifier: GPL-2.0
/*
 * Before the window only the stack is kept, with the notes since the last event. Those are then
 * written as the stream's opening. The copy ends with the first event past the window, which
 * shows that the open calls went on. Notes are copied unread, so new kinds need nothing here.
 */
#include "trace/cut-stream.h"
#include "trace/format1.h"
#include "util/alloc.h"
#include "util/log.h"

#define BATCH_SIZE	(32U << 10)

struct halves {
	u16 *all;
	size_t count, capacity;
};

struct cut_stream {
	struct cut_output *output;
	u32 id;
	struct member *owner;
	struct format1_stream *format1;

	struct thread_note thread;
	struct sync_call *stack;
	u32 depth, capacity;
	u64 epoch;
	u64 lost;		/* so far */
	u64 lost_at_event;	/* up to the last event */
	struct halves notes;	/* since then */
	bool is_chosen, is_open, is_past, is_cut;

	struct halves copy;
	u64 copy_epoch;
	u64 copy_lost;
	bool has_copy;
};

struct cut_stream *cut_stream__new(struct cut_output *output, u32 id, u32 version)
{
	struct cut_stream *stream = zalloc(1, sizeof(*stream));

	stream->output = output;
	stream->id = id;
	stream->epoch = epoch_of(output->trace->info.start);
	stream->copy_epoch = NO_EPOCH;
	if (version == 1) {
		stream->format1 = zalloc(1, sizeof(*stream->format1));
		format1_stream__init(stream->format1, output->trace->info.start);
	}
	return stream;
}

void cut_stream__set_owner(struct cut_stream *stream, struct member *owner)
{
	stream->owner = owner;
}

void cut_stream__free(struct cut_stream *stream)
{
	free(stream->format1);
	free(stream->stack);
	free(stream->notes.all);
	free(stream->copy.all);
	free(stream);
}

static u16 *make_room(struct halves *halves, size_t count)
{
	if (halves->count + count > halves->capacity) {
		halves->capacity = 2 * (halves->count + count);
		halves->all = resize(halves->all, halves->capacity, sizeof(u16));
	}
	return halves->all + halves->count;
}

static void add_record(struct halves *halves, const u16 *record)
{
	memcpy(make_room(halves, record_size(record)), record, record_size(record) * sizeof(u16));
	halves->count += record_size(record);
}

/* @put is one of abi/codec.h's. */
#define copy_with(stream, put, ...) ({					\
	struct halves *copy_ = &(stream)->copy;				\
	u16 *end_ = put(make_room(copy_, MAX_SYNC_SIZE), __VA_ARGS__);	\
									\
	copy_->count = end_ - copy_->all;				\
})

/* The writer keeps its first error. */
static void write_copy(struct cut_stream *stream)
{
	framer__records(&stream->output->framer, stream->output->writer, stream->id,
			stream->copy.all, stream->copy.count * sizeof(u16));
	stream->copy.count = 0;
}

static void write_if_full(struct cut_stream *stream)
{
	if (stream->copy.count >= BATCH_SIZE)
		write_copy(stream);
}

/* The copy counts only its own losses, and a gap from before the opening has no calls to end. */
static void copy_note(struct cut_stream *stream, const u16 *note, u64 lost_before, bool in_opening)
{
	if (!is_note(note, NOTE_GAP)) {
		add_record(&stream->copy, note);
		return;
	}
	stream->copy_lost += gap_note_at(note).all_lost - lost_before;
	copy_with(stream, put_gap_note, stream->copy_lost,
		  in_opening ? 0 : gap_note_at(note).exits);
}

static void copy_opening(struct cut_stream *stream)
{
	struct sync_note sync = { .tid = stream->thread.tid, .level = stream->thread.level };
	u64 lost = stream->lost_at_event;

	stream->is_open = true;
	if (stream->has_copy) {
		copy_with(stream, put_thread_note, sync.tid, sync.level);
	} else {
		sync.time = stream->depth ? stream->stack->time : 0;
		sync.all_lost = lost;
		copy_with(stream, put_sync_note, &sync);
		stream->copy_lost = lost;
		stream->has_copy = true;
	}
	for (u32 i = 0; i < stream->depth; i++) {
		copy_with(stream, put_epoch, stream->stack[i].time, &stream->copy_epoch);
		copy_with(stream, put_entry, stream->stack[i].time, stream->stack[i].call);
		write_if_full(stream);
	}
	for (size_t at = 0; at < stream->notes.count; at += record_size(stream->notes.all + at)) {
		const u16 *note = stream->notes.all + at;

		copy_note(stream, note, lost, true);
		write_if_full(stream);
		if (is_note(note, NOTE_GAP))
			lost = gap_note_at(note).all_lost;
	}
}

void cut_stream__open(struct cut_stream *stream)
{
	if (!stream->is_chosen || stream->is_open || !(stream->depth || stream->notes.count))
		return;
	copy_opening(stream);
	write_copy(stream);
}

static void push(struct cut_stream *stream, struct sync_call call)
{
	if (stream->depth == stream->capacity)
		array_append(stream->stack, stream->capacity);
	stream->stack[stream->depth++] = call;
}

static void forget_notes(struct cut_stream *stream)
{
	stream->notes.count = 0;
	stream->lost_at_event = stream->lost;
}

static void take_thread(struct cut_stream *stream, struct thread_note thread)
{
	struct cut_output *output = stream->output;
	struct member *member = trace__member_of(output->trace, stream->owner, thread.tid);

	stream->thread = thread;
	stream->depth = 0;
	stream->is_open = false;
	stream->is_chosen = cut_choice__takes(output->choice, output->trace, member, thread.tid);
	output->has_chosen |= stream->is_chosen;
	forget_notes(stream);
}

static void take_sync(struct cut_stream *stream, const u16 *note, bool resumes)
{
	struct sync_note sync = sync_note_at(note);
	bool is_new = sync.tid != stream->thread.tid || sync.level != stream->thread.level;

	if (!is_new && !resumes)
		return;
	stream->lost = sync.all_lost;
	forget_notes(stream);
	if (is_new)
		take_thread(stream, (struct thread_note){ sync.tid, sync.level });
	stream->depth = min(stream->depth, sync.depth - min(sync.depth, sync.nr_calls));
	for (u32 i = 0; i < sync.nr_calls; i++)
		push(stream, sync_call_at(note, i));
}

static void take_threads_note(struct cut_stream *stream, const u16 *note)
{
	if (stream->is_open)
		copy_note(stream, note, stream->lost, false);
	else
		add_record(&stream->notes, note);
	if (is_note(note, NOTE_GAP)) {
		stream->lost = gap_note_at(note).all_lost;
		stream->depth -= min(stream->depth, gap_note_at(note).exits);
	}
}

static void take_event(struct cut_stream *stream, const u16 *event)
{
	const struct trace *trace = stream->output->trace;
	u64 reading = stream->epoch | event_ticks(event), time = trace__time(trace, reading);

	if (stream->is_chosen && !stream->is_open && time >= trace->window.from)
		copy_opening(stream);
	stream->is_past = trace->window.given && time > trace->window.until;
	if (stream->is_open) {
		copy_with(stream, put_epoch, reading, &stream->copy_epoch);
		add_record(&stream->copy, event);
		return;
	}
	forget_notes(stream);
	if (record_is_end(event))
		stream->depth -= !!stream->depth;
	else if (!(entry_call(event) & ENTRY_NO_EXIT))
		push(stream, (struct sync_call){ entry_call(event), reading });
}

static void take_record(struct cut_stream *stream, const u16 *record, bool resumes)
{
	if (record_is_entry(record) || record_is_end(record)) {
		take_event(stream, record);
		return;
	}
	stream->epoch = epoch_after(record, stream->epoch);
	if (is_note(record, NOTE_SYNC))
		take_sync(stream, record, resumes);
	else if (is_note(record, NOTE_THREAD))
		take_thread(stream, thread_note_at(record));
	else if (record_tag(record) == EVENT_NOTE && !is_note(record, NOTE_EPOCH) &&
		 !is_note(record, NOTE_PADDING))
		take_threads_note(stream, record);
}

/* A note that is too short has the views give up the copy too. */
static void give_up(struct cut_stream *stream)
{
	log_warn("the events of thread %u are damaged; the rest of them are left out",
		 stream->thread.tid);
	stream->output->trace->damaged = true;
	stream->is_past = true;
	if (stream->is_chosen && !stream->is_open)
		copy_opening(stream);
	if (stream->is_open)
		copy_with(stream, put_note_header, NOTE_THREAD, 0);
}

/* A size limit may have cut the stream's very last record short. */
static void take_records(struct cut_stream *stream, const u16 *next, const u16 *end, bool resumes)
{
	for (; next < end && !stream->is_past; next += record_size(next), resumes = false) {
		if (!stream->is_cut && record_is_cut(next, end)) {
			stream->is_cut = true;
			break;
		}
		if (stream->is_cut || !record_makes_sense(next, end)) {
			give_up(stream);
			break;
		}
		take_record(stream, next, resumes);
		write_if_full(stream);
	}
	write_copy(stream);
}

bool cut_stream__take(struct cut_stream *stream, const struct chunk *chunk, bool resumes)
{
	size_t count = chunk->size / (stream->format1 ? sizeof(u32) : sizeof(u16));
	const u16 *records = chunk->payload;
	u16 *converted = NULL;

	if (stream->is_past)
		return false;
	if (stream->format1) {
		converted = format1_stream__convert(stream->format1, chunk->payload, &count);
		records = converted;
	}
	take_records(stream, records, records + count, resumes);
	free(converted);
	return !stream->is_past;
}

bool cut_stream__take_loss(struct cut_stream *stream, struct trace_stream_loss *loss)
{
	if (!stream->thread.tid)
		return !stream->output->choice.tid && !stream->output->choice.pid;
	if (!stream->is_chosen || stream->is_past)
		return false;
	if (!stream->is_open) {
		copy_opening(stream);
		write_copy(stream);
	}
	loss->calls = stream->copy_lost + loss->calls - min(loss->calls, stream->lost);
	return true;
}
