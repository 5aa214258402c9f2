/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages for the user, on stderr, each prefixed with "sledtrace: ".
 *
 * The function that knows the cause reports it, once, and returns a negative
 * errno. Its callers pass that on in silence.
 */
#ifndef UTIL_LOG_H
#define UTIL_LOG_H

#include <stdio.h>

#include "util/base.h"

void __printf(1, 2) log_info(const char *fmt, ...);
void __printf(1, 2) log_warn(const char *fmt, ...);

struct held_messages {
	struct held_messages *outer;
	FILE *file;
	char *text;
	size_t size;
	char last[256];		/* the first line of the latest */
};

/* Between these two, the messages of this thread are kept from stderr. */
void log_hold_back(struct held_messages *messages);
void log_let_go(struct held_messages *messages, bool show);

/* Returns "@what: the text of @err", unreported, which lasts until the next such call. */
const char *failure_reason(const char *what, int err);

/* Reports a failure and yields -@err, for "return log_error(EINVAL, ...)". */
#define log_error(err, ...) ({			\
	int log_err_ = (err);			\
	log_info(__VA_ARGS__);			\
	log_err_ > 0 ? -log_err_ : -EIO;	\
})

#endif
