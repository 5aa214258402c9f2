// SPDX-License-Identifier: GPL-2.0
/*
 * The profile of one object, as GNU gprof reads it (glibc's <sys/gmon_out.h>).
 *
 * gprof expects samples of the program counter. Each function gets a histogram
 * of one bin, at its start, with its self time as so many samples. A bin holds
 * 16 bits in the file, but gprof adds up histograms of the same range in an int.
 */
#include "trace/details.h"
#include "util/alloc.h"
#include "util/log.h"
#include "view/names.h"
#include "view/output.h"
#include "view/summary.h"
#include "view/view.h"

#define GMON_VERSION	1
#define TAG_HISTOGRAM	0
#define TAG_ARC		1
#define BIN_BYTES	2
#define BIN_MAX		0xffffULL
#define ARC_MAX		0x7fffffffULL

/* In all. More would only make the file longer: this is eight digits and 4,096 records. */
#define MAX_SAMPLES	(1U << 28)

struct gmon {
	const struct trace *trace;
	const char *wanted;
	bool *chosen;		/* for each object met so far */
	u32 nr_chosen;
	struct map self;	/* ticks, by function */
	struct map overheads;	/* in those */
	struct map arcs;	/* calls, by caller + 1 (0 for none) and function */
	bool entry_only;	/* some function's callees cannot be told from its caller's */
	FILE *out;
};

struct sampling {
	u64 period;		/* in the trace's unit */
	u32 rate;		/* samples in one @dimension */
	char dimension[15];
	char letter;
};

/* A library that was loaded twice is two objects of one path. */
static bool is_chosen(struct gmon *gmon, u32 index)
{
	while (unlikely(index >= gmon->nr_chosen)) {
		const struct trace_object *objects = gmon->trace->objects;
		const struct trace_object *object = &objects[gmon->nr_chosen];
		const char *wanted = gmon->wanted ?: objects[0].path;

		*array_append(gmon->chosen, gmon->nr_chosen) = object_has_name(object, wanted);
	}
	return gmon->chosen[index];
}

static bool is_ours(struct gmon *gmon, const struct traced_function *function)
{
	return function && is_chosen(gmon, function->record.object);
}

/*
 * The cookie is the nearest caller in our object, plus one. A tail call counts
 * as made from where it returns to, as it does for mcount().
 */
static void count_arc(void *context, const struct thread *thread __maybe_unused, struct call *call)
{
	struct gmon *gmon = context;

	if (!call->tail && is_ours(gmon, call[-1].function))
		call->cookie = call[-1].function->index + 1;
	else
		call->cookie = call[-1].cookie;
	if (is_ours(gmon, call->function))
		map__get(&gmon->arcs, (u64)call->cookie << 32 | call->function->index)->number++;
}

/* The format has no place for our own time, so it is left out. */
static void count_time(void *context, const struct thread *thread, const struct call *call)
{
	struct gmon *gmon = context;
	u64 self = call->self;

	if (!is_ours(gmon, call->function))
		return;
	if (trace__is_corrected(thread->trace))
		map__get(&gmon->overheads, call->function->index)->number += call->self_overhead;
	else
		self -= min(call__details(thread, call)->self_tracer, self);
	map__get(&gmon->self, call->function->index)->number += self;
	gmon->entry_only |= call->outcome == CALL_ENTRY_ONLY;
}

static void put(const struct gmon *gmon, u64 value, size_t size)
{
	fwrite(&value, size, 1, gmon->out);
}

static void put_address(const struct gmon *gmon, u64 address)
{
	put(gmon, address, gmon->trace->info.address_bits == 64 ? 8 : 4);
}

static struct sampling choose_sampling(const struct gmon *gmon)
{
	struct sampling sampling = { .period = 1, .dimension = "seconds", .letter = 's' };
	u64 ticks = 0, total, whole = NSEC_PER_SEC;

	map__for_each(&gmon->self, entry)
		ticks += min(entry->number, ~ticks);
	total = trace__scale(gmon->trace, ticks);
	if (gmon->trace->unit == TRACE_UNIT_INSTRUCTIONS) {
		sampling = (struct sampling){ .period = 1, .dimension = "M-instr", .letter = 'M' };
		whole = 1000000;
	}
	while (total / sampling.period > MAX_SAMPLES && sampling.period < whole)
		sampling.period *= 10;
	sampling.rate = whole / sampling.period;
	return sampling;
}

static void put_histogram(const struct gmon *gmon, const struct sampling *sampling, u64 address,
			  u64 samples)
{
	do {
		u64 part = min(samples, BIN_MAX);

		put(gmon, TAG_HISTOGRAM, 1);
		put_address(gmon, address);
		put_address(gmon, address + BIN_BYTES);
		put(gmon, 1, 4);
		put(gmon, sampling->rate, 4);
		fwrite(sampling->dimension, sizeof(sampling->dimension), 1, gmon->out);
		put(gmon, sampling->letter, 1);
		put(gmon, part, 2);
		samples -= part;
	} while (samples);
}

static void put_histograms(const struct gmon *gmon)
{
	struct sampling sampling = choose_sampling(gmon);

	for (u32 i = 0; i < gmon->trace->nr_functions; i++) {
		const struct map_entry *self = map__find(&gmon->self, i);
		u64 address = gmon->trace->functions[i]->record.address;
		u64 time = self ? trace__scale(gmon->trace, self->number) : 0;
		u64 samples = (time + sampling.period / 2) / sampling.period;

		/* gprof's int is full only after 68 years of one function. */
		if (self)
			put_histogram(gmon, &sampling, ALIGN(address, BIN_BYTES), min(samples, ARC_MAX));
	}
}

/*
 * gprof drops an arc that does not start in a symbol, so calls with no traced
 * caller come from the entry point or, in a library, from just before the
 * first traced function, where the C library's start-up code is.
 */
static u64 untraced_caller(struct gmon *gmon)
{
	const struct trace *trace = gmon->trace;
	u64 lowest = ~0ULL;

	for (u32 i = 0; i < trace->nr_functions; i++) {
		const struct trace_function *record = &trace->functions[i]->record;

		if (!is_chosen(gmon, record->object))
			continue;
		if (trace->objects[record->object].entry)
			return trace->objects[record->object].entry;
		lowest = min(lowest, record->address);
	}
	return lowest - 1;
}

/* One past a function's address is inside it whether or not gprof clears the Thumb bit. */
static u64 inside(const struct gmon *gmon, u32 index)
{
	const struct trace_function *record = &gmon->trace->functions[index]->record;

	return record->address + (record->size != 1);
}

static void put_arcs(struct gmon *gmon)
{
	u64 outside = untraced_caller(gmon);

	map__for_each(&gmon->arcs, arc) {
		u32 caller = arc->key >> 32;

		for (u64 left = arc->number; left; left -= min(left, ARC_MAX)) {
			put(gmon, TAG_ARC, 1);
			put_address(gmon, caller ? inside(gmon, caller - 1) : outside);
			put_address(gmon, inside(gmon, (u32)arc->key));
			put(gmon, min(left, ARC_MAX), 4);
		}
	}
}

static int write_profile(struct gmon *gmon, const char *path)
{
	int err;

	if (!gmon->arcs.count)
		return log_error(ENOENT, "the trace has no calls in %s%s%s\n"
				 "name another object with --object; 'sledtrace info' lists them",
				 gmon->wanted ? "'" : "", gmon->wanted ?: "the program",
				 gmon->wanted ? "'" : "");
	err = output__open(path, &gmon->out);
	if (err)
		return err;
	fputs("gmon", gmon->out);
	put(gmon, GMON_VERSION, 4);
	for (int spare = 0; spare < 3; spare++)
		put(gmon, 0, 4);
	put_histograms(gmon);
	put_arcs(gmon);
	summary_warn(gmon->trace);
	if (gmon->entry_only)
		log_warn("some functions are entry-only: their calls and time go to their callers");
	return output__close(path, gmon->out);
}

int view_gmon(struct trace_reader *reader, struct trace *trace, const struct view_options *options)
{
	struct gmon gmon = { .trace = trace, .wanted = options->object };
	struct trace_visitor visitor = { .enter = count_arc, .leave = count_time, .context = &gmon };
	int err;

	trace_reader__run(reader, trace, &visitor);
	map__for_each(&gmon.self, self)
		self->number = less_overhead(self->number,
					     map__get(&gmon.overheads, self->key)->number);
	err = write_profile(&gmon, options->output);
	map__clear(&gmon.overheads);
	map__clear(&gmon.self);
	map__clear(&gmon.arcs);
	free(gmon.chosen);
	return err;
}
