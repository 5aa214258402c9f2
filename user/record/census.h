/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes the words of -p stand for: at the start, and as others of a name appear. */
#ifndef RECORD_CENSUS_H
#define RECORD_CENSUS_H

#include <sys/types.h>

#include "util/map.h"

/* Of the library's private processes, which run their caller's program and are never chosen. */
#define WORKER_NAME "libsledtrace"

/* One ID or name. */
struct selector {
	char *name;		/* NULL if it is an ID */
	pid_t pid;
};

struct candidate {
	pid_t pid;
	pid_t parent;				/* 0 unless that has been chosen too */
	const struct selector *selector;	/* NULL if it is only a descendant */
};

struct candidates {
	struct candidate *all;
	size_t count;
};

struct census {
	struct selector *selectors;
	size_t nr_selectors;
	bool has_names;
	struct map chosen;	/* the PIDs that have been handed out */
	struct map ages;	/* by PID: in how many looks the process has been seen */
};

/* Why one of @words cannot be a list of processes, or NULL. It lasts until the next call. */
const char *census__check_words(const char *const *words, size_t count);
void census__init(struct census *census, const char *const *words, size_t count);
void census__free(struct census *census);

/* Reports a selector that stands for none of @candidates, and fails. */
int census__check_found(const struct census *census, const struct candidates *candidates);

/*
 * These hand out each process once, parents first, and never ourselves. They pass over those
 * that have @tracer, if that is not 0. The list is to be freed.
 *
 * The first is for the start. The second is for each tick, and goes only by names.
 */
struct candidates census__take(struct census *census, bool with_descendants, pid_t tracer);
struct candidates census__look(struct census *census, pid_t tracer);

/* The process that had @pid has ended or called exec, so it may be handed out again. */
void census__forget(struct census *census, pid_t pid);

/* Whether some name may stand for a process with that @thread_name or @program. One is empty. */
bool census__may_match(const struct census *census, const char *thread_name, const char *program);

/* The selector that names @pid, whose first thread is called @thread_name; or NULL. */
const struct selector *census__match(const struct census *census, pid_t pid,
				     const char *thread_name);

#endif
