// SPDX-License-Identifier: GPL-2.0
/* The process may have overwritten any of this, so every size in it is checked. */
#include <sys/mman.h>

#include "abi/guide.h"
#include "arch/stubs.h"
#include "plan/remnants.h"
#include "util/alloc.h"

static void read_stub_area(struct remnants *remnants, const struct process *process, u64 address,
			   u32 size)
{
	struct stub_area_header *stub_area = zalloc(1, size);

	*array_append(remnants->stub_areas, remnants->nr_stub_areas) = stub_area;
	if (process__read(process, address, stub_area, size) ||
	    stub_area->nr_entries > (size - sizeof(*stub_area)) / sizeof(*stub_area->entries))
		return;

	for (u32 i = 0; i < stub_area->nr_entries; i++) {
		const struct stub_area_entry *entry = &stub_area->entries[i];
		u32 id = entry->id & ~(STUB_IS_GUARD | STUB_ONLY_RECORDS);

		if (entry->offset >= size || id >= ENTRY_ID_MASK)
			continue;
		*array_append(remnants->stubs, remnants->nr_stubs) = (struct old_stub){
			.site = entry->site,
			.address = address + entry->offset,
			.id = id,
			.room = size - entry->offset,
			.code = (u8 *)stub_area + entry->offset,
			.is_guard = entry->id & STUB_IS_GUARD,
			.only_records = entry->id & STUB_ONLY_RECORDS,
		};
		remnants->next_id = max(remnants->next_id, id + 1);
	}
}

static void read_scaffold(struct remnants *remnants, const struct process *process, u64 address)
{
	struct scaffold scaffold;

	if (process__read(process, address, &scaffold, sizeof(scaffold)) ||
	    address - scaffold.start >= scaffold.size)
		return;
	*array_append(remnants->unfinished, remnants->nr_unfinished) = (struct sledtrace_release){
		.address = scaffold.start,
		.size = scaffold.size,
		.kind = SLEDTRACE_RELEASE_UNMAP,
		.word_size = sizeof(long),
	};
}

/* The kernel merges neighbouring mappings, so a landmark may start any page. */
static void search_mapping(struct remnants *remnants, const struct process *process,
			   const struct mapping *mapping)
{
	for (u64 address = mapping->start; address < mapping->end; address += STUB_PAGE) {
		struct stub_area_header header;

		if (process__read(process, address, &header, sizeof(header)) ||
		    header.landmark.address != address)
			continue;
		if (header.landmark.magic == RUNTIME_MAGIC)
			*array_append(remnants->runtimes, remnants->nr_runtimes) = address;
		else if (header.landmark.magic == SCAFFOLD_MAGIC)
			read_scaffold(remnants, process, address);
		else if (header.landmark.magic == GUIDE_MAGIC)
			*array_append(remnants->guides, remnants->nr_guides) = address;
		else if (header.landmark.magic == STUB_AREA_MAGIC &&
			 header.size >= sizeof(header) &&
			 header.size <= min(mapping->end - address, (u64)SLEDTRACE_MAX_DATA))
			read_stub_area(remnants, process, address, header.size);
	}
}

static int compare_sites(const void *a, const void *b)
{
	return compare(((const struct old_stub *)a)->site, ((const struct old_stub *)b)->site);
}

void remnants__find(struct remnants *remnants, const struct process *process)
{
	memset(remnants, 0, sizeof(*remnants));
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		/* The kernel may show a mapping that only touches the heap as part of it. */
		if (mapping->prot == (PROT_READ | PROT_EXEC) &&
		    (!mapping->path[0] || !strcmp(mapping->path, "[heap]")))
			search_mapping(remnants, process, mapping);
	}
	if (remnants->nr_stubs)
		qsort(remnants->stubs, remnants->nr_stubs, sizeof(*remnants->stubs), compare_sites);
}

void remnants__free(struct remnants *remnants)
{
	for (size_t i = 0; i < remnants->nr_stub_areas; i++)
		free(remnants->stub_areas[i]);
	free(remnants->stub_areas);
	free(remnants->stubs);
	free(remnants->runtimes);
	free(remnants->unfinished);
	free(remnants->guides);
}

const struct old_stub *remnants__stubs_of(const struct remnants *remnants, u64 address,
					  size_t *count)
{
	size_t first = 0, end = remnants->nr_stubs;

	while (first < end) {
		size_t middle = first + (end - first) / 2;

		if (remnants->stubs[middle].site < address)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < remnants->nr_stubs && remnants->stubs[end].site == address)
		end++;
	*count = end - first;
	return *count ? &remnants->stubs[first] : NULL;
}

bool remnants__had_guard(const struct remnants *remnants, u64 address)
{
	size_t count;
	const struct old_stub *old = remnants__stubs_of(remnants, address, &count);

	while (count && !old[count - 1].is_guard)
		count--;
	return count;
}
