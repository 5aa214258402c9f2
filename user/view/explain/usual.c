// SPDX-License-Identifier: GPL-2.0
/* A call's traits are tallied for its thread while it is open, and count once it has returned. */
#include "trace/details.h"
#include "util/alloc.h"
#include "util/text.h"
#include "view/explain/usual.h"
#include "view/kernel-words.h"
#include "view/names.h"
#include "view/percentiles.h"
#include "view/summary.h"

/* A difference is told of if it makes up this part of the call. */
#define LEAST_SHARE	10

struct trait_tally {
	u64 ticks, count;
};

struct call_trait {
	struct traced_function *callee;	/* or else: */
	struct kernel_event event;
	struct trait_tally own;
	struct percentiles times;	/* in the other calls that have it */
	u64 nr_calls, count;
};

struct watched_call {
	u32 depth;		/* 0 if the thread has none open */
	bool is_own, is_partial;
	struct trait_tally *tallies;	/* by trait */
	u32 *touched;
	u32 nr_tallies, nr_touched;
};

struct call_survey {
	struct usual_calls *usual;
	const struct call_place *place;
	u32 function;
	struct map by_key;	/* the index of a trait, plus 1 */
	struct call_trait *traits;
	struct watched_call *calls;	/* by thread */
	u32 nr_traits, nr_calls;
	struct map lost_until;	/* by thread ID, or 0 for all */
	struct percentiles durations;
	u64 least, most;
};

static struct watched_call *call_of(struct call_survey *survey, const struct thread *thread)
{
	while (thread->index >= survey->nr_calls)
		array_append(survey->calls, survey->nr_calls);
	return &survey->calls[thread->index];
}

static struct call_trait *tally(struct call_survey *survey, struct watched_call *call, u64 key,
				u64 ticks)
{
	struct map_entry *entry = map__get(&survey->by_key, key);
	u32 index;

	if (!entry->number) {
		array_append(survey->traits, survey->nr_traits);
		entry->number = survey->nr_traits;
	}
	index = entry->number - 1;
	while (index >= call->nr_tallies) {
		array_append(call->tallies, call->nr_tallies);
		call->touched = resize(call->touched, call->nr_tallies, sizeof(*call->touched));
	}
	if (!call->tallies[index].count++)
		call->touched[call->nr_touched++] = index;
	call->tallies[index].ticks += ticks;
	return &survey->traits[index];
}

static void tally_event(struct call_survey *survey, const struct thread *thread,
			const struct kernel_event *event)
{
	struct watched_call *call = call_of(survey, thread);
	u64 key = (u64)(event->kind + 1) << 56 | (u64)(event->flags & KERNEL_IS_MAJOR) << 48;

	if (!call->depth)
		return;
	if (kernel_event__waits_for_lock(event))
		key ^= event->subject ? hash_text(0, event->subject) : event->address << 8;
	else if (event->kind == KERNEL_SYSCALL)
		key ^= event->number;
	tally(survey, call, key, event->end - event->start)->event = *event;
}

/* A sleep is a part of its system call or its fault. */
static void take_own_event(void *survey, const struct thread *thread,
			   const struct kernel_event *event)
{
	if (event->kind != KERNEL_BLOCKED && event->kind != KERNEL_PRIORITY &&
	    !(event->flags & KERNEL_IS_OURS))
		tally_event(survey, thread, event);
}

static void take_absence(void *survey, const struct thread *thread, u64 start, u64 duration,
			 enum absence_cause why)
{
	if (why != ABSENT_FOR_TRACER && !thread->trace->kernel.recorded)
		tally_event(survey, thread, &(struct kernel_event){
			.start = start, .end = start + duration,
			.kind = why == ABSENT_BLOCKED ? KERNEL_BLOCKED : KERNEL_RUNNABLE,
		});
}

static void take_loss(void *context, const struct kernel_event *event)
{
	struct call_survey *survey = context;
	struct map_entry *entry;

	if (event->kind != KERNEL_LOST)
		return;
	entry = map__get(&survey->lost_until, event->tid);
	entry->number = max(entry->number, event->end);
}

static bool is_before_loss(const struct call_survey *survey, u32 tid, u64 time)
{
	const struct map_entry *entry = map__find(&survey->lost_until, tid);

	return entry && time < entry->number;
}

static void take_forgotten(void *survey, const struct thread *thread)
{
	call_of(survey, thread)->is_partial = true;
}

static void take_gap(void *survey, const struct thread *thread, u64 lost_calls __maybe_unused)
{
	take_forgotten(survey, thread);
}

static void close_tallies(struct call_survey *survey, struct watched_call *call, bool is_usual)
{
	while (call->nr_touched) {
		u32 index = call->touched[--call->nr_touched];
		struct call_trait *trait = &survey->traits[index];
		struct trait_tally *sum = &call->tallies[index];

		if (call->is_own)
			trait->own = *sum;
		if (is_usual) {
			percentiles__add(&trait->times, sum->ticks);
			trait->nr_calls++;
			trait->count += sum->count;
		}
		*sum = (struct trait_tally){};
	}
	call->depth = 0;
}

/* Of a recursion, only the outermost call is watched, unless an inner one is to be explained. */
static void enter(void *context, const struct thread *thread, struct call *call)
{
	struct call_survey *survey = context;
	struct watched_call *watched;
	bool is_own;

	if (call->function->index != survey->function)
		return;
	watched = call_of(survey, thread);
	is_own = call_place__is(survey->place, thread, call);
	if (watched->depth && !is_own)
		return;
	close_tallies(survey, watched, false);
	watched->depth = thread->depth;
	watched->is_own = is_own;
	watched->is_partial = false;
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	struct call_survey *survey = context;
	struct watched_call *watched = call_of(survey, thread);
	struct usual_calls *usual = survey->usual;
	bool is_usual;

	if (thread->depth != watched->depth) {
		if (watched->depth && call->function->index != survey->function)
			tally(survey, watched, call->function->index,
			      call->recursive ? 0 : call->duration)->callee = call->function;
		return;
	}
	is_usual = !watched->is_own && call->outcome == CALL_RETURNED;
	if (is_usual) {
		percentiles__add(&survey->durations, call->duration);
		survey->least = min(survey->least, call->duration);
		survey->most = max(survey->most, call->duration);
		usual->count++;
	}
	is_usual &= !watched->is_partial && !is_before_loss(survey, 0, call->start) &&
		    !is_before_loss(survey, thread->tid, call->start);
	usual->nr_compared += is_usual;
	close_tallies(survey, watched, is_usual);
}

static char *describe(const struct call_trait *trait)
{
	const struct kernel_event *event = &trait->event;
	char *text = NULL;

	if (trait->callee) {
		add_words(&text, "in %s()", function__name(trait->callee));
	} else if (kernel_event__waits_for_lock(event)) {
		add_words(&text, "waiting for ");
		add_lock(&text, event);
	} else if (event->kind == KERNEL_SYSCALL) {
		add_words(&text, "in the system call ");
		add_syscall(&text, &(struct kernel_event){
			.name = event->name, .number = event->number, .fd = -1
		});
	} else if (event->kind == KERNEL_FAULT) {
		add_words(&text, "in ");
		add_faults(&text, &(struct kernel_event){ .flags = event->flags }, 2);
	} else {
		add_words(&text, "%s", event->kind == KERNEL_BLOCKED ? "asleep" :
			  event->kind == KERNEL_INTERRUPT ? "in interrupts" : "waiting for a CPU");
	}
	return text;
}

static int compare_differences(const void *left, const void *right)
{
	const struct call_difference *a = left, *b = right;

	return compare(b->ticks, a->ticks) ?: strcmp(a->what, b->what);
}

static void compare_trait(struct call_survey *survey, struct call_trait *trait)
{
	struct usual_calls *usual = survey->usual;
	u64 median = percentiles__get(&trait->times, 50, 0, ~0ULL).value;
	u64 excess = trait->own.ticks;

	if (trait->nr_calls > usual->nr_compared / 2)
		excess -= min(excess, median);
	if (excess <= survey->place->duration / LEAST_SHARE || !usual->nr_compared)
		return;
	*array_append(usual->differences, usual->nr_differences) = (struct call_difference){
		describe(trait), trait->own.ticks, trait->own.count, trait->nr_calls, median,
		trait->nr_calls ? (trait->count + trait->nr_calls / 2) / trait->nr_calls : 0
	};
}

void usual_calls__read(struct usual_calls *usual, struct trace_reader *reader, struct trace *trace,
		       const struct call_place *place, u32 function)
{
	struct call_survey survey = {
		.usual = usual, .place = place, .function = function, .least = ~0ULL,
	};
	struct percentile median;

	trace_reader__run(reader, trace, &(struct trace_visitor){
		.enter = enter, .leave = leave, .gap = take_gap, .absent = take_absence,
		.forgotten = take_forgotten, .kernel = take_loss, .kernel_in_call = take_own_event,
		.context = &survey,
	});
	median = percentiles__get(&survey.durations, 50, survey.least, survey.most);
	usual->median = median.value;
	usual->median_is_exact = median.exact;
	usual->are_filtered = summary_has_option(trace, "--min-duration") ||
			      summary_has_option(trace, "--when");
	for (u32 i = 0; i < survey.nr_traits; i++) {
		/* A part of a call cannot be compared with whole ones. */
		if (place->outcome != CALL_CLIPPED && !place->skipped)
			compare_trait(&survey, &survey.traits[i]);
		percentiles__clear(&survey.traits[i].times);
	}
	if (usual->nr_differences)
		qsort(usual->differences, usual->nr_differences, sizeof(*usual->differences),
		      compare_differences);
	for (u32 i = 0; i < survey.nr_calls; i++) {
		free(survey.calls[i].tallies);
		free(survey.calls[i].touched);
	}
	percentiles__clear(&survey.durations);
	map__clear(&survey.by_key);
	map__clear(&survey.lost_until);
	free(survey.traits);
	free(survey.calls);
}

void usual_calls__free(struct usual_calls *usual)
{
	for (u32 i = 0; i < usual->nr_differences; i++)
		free(usual->differences[i].what);
	free(usual->differences);
}
