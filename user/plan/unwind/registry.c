// SPDX-License-Identifier: GPL-2.0
/* Finds the head of the lists, or the leaf of the tree, that registry.h describes. */
#include <sys/mman.h>

#include "arch/stubs.h"
#include "elf/linkage.h"
#include "plan/unwind/registry.h"
#include "plan/unwind/route.h"
#include "util/alloc.h"

static struct extent program_extent(const struct route *route)
{
	struct extent extent = image__loaded_extent(route->object->image);

	extent.address += route->object->bias;
	return extent;
}

/* The frames that the record at @address was registered with, or 0 if it is no record. */
static unsigned long frames_of(const struct process *process, u64 address, bool in_tree)
{
	struct frame_object record;
	struct fde_vector index;

	if (process__read(process, address, &record, sizeof(record)))
		return 0;
	if (!(record.flags & RECORD_SORTED))
		return in_tree || (record.flags == RECORD_UNSEEN && record.lowest == ~0UL) ?
		       record.frames : 0;
	return process__read(process, record.frames, &index, sizeof(index)) ? 0 : index.frames;
}

/* No section header need say so. The entry at @address is a CIE with augmentation, or has one. */
static bool is_eh_frame(const struct route *route, u64 address)
{
	u32 words[3];
	const u8 *version = (const u8 *)&words[2];

	if (!extent__holds(program_extent(route), address) ||
	    process__read(route->process, address, words, sizeof(words)))
		return false;
	if (words[1] &&
	    process__read(route->process, address + sizeof(u32) - words[1], words, sizeof(words)))
		return false;
	return words[0] && !words[1] && (*version == 1 || *version == 3) && version[1] == 'z';
}

/* Notes the word at @address if it is the head of a list, and its first record is @pointer. */
static bool try_head(struct route *route, u64 address, unsigned long pointer)
{
	bool in_program = extent__holds(program_extent(route), pointer);
	unsigned long frames;
	struct guide guide;

	if (pointer % (in_program ? sizeof(long) : STUB_PAGE))
		return false;
	frames = frames_of(route->process, pointer, false);
	if (in_program ? !is_eh_frame(route, frames) : !guide__read(&guide, route->process, frames))
		return false;
	route->kind = ROUTE_LIST;
	route->address = address;
	route->record = pointer;
	route->leads_to = in_program ? 0 : frames;
	return true;
}

bool frame_leaf__read(struct frame_leaf *leaf, const struct process *process, u64 address)
{
	return !process__read(process, address, leaf, sizeof(*leaf)) &&
	       leaf->type == NODE_IS_LEAF &&
	       !(leaf->version & LEAF_LOCK_BITS) && leaf->count &&
	       leaf->count <= ARRAY_SIZE(leaf->entries);
}

/* A second tree has the same record, by the address of its frames and with a size of 1. */
static bool is_programs_entry(const struct route *route, const struct frame_entry *entry)
{
	return entry->size > 1 && extent__holds(program_extent(route), entry->start) &&
	       extent__holds(program_extent(route), entry->record) &&
	       is_eh_frame(route, frames_of(route->process, entry->record, true));
}

/* Likewise, if @pointer is the tree's root. That comes from malloc(). */
static bool try_root(struct route *route, unsigned long pointer)
{
	const struct mapping *mapping = process__mapping_at(route->process, pointer);
	struct frame_leaf leaf;
	struct guide guide;
	bool found = false;

	if (pointer % sizeof(long) || !mapping || mapping->shared ||
	    !(mapping->prot & PROT_WRITE) ||
	    !frame_leaf__read(&leaf, route->process, pointer))
		return false;
	for (unsigned int i = 0; i < leaf.count; i++)
		found |= is_programs_entry(route, &leaf.entries[i]);
	if (!found)
		return false;

	route->kind = ROUTE_TREE;
	route->address = pointer;
	route->record = 0;
	route->leads_to = 0;
	for (unsigned int i = 0; i < leaf.count; i++) {
		unsigned long record = leaf.entries[i].record;

		if (!(record % STUB_PAGE) &&
		    guide__read(&guide, route->process, frames_of(route->process, record, true))) {
			route->record = record;
			route->leads_to = guide.landmark.address;
		}
	}
	return true;
}

/* An allocator may point to the root too. */
static bool try_word(struct route *route, u64 address, unsigned long value)
{
	if (!value || (route->kind == ROUTE_TREE && route->address == value))
		return false;
	return try_head(route, address, value) || try_root(route, value);
}

/* The heads start as NULL, and the program's record is among its zeroed data too. */
static size_t count_heads(struct route *route)
{
	struct extent data = image__zeroed_extent(route->object->image);
	unsigned long words[STUB_PAGE / sizeof(long)];
	size_t heads = 0;

	for (u64 done = 0; done < data.size; done += sizeof(words)) {
		u64 start = route->object->bias + data.address + done;
		size_t size = min(data.size - done, (u64)sizeof(words));

		if (process__read(route->process, start, words, size))
			break;
		for (size_t i = 0; i < size / sizeof(long); i++)
			heads += try_word(route, start + i * sizeof(long), words[i]);
	}
	return heads;
}

void registry__find(struct route *route)
{
	struct route found = *route;

	found.kind = ROUTE_NONE;
	found.problem = NULL;
	if (count_heads(&found) == 1)
		*route = found;
}
