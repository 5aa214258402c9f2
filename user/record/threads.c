// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "attach/procfs.h"
#include "record/threads.h"
#include "util/alloc.h"

static int compare_tids(const void *a, const void *b)
{
	return compare(((const struct thread_name *)a)->tid, ((const struct thread_name *)b)->tid);
}

static bool read_name(DIR *tasks, struct thread_name *thread)
{
	char path[32];
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "%d/comm", thread->tid);
	fd = openat(dirfd(tasks), path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size = read(fd, thread->name, sizeof(thread->name));
	close(fd);
	if (size > 0)
		thread->name[size - 1] = '\0';
	return size > 0;
}

static bool is_news(const struct thread_names *names, const struct thread_name *thread)
{
	const struct thread_name *known = names->count ?
		bsearch(thread, names->known, names->count, sizeof(*thread), compare_tids) : NULL;

	return !known || strcmp(known->name, thread->name) != 0;
}

int thread_names__update(struct thread_names *names, pid_t pid, struct trace_writer *writer)
{
	struct thread_names now = {};
	struct dirent *entry;
	char path[32];
	int err = 0;
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	if (!tasks)
		return 0;
	while (!err && (entry = readdir(tasks))) {
		struct thread_name thread = { .tid = (pid_t)strtol(entry->d_name, NULL, 10) };

		if (!thread.tid || !read_name(tasks, &thread))
			continue;
		*array_append(now.known, now.count) = thread;
		/* Events carry the ID that the thread has in its own PID namespace. */
		if (is_news(names, &thread))
			err = trace_writer__thread(writer,
						   procfs_status(thread.tid, "NSpid", thread.tid),
						   thread.name);
	}
	closedir(tasks);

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
