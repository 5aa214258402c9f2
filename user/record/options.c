// SPDX-License-Identifier: GPL-2.0
/*
 * Options combine. The few that do not either contradict each other, or ask for what the kernel
 * does not give.
 */
#include <stdio.h>

#include "record/census.h"
#include "record/options.h"

/* NULL if nothing that is asked for stands in their way. */
static const char *why_no_uprobes(const struct record_options *options)
{
	if (options->follow)
		return "--follow cannot use uprobes: the kernel copies their breakpoints into each child, and ties the uprobes to one process\n"
		       "leave out --method uprobe";
	if (options->flight_size || options->nr_triggers || options->etm_size ||
	    options->min_duration_ns)
		return "--flight, --trigger, --etm and --min-duration cannot use uprobes: the kernel gives a thread's hits in no order, and drops returns unannounced\n"
		       "leave out --method uprobe";
	return NULL;
}

static const char *uprobe_problem(const struct record_options *options)
{
	if (options->method != METHOD_UPROBE)
		return NULL;
	if (selection__is_used(&options->wanted))
		return "conditions, --args, --depth, --beneath and --thread cannot use --method uprobe: they work in the hooks, and the kernel runs no hook at a uprobe\n"
		       "leave out --method uprobe";
	return why_no_uprobes(options);
}

static const char *entry_only_problem(const struct record_options *options)
{
	if (!options->entry_only)
		return NULL;
	if (options->wanted.depth || options->wanted.beneath.nr_include)
		return "--depth and --beneath need to see returns; leave out --entry-only";
	if (options->nr_triggers)
		return "--trigger needs durations; leave out --entry-only";
	if (options->min_duration_ns)
		return "--min-duration needs durations; leave out --entry-only";
	return NULL;
}

static const char *heap_problem(const struct record_options *options)
{
	if (!options->heap)
		return NULL;
	if (options->entry_only)
		return "--heap needs to see what malloc() returns; leave out --entry-only";
	if (options->method == METHOD_UPROBE)
		return "--heap cannot use --method uprobe: it works in the hooks, and the kernel runs no hook at a uprobe\n"
		       "leave out --method uprobe";
	if (options->etm_size)
		return "--etm is placed among the recorded calls, and the hooks of --heap are not among those\n"
		       "make two recordings";
	return NULL;
}

bool record_options__only_heap(const struct record_options *options)
{
	return options->heap && !options->filter.nr_include && !options->filter.nr_objects &&
	       !options->sources.hook_list;
}

u32 record_options__budget(const struct record_options *options, bool chose_all)
{
	if (options->max_overhead_ppm == NO_BUDGET)
		return 0;
	return options->max_overhead_ppm ?: chose_all && !options->etm_size ? DEFAULT_BUDGET_PPM :
	       0;
}

static const char *etm_problem(const struct record_options *options)
{
	if (options->etm_size && (options->min_duration_ns || options->entry_only ||
				  options->wanted.depth || options->wanted.beneath.nr_include ||
				  options->wanted.has_when ||
				  record_options__budget(options, false)))
		return "the kernel does not give CoreSight trace the hooks' clock, so --etm is placed among all entries and exits of the hooked functions\n"
		       "leave out --min-duration, --entry-only, --depth, --beneath, --when and --max-overhead";
	return NULL;
}

const char *record_options__problem(const struct record_options *options)
{
	static char text[256];

	if (options->nr_processes && options->command) {
		snprintf(text, sizeof(text),
			 "give -p or a command, not both; was '%.150s' an unquoted pattern?",
			 options->command[0]);
		return text;
	}
	if (!options->nr_processes && !options->command)
		return "nothing to record: give -p PID, or a command after --";
	return census__check_words(options->processes, options->nr_processes) ?:
	       heap_problem(options) ?:
	       entry_only_problem(options) ?: uprobe_problem(options) ?: etm_problem(options);
}

void record_options__settle(struct record_options *options)
{
	if (!options->flight_size && (options->nr_triggers || options->etm_size))
		options->flight_size = options->why ? WHY_FLIGHT_SIZE : DEFAULT_FLIGHT_SIZE;
	if (why_no_uprobes(options))
		options->method = METHOD_PATCH;
	/* A dry run starts nothing that could be followed. */
	if (options->show_plan && options->command)
		options->follow = false;
}
