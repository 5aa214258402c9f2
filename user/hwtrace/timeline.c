// SPDX-License-Identifier: GPL-2.0
#include "abi/codec.h"
#include "hwtrace/timeline.h"
#include "trace/framer.h"
#include "util/alloc.h"

#define TRACK_SIZE	2048	/* halfwords */
#define MAX_WAITING	(1U << 16)

struct track {
	struct timeline *timeline;
	struct unit_clock *clock;
	u32 stream;
	u64 instructions;
	u64 time;
	u64 epoch;
	u16 records[TRACK_SIZE];
	u16 *next;
};

struct timeline_step {
	struct track *track;
	u64 position;		/* the unit's count of instructions */
	u32 tag;		/* EVENT_NOTE for a gap */
	u32 value;		/* a call's word, or a gap's count of exits */
};

struct unit_clock {
	u64 position;
	u64 stamp, stamp_position;
	bool anchored;		/* the trace is continuous since @stamp */
	bool has_rate;
	double rate;		/* in ticks an instruction */
	struct timeline_step *waiting;	/* for the next timestamp */
	u32 nr_waiting;
};

struct timeline {
	struct trace_writer *writer;
	struct framer framer;
	bool timed;
	int err;
	struct track **tracks;
	u32 nr_tracks;
	struct map clocks;	/* by the unit's index */
	struct map objects;	/* by binary: struct object_ids */
	u32 nr_objects, nr_functions;
};

struct object_ids {
	u32 object;
	struct map functions;	/* by file address: the ID plus one */
};

static void note_error(struct timeline *timeline, int err)
{
	timeline->err = timeline->err ?: err;
}

static void flush_records(struct track *track)
{
	size_t size = (track->next - track->records) * sizeof(u16);
	struct timeline *timeline = track->timeline;

	note_error(timeline, framer__records(&timeline->framer, timeline->writer, track->stream,
					     track->records, size));
	track->next = track->records;
}

/* Where any one note may be put, or an event with its epoch. */
static u16 *room(struct track *track)
{
	if (track->next > track->records + TRACK_SIZE - MAX_PUT_SIZE)
		flush_records(track);
	return track->next;
}

static void write_step(const struct timeline_step *step, u64 time)
{
	struct track *track = step->track;

	if (step->tag == EVENT_NOTE) {
		track->next = put_gap_note(room(track), 0, step->value);
		return;
	}
	track->time = max(track->time, time);
	track->next = put_epoch(room(track), track->time, &track->epoch);
	track->next = step->tag == EVENT_ENTRY ? put_entry(track->next, track->time, step->value) :
						 put_call_end(track->next, track->time, step->tag);
}

/* Times the waiting steps by the line through the last timestamp. */
static void release(struct unit_clock *clock)
{
	for (u32 i = 0; i < clock->nr_waiting; i++) {
		const struct timeline_step *step = &clock->waiting[i];
		s64 distance = (s64)(step->position - clock->stamp_position);
		double ticks = min(clock->rate * (double)llabs(distance) + 0.5, 0x1p62);

		write_step(step, distance < 0 ? clock->stamp - min(clock->stamp, (u64)ticks) :
						clock->stamp + (u64)ticks);
	}
	clock->nr_waiting = 0;
}

static void add_step(struct track *track, u32 tag, u32 value)
{
	struct unit_clock *clock = track->clock;
	struct timeline_step step = { track, clock->position, tag, value };

	if (!track->timeline->timed) {
		write_step(&step, track->instructions);
		return;
	}
	if (!clock->waiting)
		clock->waiting = resize(NULL, MAX_WAITING, sizeof(step));
	if (clock->nr_waiting == MAX_WAITING)
		release(clock);
	clock->waiting[clock->nr_waiting++] = step;
}

static struct unit_clock *clock_of(struct timeline *timeline, const struct unit *unit)
{
	struct map_entry *entry = map__get(&timeline->clocks, unit->index);

	if (!entry->pointer)
		entry->pointer = zalloc(1, sizeof(struct unit_clock));
	return entry->pointer;
}

void timeline__stamp(struct timeline *timeline, const struct unit *unit, u64 timestamp)
{
	struct unit_clock *clock = clock_of(timeline, unit);

	if (clock->anchored && clock->position > clock->stamp_position && timestamp >= clock->stamp) {
		clock->rate = (double)(timestamp - clock->stamp) /
			      (double)(clock->position - clock->stamp_position);
		clock->has_rate = true;
	}
	clock->stamp = timestamp;
	clock->stamp_position = clock->position;
	clock->anchored = true;
	if (clock->has_rate)
		release(clock);
}

void timeline__pause(struct timeline *timeline, const struct unit *unit)
{
	struct unit_clock *clock = clock_of(timeline, unit);

	if (!clock->anchored || !clock->has_rate)
		return;
	release(clock);
	clock->anchored = false;
}

void track__move(struct track *track, const struct unit *unit)
{
	struct unit_clock *clock = clock_of(track->timeline, unit);

	/* The thread's steps must stay in order. */
	if (track->clock && track->clock != clock)
		release(track->clock);
	track->clock = clock;
}

void track__advance(struct track *track, u32 instructions)
{
	track->instructions += instructions;
	track->clock->position += instructions;
}

static struct object_ids *object_of(struct timeline *timeline, const struct file_place *place)
{
	const struct binary *binary = place->binary;
	struct map_entry *entry = map__get(&timeline->objects, binary ? binary->index + 1 : 0);
	struct trace_object object = { .path = "[memory]", .bias = place->bias };
	struct object_ids *ids = entry->pointer;

	if (ids)
		return ids;
	if (binary) {
		object.path = binary->path;
		object.build_id = binary->build_id.bytes;
		object.build_id_size = binary->build_id.size;
	}
	note_error(timeline, trace_writer__object(timeline->writer, &object));
	ids = zalloc(1, sizeof(*ids));
	ids->object = timeline->nr_objects++;
	entry->pointer = ids;
	return ids;
}

char *place__name(const struct file_place *place)
{
	if (place->name)
		return str_copy(place->name);
	return str_format("%s%s0x%llx", place->binary ? basename(place->binary->path) : "",
			  place->binary ? "+" : "", place->start - place->bias);
}

static u32 function_id(struct timeline *timeline, const struct file_place *place)
{
	struct object_ids *ids = object_of(timeline, place);
	struct trace_function function = {
		.id = timeline->nr_functions,
		.object = ids->object,
		.address = place->start - place->bias,
		.size = place->end - place->start,
		.method = "etm",
	};
	struct map_entry *entry = map__get(&ids->functions, function.address);
	char *name;

	if (entry->number)
		return entry->number - 1;
	name = place__name(place);
	function.name = name;
	note_error(timeline, trace_writer__function(timeline->writer, &function));
	free(name);
	entry->number = ++timeline->nr_functions;
	return function.id;
}

void track__enter(struct track *track, const struct file_place *function, bool tail)
{
	add_step(track, EVENT_ENTRY,
		 function_id(track->timeline, function) | (tail ? ENTRY_TAIL_CALL : 0));
}

void track__exit(struct track *track, bool returned)
{
	add_step(track, returned ? EVENT_EXIT : EVENT_UNWOUND, 0);
}

void track__gap(struct track *track, u32 exits)
{
	add_step(track, EVENT_NOTE, exits);
}

struct track *timeline__add_track(struct timeline *timeline, u32 tid, const char *name)
{
	struct track *track = zalloc(1, sizeof(*track));

	track->timeline = timeline;
	track->stream = timeline->nr_tracks;
	track->epoch = NO_EPOCH;
	*array_append(timeline->tracks, timeline->nr_tracks) = track;
	if (name)
		note_error(timeline, trace_writer__thread(timeline->writer, tid, name));
	track->next = put_thread_note(track->records, tid, 0);
	return track;
}

struct timeline *timeline__new(struct trace_writer *writer, bool timed)
{
	struct timeline *timeline = zalloc(1, sizeof(*timeline));

	timeline->writer = writer;
	timeline->timed = timed;
	return timeline;
}

int timeline__finish(struct timeline *timeline, u64 *end)
{
	int err;

	map__for_each(&timeline->clocks, entry) {
		struct unit_clock *clock = entry->pointer;

		release(clock);
		free(clock->waiting);
		free(clock);
	}
	*end = 0;
	for (u32 i = 0; i < timeline->nr_tracks; i++) {
		struct track *track = timeline->tracks[i];

		flush_records(track);
		*end = max(*end, timeline->timed ? track->time : track->instructions);
		free(track);
	}
	map__for_each(&timeline->objects, entry) {
		map__clear(&((struct object_ids *)entry->pointer)->functions);
		free(entry->pointer);
	}
	err = timeline->err;
	map__clear(&timeline->objects);
	map__clear(&timeline->clocks);
	framer__free(&timeline->framer);
	free(timeline->tracks);
	free(timeline);
	return err;
}
