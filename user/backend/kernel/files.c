// SPDX-License-Identifier: GPL-2.0
/*
 * What each descriptor named at the time of a call. /proc says what it names now, which is the same
 * only if no later message has closed it. Otherwise the path that it was opened by must do.
 */
#include <dirent.h>
#include <linux/limits.h>
#include <unistd.h>

#include "backend/kernel/source.h"
#include "proc/procfs.h"
#include "util/alloc.h"

/* Any others are looked up when they are used. */
#define MAX_FIRST_FILES	256

char *read_descriptor(const struct watched_process *process, int fd)
{
	char *path = procfs_path(process->space.live_tid ?: process->pid, "fd/%d", fd),
		     name[PATH_MAX];
	ssize_t length = readlink(path, name, sizeof(name));

	free(path);
	return length > 0 ? str_format("%.*s", (int)length, name) : NULL;
}

/* Takes over @name, which may be NULL. */
static void set_name(struct watched_process *process, int fd, char *name)
{
	struct map_entry *entry = map__get(&process->files, fd);

	free(entry->pointer);
	entry->pointer = name;
}

static bool closes(const struct kernel_watch *watch, const struct kernel_message *call, u32 fd)
{
	switch (class_of_call(watch, call)) {
	case SYSCALL_CLOSE:
		return (u32)call->arguments[0] == fd;
	case SYSCALL_DUP:
		return call->element.result == fd;
	case SYSCALL_CLOSE_RANGE:
		return (u32)call->arguments[0] <= fd && fd <= (u32)call->arguments[1];
	default:
		return false;
	}
}

static bool is_closed_later(const struct kernel_watch *watch, u32 pid, int fd, size_t first)
{
	for (size_t i = first; i < watch->nr_pending; i++) {
		const struct kernel_head *head = &watch->pending[i].element.head;

		if (head->kind == KERNEL_SYSCALL && head->pid == pid &&
		    closes(watch, &watch->pending[i], fd))
			return true;
	}
	return false;
}

static char *look_up(struct kernel_watch *watch, const struct watched_process *process, int fd)
{
	size_t seen = watch->nr_pending;
	char *name;

	if (is_closed_later(watch, process->pid, fd, watch->nr_done))
		return NULL;
	name = read_descriptor(process, fd);
	watch->source->collect(watch);
	if (!is_closed_later(watch, process->pid, fd, seen))
		return name;
	free(name);
	return NULL;
}

const char *files__name(struct kernel_watch *watch, struct watched_process *process, int fd)
{
	const struct map_entry *entry = map__find(&process->files, fd);

	if (entry && entry->pointer)
		return entry->pointer;
	/* The descriptor that a call has just closed may be another file's by now. */
	if (watch->nr_done && closes(watch, &watch->pending[watch->nr_done - 1], fd))
		return NULL;
	set_name(process, fd, look_up(watch, process, fd));
	return map__find(&process->files, fd)->pointer;
}

static void define(struct kernel_watch *watch, struct watched_process *process, int fd,
		   const char *otherwise)
{
	set_name(process, fd, look_up(watch, process, fd) ?: otherwise ? str_copy(otherwise) :
		 NULL);
}

void files__follow(struct kernel_watch *watch, struct watched_process *process,
		   const struct kernel_message *call)
{
	enum syscall_class class = class_of_call(watch, call);
	int result = (int)call->element.result;
	const struct map_entry *old;

	if (class == SYSCALL_CLOSE && map__find(&process->files, (int)call->arguments[0]))
		set_name(process, (int)call->arguments[0], NULL);
	if (call->element.result < 0)
		return;
	switch (class) {
	case SYSCALL_CLOSE_RANGE:
		map__for_each(&process->files, entry) {
			if (closes(watch, call, entry->key))
				set_name(process, (int)entry->key, NULL);
		}
		break;
	case SYSCALL_DUP:
		old = map__find(&process->files, (int)call->arguments[0]);
		set_name(process, result, old && old->pointer ? str_copy(old->pointer) : NULL);
		break;
	case SYSCALL_PIPE:
		/* Both are 0 if they could not be read. */
		for (int i = 0; i < 2 && call->words[0] != call->words[1]; i++)
			define(watch, process, (int)call->words[i], "pipe");
		break;
	case SYSCALL_ACCEPT:
		define(watch, process, result, "socket");
		break;
	case SYSCALL_CREATE:
	case SYSCALL_OPEN:
	case SYSCALL_OPEN_AT:
		define(watch, process, result, call->text);
		break;
	default:
		break;
	}
}

/* A process may end before its first message is read, and then /proc has nothing. */
void files__read_all(struct watched_process *process)
{
	char *path = procfs_path(process->space.live_tid ?: process->pid, "fd");
	DIR *folder = opendir(path);
	const struct dirent *entry;

	while (folder && process->files.count < MAX_FIRST_FILES && (entry = readdir(folder))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.')
			set_name(process, fd, read_descriptor(process, fd));
	}
	if (folder)
		closedir(folder);
	free(path);
}

void files__forget(struct watched_process *process)
{
	map__for_each(&process->files, entry)
		free(entry->pointer);
	map__clear(&process->files);
}
