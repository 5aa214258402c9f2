// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "elf/linkage.h"
#include "inject/real-time.h"
#include "proc/procfs.h"
#include "util/thread.h"

static bool has_real_time_thread(pid_t pid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);
	bool found = false;

	for (size_t i = 0; i < count && !found; i++)
		found = is_real_time_policy(policy_of(tids[i]));
	free(tids);
	return found;
}

/* Many common libraries have these calls and never make them, so only the program counts. */
bool may_run_in_real_time(const struct process *process)
{
	static const char *const setters[] = {
		"sched_setscheduler", "sched_setattr", "pthread_setschedparam",
		"pthread_attr_setschedpolicy",
	};

	for (size_t i = 0; i < ARRAY_SIZE(setters) && process->nr_objects; i++) {
		if (image__uses(process->objects[0].image, setters[i]))
			return true;
	}
	return has_real_time_thread(process->pid);
}
