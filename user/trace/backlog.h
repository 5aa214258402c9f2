/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a trace on their way to its file. Once a thread writes them out, a file that
 * stalls holds nobody up until the backlog has reached its limit.
 */
#ifndef TRACE_BACKLOG_H
#define TRACE_BACKLOG_H

#include <sys/types.h>

#include "trace/outfile.h"
#include "util/base.h"

struct backlog;

/**
 * struct backlog_options - for the thread
 * @limit: the most bytes of memory to take, under 2 GiB
 * @state_of: returns the letter that /proc has for a thread's state
 */
struct backlog_options {
	u64 limit;
	char (*state_of)(pid_t tid);
};

struct backlog *backlog__new(struct outfile *file);

/* Until this, and if there can be no thread, whoever adds bytes also writes them. */
void backlog__start(struct backlog *backlog, struct backlog_options options);

void backlog__add(struct backlog *backlog, const void *data, size_t size);

/* Has all of it written soon. */
void backlog__flush(struct backlog *backlog);

/* The first error of the file, which has been reported. All later bytes are dropped. */
int backlog__error(const struct backlog *backlog);

/* Waits until all that was flushed is written, frees @backlog and returns its error. */
int backlog__finish(struct backlog *backlog);

#endif
