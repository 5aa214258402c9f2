// SPDX-License-Identifier: GPL-2.0
/* A timeline in the Trace Event Format, for speedscope, Chromium and Perfetto. */
#include "util/alloc.h"
#include "view/summary.h"
#include "view/timeline/timeline.h"
#include "view/values.h"

/* The format has only threads. Linux has no ID this large, so every other track can pose as one. */
#define TRACK_STRIDE	10000000ULL
#define LEVELS_PER_KIND	16

/* Keeps a time within half a nanosecond of the truth. */
#define MAX_TIES	499U

/* An event is an object in an array in an object. */
#define EVENT_DEPTH	3

struct chrome_timeline {
	struct drawing drawing;
	struct json json;
};

static struct json *json_of(struct drawing *drawing)
{
	return &container_of(drawing, struct chrome_timeline, drawing)->json;
}

/* Leaves the event's object open. */
static struct json *start_event(struct drawing *drawing, const struct view_track *track,
				const char *phase, const char *name, u64 ns, u32 ps)
{
	struct json *json = json_of(drawing);

	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "ph", phase);
	json__u64(json, "pid", track->kind < TRACK_CPU ? track->pid : drawing->trace->info.pid);
	json__u64(json, "tid",
		  track->tid + (track->kind * LEVELS_PER_KIND + track->level) * TRACK_STRIDE);
	if (ps)
		json__decimal(json, "ts", ns / 1000, ns % 1000 * 1000 + ps, 6);
	else
		json__decimal(json, "ts", ns / 1000, ns % 1000, 3);
	json__string(json, "name", name);
	return json;
}

/* An event has "args" only if there is something to put in. These two may follow start_event(). */
static struct json *in_args(struct json *json)
{
	if (json->depth == EVENT_DEPTH)
		json__object(json, "args", JSON_COMPACT);
	return json;
}

static void end_event(struct json *json)
{
	while (json->depth >= EVENT_DEPTH)
		json__end(json);
}

static void print_annotation(struct json *json, const struct annotation *annotation)
{
	if (annotation->type == ANNOTATION_WORD)
		json__string(json, annotation->name, annotation->word);
	else if (annotation->type == ANNOTATION_FLAG)
		json__bool(json, annotation->name, true);
	else
		json__s64(json, annotation->name, (s64)annotation->number);
}

/* It belongs to the event just before it. */
static void print_arrow(struct drawing *drawing, const struct timeline_event *event)
{
	struct json *json = start_event(drawing, event->track, event->arrow_from ? "s" : "f",
					event->category, event->ns, 0);

	json__string(json, "cat", event->category);
	json__u64(json, "id", event->arrow_from ?: event->arrow_to);
	if (event->arrow_to)
		json__string(json, "bp", "e");
	end_event(json);
}

/* speedscope guesses the order of events with one time, so each gets a picosecond more. */
static void print_event(struct drawing *drawing, const struct timeline_event *event)
{
	static const char *const phases[] = {
		[PHASE_BEGIN] = "B", [PHASE_END] = "E", [PHASE_INSTANT] = "i", [PHASE_SPAN] = "X",
	};
	struct json *json = start_event(drawing, event->track, phases[event->phase], event->name,
					event->ns, min(event->ties, MAX_TIES));
	u64 length_ns = event->end_ns - event->ns;

	if (event->category)
		json__string(json, "cat", event->category);
	if (event->phase == PHASE_INSTANT)
		json__string(json, "s", "t");
	if (event->phase == PHASE_SPAN)
		json__decimal(json, "dur", length_ns / 1000, length_ns % 1000, 3);
	if (event->arguments)
		print_json_arguments(json, "args", event->arguments);
	if (event->result)
		print_json_result(in_args(json), "return", event->result);
	for (u32 i = 0; i < event->nr_annotations; i++)
		print_annotation(in_args(json), &event->annotations[i]);
	end_event(json);
	if (event->arrow_from || event->arrow_to)
		print_arrow(drawing, event);
}

static void print_thread_name(struct drawing *drawing, const struct view_track *track)
{
	struct json *json = start_event(drawing, track, "M", "thread_name", 0, 0);

	json__string(in_args(json), "name", track->name);
	end_event(json);
}

static void print_process_name(struct drawing *drawing, u32 pid, const char *name)
{
	struct json *json = json_of(drawing);

	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "ph", "M");
	json__u64(json, "pid", pid);
	json__string(json, "name", "process_name");
	json__string(in_args(json), "name", name);
	end_event(json);
}

static void print_start(struct drawing *drawing)
{
	struct json *json = json_of(drawing);

	json->out = drawing->out;
	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "displayTimeUnit", "ns");
	json__array(json, "traceEvents", JSON_LINES);
}

static void print_end(struct drawing *drawing)
{
	struct json *json = json_of(drawing);

	json__end(json);
	json__object(json, "otherData", JSON_LINES);
	summary_print_json(json, drawing->trace);
	json__string(json, "generator", "sledtrace");
	json__end(json);
	json__end(json);
}

int view_chrome(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	static const struct timeline_format format = {
		.begin = print_start, .add_event = print_event, .name_track = print_thread_name,
		.name_process = print_process_name, .end = print_end,
	};
	struct chrome_timeline chrome = { .drawing.format = &format };

	return drawing__run(&chrome.drawing, reader, trace, options);
}
