// SPDX-License-Identifier: GPL-2.0
/* Reads a process's state, command line, mappings and memory from /proc. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "proc/objects.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/log.h"

#define MAX_COMMAND_BYTES 4096

static int report_failure(pid_t pid, int err)
{
	if (err == ENOENT && access("/proc/self", F_OK))
		return log_error(ENOENT, "/proc is not mounted\nrun 'mount -t proc none /proc'");
	if (err == ENOENT || err == ESRCH)
		return log_error(ESRCH, "there is no process %d\nfind its PID with ps or pidof", pid);
	if (err == EACCES || err == EPERM)
		return log_error(EPERM, "no permission to inspect process %d\n"
				 "run as root, or as its owner with kernel.yama.ptrace_scope=0\n"
				 "'sledtrace doctor' says whether a policy forbids it", pid);
	return log_error(err, "cannot inspect process %d: %s", pid, strerror(err));
}

/* A main thread that has exited shows no memory, though the other threads run on. */
static pid_t find_live_thread(pid_t pid)
{
	pid_t *tids, live = 0;
	size_t count;

	if (procfs_has_memory(pid))
		return pid;
	tids = procfs_threads(pid, &count);
	for (size_t i = 0; i < count && !live; i++)
		live = procfs_has_memory(tids[i]) ? tids[i] : 0;
	free(tids);
	return live;
}

static int identify(struct process *process, pid_t pid)
{
	int fd = procfs_open(pid, O_RDONLY, "status");
	bool had_memory = procfs_has_memory(pid);

	if (fd < 0)
		return report_failure(pid, -fd);
	close(fd);
	process->pid = (pid_t)procfs_status(pid, "Tgid", 0);
	if (!process->pid)
		return report_failure(pid, ESRCH);
	process->live_tid = find_live_thread(process->pid);
	if (process->live_tid)
		return 0;
	if (had_memory || !procfs_is_alive(pid))
		return log_error(ESRCH, "process %d has exited and is a zombie\n"
				 "start it again, or use 'sledtrace record -- COMMAND'", pid);
	return log_error(EINVAL, "process %d is a kernel thread, with no user code to trace\n"
			 "use ftrace for the kernel", pid);
}

char *process__read_command(pid_t tid)
{
	char text[MAX_COMMAND_BYTES + 1];
	size_t length = procfs_read(tid, text, sizeof(text), "cmdline");

	while (length && !text[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		text[i] = text[i] ?: ' ';
	return str_format("%.*s", (int)length, text);
}

/* The kernel writes a newline in a path as \012, and escapes nothing else. */
static char *unescape_path(const char *text)
{
	char *path = str_copy(text), *to = path;

	while (*text && *text != '\n') {
		bool escaped = !strncmp(text, "\\012", 4);

		*to++ = escaped ? '\n' : *text;
		text += escaped ? 4 : 1;
	}
	*to = '\0';
	return path;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static void parse_mapping(char *line, struct mapping *mapping)
{
	unsigned int device_major, device_minor;

	mapping->start = strtoull(line, &line, 16);
	mapping->end = strtoull(line + 1, &line, 16);
	mapping->prot = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
			(line[3] == 'x' ? PROT_EXEC : 0);
	mapping->shared = line[4] == 's';
	mapping->offset = strtoull(line + 5, &line, 16);
	device_major = strtoul(line, &line, 16);
	device_minor = strtoul(line + 1, &line, 16);
	mapping->device = makedev(device_major, device_minor);
	mapping->inode = strtoull(line, &line, 10);
	mapping->path = unescape_path(line + strspn(line, " "));
}

static void free_mappings(struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++)
		free(process->mappings[i].path);
	free(process->mappings);
	process->mappings = NULL;
	process->nr_mappings = 0;
}

int process__reload_mappings(struct process *process)
{
	size_t capacity = 0;
	char *line = NULL;
	FILE *file;

	process->live_tid = find_live_thread(process->pid) ?: process->pid;
	file = procfs_fopen(process->live_tid, "maps");
	if (!file)
		return report_failure(process->pid, errno);
	free_mappings(process);
	while (getline(&line, &capacity, file) > 0)
		parse_mapping(line, array_append(process->mappings, process->nr_mappings));
	free(line);
	fclose(file);
	return process->nr_mappings ? 0 : log_error(ESRCH, "process %d has exited", process->pid);
}

bool process__refresh(struct process *process)
{
	struct held_messages messages;
	int err;

	log_hold_back(&messages);
	err = process__reload_mappings(process);
	log_let_go(&messages, false);
	return !err && !process__is_gone(process);
}

static int open_memory(struct process *process)
{
	int fd = procfs_open(process->live_tid, O_RDONLY, "mem");

	if (fd < 0)
		return report_failure(process->pid, -fd);
	process->mem_fd = fd;
	return 0;
}

int process__load(pid_t pid, const struct image_loader *loader, struct process **result)
{
	struct process *process = zalloc(1, sizeof(*process));
	int err;

	process->mem_fd = -1;
	process->loader = *loader;
	err = identify(process, pid);
	if (!err)
		err = open_memory(process);
	if (!err)
		err = process__reload_mappings(process);
	if (!err)
		err = process__open_objects(process);
	if (err) {
		process__close(process);
		return err;
	}
	process->command = process__read_command(process->live_tid);
	*result = process;
	return 0;
}

void process__close(struct process *process)
{
	if (!process)
		return;
	while (process->nr_objects)
		process__drop_object(process, process->nr_objects - 1);
	if (process->mem_fd >= 0)
		close(process->mem_fd);
	free_mappings(process);
	free(process->objects);
	free(process->unusable);
	free(process->command);
	free(process);
}

static int compare_to_mapping(const void *key, const void *element)
{
	const struct mapping *mapping = element;
	u64 address = *(const u64 *)key;

	return (address >= mapping->end) - (address < mapping->start);
}

const struct mapping *process__mapping_at(const struct process *process, u64 address)
{
	if (!process->nr_mappings)
		return NULL;
	return bsearch(&address, process->mappings, process->nr_mappings,
		       sizeof(*process->mappings), compare_to_mapping);
}

/* /proc/PID/mem belongs to one address space, and reads as empty once that is gone. */
bool process__is_gone(const struct process *process)
{
	char byte;

	return !pread(process->mem_fd, &byte, 1, 0);
}

int process__read(const struct process *process, u64 address, void *buffer, size_t size)
{
	ssize_t done = pread(process->mem_fd, buffer, size, address);

	if (done < 0)
		return -errno;
	if ((size_t)done == size)
		return 0;
	/* The file reads as empty once the process has exited or started another program. */
	return done ? -EIO : -ESRCH;
}

bool process__has_new_library(struct process *process)
{
	if (!process__refresh(process))
		return false;
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (mapping->inode && !mapping->shared && (mapping->prot & PROT_EXEC) &&
		    !process__has_object_in(process, mapping))
			return true;
	}
	return false;
}

bool process__has_object_in(const struct process *process, const struct mapping *mapping)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (mapping->inode == process->objects[i].placement.inode)
			return true;
	}
	return false;
}
