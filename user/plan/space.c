// SPDX-License-Identifier: GPL-2.0
#include <sys/sysinfo.h>
#include <unistd.h>

#include "plan/space.h"
#include "proc/procfs.h"
#include "sites/sites.h"
#include "util/alloc.h"

#define MIB			(1ULL << 20)
#define STAT_START_BRK		47
/* Below this, a null pointer with an offset must still fault. */
#define LOWEST_ADDRESS		0x8000ULL
#define STACK_GUARD		MIB
#define UNLIMITED_STACK		(1024 * MIB)
/* For libraries that are yet to come, and for stubs, which on x86-64 may have to be 2 GiB away. */
#define LIBRARY_ROOM		((sizeof(long) == 8 ? 4096 : 16) * MIB)

static void add_gap(struct space *space, u64 start, u64 end, bool heap_room)
{
	if (start < end)
		*array_append(space->gaps, space->nr_gaps) = (struct gap){ start, end, heap_room };
}

static u64 heap_end(const struct process *process)
{
	u64 end = procfs_stat(process->live_tid, STAT_START_BRK, 0);

	for (size_t i = 0; i < process->nr_mappings; i++) {
		if (!strcmp(process->mappings[i].path, "[heap]"))
			end = max(end, process->mappings[i].end);
	}
	return end;
}

static u64 stack_floor(const struct process *process, const struct mapping *stack)
{
	u64 limit = procfs_limit(process->live_tid, "Max stack size", UNLIMITED_STACK);
	u64 room = min(limit, (u64)UNLIMITED_STACK) + STACK_GUARD;

	return stack->end > room ? min(stack->end - room, stack->start) : 0;
}

void space__init(struct space *space, const struct process *process)
{
	u64 page = sysconf(_SC_PAGESIZE), brk = ALIGN(heap_end(process), page);
	u64 start = max(procfs_number("/proc/sys/vm/mmap_min_addr", 0), LOWEST_ADDRESS);

	*space = (struct space){ .process = process, .page_size = page };
	start = ALIGN(start, page);
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];
		bool stack = !strcmp(mapping->path, "[stack]");
		u64 end = stack ? ALIGN_DOWN(stack_floor(process, mapping), page) : mapping->start;

		if (brk >= start && brk < end) {
			/* brk() wants a free page between the heap and what comes next. */
			add_gap(space, start, brk, false);
			add_gap(space, brk + page, end, true);
		} else {
			add_gap(space, start, end, false);
		}
		if (stack)
			break;
		start = max(start, mapping->end);
	}
}

void space__free(struct space *space)
{
	free(space->gaps);
}

/* How much of the room above the heap the program may miss. */
static u64 heap_reserve(const struct process *process)
{
	struct sysinfo memory = {};

	for (size_t i = 0; process && i < process->nr_objects; i++) {
		if (!image__moves_break(process->objects[i].image))
			continue;
		sysinfo(&memory);
		return ((u64)memory.totalram + memory.totalswap) * memory.mem_unit;
	}
	return 0;
}

static u64 lowest_usable(const struct space *space, const struct gap *gap, bool crowd_heap)
{
	u64 reserve = (gap->end - gap->start) / 2;

	if (!gap->heap_room)
		return max(gap->start, space->lowest);
	return gap->start + (crowd_heap ? min(reserve, heap_reserve(space->process)) : reserve);
}

u64 space__find_near(const struct space *space, u64 lowest, u64 end, u64 size, bool crowd_heap)
{
	u64 middle = lowest / 2 + end / 2, best = 0, best_distance = ~0ULL;

	lowest = ALIGN(lowest, space->page_size);
	end = ALIGN_DOWN(end, space->page_size);
	for (size_t i = 0; i < space->nr_gaps; i++) {
		const struct gap *gap = &space->gaps[i];
		u64 from = max(gap->start, lowest), to = min(gap->end, end), address, distance;

		if (from >= to || to - from < size)
			continue;
		address = gap->heap_room || from < middle ? to - size : from;
		if (address < lowest_usable(space, gap, crowd_heap))
			continue;
		distance = address < middle ? middle - address : address - middle;
		if (address < space->shun_below)
			distance += end - lowest;
		if (distance < best_distance) {
			best = address;
			best_distance = distance;
		}
	}
	return best;
}

struct gap space__next_gap(const struct space *space, u64 from, bool crowd_heap)
{
	struct gap best = { ~0ULL, ~0ULL, false };

	for (size_t i = 0; i < space->nr_gaps; i++) {
		struct gap gap = space->gaps[i];

		gap.start = ALIGN(max(lowest_usable(space, &gap, crowd_heap), from), space->page_size);
		if (gap.start < gap.end && gap.start < best.start)
			best = gap;
	}
	return best;
}

u64 space__find_far(const struct space *space, u64 size, u64 align)
{
	const struct gap *largest = NULL;
	u64 spare;

	for (size_t i = 0; i < space->nr_gaps; i++) {
		const struct gap *gap = &space->gaps[i];

		if (!largest || gap->end - gap->start > largest->end - largest->start)
			largest = gap;
	}
	if (!largest || largest->end - largest->start < size + align)
		return 0;

	/* Near the top: the middle would halve the largest block that can be allocated. */
	spare = largest->end - largest->start - size - align;
	return ALIGN_DOWN(largest->end - size - min(spare / 2, LIBRARY_ROOM), align);
}

void space__take(struct space *space, u64 address, u64 size)
{
	for (size_t i = 0; i < space->nr_gaps; i++) {
		struct gap *gap = &space->gaps[i];
		u64 end = gap->end;

		if (address >= gap->start && address < end) {
			gap->end = address;
			add_gap(space, address + size, end, false);
			return;
		}
	}
}
