// SPDX-License-Identifier: GPL-2.0
/*
 * Follows those values through registers, the function's own stack and a few direct calls. Each
 * instruction counts only for the first path that comes to it, so a use may be missed.
 */
#include "arch/syscalls.h"
#include "sites/context-uses.h"
#include "sites/walk.h"
#include "util/alloc.h"

#define MAX_SPILLS	8
#define MAX_STEPS	2000
#define MAX_CALLS	4

enum origin { FROM_ELSEWHERE, FROM_STACK, FROM_SIGNAL, FROM_CONTEXT, FROM_PC };

/* One of those, plus an offset. */
struct derived {
	enum origin origin;
	s64 offset;
};

struct context_path {
	u64 address;		/* with any Thumb bit */
	u8 if_then;
	struct derived registers[EFFECT_REGISTERS];
	struct { s64 slot; struct derived value; } spills[MAX_SPILLS];
	unsigned int nr_spills;
};

struct context_search {
	const struct image *image;
	const struct arch *arch;
	u32 pc_offset;
	unsigned int steps;
	u32 uses;
};

static struct derived sum_of(const struct context_path *path, const struct action *action)
{
	struct derived base = path->registers[action->base];

	/* Code is often read at some distance from the program counter. */
	if (action->index != EFFECT_ZERO)
		return (struct derived){ base.origin == FROM_PC ? FROM_PC : FROM_ELSEWHERE, 0 };
	return (struct derived){ base.origin, base.offset + action->number };
}

static struct derived load(struct context_search *search, const struct context_path *path,
			   struct derived address)
{
	if (address.origin == FROM_CONTEXT && address.offset == search->pc_offset) {
		search->uses |= READS_PC;
		return (struct derived){ FROM_PC, 0 };
	}
	search->uses |= address.origin == FROM_PC ? READS_CODE : 0;
	for (unsigned int i = path->nr_spills; address.origin == FROM_STACK && i--;) {
		if (path->spills[i].slot == address.offset)
			return path->spills[i].value;
	}
	return (struct derived){};
}

static void spill(struct context_path *path, s64 slot, struct derived value)
{
	unsigned int i = 0;

	while (i < path->nr_spills && path->spills[i].slot != slot)
		i++;
	if (i == MAX_SPILLS || (i == path->nr_spills && value.origin < FROM_SIGNAL))
		return;
	path->nr_spills += i == path->nr_spills;
	path->spills[i].slot = slot;
	path->spills[i].value = value;
}

static void apply(struct context_search *search, struct context_path *path,
		  const struct effects *effects)
{
	for (size_t i = 0; i < effects->nr_actions; i++) {
		const struct action *action = &effects->actions[i];
		struct derived sum = sum_of(path, action), result = {};

		if (action->kind >= ACTION_LOAD && sum.origin == FROM_SIGNAL)
			search->uses |= IS_NO_HANDLER;
		if (action->kind == ACTION_STORE) {
			if (sum.origin == FROM_STACK)
				spill(path, sum.offset, path->registers[action->reg]);
			continue;
		}
		if (action->kind == ACTION_ADD)
			result = sum;
		else if (action->kind == ACTION_LOAD)
			result = load(search, path, sum);
		if (action->reg != EFFECT_OTHER)
			path->registers[action->reg] = result;
	}
	for (u32 written = effects->writes; written; written &= written - 1)
		path->registers[__builtin_ctz(written)] = (struct derived){};
}

/* Whether the context or the program counter is in one of the @registers, or in a spill. */
static bool holds_context(const struct context_path *path, u32 registers, unsigned int nr_spills)
{
	for (; registers; registers &= registers - 1) {
		if (path->registers[__builtin_ctz(registers)].origin >= FROM_CONTEXT)
			return true;
	}
	while (nr_spills && path->spills[nr_spills - 1].value.origin < FROM_CONTEXT)
		nr_spills--;
	return nr_spills;
}

static struct derived follow(struct context_search *search, struct context_path first,
			     unsigned int calls);

/* NOLINTNEXTLINE(misc-no-recursion) */
static void pass_call(struct context_search *search, struct context_path *path, u64 target,
		      unsigned int calls)
{
	const struct effects_decoder *isa = search->arch->effects;
	struct context_path callee = { .address = target };
	struct derived result = {};

	for (u32 passed = isa->arguments; passed; passed &= passed - 1)
		callee.registers[__builtin_ctz(passed)] = path->registers[__builtin_ctz(passed)];
	if (target && calls && holds_context(path, isa->arguments, 0))
		result = follow(search, callee, calls - 1);
	for (u32 changed = isa->scratch; changed; changed &= changed - 1)
		path->registers[__builtin_ctz(changed)] = (struct derived){};
	path->registers[search->arch->syscalls->result] = result;
}

/* Of a direct jump or call, or 0. */
static u64 target_of(const struct effects *effects)
{
	for (size_t i = 0; effects->direct && i < effects->nr_actions; i++) {
		if (effects->actions[i].reg == EFFECT_TARGET)
			return effects->actions[i].number;
	}
	return 0;
}

/* Returns what the function may return. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static struct derived follow(struct context_search *search, struct context_path first,
			     unsigned int calls)
{
	const struct effects_decoder *isa = search->arch->effects;
	struct context_path *pending = NULL;
	struct derived result = {};
	struct map seen = {};
	size_t count = 0;

	for (size_t i = 0; i < EFFECT_REGISTERS; i++) {
		if (first.registers[i].origin == FROM_STACK)
			first.registers[i] = (struct derived){};
	}
	first.registers[isa->sp].origin = FROM_STACK;
	*array_append(pending, count) = first;
	while (count && search->steps++ < MAX_STEPS && !(search->uses & IS_NO_HANDLER)) {
		struct context_path *path = &pending[count - 1];
		bool thumb = image__thumb_bit(search->image, path->address), goes_on;
		struct code code = image__code(search->image, path->address - thumb, thumb);
		struct effects effects;
		size_t size = effects__decode(&effects, isa, code, path->if_then);

		if (!size || map__get(&seen, path->address)->number++ ||
		    !holds_context(path, ~0U, path->nr_spills)) {
			count--;
			continue;
		}
		apply(search, path, &effects);
		path->address += size;
		path->if_then = effects.if_then;
		if (effects.passage == PASS_CALL)
			pass_call(search, path, target_of(&effects), calls);
		if (effects.passage == PASS_RETURN &&
		    path->registers[search->arch->syscalls->result].origin >= FROM_CONTEXT)
			result = path->registers[search->arch->syscalls->result];
		goes_on = effects.passage == PASS_ON || effects.passage == PASS_CALL ||
			  effects.passage == PASS_BRANCH || effects.condition != EFFECT_ALWAYS;
		first = *path;
		count -= !goes_on;
		first.address = effects.passage == PASS_CALL ? 0 : target_of(&effects);
		if (first.address)
			*array_append(pending, count) = first;
	}
	map__clear(&seen);
	free(pending);
	return result;
}

u32 image__context_uses(const struct image *image, u64 address, u32 pc_offset)
{
	struct context_search search = { image, image__arch(image), .pc_offset = pc_offset };
	struct context_path path = { .address = address };

	if (!search.arch->effects->decode)
		return 0;
	path.registers[search.arch->syscalls->first_argument].origin = FROM_SIGNAL;
	path.registers[search.arch->syscalls->third_argument].origin = FROM_CONTEXT;
	follow(&search, path, MAX_CALLS);
	return search.uses;
}
