// SPDX-License-Identifier: GPL-2.0
#include "attach/procfs.h"
#include "record/threads.h"
#include "util/alloc.h"

static int compare_tids(const void *a, const void *b)
{
	return compare(((const struct thread_name *)a)->tid, ((const struct thread_name *)b)->tid);
}

static bool is_news(const struct thread_names *names, const struct thread_name *thread)
{
	const struct thread_name *known = names->count ?
		bsearch(thread, names->known, names->count, sizeof(*thread), compare_tids) : NULL;

	return !known || strcmp(known->name, thread->name) != 0;
}

int thread_names__update(struct thread_names *names, pid_t pid, u32 process,
			 struct trace_writer *writer)
{
	struct thread_names now = {};
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		struct thread_name thread = { .tid = tids[i] };

		if (!procfs_name(thread.tid, thread.name, sizeof(thread.name)))
			continue;
		*array_append(now.known, now.count) = thread;
		/* Events carry the ID that the thread has in its own PID namespace. */
		if (is_news(names, &thread))
			err = trace_writer__thread_of(writer, process,
						      procfs_status(thread.tid, "NSpid", thread.tid),
						      thread.name);
	}
	free(tids);

	if (now.count)
		qsort(now.known, now.count, sizeof(*now.known), compare_tids);
	thread_names__free(names);
	*names = now;
	return err;
}

void thread_names__free(struct thread_names *names)
{
	free(names->known);
}
