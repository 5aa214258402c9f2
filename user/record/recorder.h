/* SPDX-License-Identifier: GPL-2.0 */
/* One recording, from choosing its parts to closing its file. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "attach/attach.h"
#include "record/catalogue.h"
#include "record/libraries.h"
#include "record/threads.h"
#include "stream/clock.h"
#include "stream/perf.h"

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

struct record_options {
	char *const *arguments;	/* all of them, for handover__exec() */
	pid_t pid;
	char *const *command;	/* or NULL, to attach to @pid */
	struct filter filter;
	struct symbol_sources sources;
	enum plan_method method;
	/* For a dry run, which changes nothing: gets the plan in place of a recording. */
	void (*show_plan)(const struct plan *plan);
	bool entry_only;
	bool allow_later;
	enum transport_choice transport;
	enum clock_choice clock;
	struct attach_options attach;
	const char *output;
	u64 duration_ns;	/* 0 for no limit */
	u64 max_size;		/* 0 for no limit */
};

struct recorder {
	struct record_options *options;
	pid_t child;		/* the command that we started, until it is reaped */
	struct process *process;
	int lock_fd;
	struct plan plan;		/* its hooks are stale once libraries have come or gone */
	struct function_ids ids;
	struct catalogue catalogue;
	struct libraries libraries;
	struct clock clock;
	struct backend *backend;	/* NULL if there are only uprobes */
	struct instance instance;
	struct perf *perf;		/* NULL if nothing goes through perf rings */
	bool forwarding;		/* sled events do */
	struct rings rings;
	struct sink sink;
	struct thread_names threads;
	struct trace_info info;
	struct trace_end end;
};

/* Records until a signal, a limit or the target's end. Errors have been reported. */
int record(struct record_options *options);

/* choose.c: which functions are hooked, and how */
int recorder__plan(struct recorder *recorder);
int recorder__dry_run(struct recorder *recorder);
void recorder__skip_uprobes(struct recorder *recorder, const char *why);
void recorder__sum_up_plan(const struct recorder *recorder);

/* describe.c: what the trace says besides its events */
int recorder__write_info(struct recorder *recorder);
int recorder__write_functions(struct recorder *recorder);

/* loop.c */
void recorder__catch_signals(void);
int recorder__run(struct recorder *recorder);
int recorder__drain_all(struct recorder *recorder);
u64 recorder__count_lost(struct recorder *recorder);

#endif
