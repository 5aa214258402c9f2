// SPDX-License-Identifier: GPL-2.0
/* Adds a guide to libgcc's list or tree of the frames that a static program has registered. */
#include "elf/linkage.h"
#include "inject/unwind/link.h"
#include "plan/unwind/registry.h"
#include "util/alloc.h"
#include "util/log.h"

/* The start of an entry of our .eh_frame. */
struct fde_start {
	u32 length;
	u32 cie;		/* 0 in a CIE */
	unsigned long start;
};

struct fde {
	unsigned long start;
	unsigned long address;
};

static int compare_fdes(const void *a, const void *b)
{
	return compare(((const struct fde *)a)->start, ((const struct fde *)b)->start);
}

struct fdes {
	struct fde *all;
	size_t count;
};

/* @frames is a copy of the @size bytes at @address. */
static void add_fdes(struct fdes *fdes, const u8 *frames, size_t size, unsigned long address)
{
	struct fde_start entry;

	for (size_t at = 0; at + sizeof(entry) <= size; at += sizeof(u32) + entry.length) {
		memcpy(&entry, frames + at, sizeof(entry));
		if (entry.length > size - at)
			break;
		if (entry.cie)
			*array_append(fdes->all, fdes->count) = (struct fde){ entry.start,
									      address + at };
	}
}

static void add_earlier_stubs(struct fdes *fdes, const struct process *process, struct guide guide)
{
	while (guide__step_back(&guide, process)) {
		size_t size = min((size_t)(guide.frames_end - guide.stub_frames),
				  (size_t)SLEDTRACE_MAX_DATA);
		u8 *frames = zalloc(1, size + 1);

		if (!process__read(process, (unsigned long)guide.stub_frames, frames, size))
			add_fdes(fdes, frames, size, (unsigned long)guide.stub_frames);
		free(frames);
	}
}

void registry__index(const struct route *route, const struct guide *guide, const u8 *frames,
		     struct bytes *index)
{
	struct fdes fdes = {};

	add_fdes(&fdes, frames, guide->frames_end - guide->frames, (unsigned long)guide->frames);
	add_earlier_stubs(&fdes, route->process, *guide);
	if (fdes.count)
		qsort(fdes.all, fdes.count, sizeof(*fdes.all), compare_fdes);

	bytes__add(index, &(struct fde_vector){ guide->landmark.address, fdes.count },
		   sizeof(struct fde_vector));
	for (size_t i = 0; i < fdes.count; i++)
		bytes__number(index, fdes.all[i].address, sizeof(long));
	free(fdes.all);
}

/* libgcc writes to a record as it moves it from one list to the other. Sets @address. */
static int map_records(const struct route *route, struct backend *backend, unsigned long index,
		       struct space *space, u64 *address)
{
	struct frame_object records[NR_RECORDS] = {
		[HIGH_RECORD] = {
			.lowest = image__code_end(route->object->image) + route->object->bias,
			.frames = index,
			.flags = RECORD_SORTED,
			.next = route->record,
		},
		[LOW_RECORD] = { .frames = index, .flags = RECORD_SORTED },
	};
	struct sledtrace_mapping page = {
		.address = space__find_far(space, space->page_size, space->page_size),
		.size = space->page_size,
		.data = (unsigned long)records,
		.data_size = sizeof(records),
		.kind = SLEDTRACE_MAP_DATA,
	};

	*address = page.address;
	if (!page.address)
		return log_error(ENOMEM, "process %d has no room for a page of unwind tables",
				 backend->pid);
	return backend->ops->map(backend, &page, 1);
}

static int add_to_list(const struct route *route, struct backend *backend, u64 records)
{
	u64 link = route->record + offsetof(struct frame_object, next);
	int err = replace_word(backend, route->address, route->record, records);
	unsigned long next = 0;

	/* Further records are the program's own doing, and may belong anywhere. */
	if (err || process__read(route->process, link, &next, sizeof(next)) || next)
		return err;
	return replace_word(backend, link, 0, records + LOW_RECORD * sizeof(struct frame_object));
}

static int update_records(const struct route *route, struct backend *backend, unsigned long index)
{
	int err = 0;

	for (size_t i = 0; i < NR_RECORDS && !err; i++) {
		u64 field = route->record + i * sizeof(struct frame_object) +
			    offsetof(struct frame_object, frames);

		err = replace_word(backend, field, read_word(route->process, field), index);
	}
	return err;
}

int registry__link(const struct route *route, struct backend *backend, const struct guide *guide,
		   struct space *space)
{
	unsigned long index = (unsigned long)guide->frames_end + sizeof(long);
	u64 records = route->record;
	int err = route->leads_to ? update_records(route, backend, index) :
				    map_records(route, backend, index, space, &records);

	if (!err && route->kind == ROUTE_TREE)
		return tree__link(route, backend, *guide, records);
	return err || route->leads_to ? err : add_to_list(route, backend, records);
}
