// SPDX-License-Identifier: GPL-2.0
#include "plan/remnants.h"
#include "plan/stub-areas.h"
#include "util/alloc.h"

/* Keeps a stub area small enough for the gaps between libraries. */
#define MAX_STUBS_PER_STUB_AREA 16384

/* A stub area before it has an address. Any page-aligned one keeps the stubs' residues. */
struct draft {
	struct stub_place *places;
	u32 *offsets;
	u64 size;
	u64 lowest;		/* all of the stub area must lie in [lowest, end) */
	u64 end;
};

static bool is_free(const u8 *used, size_t size, size_t from, size_t length)
{
	return from >= size || !memchr(used + from, 1, min(length, size - from));
}

/* First fit. Each residue resumes where it last succeeded, so the work is linear. */
static void pack(struct draft *draft, size_t count)
{
	size_t size = stub_area_header_size(count);
	u32 *resume = zalloc(STUB_PAGE + 1, sizeof(*resume));
	size_t room = size;
	u8 *used = memset(zalloc(1, room), 1, size);

	for (size_t i = 0; i < count; i++) {
		const struct stub_place *place = &draft->places[i];
		u32 *from = &resume[place->modulus == STUB_PAGE ? place->residue : STUB_PAGE];
		size_t offset = *from + ((place->residue - *from) & (place->modulus - 1));

		while (!is_free(used, size, offset, place->size))
			offset += place->modulus;
		if (offset + place->size > room) {
			size_t larger = 2 * (offset + place->size);

			used = resize(used, larger, 1);
			memset(used + room, 0, larger - room);
			room = larger;
		}
		memset(used + offset, 1, place->size);
		size = max(size, offset + place->size);
		draft->offsets[i] = offset;
		*from = offset + place->size;
	}
	draft->size = size;
	free(used);
	free(resume);
}

static u64 try_reach(const struct stub_areas *stub_areas, struct draft *draft, struct stub **stubs,
		     size_t count, unsigned int reach, bool crowd_heap)
{
	const struct space *space = stub_areas->space;

	draft->lowest = 0;
	draft->end = ~0ULL;
	for (size_t i = 0; i < count; i++) {
		stub_areas->ops->place(&stubs[i]->site, reach, &draft->places[i]);
		draft->lowest = max(draft->lowest, draft->places[i].lowest);
		draft->end = min(draft->end, draft->places[i].highest + 1);
	}
	if (!space__find_near(space, draft->lowest, draft->end, space->page_size, crowd_heap))
		return 0;

	pack(draft, count);
	draft->size = ALIGN(draft->size, space->page_size);
	return space__find_near(space, draft->lowest, draft->end, draft->size, crowd_heap);
}

void stub_areas__add(struct stub_areas *stub_areas, struct stub **stubs, size_t count, u64 address,
		     u64 size)
{
	struct stub_area_header *stub_area = zalloc(1, size);

	stub_area->landmark = (struct landmark){ STUB_AREA_MAGIC, address };
	stub_area->size = size;
	stub_area->nr_entries = count;
	for (size_t i = 0; i < count; i++) {
		const struct stub *stub = stubs[i];
		u32 offset = stub->address - address;

		stub_area->entries[i] = (struct stub_area_entry){
			stub->site.address, offset,
			(stub->call & ENTRY_ID_MASK) | stub->flags
		};
		stub_areas->ops->stub(&stub->site, stub->address, stub->call, stub->hook,
				      (u8 *)stub_area + offset);
	}

	space__take(stub_areas->space, address, size);
	*array_append(stub_areas->mappings, stub_areas->nr_mappings) = (struct sledtrace_mapping){
		.address = address,
		.size = size,
		.data = (unsigned long)stub_area,
		.data_size = size,
		.kind = SLEDTRACE_MAP_CODE,
	};
}

/* If the heap's room must be used, the longest reach leaves it the most. */
static bool place_together(struct stub_areas *stub_areas, struct stub **stubs, size_t count)
{
	unsigned int nr_reaches = stub_areas->ops->nr_reaches;
	struct draft draft = {
		.places = zalloc(count, sizeof(*draft.places)),
		.offsets = zalloc(count, sizeof(*draft.offsets)),
	};
	u64 address = 0;

	for (unsigned int reach = 0; reach < nr_reaches && !address; reach++)
		address = try_reach(stub_areas, &draft, stubs, count, reach, false);
	for (unsigned int reach = nr_reaches; reach && !address; reach--)
		address = try_reach(stub_areas, &draft, stubs, count, reach - 1, true);
	if (address) {
		for (size_t i = 0; i < count; i++)
			stubs[i]->address = address + draft.offsets[i];
		stub_areas__add(stub_areas, stubs, count, address, draft.size);
	}

	free(draft.places);
	free(draft.offsets);
	return address;
}

/* The first stub in the upper half of the addresses, which also parts distant libraries. */
static size_t split_point(struct stub **stubs, size_t count)
{
	u64 middle = stubs[0]->site.address / 2 + stubs[count - 1]->site.address / 2;
	size_t split = 1;

	while (split < count - 1 && stubs[split]->site.address <= middle)
		split++;
	return split;
}

static void place_by_halves(struct stub_areas *stub_areas, struct stub **stubs, size_t count)
{
	size_t split;

	if (!count ||
	    (count <= MAX_STUBS_PER_STUB_AREA && place_together(stub_areas, stubs, count)) ||
	    count == 1)
		return;
	split = split_point(stubs, count);
	place_by_halves(stub_areas, stubs, split);
	place_by_halves(stub_areas, stubs + split, count - split);
}

void stub_areas__place(struct stub_areas *stub_areas, struct stub **stubs, size_t count)
{
	struct stub **regular = zalloc(count, sizeof(struct stub *));
	struct stub **scattered = zalloc(count, sizeof(struct stub *));
	size_t nr_regular = 0, nr_scattered = 0;

	for (size_t i = 0; i < count; i++) {
		struct stub_place place = {};

		stub_areas->ops->place(&stubs[i]->site, 0, &place);
		/* Such a stub's few places have nothing to do with its neighbours'. */
		if (stubs[i]->site.shared && !stubs[i]->site.relay)
			stub_areas__scatter(stub_areas, &stubs[i], 1);
		else if (place.next_fit)
			scattered[nr_scattered++] = stubs[i];
		else
			regular[nr_regular++] = stubs[i];
	}
	stub_areas__scatter(stub_areas, scattered, nr_scattered);
	place_by_halves(stub_areas, regular, nr_regular);
	free(regular);
	free(scattered);
}

bool site__reaches(const struct site *site, const struct stub_ops *ops, u64 address)
{
	for (unsigned int reach = 0; reach < ops->nr_reaches; reach++) {
		struct stub_place place = {};

		ops->place(site, reach, &place);
		if (address >= place.lowest && address <= place.highest &&
		    (place.next_fit ? place.next_fit(site, address) == address :
				      address % place.modulus == place.residue))
			return true;
	}
	return false;
}

void stub_areas__free(struct stub_areas *stub_areas)
{
	for (size_t i = 0; i < stub_areas->nr_mappings; i++)
		free((void *)(unsigned long)stub_areas->mappings[i].data);
	free(stub_areas->mappings);
}
