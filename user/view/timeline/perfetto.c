// SPDX-License-Identifier: GPL-2.0
/*
 * A timeline in Perfetto's own format.
 *
 * What keeps it small is that each track of calls is a "sequence" of packets. A sequence has a
 * default track, a clock that counts from its previous packet, and names that are sent once and
 * then go by number. All that comes in no order is on one shared sequence, with whole times.
 *
 * Each value adds six bytes at least. Packets are therefore written in batches, and a batch that is
 * too large for its calls is deflated. That takes longer than all the rest, so no other is.
 */
#include <zlib.h>

#include "util/alloc.h"
#include "util/protobuf.h"
#include "util/text.h"
#include "view/summary.h"
#include "view/timeline/perfetto-fields.h"
#include "view/timeline/timeline.h"
#include "view/values.h"

/* Perfetto 47 then takes under half of its 4 GB; see selftests/browser/capacity.py. */
#define BROWSER_CAPACITY	10000000

/* Past 255 levels, Perfetto 47 drops beginnings but not ends, which falsifies the outer calls. */
#define MAX_DEPTH		250

#define BYTES_PER_CALL		32
#define BATCH_BYTES		(64 << 10)
/* A smaller batch may be little more than names and tracks. */
#define MIN_DEFLATED_BYTES	(8 << 10)

/* Those of tracks are their numbers. */
#define PROCESS_UUID		(1ULL << 32)

struct packet_sequence {
	u32 id;			/* 0 until it has begun */
	u64 clock_ns;
	struct map iids;	/* by function, or by the hash of a field and a text */
};

struct perfetto_timeline {
	struct drawing drawing;
	struct protobuf batch, interned;
	size_t nr_calls;			/* that begin in @batch */
	struct packet_sequence shared;
	struct packet_sequence *sequences;	/* by track */
	u32 nr_sequences, nr_begun;
	struct packet_sequence *current;	/* that of the last packet */
	size_t packet_start;
};

static struct perfetto_timeline *perfetto_of(struct drawing *drawing)
{
	return container_of(drawing, struct perfetto_timeline, drawing);
}

static void put_text(struct protobuf *buffer, u32 field, const char *text)
{
	char *escaped = text_escape(text);

	protobuf__bytes(buffer, field, escaped, strlen(escaped));
	free(escaped);
}

static struct protobuf *begin_packet(struct perfetto_timeline *perfetto,
				     struct packet_sequence *sequence)
{
	perfetto->current = sequence;
	perfetto->packet_start = protobuf__begin(&perfetto->batch, PF_PACKET);
	protobuf__number(&perfetto->batch, PF_SEQUENCE_ID, sequence->id);
	return &perfetto->batch;
}

/* Makes one packet of all those in @batch. */
static void deflate_batch(struct protobuf *batch)
{
	uLongf size = compressBound(batch->size);
	u8 *deflated = resize(NULL, size, 1);
	size_t start;

	if (compress2(deflated, &size, batch->data, batch->size, Z_BEST_SPEED) == Z_OK) {
		batch->size = 0;
		start = protobuf__begin(batch, PF_PACKET);
		protobuf__bytes(batch, PF_COMPRESSED_PACKETS, deflated, size);
		protobuf__end(batch, start);
	}
	free(deflated);
}

static void write_batch(struct perfetto_timeline *perfetto)
{
	struct protobuf *batch = &perfetto->batch;

	if (batch->size >= MIN_DEFLATED_BYTES && batch->size > BYTES_PER_CALL * perfetto->nr_calls)
		deflate_batch(batch);
	fwrite(batch->data, 1, batch->size, perfetto->drawing.out);
	batch->size = 0;
	perfetto->nr_calls = 0;
}

static void end_packet(struct perfetto_timeline *perfetto)
{
	struct protobuf *packet = &perfetto->batch, *interned = &perfetto->interned;

	if (interned->size)
		protobuf__bytes(packet, PF_INTERNED_DATA, interned->data, interned->size);
	protobuf__end(packet, perfetto->packet_start);
	interned->size = 0;
	if (packet->size >= BATCH_BYTES)
		write_batch(perfetto);
}

/* @field is one of PF_INTERNED_*. A @key of 0 stands for that of the text. */
static u64 intern(struct perfetto_timeline *perfetto, u32 field, const char *text, u64 key)
{
	struct map *iids = &perfetto->current->iids;
	struct map_entry *entry = map__get(iids, key ?: hash_text(field, text) | 1ULL << 63);
	size_t start;

	if (entry->number)
		return entry->number;
	entry->number = iids->count;
	start = protobuf__begin(&perfetto->interned, field);
	protobuf__number(&perfetto->interned, PF_INTERNED_IID, entry->number);
	put_text(&perfetto->interned, PF_INTERNED_TEXT, text);
	protobuf__end(&perfetto->interned, start);
	return entry->number;
}

static void put_clock(struct protobuf *packet, u32 id)
{
	size_t start = protobuf__begin(packet, PF_CLOCKS);

	protobuf__number(packet, PF_CLOCK_ID, id);
	protobuf__number(packet, PF_CLOCK_TIMESTAMP, 0);
	if (id == PF_CLOCK_OF_SEQUENCE)
		protobuf__number(packet, PF_CLOCK_IS_INCREMENTAL, true);
	protobuf__end(packet, start);
}

static void begin_sequence(struct perfetto_timeline *perfetto, struct packet_sequence *sequence,
			   const struct view_track *track)
{
	struct protobuf *packet;
	size_t outer, inner;

	sequence->id = ++perfetto->nr_begun;
	packet = begin_packet(perfetto, sequence);
	protobuf__number(packet, PF_SEQUENCE_FLAGS, PF_STATE_CLEARED);
	if (track) {
		outer = protobuf__begin(packet, PF_DEFAULTS);
		protobuf__number(packet, PF_TIMESTAMP_CLOCK_ID, PF_CLOCK_OF_SEQUENCE);
		inner = protobuf__begin(packet, PF_TRACK_EVENT);
		protobuf__number(packet, PF_EVENT_TRACK_UUID, track->number);
		protobuf__end(packet, inner);
		protobuf__end(packet, outer);

		outer = protobuf__begin(packet, PF_CLOCK_SNAPSHOT);
		put_clock(packet, PF_CLOCK_BOOTTIME);
		put_clock(packet, PF_CLOCK_OF_SEQUENCE);
		protobuf__end(packet, outer);
	}
	end_packet(perfetto);
}

static struct packet_sequence *sequence_of(struct perfetto_timeline *perfetto,
					   const struct timeline_event *event)
{
	struct packet_sequence *sequence;

	if (event->is_apart)
		return &perfetto->shared;
	while (event->track->number > perfetto->nr_sequences)
		array_append(perfetto->sequences, perfetto->nr_sequences);
	sequence = &perfetto->sequences[event->track->number - 1];
	if (!sequence->id)
		begin_sequence(perfetto, sequence, event->track);
	return sequence;
}

/* Returns where the TrackEvent starts, for end_event(). */
static size_t begin_event(struct perfetto_timeline *perfetto, const struct timeline_event *event,
			  u32 type, u64 ns)
{
	struct packet_sequence *sequence = sequence_of(perfetto, event);
	struct protobuf *packet = begin_packet(perfetto, sequence);
	size_t start;

	if (event->is_apart) {
		protobuf__number(packet, PF_TIMESTAMP, ns);
	} else if (ns < sequence->clock_ns) {
		protobuf__number(packet, PF_TIMESTAMP, ns);
		protobuf__number(packet, PF_TIMESTAMP_CLOCK_ID, PF_CLOCK_BOOTTIME);
	} else {
		protobuf__number(packet, PF_TIMESTAMP, ns - sequence->clock_ns);
		sequence->clock_ns = ns;
	}
	start = protobuf__begin(packet, PF_TRACK_EVENT);
	protobuf__number(packet, PF_EVENT_TYPE, type);
	if (event->is_apart)
		protobuf__number(packet, PF_EVENT_TRACK_UUID, event->track->number);
	if (type == PF_SLICE_END)
		return start;

	/* The kernel's events have names without number, which must not be kept. */
	if (event->is_apart)
		put_text(packet, PF_EVENT_NAME, event->name);
	else
		protobuf__number(packet, PF_EVENT_NAME_IID,
				 intern(perfetto, PF_INTERNED_NAMES, event->name,
					event->function ? event->function->index + 1ULL : 0));
	if (event->category)
		protobuf__number(packet, PF_EVENT_CATEGORY_IIDS,
				 intern(perfetto, PF_INTERNED_CATEGORIES, event->category, 0));
	return start;
}

static void end_event(struct perfetto_timeline *perfetto, size_t start)
{
	protobuf__end(&perfetto->batch, start);
	end_packet(perfetto);
}

static size_t begin_annotation(struct perfetto_timeline *perfetto, const char *name)
{
	size_t start = protobuf__begin(&perfetto->batch, PF_EVENT_ANNOTATIONS);

	protobuf__number(&perfetto->batch, PF_ANNOTATION_NAME_IID,
			 intern(perfetto, PF_INTERNED_ANNOTATION_NAMES, name, 0));
	return start;
}

static void put_annotation(struct perfetto_timeline *perfetto, const struct annotation *annotation)
{
	size_t start = begin_annotation(perfetto, annotation->name);
	struct protobuf *packet = &perfetto->batch;

	if (annotation->type == ANNOTATION_WORD)
		protobuf__number(packet, PF_ANNOTATION_STRING_IID,
				 intern(perfetto, PF_INTERNED_ANNOTATION_STRINGS, annotation->word,
					0));
	else
		protobuf__number(packet, annotation->type == ANNOTATION_FLAG ? PF_ANNOTATION_BOOL :
									       PF_ANNOTATION_INT,
				 annotation->number);
	protobuf__end(packet, start);
}

static void put_string(void *context, const char *name, const char *text)
{
	struct perfetto_timeline *perfetto = context;
	size_t start = begin_annotation(perfetto, name);

	put_text(&perfetto->batch, PF_ANNOTATION_STRING, text);
	protobuf__end(&perfetto->batch, start);
}

/* @literal: @text is a number or a truth value, as JSON spells it. */
static void put_value(void *context, const char *name, const char *text, bool literal)
{
	struct perfetto_timeline *perfetto = context;
	union { double number; u64 bits; } real;
	struct annotation whole = { .name = name };
	size_t start;
	char *end;

	if (!literal) {
		put_string(perfetto, name, text);
		return;
	}
	whole.number = strtoll(text, &end, 10);
	if (*text == 't' || *text == 'f')
		whole = (struct annotation){ name, ANNOTATION_FLAG, *text == 't', NULL };
	if (!*end || whole.type == ANNOTATION_FLAG) {
		put_annotation(perfetto, &whole);
		return;
	}
	real.number = strtod(text, NULL);
	start = begin_annotation(perfetto, name);
	protobuf__fixed(&perfetto->batch, PF_ANNOTATION_DOUBLE, real.bits);
	protobuf__end(&perfetto->batch, start);
}

static void put_event(struct drawing *drawing, const struct timeline_event *event)
{
	static const u8 types[] = {
		[PHASE_BEGIN] = PF_SLICE_BEGIN, [PHASE_END] = PF_SLICE_END,
		[PHASE_INSTANT] = PF_INSTANT, [PHASE_SPAN] = PF_SLICE_BEGIN,
	};
	struct perfetto_timeline *perfetto = perfetto_of(drawing);
	size_t start = begin_event(perfetto, event, types[event->phase], event->ns);

	perfetto->nr_calls += event->function && event->phase != PHASE_END;
	if (event->arguments)
		visit_arguments(event->arguments, put_value, perfetto);
	if (event->result)
		visit_result(event->result, "return", put_value, perfetto);
	for (u32 i = 0; i < event->nr_annotations; i++)
		put_annotation(perfetto, &event->annotations[i]);
	if (event->arrow_from)
		protobuf__fixed(&perfetto->batch, PF_EVENT_FLOW_IDS, event->arrow_from);
	if (event->arrow_to)
		protobuf__fixed(&perfetto->batch, PF_EVENT_TERMINATING_FLOW_IDS, event->arrow_to);
	end_event(perfetto, start);
	if (event->phase == PHASE_SPAN)
		end_event(perfetto, begin_event(perfetto, event, PF_SLICE_END, event->end_ns));
}

/* Each is described again at the end, with its final name. */
static void put_track(struct drawing *drawing, const struct view_track *track)
{
	struct perfetto_timeline *perfetto = perfetto_of(drawing);
	struct protobuf *packet = begin_packet(perfetto, &perfetto->shared);
	size_t start = protobuf__begin(packet, PF_TRACK_DESCRIPTOR), thread;

	protobuf__number(packet, PF_TRACK_UUID, track->number);
	if (track->thread)
		protobuf__number(packet, PF_TRACK_PARENT_UUID, track->thread->number);
	if (track->thread || track->kind != TRACK_CALLS) {
		put_text(packet, PF_TRACK_NAME, track->name);
	} else {
		thread = protobuf__begin(packet, PF_TRACK_THREAD);
		protobuf__number(packet, PF_PID, track->pid);
		protobuf__number(packet, PF_TID, track->tid);
		if (track->name)
			put_text(packet, PF_THREAD_NAME, track->name);
		protobuf__end(packet, thread);
	}
	end_event(perfetto, start);
}

static void put_process(struct drawing *drawing, u32 pid, const char *name)
{
	struct perfetto_timeline *perfetto = perfetto_of(drawing);
	struct protobuf *packet = begin_packet(perfetto, &perfetto->shared);
	size_t start = protobuf__begin(packet, PF_TRACK_DESCRIPTOR), process;

	protobuf__number(packet, PF_TRACK_UUID, PROCESS_UUID + pid);
	process = protobuf__begin(packet, PF_TRACK_PROCESS);
	protobuf__number(packet, PF_PID, pid);
	put_text(packet, PF_PROCESS_NAME, name ?: "");
	protobuf__end(packet, process);
	end_event(perfetto, start);
}

static void put_start(struct drawing *drawing)
{
	struct perfetto_timeline *perfetto = perfetto_of(drawing);

	begin_sequence(perfetto, &perfetto->shared, NULL);
}

/* A span across the top, whose name says what is missing from the trace. */
static void put_summary(struct drawing *drawing)
{
	struct perfetto_timeline *perfetto = perfetto_of(drawing);
	const struct trace *trace = drawing->trace;
	char *counts = summary_counts(trace), *ending = summary_ending(trace);
	struct timeline_event event = {
		.track = drawing__track(drawing, 0, 0, TRACK_RECORDING), .name = counts,
		.category = "sledtrace", .is_apart = true,
	};
	u64 first_ns = trace->window.start_ns, last_ns = trace__elapsed(trace, trace->last_time);
	size_t start = begin_event(perfetto, &event, PF_SLICE_BEGIN, first_ns);

	put_annotation(perfetto, &(struct annotation){ "calls", .number = trace__nr_calls(trace) });
	put_annotation(perfetto, &(struct annotation){ "lost", .number = trace->lost });
	put_string(perfetto, "ending", ending);
	summary_remarks(trace, put_string, perfetto);
	end_event(perfetto, start);
	if (trace->window.given)
		last_ns = min(last_ns, first_ns + trace->window.length_ns);
	end_event(perfetto, begin_event(perfetto, &event, PF_SLICE_END, max(last_ns, first_ns)));
	write_batch(perfetto);
	free(counts);
	free(ending);
}

int view_perfetto(struct trace_reader *reader, struct trace *trace,
		  const struct view_options *options)
{
	static const struct timeline_format format = {
		.begin = put_start, .add_track = put_track, .add_event = put_event,
		.name_track = put_track, .name_process = put_process, .end = put_summary,
		.is_terse = true, .max_depth = MAX_DEPTH, .capacity = BROWSER_CAPACITY,
	};
	struct perfetto_timeline perfetto = { .drawing.format = &format };
	int err = drawing__run(&perfetto.drawing, reader, trace, options);

	for (u32 i = 0; i < perfetto.nr_sequences; i++)
		map__clear(&perfetto.sequences[i].iids);
	map__clear(&perfetto.shared.iids);
	free(perfetto.sequences);
	free(perfetto.batch.data);
	free(perfetto.interned.data);
	return err;
}
