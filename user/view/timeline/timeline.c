// SPDX-License-Identifier: GPL-2.0
/* The tracks and their names. */
#include "util/alloc.h"
#include "view/names.h"
#include "view/output.h"
#include "view/summary.h"
#include "view/timeline/timeline.h"

static char *first_name(const struct view_track *track)
{
	static const char *const names[] = {
		[TRACK_SCHEDULING] = "scheduling", [TRACK_SYSCALLS] = "system calls",
		[TRACK_FAULTS] = "page faults", [TRACK_INTERRUPTS] = "interrupts",
		[TRACK_RECORDING] = "sledtrace",
	};

	if (track->kind == TRACK_CPU)
		return str_format("CPU %u, while a traced thread waited for it", track->tid);
	if (track->depth)
		return str_format("calls from depth %u on", track->depth);
	if (track->level)
		return str_format("signal handlers, level %u", track->level);
	return track->kind == TRACK_CALLS ? NULL : str_copy(names[track->kind]);
}

static struct view_track *find_or_add(struct drawing *drawing, struct view_track wanted)
{
	/* Linux's IDs have 22 bits. */
	u64 key = (u64)wanted.pid << 42 ^ (u64)wanted.tid << 20 ^ wanted.kind << 17 ^
		  wanted.depth / (drawing->format->max_depth ?: 1) << 6 ^ wanted.level;
	const struct map_entry *known = map__find(&drawing->tracks_by_id, key);
	struct view_track *track;

	if (known)
		return known->pointer;
	track = zalloc(1, sizeof(*track));
	*track = wanted;
	track->name = first_name(track);
	if (track->name && track->kind < TRACK_CPU)
		track->thread = drawing__track(drawing, track->pid, track->tid, TRACK_CALLS);
	*array_append(drawing->tracks, drawing->nr_tracks) = track;
	track->number = drawing->nr_tracks;
	map__get(&drawing->tracks_by_id, key)->pointer = track;
	if (drawing->format->add_track)
		drawing->format->add_track(drawing, track);
	return track;
}

struct view_track *drawing__track(struct drawing *drawing, u32 pid, u32 tid, enum track_kind kind)
{
	return find_or_add(drawing, (struct view_track){ .pid = pid, .tid = tid, .kind = kind });
}

struct view_track *drawing__track_of(struct drawing *drawing, const struct thread *thread,
				     u32 depth)
{
	u32 limit = drawing->format->max_depth;

	return find_or_add(drawing, (struct view_track){
		.pid = thread__pid(thread), .tid = thread->tid, .level = thread->level,
		.depth = limit ? depth - depth % limit : 0,
	});
}

static u32 count_values(const struct timeline_event *event)
{
	return (event->arguments ? event->arguments->function->nr_parameters : 0) +
	       (event->result ? 1 + event->result->function->nr_fields : 0) +
	       event->nr_annotations + (event->is_apart ? 2 : 0);
}

void drawing__add(struct drawing *drawing, const struct timeline_event *event, u64 kept_up_to_ns)
{
	if (kept_up_to_ns < drawing->options->min_duration)
		return;
	drawing->format->add_event(drawing, event);
	if (drawing->format->capacity)
		viewer_load__add(&drawing->load, event->ns, kept_up_to_ns,
				 event->phase == PHASE_SPAN ? 2 : 1, count_values(event));
}

static void rename_track(struct view_track *track, char *name)
{
	free(track->name);
	track->name = name;
}

static void name_tracks(struct drawing *drawing)
{
	const struct trace *trace = drawing->trace;
	u32 count;
	struct thread **threads = trace__sorted_threads(trace, &count);

	for (u32 i = 0; i < count; i++) {
		const struct thread *thread = threads[i];

		rename_track(drawing__track_of(drawing, thread, 0),
			     *thread__name(thread) && !thread->level ?
			     str_copy(thread__name(thread)) :
								       thread__title(thread));
	}
	free(threads);
	for (u32 i = 0; i < drawing->nr_tracks; i++) {
		struct view_track *track = drawing->tracks[i];

		/* Its thread's track is older, and so has its name by now. */
		if (track->thread && !track->level)
			rename_track(track, str_format("%s %u: %s", track->thread->name, track->tid,
						       track->name));
		else if (!track->name)
			track->name = str_copy(kernel__thread_name(trace, track->pid, track->tid));
		drawing->format->name_track(drawing, track);
	}
}

/*
 * A process has one name, which is that of the last of its programs to make a call. One that has
 * only woken a traced thread is named after a thread of its own.
 */
static void name_processes(struct drawing *drawing)
{
	const struct trace *trace = drawing->trace;
	struct map names = {};

	for (u32 i = 0; i < drawing->nr_tracks; i++) {
		const struct view_track *track = drawing->tracks[i];

		if (track->kind == TRACK_CALLS && !track->thread &&
		    (track->tid == track->pid || !map__find(&names, track->pid)))
			map__get(&names, track->pid)->pointer = track->name;
	}
	map__get(&names, trace->info.pid)->pointer = (char *)trace->info.command;
	for (u32 i = 0; i < trace->nr_members; i++) {
		const struct trace_process *record = &trace->members[i]->record;

		if (trace->members[i]->calls)
			map__get(&names, record->pid)->pointer = (char *)record->command;
	}
	map__for_each(&names, entry)
		drawing->format->name_process(drawing, entry->key, entry->pointer);
	map__clear(&names);
}

static void drawing__free(struct drawing *drawing)
{
	for (u32 i = 0; i < drawing->nr_tracks; i++) {
		free(drawing->tracks[i]->name);
		free(drawing->tracks[i]);
	}
	free(drawing->tracks);
	map__clear(&drawing->tracks_by_id);
	viewer_load__free(&drawing->load);
}

int drawing__run(struct drawing *drawing, struct trace_reader *reader, struct trace *trace,
		 const struct view_options *options)
{
	int err = output__open(options->output, &drawing->out);

	if (err) {
		trace_reader__close(reader);
		return err;
	}
	/* Only measured times keep the threads in line with each other. */
	trace->raw = true;
	drawing->trace = trace;
	drawing->options = options;
	drawing->load.origin_ns = options->window_start;
	drawing->format->begin(drawing);
	drawing__read(drawing, reader);
	name_tracks(drawing);
	name_processes(drawing);
	drawing->format->end(drawing);
	summary_warn(trace);
	drawing->load.nr_open += drawing->nr_tracks;
	viewer_load__warn(&drawing->load, drawing->format->capacity);
	drawing__free(drawing);
	return output__close(options->output, drawing->out);
}
