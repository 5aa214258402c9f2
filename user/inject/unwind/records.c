// SPDX-License-Identifier: GPL-2.0
/*
 * The record that a static program has spare is one range, which cannot take in stubs on both
 * sides of the program. For those, _dl_find_object() is given a longer list of the objects that
 * are never unloaded. glibc reads that list's address and length separately, so the guide has two
 * lists: the present one with empty records after it, which suits either length, and the new one.
 */
#include <elf.h>

#include "elf/linkage.h"
#include "inject/unwind/link.h"
#include "plan/unwind/route.h"
#include "util/alloc.h"
#include "util/log.h"

/* How far from the spare record the list's three words may lie. */
#define SEARCHED_WORDS		16
#define MAX_RECORD_WORDS	8
#define MAX_RECORDS		0x10000

struct record {
	struct object_record known;
	unsigned long rest[MAX_RECORD_WORDS - sizeof(struct object_record) / sizeof(long)];
};

/* _dlfo_nodelete_mappings is at @pointer, and its length follows by @step. */
struct list {
	u64 pointer;
	long step;
	u64 highest;	/* where its highest address is kept, unless we have raised that already */
	size_t record_size;
	struct record *records;
	size_t count;
};

static const struct record empty_record = { .known = { ~0UL, ~0UL, 0, 0 } };

/* It is sorted, and has the program's first segment. */
static bool read_records(struct list *list, const struct route *route, u64 address, size_t count)
{
	u64 program = image__segment(route->object->image, PT_LOAD).address + route->object->bias;
	bool has_program = false;
	unsigned long end = 1;

	for (list->count = 0; list->count < count; address += list->record_size) {
		struct record *record = array_append(list->records, list->count);

		if (process__read(route->process, address, record, list->record_size) ||
		    record->known.start < end || record->known.end < record->known.start)
			return false;
		end = record->known.end;
		has_program |= record->known.start == program;
	}
	return has_program;
}

/* The compiler may have put the spare record between that word and the other two. */
static bool find_highest(struct list *list, const struct route *route)
{
	const struct object_record *last = &list->records[list->count - 1].known;
	unsigned int nr_matches = 0;

	list->highest = 0;
	for (size_t i = 0; i < list->count; i++) {
		/* Only a list of ours has such a record. */
		if (!list->records[i].known.link_map)
			return true;
	}
	for (long i = -SEARCHED_WORDS; i <= SEARCHED_WORDS; i++) {
		u64 address = route->address + i * (s64)sizeof(long);

		if (address - route->address >= sizeof(struct object_record) &&
		    read_word(route->process, address) == last->end) {
			list->highest = address;
			nr_matches++;
		}
	}
	return nr_matches == 1;
}

static bool try_list(struct list *list, const struct route *route)
{
	unsigned long address = read_word(route->process, list->pointer);
	unsigned long count = read_word(route->process, list->pointer + list->step);

	if (!address || count < 2 || count > MAX_RECORDS)
		return false;
	for (list->record_size = sizeof(struct object_record); list->record_size <= sizeof(struct record);
	     list->record_size += sizeof(long)) {
		if (read_records(list, route, address, count))
			return find_highest(list, route);
	}
	return false;
}

/* Free its records in any case. */
static bool find_list(struct list *list, const struct route *route)
{
	*list = (struct list){};
	for (long i = -SEARCHED_WORDS; i <= SEARCHED_WORDS; i++) {
		list->pointer = route->address + i * (s64)sizeof(long);
		for (long side = -1; side <= 1; side += 2) {
			list->step = side * (long)sizeof(long);
			if (try_list(list, route))
				return true;
		}
	}
	return false;
}

static void add_region(struct list *list, const struct guide *guide, struct guide_region region)
{
	array_append(list->records, list->count)->known = (struct object_record){
		region.start, region.end, 0, guide->landmark.address + offsetof(struct guide, eh_frame_hdr)
	};
}

static void add_earlier_regions(struct list *list, const struct process *process, struct guide guide)
{
	struct guide_region region;

	while (guide__step_back(&guide, process)) {
		for (unsigned long i = 0; i < guide.nr_regions &&
		     !process__read(process, (unsigned long)&guide.regions[i], &region, sizeof(region)); i++)
			add_region(list, &guide, region);
	}
}

static int compare_records(const void *a, const void *b)
{
	return compare(((const struct record *)a)->known.start, ((const struct record *)b)->known.start);
}

static void append_list(struct bytes *bytes, const struct list *list, size_t count, size_t record_size)
{
	for (size_t i = 0; i < count; i++)
		bytes__add(bytes, i < list->count ? &list->records[i] : &empty_record, record_size);
}

void records__compose(const struct route *route, struct guide *guide,
		      const struct guide_region *regions, struct bytes *bytes)
{
	struct list old, new = {};

	if (find_list(&old, route)) {
		for (size_t i = 0; i < old.count; i++) {
			if (old.records[i].known.link_map)
				*array_append(new.records, new.count) = old.records[i];
		}
		for (size_t i = 0; i < guide->nr_regions; i++)
			add_region(&new, guide, regions[i]);
		add_earlier_regions(&new, route->process, *guide);
		if (new.count)
			qsort(new.records, new.count, sizeof(*new.records), compare_records);

		guide->records = guide->landmark.address + bytes->size;
		guide->nr_records = max(old.count, new.count);
		append_list(bytes, &old, guide->nr_records, old.record_size);
		append_list(bytes, &new, guide->nr_records, old.record_size);
	}
	free(old.records);
	free(new.records);
}

static int set_word(const struct route *route, struct backend *backend, u64 address, unsigned long value)
{
	return replace_word(backend, address, read_word(route->process, address), value);
}

int records__link(const struct route *route, struct backend *backend, const struct guide *guide)
{
	struct list list;
	bool found = find_list(&list, route);
	unsigned long new = guide->records + guide->nr_records * list.record_size;

	free(list.records);
	if (!found && guide->nr_regions > 1)
		log_warn("process %d has a C library that cannot be told of all stubs\n"
			 "a signal handler that interrupts one cannot throw or unwind past it",
			 route->process->pid);
	if (!found || !guide->records || read_word(route->process, list.pointer) == new)
		return 0;
	return set_word(route, backend, list.pointer, guide->records) ?:
	       set_word(route, backend, list.pointer + list.step, guide->nr_records) ?:
	       (list.highest ? set_word(route, backend, list.highest, ~0UL) : 0) ?:
	       set_word(route, backend, list.pointer, new);
}
