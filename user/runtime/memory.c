// SPDX-License-Identifier: GPL-2.0
/*
 * Maps a thread's lane and its ring, when it first needs them. Nothing is reserved before:
 * even unused addresses count against RLIMIT_AS, and against RLIMIT_MEMLOCK at mlockall().
 *
 * Both are asked for just below the runtime's data, out of the way of the program's own
 * mappings. Any other address that the kernel chooses is as good.
 */
#include <linux/mman.h>

#include "runtime/runtime.h"

/* The unit of every address and offset here; no page is larger. */
#define BLOCK		((unsigned long)SLEDTRACE_AREA_ALIGN)
#define LANE_BYTES	ALIGN(sizeof(struct lane), SMALLEST_PAGE)

static unsigned long map_private(unsigned long hint, unsigned long size)
{
	void *memory = machine_mmap(hint, size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);

	return syscall_failed(memory) ? 0 : (unsigned long)memory;
}

static void unmap(unsigned long start, unsigned long end)
{
	if (start < end)
		machine_syscall(__NR_munmap, (long)start, (long)(end - start), 0);
}

static unsigned long lane_hint(const struct runtime *rt, u32 index)
{
	return (unsigned long)rt->state - (index + 1) * LANE_BYTES;
}

struct lane *map_lane(const struct runtime *rt, u32 index)
{
	return (struct lane *)map_private(lane_hint(rt, index), sizeof(struct lane));
}

/* Aligned, so that an aliasing data cache shows the reader what the thread has written. */
static u16 *take_addresses(const struct runtime *rt, u32 index)
{
	unsigned long top = ALIGN_DOWN(lane_hint(rt, rt->nr_lanes), BLOCK) - index * rt->ring_size;
	unsigned long size = BLOCK + rt->ring_size, start = map_private(top - size, size);
	unsigned long data = ALIGN_DOWN(start + BLOCK, BLOCK);

	if (!start)
		return NULL;
	unmap(start, data);
	unmap(data + rt->ring_size, start + size);
	return (u16 *)data;
}

static bool ask_module(const struct runtime *rt, const struct lane *lane)
{
	struct sledtrace_ring *ring = &rt->area->rings[lane->index];

	ring->address = (unsigned long)lane->data;
	WRITE_ONCE(ring->claimant, (u32)machine_syscall(__NR_gettid, 0, 0, 0));
	return machine_syscall(__NR_msync, (long)rt->area, 1, MS_SYNC) == SLEDTRACE_BELL_OK;
}

/* The end of the last part of the area before ring @index that is mapped; sets @next to the ring there. */
static unsigned long mapped_end(const struct runtime *rt, u32 index, u32 session, u32 *next)
{
	for (*next = index; *next; --*next) {
		const struct lane *before = rt->state->lanes[*next - 1];

		if (READ_ONCE(before->session) == session) {
			machine_barrier();
			return (unsigned long)before->data + rt->ring_size;
		}
	}
	return (unsigned long)rt->area + SLEDTRACE_HEADER_SIZE(rt->nr_lanes);
}

/* A move that fails may have unmapped its destination. */
static void fill_hole(unsigned long address, unsigned long size)
{
	unsigned long given = map_private(address, size);

	if (given && given != address)
		unmap(given, given + size);
}

/*
 * The target has no descriptor of the area's file. But mremap() with an old size of 0 maps a
 * shared file again, from that place on and to any length. So each ring is reached from the
 * last block of the one before. That fails once the recording has ended.
 */
static bool extend_area(const struct runtime *rt, const struct lane *lane, u32 session)
{
	unsigned long size = BLOCK + rt->ring_size, step = 0, moved;
	u32 next;
	unsigned long end = mapped_end(rt, lane->index, session, &next);

	for (; next <= lane->index; next++, end = step + size) {
		unsigned long before = step;

		step = machine_syscall4(__NR_mremap, (long)(end - BLOCK), 0, (long)size, MREMAP_MAYMOVE);
		if (before)
			unmap(before, before + size);
		if (syscall_failed(step))
			return false;
	}
	moved = machine_syscall5(__NR_mremap, (long)(step + BLOCK), (long)rt->ring_size,
				 (long)rt->ring_size, MREMAP_MAYMOVE | MREMAP_FIXED, (long)lane->data);
	unmap(step, step + (syscall_failed(moved) ? size : BLOCK));
	if (syscall_failed(moved))
		fill_hole((unsigned long)lane->data, rt->ring_size);
	return !syscall_failed(moved);
}

/* Puts the ring of this @session at the lane's addresses, in the place of any earlier one. */
bool map_ring(const struct runtime *rt, struct lane *lane, u32 session)
{
	u32 doorbell = READ_ONCE(rt->gate->doorbell);

	if (!lane->data)
		lane->data = take_addresses(rt, lane->index);
	if (!lane->data)
		return false;
	if (doorbell == DOORBELL_MODULE)
		return ask_module(rt, lane);
	return doorbell == DOORBELL_NONE || extend_area(rt, lane, session);
}
