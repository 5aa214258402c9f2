// SPDX-License-Identifier: GPL-2.0
#include "attach/islands.h"
#include "attach/remnants.h"
#include "util/alloc.h"

/* Keeps an island small enough for the gaps between libraries. */
#define MAX_STUBS_PER_ISLAND 16384

/* The search for a scattered place passes all those that are taken. */
#define MAX_SCATTERED_STUBS 1024

/* An island before it has an address. Any page-aligned one keeps the stubs' residues. */
struct draft {
	struct stub_place *places;
	u32 *offsets;
	u64 size;
	u64 lowest;		/* all of the island must lie in [lowest, end) */
	u64 end;
};

static size_t header_size(size_t count)
{
	return sizeof(struct island_header) + count * sizeof(struct island_entry);
}

static bool is_free(const u8 *used, size_t size, size_t from, size_t length)
{
	return from >= size || !memchr(used + from, 1, min(length, size - from));
}

/* First fit. Each residue resumes where it last succeeded, so the work is linear. */
static void pack(struct draft *draft, size_t count)
{
	size_t size = header_size(count);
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

/* The offset of the first place for a stub in the free bytes of @used, or @room. */
static size_t first_fit(const struct site *site, const struct stub_place *place, u64 address,
			const u8 *used, size_t room)
{
	const u8 *next = used;

	while ((next = memchr(next, 0, used + room - next))) {
		u64 from = address + (next - used), offset;
		const u8 *taken;

		from += (place->residue - from) & (place->modulus - 1);
		offset = (place->next_fit ? place->next_fit(site, from) : from) - address;
		if (offset > room - place->size)
			break;
		taken = memrchr(used + offset, 1, place->size);
		if (!taken)
			return offset;
		next = taken;
	}
	return room;
}

/* Packs stubs whose places depend on all of the island's @address. */
static bool pack_at(struct draft *draft, struct stub **stubs, size_t count, u64 address,
		    size_t room)
{
	size_t size = header_size(count), placed = 0;
	u8 *used;

	if (room < size + count * draft->places->size)
		return false;
	used = memset(zalloc(1, room), 1, size);
	for (; placed < count; placed++) {
		const struct stub_place *place = &draft->places[placed];
		size_t offset = first_fit(&stubs[placed]->site, place, address, used, room);

		if (offset == room)
			break;
		memset(used + offset, 1, place->size);
		size = max(size, offset + place->size);
		draft->offsets[placed] = offset;
	}
	draft->size = size;
	free(used);
	return placed == count;
}

static u64 try_scattered(const struct space *space, struct draft *draft, struct stub **stubs,
			 size_t count, bool crowd_heap)
{
	u64 end = ALIGN_DOWN(draft->end, space->page_size);

	if (count > MAX_SCATTERED_STUBS)
		return 0;
	for (struct gap gap = space__next_gap(space, draft->lowest, crowd_heap); gap.start < end;
	     gap = space__next_gap(space, gap.end, crowd_heap)) {
		if (pack_at(draft, stubs, count, gap.start, min(gap.end, end) - gap.start)) {
			draft->size = ALIGN(draft->size, space->page_size);
			return gap.start;
		}
	}
	return 0;
}

static u64 try_reach(const struct islands *islands, struct draft *draft, struct stub **stubs,
		     size_t count, unsigned int reach, bool crowd_heap)
{
	const struct space *space = islands->space;
	bool scattered = false;

	draft->lowest = 0;
	draft->end = ~0ULL;
	for (size_t i = 0; i < count; i++) {
		islands->ops->place(&stubs[i]->site, reach, &draft->places[i]);
		draft->lowest = max(draft->lowest, draft->places[i].lowest);
		draft->end = min(draft->end, draft->places[i].highest + 1);
		scattered |= !!draft->places[i].next_fit;
	}
	if (scattered)
		return try_scattered(space, draft, stubs, count, crowd_heap);
	if (!space__find_near(space, draft->lowest, draft->end, space->page_size, crowd_heap))
		return 0;

	pack(draft, count);
	draft->size = ALIGN(draft->size, space->page_size);
	return space__find_near(space, draft->lowest, draft->end, draft->size, crowd_heap);
}

static void build(struct islands *islands, const struct draft *draft, struct stub **stubs,
		  size_t count, u64 address)
{
	struct island_header *island = zalloc(1, draft->size);

	island->landmark = (struct landmark){ ISLAND_MAGIC, address };
	island->size = draft->size;
	island->nr_entries = count;
	for (size_t i = 0; i < count; i++) {
		struct stub *stub = stubs[i];

		stub->address = address + draft->offsets[i];
		island->entries[i] = (struct island_entry){
			stub->site.address, draft->offsets[i], stub->call & ENTRY_ID_MASK
		};
		islands->ops->stub(&stub->site, stub->address, stub->call, stub->hook,
				   (u8 *)island + draft->offsets[i]);
	}

	space__take(islands->space, address, draft->size);
	*array_append(islands->mappings, islands->nr_mappings) = (struct sledtrace_mapping){
		.address = address,
		.size = draft->size,
		.data = (unsigned long)island,
		.data_size = draft->size,
		.kind = SLEDTRACE_MAP_CODE,
	};
}

/* If the heap's room must be used, the longest reach leaves it the most. */
static bool place_together(struct islands *islands, struct stub **stubs, size_t count)
{
	unsigned int nr_reaches = islands->ops->nr_reaches;
	struct draft draft = {
		.places = zalloc(count, sizeof(*draft.places)),
		.offsets = zalloc(count, sizeof(*draft.offsets)),
	};
	u64 address = 0;

	for (unsigned int reach = 0; reach < nr_reaches && !address; reach++)
		address = try_reach(islands, &draft, stubs, count, reach, false);
	for (unsigned int reach = nr_reaches; reach && !address; reach--)
		address = try_reach(islands, &draft, stubs, count, reach - 1, true);
	if (address)
		build(islands, &draft, stubs, count, address);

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

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the range of addresses. */
void islands__place(struct islands *islands, struct stub **stubs, size_t count)
{
	size_t split;

	if (!count || (count <= MAX_STUBS_PER_ISLAND && place_together(islands, stubs, count)) ||
	    count == 1)
		return;
	split = split_point(stubs, count);
	islands__place(islands, stubs, split);
	islands__place(islands, stubs + split, count - split);
}

void islands__free(struct islands *islands)
{
	for (size_t i = 0; i < islands->nr_mappings; i++)
		free((void *)(unsigned long)islands->mappings[i].data);
	free(islands->mappings);
}
