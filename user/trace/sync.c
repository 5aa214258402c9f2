// SPDX-License-Identifier: GPL-2.0
#include "trace/sync.h"
#include "util/alloc.h"

/* Of a deeper stack, the outer half is forgotten. */
#define MAX_KNOWN_CALLS 4096

static void remember(struct stream_state *state, struct sync_call call)
{
	if (state->at.nr_calls == MAX_KNOWN_CALLS) {
		state->at.nr_calls /= 2;
		memcpy(state->calls, state->calls + state->at.nr_calls, state->at.nr_calls * sizeof(call));
	}
	if (state->at.nr_calls == state->capacity) {
		state->capacity = 2 * state->capacity ?: 8;
		state->calls = resize(state->calls, state->capacity, sizeof(call));
	}
	state->calls[state->at.nr_calls++] = call;
}

static void close_calls(struct stream_state *state, u32 count)
{
	state->at.depth -= min(count, state->at.depth);
	state->at.nr_calls -= min(count, state->at.nr_calls);
}

static void take_sync(struct stream_state *state, const u16 *note)
{
	u32 count = sync_note_at(note).nr_calls;

	state->at = sync_note_at(note);
	state->at.nr_calls = 0;
	for (u32 i = 0; i < count; i++)
		remember(state, sync_call_at(note, i));
	state->is_known = true;
}

static void take_note(struct stream_state *state, const u16 *note)
{
	if (is_note(note, NOTE_SYNC)) {
		take_sync(state, note);
	} else if (is_note(note, NOTE_THREAD)) {
		close_calls(state, ~0U);
		state->at.tid = thread_note_at(note).tid;
		state->at.level = thread_note_at(note).level;
		state->is_known = true;
	} else if (is_note(note, NOTE_GAP)) {
		close_calls(state, gap_note_at(note).exits);
		state->at.all_lost = gap_note_at(note).all_lost;
	}
	state->has_values |= is_note(note, NOTE_ARGUMENTS) || is_note(note, NOTE_RESULT);
}

static void take_event(struct stream_state *state, const u16 *event)
{
	state->at.time = state->epoch | event_ticks(event);
	state->has_values = false;
	if (record_is_end(event)) {
		close_calls(state, 1);
	} else if (!(entry_call(event) & ENTRY_NO_EXIT)) {
		state->at.depth++;
		remember(state, (struct sync_call){ entry_call(event), state->at.time });
	}
}

void stream_state__advance(struct stream_state *state, const u16 *record, size_t count)
{
	for (const u16 *end = record + count; record < end; record += record_size(record)) {
		if (!record_makes_sense(record, end)) {
			state->is_known = false;
			return;
		}
		if (record_is_entry(record) || record_is_end(record)) {
			take_event(state, record);
			continue;
		}
		state->epoch = epoch_after(record, state->epoch);
		take_note(state, record);
	}
}

u16 *stream_state__put_sync(const struct stream_state *state, u16 *next)
{
	struct sync_note sync = state->at;

	if (!state->is_known || state->has_values)
		return next;
	if (epoch_of(sync.time) != state->epoch)
		sync.time = state->epoch;
	sync.nr_calls = min(sync.nr_calls, (u32)SYNC_MAX_CALLS);
	next = put_sync_note(next, &sync);
	for (u32 i = state->at.nr_calls - sync.nr_calls; i < state->at.nr_calls; i++)
		next = put_sync_call(next, state->calls[i].call, state->calls[i].time);
	return next;
}

void stream_state__free(struct stream_state *state)
{
	free(state->calls);
}
