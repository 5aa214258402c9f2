// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel counts a fault only once it is in its handler, and again before it leaves that. The
 * exception, the return from it and our own work lie outside, and can be a third of a minor fault.
 * That time is measured on faults of our own, as the gap between two that have nothing between
 * them.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/kernel/source.h"
#include "util/search.h"

#define NR_FAULTS 256

static int compare_starts(const void *a, const void *b)
{
	return compare(((const struct kernel_head *)a)->from,
		       ((const struct kernel_head *)b)->from);
}

static u64 median_gap(struct kernel_watch *watch, u64 start, u64 size)
{
	u64 gaps[NR_FAULTS], end = 0;
	size_t count = 0;

	if (watch->nr_pending)
		qsort(watch->pending, watch->nr_pending, sizeof(*watch->pending), compare_starts);
	for (size_t i = 0; i < watch->nr_pending && count < NR_FAULTS; i++) {
		const struct kernel_element *fault = &watch->pending[i].element;

		if (fault->head.kind != KERNEL_FAULT || fault->address - start >= size)
			continue;
		if (end)
			gaps[count++] = fault->head.from - min(end, fault->head.from);
		end = fault->head.until;
	}
	qsort(gaps, count, sizeof(*gaps), compare_u64s);
	return count >= NR_FAULTS / 2 ? gaps[count / 2] : 0;
}

u64 measure_fault_cost(struct kernel_watch *watch)
{
	size_t page = getpagesize(), size = NR_FAULTS * page;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 cost;

	if (pages == MAP_FAILED)
		return 0;
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		WRITE_ONCE(pages[at], 1);
	watch->source->collect(watch);
	cost = median_gap(watch, (unsigned long)pages, size);
	munmap(pages, size);
	return cost;
}
