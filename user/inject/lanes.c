// SPDX-License-Identifier: GPL-2.0
#include "inject/lanes.h"
#include "plan/unwind/route.h"
#include "proc/procfs.h"
#include "ptrace/tracee.h"
#include "util/alloc.h"

u64 lane_reader__address(const struct lane_reader *reader, u32 index)
{
	return read_word(reader->process, (unsigned long)&reader->runtime->state->lanes[index]);
}

bool lane_reader__copy(const struct lane_reader *reader, u64 address, struct lane_copy *copy)
{
	const struct lane *lane = &copy->lane;
	size_t count;

	if (process__read(reader->process, address, &copy->lane, offsetof(struct lane, first_frames)))
		return false;
	count = lane->top - lane->frames;
	count = count < MAX_FRAMES ? count - min((size_t)lane->nr_returned, count) : 0;
	copy->address = address;
	copy->frames = zalloc(count, sizeof(*copy->frames));
	copy->count = process__read(reader->process, (unsigned long)(lane->frames + 1), copy->frames,
				    count * sizeof(*copy->frames)) ? 0 : count;
	return true;
}

static void list_threads(struct lane_reader *reader)
{
	size_t count;
	pid_t *tids = procfs_threads(reader->process->pid, &count);

	for (size_t i = 0; i < count; i++)
		map__get(&reader->threads, procfs_status(tids[i], "NSpid", tids[i]))->number = tids[i];
	free(tids);
}

/* The lanes of a child of fork() name its parent's threads, but the thread block has the new ID. */
struct lane_owner lane_reader__owner(struct lane_reader *reader, const struct lane *lane)
{
	bool is_child = !read_word(reader->process, (unsigned long)reader->runtime->rings_mapped);
	const struct map_entry *thread;
	struct blocked_call blocked;
	u32 tid = lane->tid;

	if (is_child && lane->tid_offset && lane->thread_pointer != NO_KEY)
		process__read(reader->process, lane->thread_pointer + lane->tid_offset, &tid,
			      sizeof(tid));
	if (!reader->threads.count)
		list_threads(reader);
	thread = map__find(&reader->threads, tid);
	if (!thread)
		return (struct lane_owner){};
	blocked_call__read(&blocked, (pid_t)thread->number);
	return (struct lane_owner){ (pid_t)thread->number, blocked.sp };
}

void lane_reader__free(struct lane_reader *reader)
{
	map__clear(&reader->threads);
}
