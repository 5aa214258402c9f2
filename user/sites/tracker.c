// SPDX-License-Identifier: GPL-2.0
/*
 * A return address may be copied, saved once and returned to. Anything else is a use of it.
 *
 * Where the stack pointer moves by an unknown amount, it goes on in a made-up region far below
 * the frame. Offsets within that still work, and the frame is reached through another register.
 */
#include "sites/tracker.h"
#include "util/alloc.h"

#define REALIGNED_STACK		(-(1LL << 28))
#define VAGUE_STACK		(-(1LL << 29))

static const struct tracked unknown;

static struct tracked on_stack(s64 offset)
{
	return (struct tracked){ offset, TRACKED_STACK, 0 };
}

static struct tracked record_at(unsigned int depth)
{
	return (struct tracked){ 0, TRACKED_RECORD, min(depth, (unsigned int)SIGHT_UNLIMITED) };
}

bool is_exact_depth(s64 sp)
{
	return sp > REALIGNED_STACK / 2;
}

static u32 weight_of(struct tracked value, u32 place)
{
	if (value.kind < TRACKED_RETURN)
		return 0;
	place = (place * 8 + value.depth + 1) * 0x9e3779b1;
	return (place ^ place >> 15) * 0x85ebca6b;
}

static u32 weight_of_slot(const struct tracked_slot *slot)
{
	return weight_of(slot->value, EFFECT_ADDRESS - slot->offset);
}

void tracker__put(struct tracker *tracker, u8 reg, struct tracked value)
{
	if (reg < EFFECT_ADDRESS)
		tracker->weight += weight_of(value, reg) - weight_of(tracker->registers[reg], reg);
	tracker->registers[reg] = value;
}

static void add_slot(struct tracker *tracker, s64 offset, struct tracked value)
{
	tracker->slots[tracker->nr_slots] = (struct tracked_slot){ offset, value };
	tracker->weight += weight_of_slot(&tracker->slots[tracker->nr_slots++]);
}

void tracker__start(struct tracker *tracker, const struct tracking *tracking, u8 lent)
{
	const struct effects_decoder *isa = tracking->isa;
	const struct tracked link = { .kind = TRACKED_RETURN };

	*tracker = (struct tracker){ .inherited = isa->private };
	tracker->registers[EFFECT_ZERO].kind = TRACKED_NUMBER;
	tracker->registers[EFFECT_ORIGIN].kind = TRACKED_ADDRESS;
	tracker->registers[isa->sp] = on_stack(0);
	if (isa->link == EFFECT_OTHER)
		add_slot(tracker, 0, link);
	else
		tracker__put(tracker, isa->link, link);
	for (u32 left = tracking->is_lent ? BIT(lent & ~LENT_BY_END) : isa->frame_pointers; left;
	     left &= left - 1)
		tracker__put(tracker, __builtin_ctz(left), record_at(1));
}

u32 tracker__holders(const struct tracker *tracker, u32 candidates, enum tracked_kind kind)
{
	u32 found = 0;

	for (; candidates; candidates &= candidates - 1) {
		if (tracker->registers[__builtin_ctz(candidates)].kind == kind)
			found |= candidates & -candidates;
	}
	return found;
}

struct tracked tracker__slot(const struct tracker *tracker, s64 offset)
{
	for (size_t i = 0; i < tracker->nr_slots; i++) {
		if (tracker->slots[i].offset == offset)
			return tracker->slots[i].value;
	}
	return unknown;
}

void tracker__forget(struct tracker *tracker, u64 registers)
{
	tracker->inherited &= ~registers;
	tracker->bounded &= ~registers;
	for (registers = (u32)registers; registers; registers &= registers - 1)
		tracker__put(tracker, __builtin_ctz((u32)registers), unknown);
}

static void drop_slot(struct tracker *tracker, size_t index)
{
	tracker->weight -= weight_of_slot(&tracker->slots[index]);
	tracker->slots[index] = tracker->slots[--tracker->nr_slots];
}

void tracker__set_stack(struct tracker *tracker, const struct tracking *tracking, struct tracked sp)
{
	s64 old = tracker__depth(tracker, tracking);

	if (sp.kind != TRACKED_STACK)
		sp = on_stack(is_exact_depth(old) ? REALIGNED_STACK : VAGUE_STACK);
	for (size_t i = tracker->nr_slots; sp.number > old && i--;) {
		if (tracker->slots[i].offset < sp.number)
			drop_slot(tracker, i);
	}
	tracker__put(tracker, tracking->isa->sp, sp);
}

/* A frame pointer points at the previous one, or on ARM may point just above it. */
static void check_for_record(struct tracker *tracker, const struct tracking *tracking, s64 offset)
{
	for (s64 below = 0; below <= tracking->isa->record_slack; below += 4) {
		if (tracker__slot(tracker, offset - below).kind != TRACKED_RECORD)
			continue;
		tracker->has_record = true;
		tracker->record = offset;
		tracking->routine->has_record = true;
	}
}

static bool is_address(const struct tracking *tracking, struct tracked value)
{
	return value.kind == TRACKED_ADDRESS || (value.kind == TRACKED_NUMBER && tracking->is_fixed);
}

static void note_address(const struct tracking *tracking, struct tracked value)
{
	struct routine *routine = tracking->routine;

	if (value.kind == TRACKED_SLOT && extent__holds(tracking->got, value.number))
		value = (struct tracked){ image__slot_target(tracking->image, value.number),
					  TRACKED_ADDRESS, 0 };
	if (is_address(tracking, value) && image__may_start_routine(tracking->image, value.number))
		*array_append(routine->taken, routine->nr_taken) = value.number;
}

static void set(struct tracker *tracker, const struct tracking *tracking, u8 reg, struct tracked value)
{
	if (reg == EFFECT_OTHER)
		return;
	tracker->inherited &= ~REGISTER_BIT(reg);
	tracker->bounded &= ~REGISTER_BIT(reg);
	if (reg == tracking->isa->sp)
		tracker__set_stack(tracker, tracking, value);
	else
		tracker__put(tracker, reg, value);
	if (value.kind == TRACKED_STACK && tracking->isa->frame_pointers & REGISTER_BIT(reg))
		check_for_record(tracker, tracking, value.number);
}

static struct tracked add(const struct tracking *tracking, struct tracked a, struct tracked b)
{
	if (a.kind == TRACKED_RETURN || b.kind == TRACKED_RETURN)
		routine__note(tracking->routine, RETURN_READ);
	if (a.kind == TRACKED_NUMBER && b.kind != TRACKED_NUMBER)
		return add(tracking, b, a);
	if (b.kind == TRACKED_NUMBER && a.kind != TRACKED_UNKNOWN && a.kind != TRACKED_SLOT &&
	    a.kind != TRACKED_RETURN && (a.kind != TRACKED_NEAR || !is_address(tracking, b))) {
		a.number = (u64)a.number + b.number;
		return a;
	}
	if (is_address(tracking, a) || is_address(tracking, b))
		return (struct tracked){ is_address(tracking, a) ? a.number : b.number, TRACKED_NEAR, 0 };
	return unknown;
}

/* Sums wrap at the width of a register. Offsets are signed, and addresses are not. */
static struct tracked sum_of(const struct tracker *tracker, const struct tracking *tracking,
			     const struct action *action)
{
	struct tracked value = tracker->registers[action->base], index = tracker->registers[action->index];

	if (action->kind == ACTION_SUBTRACT && index.kind == TRACKED_NUMBER)
		index.number = -(u64)index.number;
	else if (action->kind == ACTION_SUBTRACT && index.kind != TRACKED_RETURN)
		index = unknown;
	if (action->index != EFFECT_ZERO)
		value = add(tracking, value, index);
	/* x86-64 has the address of a table as the displacement. */
	if (action->number && value.kind == TRACKED_NEAR)
		value.number = (u64)value.number + action->number;
	else if (action->number)
		value = add(tracking, value, (struct tracked){ action->number, TRACKED_NUMBER, 0 });
	if (tracking->word == 4)
		value.number = value.kind == TRACKED_STACK || value.kind == TRACKED_RECORD ?
			       (s64)(s32)value.number : (s64)(u32)value.number;
	return value;
}

static bool overlaps(const struct tracking *tracking, const struct tracked_slot *slot, s64 offset, u32 size)
{
	return (u64)slot->offset - offset < size || (u64)offset - slot->offset < tracking->word;
}

static struct tracked load_from_frame(const struct tracker *tracker, const struct tracking *tracking,
				      const struct action *action, s64 offset)
{
	if (action->size == tracking->word && action->reg != EFFECT_OTHER)
		return tracker__slot(tracker, offset);
	for (size_t i = 0; i < tracker->nr_slots; i++) {
		if (tracker->slots[i].value.kind == TRACKED_RETURN &&
		    overlaps(tracking, &tracker->slots[i], offset, action->size))
			routine__note(tracking->routine, RETURN_READ);
	}
	return unknown;
}

/* A record is the previous frame pointer and then the return address. GCC's for ARM lie lower. */
static struct tracked load_from_record(const struct tracking *tracking, struct tracked record)
{
	bool is_lower = tracking->may_point_to_end && record.number <= 0 &&
			record.number >= -tracking->isa->record_slack;

	if (record.number == tracking->word || is_lower)
		tracking->routine->sight = max(tracking->routine->sight, record.depth);
	return !record.number || is_lower ? record_at(record.depth + 1) : unknown;
}

static struct tracked load_from_file(struct tracking *tracking, u64 address, u32 size)
{
	struct code literal = image__code(tracking->image, address, false);

	if (!literal.size)
		return size == tracking->word ? (struct tracked){ address, TRACKED_SLOT, 0 } : unknown;
	tracking->literal_size = tracking->literal_size && address == tracking->literal + 4 ? 8 : size;
	tracking->literal = address + size - tracking->literal_size;
	if (size != tracking->word)
		return unknown;
	return (struct tracked){ size == 8 ? code__u64(literal, 0) : code__u32(literal, 0), TRACKED_NUMBER, 0 };
}

static struct tracked load(const struct tracker *tracker, struct tracking *tracking,
			   const struct action *action, struct tracked address)
{
	if (address.kind == TRACKED_STACK)
		return load_from_frame(tracker, tracking, action, address.number);
	if (address.kind == TRACKED_RECORD && action->size >= tracking->word)
		return load_from_record(tracking, address);
	if (address.kind == TRACKED_RETURN)
		routine__note(tracking->routine, RETURN_READ);
	if (is_address(tracking, address))
		return load_from_file(tracking, address.number, action->size);
	return address.kind == TRACKED_NEAR ? address : unknown;
}

static bool has_return_near(const struct tracker *tracker, s64 offset, u64 distance)
{
	for (size_t i = 0; i < tracker->nr_slots; i++) {
		if (tracker->slots[i].value.kind == TRACKED_RETURN &&
		    (u64)tracker->slots[i].offset - offset + distance <= 2 * distance)
			return true;
	}
	return false;
}

static bool is_worth_a_slot(const struct tracker *tracker, const struct tracking *tracking,
			    struct tracked value)
{
	return value.kind == TRACKED_RETURN || value.kind == TRACKED_RECORD ||
	       (value.kind == TRACKED_STACK && has_return_near(tracker, value.number, tracking->word));
}

static void store_in_frame(struct tracker *tracker, const struct tracking *tracking, s64 offset, u32 size,
			   struct tracked value)
{
	for (size_t i = tracker->nr_slots; i--;) {
		if (!overlaps(tracking, &tracker->slots[i], offset, size))
			continue;
		if (tracker->slots[i].value.kind == TRACKED_RETURN && value.kind != TRACKED_RETURN)
			routine__note(tracking->routine, RETURN_READ);
		drop_slot(tracker, i);
	}
	/* GCC starts a realigned frame with a copy, so that it looks like any other. */
	if (value.kind == TRACKED_RETURN && offset != REALIGNED_STACK - tracking->word)
		tracker->has_copy |= has_return_near(tracker, offset, -VAGUE_STACK * 2);
	if (!is_worth_a_slot(tracker, tracking, value))
		return;
	if (tracker->nr_slots < MAX_TRACKED_SLOTS)
		add_slot(tracker, offset, value);
	else if (value.kind != TRACKED_STACK)
		routine__note(tracking->routine, RETURN_UNKNOWN);
}

static void store(struct tracker *tracker, const struct tracking *tracking, const struct action *action,
		  struct tracked address)
{
	struct tracked value = tracker->registers[action->reg];
	bool is_whole = action->size == tracking->word;

	if (address.kind == TRACKED_STACK)
		store_in_frame(tracker, tracking, address.number, action->size, is_whole ? value : unknown);
	if (value.kind == TRACKED_RETURN && (address.kind != TRACKED_STACK || !is_whole))
		routine__note(tracking->routine, RETURN_READ);
	if (tracking->forgets_saved && value.kind >= TRACKED_RETURN &&
	    address.kind == TRACKED_STACK &&
	    tracker__slot(tracker, address.number).kind == value.kind)
		tracker__put(tracker, action->reg, unknown);
	/* Once saved, the register is the routine's own, even on a path that has yet to set it. */
	tracker__forget(tracker, tracker->inherited & REGISTER_BIT(action->reg));
}

static struct tracked insert(struct tracked value, const struct action *action)
{
	if (value.kind != TRACKED_NUMBER)
		return unknown;
	value.number = (value.number & ~(0xffffULL << action->size)) | (u64)action->number << action->size;
	return value;
}

static void act(struct tracker *tracker, struct tracking *tracking, const struct action *action)
{
	bool inherited = tracker->inherited & REGISTER_BIT(action->base);
	struct tracked value = action->kind == ACTION_INSERT ?
			       insert(tracker->registers[action->reg], action) :
			       sum_of(tracker, tracking, action);

	if (action->kind == ACTION_STORE) {
		store(tracker, tracking, action, value);
		return;
	}
	if (action->kind == ACTION_LOAD)
		value = load(tracker, tracking, action, value);
	/* Only code that is returned to, as at a coroutine's end, is handed its stack like this. */
	else if (inherited && action->reg == tracking->isa->sp && !tracker__depth(tracker, tracking))
		routine__note(tracking->routine, RETURN_ABSENT);
	set(tracker, tracking, action->reg, value);
	if (action->reg < EFFECT_ADDRESS || (action->reg == EFFECT_ADDRESS && action->base == EFFECT_ZERO))
		note_address(tracking, value);
	if (inherited && (action->kind == ACTION_LOAD || action->reg == EFFECT_TARGET))
		tracking->uses_inherited = true;
	else if (inherited && action->reg != EFFECT_OTHER)
		tracker->inherited |= REGISTER_BIT(action->reg);
}

/* Of what is worked out in an unknown way from a frame record, any part may be that record. */
static struct tracked mix(struct tracker *tracker, const struct tracking *tracking, u32 reads)
{
	u32 sp = BIT(tracking->isa->sp), records = tracker__holders(tracker, reads, TRACKED_RECORD);
	u32 limits = reads & sp ? tracker__holders(tracker, reads & ~sp, TRACKED_STACK) : 0;

	if (tracker__holders(tracker, reads, TRACKED_RETURN))
		routine__note(tracking->routine, RETURN_READ);
	if (limits)
		tracker->limit = tracker->registers[__builtin_ctz(limits)];
	records &= ~tracker->inherited;
	return records && !tracking->is_lent ? tracker->registers[__builtin_ctz(records)] : unknown;
}

void tracker__apply(struct tracker *tracker, struct tracking *tracking, const struct effects *effects)
{
	struct tracked mixed = effects->reads ? mix(tracker, tracking, effects->reads) : unknown;

	tracking->literal_size = 0;
	if (effects->nr_cases) {
		tracker->bounded = effects->reads;
		tracker->nr_cases = effects->nr_cases;
	}
	for (size_t i = 0; i < effects->nr_actions; i++)
		act(tracker, tracking, &effects->actions[i]);
	for (u32 left = effects->writes; left; left &= left - 1)
		set(tracker, tracking, __builtin_ctz(left), mixed);
}

bool tracker__is_affected(const struct tracker *tracker, const struct tracking *tracking,
			  const struct effects *effects)
{
	u64 written = effects->writes;

	for (size_t i = 0; i < effects->nr_actions; i++) {
		if (effects->actions[i].kind != ACTION_STORE)
			written |= REGISTER_BIT(effects->actions[i].reg);
	}
	return written & BIT(tracking->isa->sp) || tracker__holders(tracker, written, TRACKED_RETURN) ||
	       tracker__holders(tracker, written, TRACKED_RECORD);
}

u32 tracker__signature(const struct tracker *tracker, const struct tracking *tracking)
{
	s64 depth = tracker__depth(tracker, tracking);

	return 2 * (u32)(is_exact_depth(depth) ? depth : VAGUE_STACK) + tracker->has_copy +
	       tracker->weight;
}
