/* SPDX-License-Identifier: GPL-2.0 */
/* A live table of a process's busiest functions. */
#ifndef VIEW_TOP_TOP_H
#define VIEW_TOP_TOP_H

#include "view/view.h"

struct top_options {
	const char *program;	/* the recorder, */
	char *const *record;	/* and its command line */
	enum report_order order;
	u64 interval_ns;
	const char *sysroot;	/* or NULL */
	bool raw;
};

/* Returns 0, or an error that has been reported. */
int top(const struct top_options *options);

#endif
