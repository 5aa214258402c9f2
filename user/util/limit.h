/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_LIMIT_H
#define UTIL_LIMIT_H

#include <sys/resource.h>

/* A command must be started first, or it would inherit this. */
static inline void raise_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

#endif
