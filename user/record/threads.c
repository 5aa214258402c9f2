// SPDX-License-Identifier: GPL-2.0
#include "proc/procfs.h"
#include "record/threads.h"
#include "util/alloc.h"

#define MAX_DEPARTED 1024

static int compare_tids(const void *a, const void *b)
{
	return compare(((const struct thread_name *)a)->tid, ((const struct thread_name *)b)->tid);
}

static const struct thread_name *find(const struct thread_names *names, const struct thread_name *thread)
{
	return names->count ? bsearch(thread, names->known, names->count, sizeof(*thread), compare_tids) :
			      NULL;
}

static void keep_departed(struct thread_names *names, const struct thread_names *now)
{
	for (size_t i = 0; i < names->count; i++) {
		if (find(now, &names->known[i]))
			continue;
		if (names->nr_departed < MAX_DEPARTED)
			*array_append(names->departed, names->nr_departed) = names->known[i];
		else
			names->departed[names->nr_departed++ % MAX_DEPARTED] = names->known[i];
	}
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
		const struct thread_name *known = find(names, &thread);

		if (!procfs_name(thread.tid, thread.name, sizeof(thread.name)))
			continue;
		thread.own_tid = known ? known->own_tid : procfs_status(thread.tid, "NSpid", thread.tid);
		/* A thread that has just ended has given its ID back. */
		if (!thread.own_tid)
			continue;
		*array_append(now.known, now.count) = thread;
		if (writer && (!known || strcmp(known->name, thread.name) != 0))
			err = trace_writer__thread_of(writer, process, thread.own_tid, thread.name);
	}
	free(tids);

	if (now.count)
		qsort(now.known, now.count, sizeof(*now.known), compare_tids);
	if (!writer)
		keep_departed(names, &now);
	free(names->known);
	names->known = now.known;
	names->count = now.count;
	return err;
}

/* An ID may have been used again, and the last name counts. */
int thread_names__write(const struct thread_names *names, u32 process, struct trace_writer *writer)
{
	u64 first = names->nr_departed - min(names->nr_departed, (u64)MAX_DEPARTED);
	int err = 0;

	for (u64 i = first; i < names->nr_departed && !err; i++) {
		const struct thread_name *thread = &names->departed[i % MAX_DEPARTED];

		err = trace_writer__thread_of(writer, process, thread->own_tid, thread->name);
	}
	for (size_t i = 0; i < names->count && !err; i++)
		err = trace_writer__thread_of(writer, process, names->known[i].own_tid,
					      names->known[i].name);
	return err;
}

size_t thread_log__size(const struct thread_log *log)
{
	size_t nr_names = log->names.count + min(log->names.nr_departed, (u64)MAX_DEPARTED);

	return nr_names * sizeof(struct thread_name) + log->roll_call.count * sizeof(u32);
}

void thread_log__free(struct thread_log *log)
{
	free(log->names.known);
	free(log->names.departed);
	roll_call__free(&log->roll_call);
}
