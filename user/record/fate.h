/* SPDX-License-Identifier: GPL-2.0 */
/* How a process has ended. Of one that is not our child, the kernel does not always tell. */
#ifndef RECORD_FATE_H
#define RECORD_FATE_H

#include <sys/types.h>

#include "trace/records.h"

/* Sets the reason and status of @end from a @status of waitpid(). */
void trace_end__set_fate(struct trace_end *end, int status);

struct fate_watch {
	pid_t pid;
	int pidfd;		/* or -1 */
	u64 start_time;		/* tells it from a later process with its ID */
};

/* While the process is alive. */
void fate_watch__open(struct fate_watch *watch, pid_t pid);

/* Sets @status as waitpid() would. Before Linux 6.15, only until the parent has done so. */
bool fate_watch__read(const struct fate_watch *watch, int *status);
void fate_watch__close(struct fate_watch *watch);

#endif
