// SPDX-License-Identifier: GPL-2.0
/*
 * Tells a switch from a tail call through a pointer, and finds its cases. A table that lies
 * among ARM's code ends with its last case, or where code starts that it leads to.
 * Nothing says where any other ends, so its cases are taken to be all the code that nothing
 * else leads to.
 */
#include "sites/walk.h"
#include "util/alloc.h"

#define MAX_CASES 4096

/* A body's cases lie together. After this many bytes of other code, another function has begun. */
#define MAX_BYTES_BETWEEN_CASES 512

void walk__add_switch(struct walk *walk, const struct walk_path *path, bool may_be_tail)
{
	*array_append(walk->switches, walk->nr_switches) = *path;
	walk->switches[walk->nr_switches - 1].may_be_tail = may_be_tail;
	walk->has_forked = true;
}

void walk__follow_offsets(struct walk *walk, const struct walk_path *path,
			  const struct effects *effects)
{
	struct code table = image__code(walk->tracking.image, path->address - 1, true);
	size_t at = 0, width = effects->table_width, end = table.size;

	if (path->tracker.bounded == effects->reads)
		end = min((u64)end, (u64)width * path->tracker.nr_cases);
	for (; at < end; at += width) {
		size_t offset = 2 * (size_t)(width == 1 ? code__u8(table, at) : code__u16(table, at));

		/* This is the padding after an odd number of bytes. */
		if (offset <= at)
			break;
		end = min(end, offset);
		walk__jump(walk, path, path->address + offset);
	}
	walk__mark_data(walk, table.address, ALIGN(at ?: 1, 2));
	walk->has_forked = true;
}

/* Where an entry leads, if it is an offset from its table or else if it is an address. */
static u64 case_of(const struct walk *walk, struct code table, size_t index, bool is_relative)
{
	if (is_relative)
		return table.address + (s32)code__u32(table, 4 * index);
	return walk->tracking.word == 8 ? code__u64(table, 8 * index) : code__u32(table, 4 * index);
}

static bool is_label(const struct walk *walk, u64 address)
{
	return walk__holds(walk, address) && address != walk->tracking.routine->address;
}

static bool follow_inline_table(struct walk *walk, const struct walk_path *path, struct code table,
				bool is_relative)
{
	u64 thumb = path->address & 1, end = table.address + table.size;
	size_t count = 0;

	for (; count < MAX_CASES && table.address + 4 * count < end; count++) {
		u64 target = case_of(walk, table, count, is_relative);

		if (!is_label(walk, target))
			break;
		if (target > table.address)
			end = min(end, target & ~1ULL);
		walk__fork(walk, path, target | thumb);
	}
	if (count)
		walk__mark_data(walk, table.address, 4 * count);
	return count;
}

/*
 * "add pc, pc, r0, lsl #2" is followed by a branch for each case, or by an unrolled loop. The PC
 * reads as one instruction further on than the next, which a negative index may still lead to.
 */
static void follow_branches(struct walk *walk, const struct walk_path *path, struct code table)
{
	const struct arch *arch = image__arch(walk->tracking.image);

	if (table.address == path->address + 4)
		walk__fork(walk, path, path->address);
	for (size_t at = 0; !(path->address & 1) && at < table.size; at += 4) {
		walk__fork(walk, path, table.address + at);
		if (!insn_flow__always_jumps(arch->decode_flow(code__skip(table, at))))
			break;
	}
}

/* A rarely run case may lie in a part of its own, which only the table leads to. */
static bool take_in_cold_part(struct walk *walk, u64 address)
{
	const struct unwind_entry *frame = outline__frame_at(&walk->routines->outline, address);
	const struct function *function = image__function_at(walk->tracking.image, address);

	if (walk->body)
		body__may_have_case(walk, address);
	if (!(frame && frame->starts_inside && frame->address == address) &&
	    !(function && strstr(function->name, ".cold")))
		return false;
	walk__add_part(walk, address);
	return true;
}

static bool read_distant_table(struct walk *walk, struct code table, bool is_relative)
{
	size_t count = 0;

	for (; count < MAX_CASES; count++) {
		u64 target = case_of(walk, table, count, is_relative);
		u64 place = (u64)(count + 1) << 32 | walk->nr_switches;
		struct map_entry *listed;

		if (!is_label(walk, target) && !take_in_cold_part(walk, target))
			break;
		/* One table may run on into the next, which then has the target sooner. */
		listed = map__get(&walk->cases, target);
		if (!listed->number || place < listed->number)
			listed->number = place;
	}
	return count;
}

bool walk__follow_switch(struct walk *walk, const struct walk_path *path, u64 base)
{
	const struct image *image = walk->tracking.image;
	struct code table = { .address = base - image__thumb_bit(image, base) };

	table.bytes = image__bytes(image, table.address, &table.size);
	walk->has_forked = true;
	if (walk__holds(walk, base) && image__arch(image)->has_data_in_code) {
		if (follow_inline_table(walk, path, table, true) ||
		    follow_inline_table(walk, path, table, false))
			return true;
		follow_branches(walk, path, table);
		if (walk->body && table.address == path->address + 4)
			return true;
	} else if (!is_label(walk, base) && !read_distant_table(walk, table, true) &&
		   !read_distant_table(walk, table, false)) {
		return false;
	}
	walk__add_switch(walk, path, false);
	return true;
}

/* Any will do, if they all have the same frame. */
static const struct walk_path *any_switch(const struct walk *walk)
{
	const struct walk_path *best = walk->switches;

	for (const struct walk_path *path = best; path < walk->switches + walk->nr_switches;
	     path++) {
		s64 depth = tracker__depth(&path->tracker, &walk->tracking);
		s64 other = tracker__depth(&best->tracker, &walk->tracking);

		if (best->may_be_tail)
			best = path;
		else if (!path->may_be_tail && depth != other && is_exact_depth(depth) && is_exact_depth(other))
			routine__note(walk->tracking.routine, RETURN_UNKNOWN);
	}
	return best;
}

/* What is read past a table's end leads anywhere, so a case must be where an instruction starts. */
void walk__follow_cases(struct walk *walk, struct extent part, bool only_listed)
{
	u64 thumb = image__thumb_bit(walk->tracking.image, walk->tracking.routine->address);
	u64 step = arch__alignment(image__arch(walk->tracking.image), thumb);
	u64 last_met = part.address;

	for (u64 at = part.address; extent__holds(part, at) && !walk->is_spoilt;) {
		const struct map_entry *listed = map__find(&walk->cases, at | thumb);
		size_t size = walk__size_at(walk, at);
		struct effects effects;

		if (!walk->routines->steps_left) {
			routine__note(walk->tracking.routine, RETURN_UNKNOWN);
			return;
		}
		walk->routines->steps_left--;
		if (size)
			last_met = at;
		else if (!walk->has_bounds && at - last_met > MAX_BYTES_BETWEEN_CASES)
			return;
		if (!size) {
			size = walk__decode(walk, at | thumb, 0, &effects);
			if (listed)
				walk__guess(walk, &walk->switches[(u32)listed->number].tracker, at);
			else if (!only_listed && !effects.is_padding)
				walk__guess(walk, &any_switch(walk)->tracker, at);
		}
		at += ALIGN(size ?: 1, step);
	}
}
