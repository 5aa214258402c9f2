/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording is asked to do. */
#ifndef RECORD_OPTIONS_H
#define RECORD_OPTIONS_H

#include "backend/kernel/watch.h"
#include "inject/attach.h"
#include "plan/selection.h"
#include "sites/sources.h"

#define DEFAULT_FLIGHT_SIZE	(4U << 20)
#define WHY_FLIGHT_SIZE		(16U << 20)
#define DEFAULT_BUDGET_PPM	100000U
#define NO_BUDGET		(~0U)

enum transport_choice {
	TRANSPORT_AUTO,
	TRANSPORT_PERF,
	TRANSPORT_DIRECT,
};

enum clock_choice {
	CLOCK_CHOICE_AUTO,
	CLOCK_CHOICE_COUNTER,
	CLOCK_CHOICE_SYSCALL,
};

struct trigger {
	char *glob;
	u64 limit_ns;		/* 0 if it has a condition, which is among those that are wanted */
	bool matched;
};

struct record_options {
	char *const *arguments;	/* all of them, for handover__exec() */
	const char **processes;	/* as given to -p: IDs and names, with commas between them */
	size_t nr_processes;
	char *const *command;	/* or NULL, to attach to @processes */
	struct filter filter;
	struct selection_options wanted;
	char **selection;	/* the options that leave calls out, as the trace shows them */
	size_t nr_selection;
	struct symbol_sources sources;
	enum plan_method method;
	/* For a dry run, which changes nothing: gets the plan in place of a recording. */
	void (*show_plan)(const struct plan *plan);
	bool heap;
	bool entry_only;
	bool allow_later;
	bool follow;
	enum transport_choice transport;
	enum clock_choice clock;
	struct attach_options attach;
	const char *output;
	u64 duration_ns;	/* 0 for no limit */
	u64 max_size;		/* 0 for no limit */
	bool compress;
	u64 min_duration_ns;
	u32 max_overhead_ppm;	/* 0 for the default, or NO_BUDGET */
	u64 flight_size;	/* 0 for none, unless a trigger or @etm_size needs one */
	size_t etm_size;	/* of each CPU's hardware trace; 0 for none */
	struct trigger *triggers;
	size_t nr_triggers;
	bool off_cpu;
	bool why;
	enum kernel_method kernel_method;
	void (*on_live)(void);	/* optional: called once every hook in every process is live */
	bool missed_calls;	/* the result: calls were lost, or may be uncounted */
};

/* Why they make no recording, and the way out; or NULL. It lasts until the next call. */
const char *record_options__problem(const struct record_options *options);

/* In millionths, or 0 for none. @chose_all: nobody has said which functions to trace. */
u32 record_options__budget(const struct record_options *options, bool chose_all);

/* Whether no function is to be traced, though some may have sleds. */
bool record_options__only_heap(const struct record_options *options);

/* Fills in what the options imply for each other. record() does this. */
void record_options__settle(struct record_options *options);

#endif
