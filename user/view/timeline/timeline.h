/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as events on tracks, for the formats that timeline viewers read. Nothing is kept. */
#ifndef VIEW_TIMELINE_TIMELINE_H
#define VIEW_TIMELINE_TIMELINE_H

#include <stdio.h>

#include "trace/details.h"
#include "view/timeline/load.h"
#include "view/view.h"

#define MAX_ANNOTATIONS	12

/* A kind of the kernel's events has a track to itself, since an outer one is known last. */
enum track_kind {
	TRACK_CALLS,
	TRACK_SCHEDULING,
	TRACK_SYSCALLS,
	TRACK_FAULTS,
	TRACK_INTERRUPTS,
	TRACK_CPU,		/* these two are of no thread, and @tid is the CPU or 0 */
	TRACK_RECORDING,
};

struct view_track {
	u32 number;		/* from 1, in order of appearance */
	u32 pid, tid, level;
	u32 depth;		/* of the outermost calls on it */
	enum track_kind kind;
	struct view_track *thread;	/* that of its thread's calls, unless it is that or has none */
	char *name;		/* may be NULL until the end */
	u64 last_ns;		/* the latest end of a PHASE_SPAN */
};

enum annotation_type {
	ANNOTATION_NUMBER,
	ANNOTATION_FLAG,
	ANNOTATION_WORD,	/* text, of a small set */
};

struct annotation {
	const char *name;
	enum annotation_type type;
	u64 number;
	const char *word;
};

enum timeline_phase {
	PHASE_BEGIN,		/* these two come in order of time, for each struct thread */
	PHASE_END,
	PHASE_INSTANT,
	PHASE_SPAN,		/* until @end_ns */
};

struct timeline_event {
	enum timeline_phase phase;
	const struct view_track *track;
	u64 ns, end_ns;
	u32 ties;		/* how many BEGIN and END before it have had the same time */
	const char *name;
	const char *category;	/* or NULL */
	const struct traced_function *function;	/* that @name is of, or NULL */
	const struct values *arguments, *result;	/* or NULL */
	u64 arrow_from, arrow_to;	/* the number of one that begins or ends here, or 0 */
	bool is_apart;	/* from the calls: it comes in no order among them */
	u32 nr_annotations;
	struct annotation *annotations;
};

struct drawing;

/**
 * struct timeline_format - one way to write a timeline
 * @begin: comes first
 * @add_track: optional; comes before any event on @track
 * @add_event: adds one
 * @name_track: comes after the last event, for each track
 * @name_process: likewise
 * @end: comes last
 * @is_terse: a call gets nothing that most calls would have, and one with no end may be an instant
 * @max_depth: how many levels of calls a track can have, or 0 for any number
 * @capacity: the load that its viewer can take, or 0 if that is not known
 */
struct timeline_format {
	void (*begin)(struct drawing *drawing);
	void (*add_track)(struct drawing *drawing, const struct view_track *track);
	void (*add_event)(struct drawing *drawing, const struct timeline_event *event);
	void (*name_track)(struct drawing *drawing, const struct view_track *track);
	void (*name_process)(struct drawing *drawing, u32 pid, const char *name);
	void (*end)(struct drawing *drawing);
	bool is_terse;
	u32 max_depth;
	u64 capacity;
};

/* A timeline that is being written. */
struct drawing {
	const struct timeline_format *format;
	FILE *out;
	struct trace *trace;

	/* Private to timeline.c, calls.c and kernel.c. */
	const struct view_options *options;
	struct view_track **tracks;
	u32 nr_tracks;
	struct map tracks_by_id;
	struct drawn_thread *threads;	/* by index */
	u32 nr_threads;
	u64 nr_arrows;
	struct viewer_load load;
};

/* A view. @drawing is zeroed but for its format. */
int drawing__run(struct drawing *drawing, struct trace_reader *reader, struct trace *trace,
		 const struct view_options *options);

/* Both add the track if it is new. The second is for the calls of @thread at @depth, from 0. */
struct view_track *drawing__track(struct drawing *drawing, u32 pid, u32 tid, enum track_kind kind);
struct view_track *drawing__track_of(struct drawing *drawing, const struct thread *thread,
				     u32 depth);

/* The rest is private too. @kept_up_to_ns: the greatest --min-duration that would keep @event. */
#define ALWAYS_KEPT	(~0ULL)
void drawing__add(struct drawing *drawing, const struct timeline_event *event,
		  u64 kept_up_to_ns);

static inline void annotate(struct timeline_event *event, const char *name,
			    enum annotation_type type, u64 number)
{
	event->annotations[event->nr_annotations++] = (struct annotation){ name, type, number,
									   NULL };
}

/* calls.c */
void drawing__read(struct drawing *drawing, struct trace_reader *reader);

/* kernel.c: for &trace_visitor.kernel. */
void drawing__add_kernel_event(void *drawing, const struct kernel_event *event);

#endif
