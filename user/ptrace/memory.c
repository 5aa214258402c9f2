// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc/needed.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "util/alloc.h"

#define SMALLEST_PAGE		4096
#define HELPER_STACK_BYTES	0x8000

struct job {
	int fd;
	const struct sledtrace_patch *patches;
	u32 count;
	bool undo;
	int err;
};

int memory__open(const struct process *process)
{
	int fd = procfs_open(process->live_tid, O_RDWR, "mem");

	if (fd < 0)
		return fd == -ENOENT ? -ESRCH : fd;
	if (!process__is_gone(process))
		return fd;
	close(fd);
	return -ESRCH;
}

int memory__write(int fd, u64 address, const void *data, size_t size)
{
	ssize_t done = pwrite(fd, data, size, (off_t)address);

	if (done < 0)
		return -errno;
	if ((size_t)done == size)
		return 0;
	return done ? -EIO : -ESRCH;
}

int memory__write_once(const struct process *process, u64 address, const void *data, size_t size)
{
	int fd = memory__open(process), err;

	if (fd < 0)
		return fd;
	err = memory__write(fd, address, data, size);
	close(fd);
	return err;
}

bool only_tracer_writes_code(void)
{
	static const u8 read_only = 1;
	int fd = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
	bool refused = fd < 0 || memory__write(fd, (unsigned long)&read_only, &read_only, 1);

	if (fd >= 0)
		close(fd);
	return refused;
}

int gate__open(int fd, const struct sledtrace_start *start)
{
	const u32 *words = (const u32 *)(unsigned long)start->data;
	int err = memory__write(fd, start->address + sizeof(u32), words + 1,
				start->size - sizeof(u32));

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return err ?: memory__write(fd, start->address, words, sizeof(u32));
}

/* The doorbell goes last: while it stands, the next tracer knows that there is more to do. */
int gate__close(int fd, const struct runtime *runtime)
{
	u64 gate = (unsigned long)runtime->gate, table = gate + offsetof(struct gate, table);
	size_t size = GATE_SIZE(runtime->nr_lanes) - (table - gate);
	void *zeros = zalloc(1, size);
	int err = memory__write(fd, gate, zeros, sizeof(u32));

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	err = err ?: memory__write(fd, table, zeros, size) ?:
	      memory__write(fd, gate, zeros, table - gate);
	free(zeros);
	return err;
}

static u64 first_page(const struct sledtrace_patch *patch)
{
	return patch->address / SMALLEST_PAGE;
}

static u64 last_page(const struct sledtrace_patch *patch)
{
	return (patch->address + patch->size - 1) / SMALLEST_PAGE;
}

static bool straddles(const struct sledtrace_patch *patch)
{
	return first_page(patch) != last_page(patch);
}

static bool is_permanent_code(const struct process *process, const bool *stays, u64 address)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];

		if (stays[i] && image__code(object->image, address - object->bias, false).size)
			return true;
	}
	return false;
}

/*
 * The process still runs. Between the read and the write, it could change its data, or unload a
 * library and put data in its place.
 */
void memory__prepare_patches(const struct process *process, int fd,
			     const struct sledtrace_patch *patches, u32 count)
{
	bool *stays = process->nr_objects ? process__permanent_objects(process) : NULL;

	for (u32 i = 0; i < count && stays; i++) {
		off_t address = (off_t)patches[i].address;
		u8 byte;

		if (patches[i].flags & SLEDTRACE_PATCH_DATA ||
		    (i && first_page(&patches[i]) == first_page(&patches[i - 1])))
			continue;
		if (is_permanent_code(process, stays, patches[i].address) &&
		    pread(fd, &byte, 1, address) == 1 && byte == patches[i].expected[0])
			memory__write(fd, address, &byte, 1);
	}
	free(stays);
}

static bool are_all_busy(const struct sledtrace_patch *patches, u32 count)
{
	while (count && (patches[count - 1].flags & SLEDTRACE_PATCH_BUSY))
		count--;
	return !count;
}

/* Rewrites the code from the first of @count patches to the last, at one go. */
static void patch_span(struct job *job, const struct sledtrace_patch *patches, u32 count)
{
	u64 start = patches->address;
	size_t size = patches[count - 1].address + patches[count - 1].size - start;
	u8 text[SMALLEST_PAGE];
	bool changed = false;

	if (are_all_busy(patches, count))
		return;
	if (pread(job->fd, text, size, (off_t)start) != (ssize_t)size) {
		job->err = job->err ?: -ESTALE;
		return;
	}
	for (const struct sledtrace_patch *patch = patches; patch < patches + count; patch++) {
		u8 *site = text + (patch->address - start);

		if (patch->flags & SLEDTRACE_PATCH_BUSY)
			continue;
		if (memcmp(site, job->undo ? patch->hooked : patch->expected, patch->size) != 0) {
			job->err = job->err ?: -ESTALE;
			continue;
		}
		memcpy(site, job->undo ? patch->original : patch->hooked, patch->size);
		changed = true;
	}
	if (changed)
		job->err = memory__write(job->fd, start, text, size) ?: job->err;
}

static int patch_straddlers(void *argument)
{
	struct job *job = argument;

	for (u32 i = 0; i < job->count; i++) {
		if (straddles(&job->patches[i]))
			patch_span(job, &job->patches[i], 1);
	}
	return 0;
}

static int run_helper(void *job)
{
	setpgid(0, 0);
	return patch_straddlers(job);
}

/*
 * SIGKILL ends a write between two pages, which would leave half a branch. So a
 * process of its own writes the patches that lie on two, and outlives us if need be.
 */
static void patch_in_helper(struct job *job)
{
	char *stack = zalloc(1, HELPER_STACK_BYTES);
	pid_t helper = clone(run_helper, stack + HELPER_STACK_BYTES,
			     CLONE_VM | CLONE_VFORK | CLONE_FILES, job);

	if (helper < 0)
		job->err = -errno;
	else
		waitpid(helper, NULL, __WALL);
	free(stack);
}

int memory__patch(int fd, const struct sledtrace_patch *patches, u32 count, bool undo)
{
	struct job job = { fd, patches, count, undo, 0 };
	bool straddlers = false;

	for (u32 first = 0, end; first < count; first = end) {
		end = first + 1;
		if (straddles(&patches[first])) {
			straddlers = true;
			continue;
		}
		while (end < count && last_page(&patches[end]) == first_page(&patches[first]))
			end++;
		patch_span(&job, &patches[first], end - first);
	}
	/* Where no helper may write, there are none but the hooks of another back end to remove. */
	if (straddlers && only_tracer_writes_code())
		patch_straddlers(&job);
	else if (straddlers)
		patch_in_helper(&job);
	return job.err;
}
