// SPDX-License-Identifier: GPL-2.0
/* What the subject does to memory that is the tracer's. Nothing here allocates, or is hooked. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CRAMPED
#include "../harmless/programs/own-syscall.h"
#include "subject.h"
#include "uapi/sledtrace.h"

#define MAX_RANGES	128
#define PATTERN		0x5a

struct range {
	unsigned long start, end;
	bool is_rings;
	unsigned long offset;	/* in the ring area */
};

struct ranges {
	struct range each[MAX_RANGES];
	unsigned int count;
};

#define for_each_range(it, ranges) \
	for (struct range *it = (ranges)->each; it < (ranges)->each + (ranges)->count; it++)

static struct ranges own, occupied;
static char *seeds;

/* Leaves out those that the kernel names, and may grow or add by itself. */
static NO_SLED void read_mappings(struct ranges *ranges)
{
	static char text[0x8000];
	int fd = open("/proc/self/maps", O_RDONLY);
	char *rest = text, *line;
	ssize_t size;

	while ((size = read(fd, rest, text + sizeof(text) - 1 - rest)) > 0)
		rest += size;
	*rest = '\0';
	close(fd);

	ranges->count = 0;
	for (rest = text; *(line = strsep(&rest, "\n"));) {
		struct range range = { .is_rings = strstr(line, " rw-s ") };

		range.start = strtoul(line, &line, 16);
		range.end = strtoul(line + 1, &line, 16);
		range.offset = strtoul(line + sizeof(" rw-s"), NULL, 16);
		require(ranges->count < MAX_RANGES);
		if (!strstr(line, " ["))
			ranges->each[ranges->count++] = range;
	}
}

static NO_SLED unsigned long fill(unsigned long start, unsigned long end)
{
	memset((void *)start, PATTERN, end - start);
	require(occupied.count < MAX_RANGES);
	occupied.each[occupied.count++] = (struct range){ .start = start, .end = end };
	return end - start;
}

NO_SLED unsigned long occupy(unsigned long start, unsigned long end, int protection)
{
	void *memory = mmap((void *)start, end - start, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (memory == MAP_FAILED)
		return 0;
	fill(start, end);
	require(!mprotect(memory, end - start, protection));
	return end - start;
}

NO_SLED void check_occupied(void)
{
	for_each_range(range, &occupied) {
		const char *bytes = (const char *)range->start;

		require(*bytes == PATTERN && !memcmp(bytes, bytes + 1, range->end - range->start - 1));
	}
}

NO_SLED unsigned long survey_own_memory(void)
{
	seeds = mmap(NULL, (size_t)MAX_RANGES * getpagesize(), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(seeds != MAP_FAILED);
	read_mappings(&own);
	return own.count;
}

/* Its calls leave no room for a watch, which would end the recording first. */
static NO_SLED unsigned long evict(unsigned long start, unsigned long end, bool occupy_its_place)
{
	long page = getpagesize(), seed;

	if (start >= end)
		return 0;
	if (!occupy_its_place) {
		require(!own_syscall(__NR_munmap, (long)start, (long)(end - start), 0));
		return end - start;
	}
	seed = (long)(seeds + occupied.count * page);
	require(own_syscall5(__NR_mremap, seed, page, (long)(end - start),
			     MREMAP_MAYMOVE | MREMAP_FIXED, (long)start) == (long)start);
	return fill(start, end);
}

/* The kernel may have merged a mapping of the tracer's with one of ours. */
NO_SLED unsigned long evict_tracer(bool occupy_its_place)
{
	unsigned long evicted = 0;
	struct ranges now;

	read_mappings(&now);
	for_each_range(range, &now) {
		for_each_range(ours, &own) {
			if (ours->end <= range->start || ours->start >= range->end)
				continue;
			evicted += evict(range->start, ours->start, occupy_its_place);
			range->start = ours->end;
		}
		evicted += evict(range->start, range->end, occupy_its_place);
	}
	return evicted;
}

/* The header and each ring are mapped apart. NULL if no thread has claimed that ring. */
static NO_SLED char *find_in_area(const struct ranges *now, unsigned long offset)
{
	for (const struct range *range = now->each; range < now->each + now->count; range++) {
		if (range->is_rings && offset - range->offset < range->end - range->start)
			return (char *)range->start + (offset - range->offset);
	}
	return NULL;
}

NO_SLED unsigned long scribble(char *how)
{
	unsigned long offset = strtoul(how, &how, 10), size = strtoul(how, &how, 10);
	long byte = strtol(how, NULL, 10);
	unsigned int seed = offset;
	struct ranges now;

	read_mappings(&now);
	require(find_in_area(&now, offset));
	for (unsigned long i = 0; i < size; i++) {
		char *victim = find_in_area(&now, offset + i);

		if (victim)
			*victim = (char)(byte < 0 ? rand_r(&seed) : byte);
	}
	return size;
}

NO_SLED unsigned long await_damage_mark(void)
{
	const struct sledtrace_area *area;
	struct ranges now;

	read_mappings(&now);
	area = (void *)find_in_area(&now, 0);
	require(area);
	while (!__atomic_load_n(&area->rings[0].damaged, __ATOMIC_RELAXED))
		usleep(1000);
	return 0;
}
