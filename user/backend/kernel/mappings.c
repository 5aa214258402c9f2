// SPDX-License-Identifier: GPL-2.0
/*
 * What was mapped at an address at the time of a fault. The mapping may be gone by the time that
 * the message is read, and a read of /proc/PID/maps can hold up the process. So that file is read
 * only for an address that the calls seen so far do not explain.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "backend/kernel/source.h"
#include "util/alloc.h"
#include "util/now.h"
#include "util/search.h"

#define LEAST_READING_GAP_NS	(250 * NSEC_PER_MSEC)

void mappings__forget(struct watched_process *process)
{
	struct process *space = &process->space;

	while (space->nr_mappings)
		free(space->mappings[--space->nr_mappings].path);
	free(space->mappings);
	space->mappings = NULL;
	process->first_break = 0;
}

void mappings__read(struct watched_process *process)
{
	struct process fresh = { .pid = process->pid, .mem_fd = -1 };

	process->space_read_at = now_ns();
	if (!process__refresh(&fresh))
		return;
	mappings__forget(process);
	process->space = fresh;
}

const char *mappings__name(struct watched_process *process, u64 address)
{
	const struct mapping *mapping = process__mapping_at(&process->space, address);

	if (!mapping && now_ns() - process->space_read_at >= LEAST_READING_GAP_NS) {
		mappings__read(process);
		mapping = process__mapping_at(&process->space, address);
	}
	return mapping ? mapping->path : NULL;
}

/* Takes over @name. */
static void insert(struct process *space, size_t index, u64 start, u64 end, char *name)
{
	array_append(space->mappings, space->nr_mappings);
	memmove(space->mappings + index + 1, space->mappings + index,
		(space->nr_mappings - 1 - index) * sizeof(*space->mappings));
	space->mappings[index] = (struct mapping){ .start = start, .end = end, .path = name };
}

/* Sees to it that no mapping reaches across @address. Returns how many lie below it. */
static size_t split(struct process *space, u64 address)
{
	size_t below = count_up_to(space->mappings, space->nr_mappings, end, address);
	struct mapping *across;

	if (below == space->nr_mappings || space->mappings[below].start >= address)
		return below;
	across = &space->mappings[below];
	insert(space, below, across->start, address, str_copy(across->path));
	space->mappings[below + 1].start = address;
	return below + 1;
}

void mappings__set(struct watched_process *process, u64 start, u64 size, const char *name)
{
	struct process *space = &process->space;
	u64 end = start + ALIGN(size, (u64)getpagesize());
	char *copy;
	size_t first, last;

	if (end <= start)
		return;
	copy = name ? str_copy(name) : NULL;
	first = split(space, start);
	last = split(space, end);
	for (size_t i = first; i < last; i++)
		free(space->mappings[i].path);
	if (last > first)
		memmove(space->mappings + first, space->mappings + last,
			(space->nr_mappings - last) * sizeof(*space->mappings));
	space->nr_mappings -= last - first;
	if (copy)
		insert(space, first, start, end, copy);
}

static void follow_mremap(struct watched_process *process, const u64 *arguments, u64 result)
{
	const struct mapping *old = process__mapping_at(&process->space, arguments[0]);
	char *name = old ? str_copy(old->path) : NULL;

	mappings__set(process, arguments[0], arguments[1], NULL);
	mappings__set(process, result, arguments[2], name);
	free(name);
}

static void follow_brk(struct watched_process *process, u64 end)
{
	const struct process *space = &process->space;
	size_t below = count_up_to(space->mappings, space->nr_mappings, start, end);
	const struct mapping *heap = below ? &space->mappings[below - 1] : NULL;

	if (heap && !strcmp(heap->path, "[heap]"))
		mappings__set(process, heap->start, end - heap->start, heap->path);
	else if (!process->first_break)
		process->first_break = ALIGN(end, (u64)getpagesize());
	else if (end > process->first_break)
		mappings__set(process, process->first_break, end - process->first_break, "[heap]");
}

void mappings__follow(struct kernel_watch *watch, struct watched_process *process,
		      const struct kernel_message *call)
{
	const u64 *arguments = call->arguments;
	s64 result = call->element.result;

	if (result < 0)
		return;
	switch (class_of_call(watch, call)) {
	case SYSCALL_MMAP:
		mappings__set(process, result, arguments[1], arguments[3] & MAP_ANONYMOUS ? "" :
			      files__name(watch, process, (int)arguments[4]));
		break;
	case SYSCALL_MUNMAP:
		mappings__set(process, arguments[0], arguments[1], NULL);
		break;
	case SYSCALL_MREMAP:
		follow_mremap(process, arguments, result);
		break;
	case SYSCALL_BRK:
		follow_brk(process, result);
		break;
	default:
		break;
	}
}
