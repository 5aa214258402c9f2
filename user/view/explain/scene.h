/* SPDX-License-Identifier: GPL-2.0 */
/* All that a trace knows of the time of one call, in any thread. */
#ifndef VIEW_EXPLAIN_SCENE_H
#define VIEW_EXPLAIN_SCENE_H

#include "view/explain/explain.h"

/* One more kind of event, for which the kernel has none: the thread waits for the tracer. */
#define SCENE_TRACER_WAIT	NR_KERNEL_KINDS
#define NR_SCENE_KINDS		(NR_KERNEL_KINDS + 1)

struct scene_call {
	struct traced_function *function;
	u64 start, end;
};

struct scene_event {
	u64 reach;		/* the latest end of this and all earlier events of its track */
	struct kernel_event event;
};

/* A thread. With no IDs, it is the track of KERNEL_RUN. */
struct scene_track {
	u32 pid, tid;
	char name[16];			/* as the kernel has told it, or "" */
	struct scene_event *events;	/* by their starts */
	size_t nr_events;
	struct scene_call *calls;	/* only those that are a visible part of the scene */
	size_t nr_calls;
};

/* What the call and its callees have spent in one function. */
struct scene_callee {
	u64 self;
	u64 away;		/* the part of that without a CPU, or in the kernel */
	u64 hooks;		/* an overhead */
};

struct scene {
	struct trace *trace;
	struct call_place place;
	u64 from, until;
	const struct thread *thread;	/* NULL if the call was not found */
	struct traced_function *function;
	u64 overhead;			/* in ticks; only that which no event shows */
	bool lacks_calls;		/* some inside it were lost or forgotten */
	bool lacks_switches;		/* time that no event covers may have been waiting */
	struct map tracks;
	struct scene_track losses;	/* of any thread */
	struct scene_callee *callees;	/* by function */
	u32 nr_callees;

	/* Private. */
	const struct thread *inside;	/* while the call is open */
	u64 covered_until, ours;
};

/* Runs @reader. @trace is new, and narrowed to a window that has the call. */
void scene__read(struct scene *scene, struct trace_reader *reader, struct trace *trace,
		 const struct call_place *place);
void scene__free(struct scene *scene);

/* It is empty if nothing is known of that thread. */
const struct scene_track *scene__track(const struct scene *scene, u32 pid, u32 tid);

/* Goes through at least those events of @track that overlap the time from @from to @until. */
#define for_each_event(each, track, from, until)					\
	for (const struct scene_event *each = scene_track__seek(track, from);		\
	     (each) && (each) < (track)->events + (track)->nr_events &&			\
	     (each)->event.start <= (until); (each)++)

/* The first that may reach @time, or NULL. */
const struct scene_event *scene_track__seek(const struct scene_track *track, u64 time);

/* The innermost function that it was in for all but the edges of that time, or NULL. */
struct traced_function *scene_track__function(const struct scene_track *track, u64 from, u64 until);

/* Up to when, from @from to @until, events of a thread may be missing. @from if none are. */
u64 scene__lost_until(const struct scene *scene, const struct scene_track *track, u64 from,
		      u64 until);

/* The thread that is known to hold the lock of @wait still at @time, or 0. */
u32 scene__holder(const struct scene *scene, const struct kernel_event *wait, u64 time);

/* With no priority. */
struct kernel_task scene__thread(const struct scene *scene, u32 pid, u32 tid);

/* Whether another thread of the scene has the name of @task. */
bool scene__has_namesake(const struct scene *scene, const struct kernel_task *task);

#endif
