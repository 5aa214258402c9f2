// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>

#include "elf/linkage.h"
#include "inject/limits.h"
#include "proc/procfs.h"
#include "util/log.h"

/* Of what a process has left: the most that one thread's recording takes, and all further rings. */
#define FIRST_SHARE		2
#define RINGS_SHARE		8
/* The lanes are cut down to what can have a ring, but not below this. */
#define FEWEST_LANES		256

struct headroom {
	u64 bytes;
	const char *limit;
};

static void narrow(struct headroom *room, pid_t tid, const char *limit, const char *limit_key,
		   const char *usage_key)
{
	u64 most = procfs_limit(tid, limit_key, ~0ULL);
	u64 bytes = most - min(most, procfs_status(tid, usage_key, 0) * 1024);

	if (bytes < room->bytes)
		*room = (struct headroom){ bytes, limit };
}

static bool locking_is_limited(pid_t tid)
{
	return !(procfs_mask(tid, "CapEff") & BIT(CAP_IPC_LOCK));
}

/* After mlockall(MCL_FUTURE), every new mapping counts as locked. */
static struct headroom headroom_of(pid_t tid)
{
	struct headroom room = { .bytes = ~0ULL };

	narrow(&room, tid, "RLIMIT_AS", "Max address space", "VmSize");
	narrow(&room, tid, "RLIMIT_DATA", "Max data size", "VmData");
	if (procfs_status(tid, "VmLck", 0) && locking_is_limited(tid))
		narrow(&room, tid, "RLIMIT_MEMLOCK", "Max locked memory", "VmLck");
	return room;
}

/* What would be left after an mlockall() that is yet to come. One that must fail sets no limit. */
static u64 headroom_once_locked(const struct process *process)
{
	struct headroom room = { .bytes = ~0ULL };

	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__uses(process->objects[i].image, "mlockall") &&
		    locking_is_limited(process->live_tid))
			narrow(&room, process->live_tid, NULL, "Max locked memory", "VmSize");
	}
	return room.bytes ?: ~0ULL;
}

void limits__shrink(struct geometry *geometry, const struct geometry *least,
		    const struct process *process)
{
	u64 now = headroom_of(process->live_tid).bytes / RINGS_SHARE;
	u64 later = min(now, headroom_once_locked(process) / RINGS_SHARE);

	while (geometry->ring_size > least->ring_size &&
	       later / geometry->ring_size < LIKELY_THREADS)
		geometry->ring_size /= 2;
	while (geometry->nr_lanes / 2 >= max(least->nr_lanes, (u32)FEWEST_LANES) &&
	       geometry->nr_lanes / 2 > later / geometry->ring_size)
		geometry->nr_lanes /= 2;
}

int limits__check(struct backend *backend, const struct instance *instance,
		  const struct stub_areas *stub_areas)
{
	struct headroom room = headroom_of(backend->process->live_tid);
	u64 thread = backend->area ? 0 : instance->runtime.ring_size + sizeof(struct lane), size = 0;

	for (unsigned int i = 0; i < NR_PARTS && !instance->mapped; i++)
		size += instance->parts[i].size;
	for (size_t i = 0; i < stub_areas->nr_mappings; i++)
		size += stub_areas->mappings[i].size;
	if (size + thread > room.bytes / FIRST_SHARE)
		return log_error(ENOMEM, "process %d is too near its %s for %llu KiB of hooks and rings\n"
				 "raise the limit, or choose fewer functions or a smaller --buffer",
				 backend->pid, room.limit, (size + thread) >> 10);
	if (thread) {
		u64 further = min(room.bytes / FIRST_SHARE - size - thread,
				  room.bytes / RINGS_SHARE);

		backend->max_rings = min(1 + further / thread, (u64)SLEDTRACE_MAX_RINGS);
	}
	return 0;
}

int limits__check_more(const struct backend *backend, u64 size, const char *what)
{
	struct headroom room = headroom_of(backend->process->live_tid);

	if (size <= room.bytes / FIRST_SHARE / 2)
		return 0;
	return log_error(ENOMEM, "process %d is too near its %s for %llu KiB of %s\nraise the limit",
			 backend->pid, room.limit, size >> 10, what);
}
