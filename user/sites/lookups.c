// SPDX-License-Identifier: GPL-2.0
/*
 * Code is read straight through, keeping the registers that are set to constants. That is enough to
 * put together an address or a number that takes several instructions.
 */
#include <elf.h>

#include "arch/effects.h"
#include "sites/lookups.h"
#include "sites/private.h"
#include "sites/stretch.h"

/* The search for tables is in the file that the linker puts after that of the stack walker. */
#define MAX_FUNCTIONS_AFTER_WALKER	64
#define MAX_STEPS_TO_READ		24

struct constants {
	struct code_stretch stretch;
	size_t next;
	u64 values[EFFECT_REGISTERS];
	u64 known;		/* a bit for each of those */
	u64 touched;		/* the address that the last instruction has loaded from, or 0 */
};

static void constants__begin(struct constants *code, const struct outline *outline, u64 function)
{
	*code = (struct constants){};
	stretch__init(&code->stretch, outline, function, false);
	if (code->stretch.is_function && code->stretch.code.address == function)
		stretch__decode(&code->stretch, outline);
}

static void apply(struct constants *code, const struct action *action)
{
	u64 fixed = REGISTER_BIT(EFFECT_ZERO) | REGISTER_BIT(EFFECT_ORIGIN);
	u64 needed = REGISTER_BIT(action->base) | REGISTER_BIT(action->index);
	bool is_known = ((code->known | fixed) & needed) == needed;
	u64 value = code->values[action->base];

	if (action->kind == ACTION_INSERT)
		value = (value & ~(0xffffULL << action->size)) |
			(u64)action->number << action->size;
	else
		value += code->values[action->index] + action->number;
	if (action->kind == ACTION_LOAD && is_known)
		code->touched = value;
	if (action->kind == ACTION_STORE || action->reg > EFFECT_TARGET)
		return;
	code->values[action->reg] = value;
	code->known &= ~REGISTER_BIT(action->reg);
	if (is_known && (action->kind == ACTION_ADD || action->kind == ACTION_INSERT))
		code->known |= REGISTER_BIT(action->reg);
}

/* The next instruction, or NULL. After a call, the registers are still those that it was given. */
static const struct move *constants__step(struct constants *code)
{
	const struct move *move = &code->stretch.moves[code->next];
	struct effects effects;

	if (code->next == code->stretch.count)
		return NULL;
	if (code->next++ && move__is_final(move - 1))
		code->known = 0;
	code->touched = move->accessed ? move->target : 0;
	stretch__effects(&code->stretch, move, &effects);
	for (size_t i = 0; i < effects.nr_actions; i++)
		apply(code, &effects.actions[i]);
	code->known &= ~effects.writes;
	return move;
}

bool mentions_table_header(const struct outline *outline, u64 function)
{
	static const u8 number[] = { 0x50, 0xe5, 0x74, 0x64 };
	const struct unwind_entry *frame = outline__frame_at(outline, function);
	struct constants code;
	bool found;

	if (!frame || frame->address != function)
		return false;
	constants__begin(&code, outline, function);
	found = memmem(code.stretch.code.bytes, code.stretch.code.size, number,
		       sizeof(number));
	while (!found && constants__step(&code)) {
		for (unsigned int reg = 0; reg < EFFECT_ADDRESS; reg++)
			found |= (code.known & REGISTER_BIT(reg)) &&
				 code.values[reg] == PT_GNU_EH_FRAME;
	}
	stretch__free(&code.stretch);
	return found;
}

typedef bool (*call_test)(const struct outline *outline, const struct constants *caller, u64 callee,
			  struct extent data);

/* The first function that libgcc calls in a way that passes @test, or 0. */
static u64 find_callee(const struct outline *outline, u64 walker, call_test test,
		       struct extent data)
{
	size_t first = frames__up_to(&outline->frames, walker);
	size_t end = min(first + MAX_FUNCTIONS_AFTER_WALKER, outline->frames.count);
	u64 found = 0;

	for (size_t i = first; i < end && !found && image__arch(outline->image)->effects->decode;
	     i++) {
		const struct move *move;
		struct constants code;

		constants__begin(&code, outline, outline->frames.frames[i].address);
		while (!found && (move = constants__step(&code))) {
			if (move->kind == MOVE_CALL && test(outline, &code, move->target, data))
				found = move->target;
		}
		stretch__free(&code.stretch);
	}
	return found;
}

/* No other function is given one that looks for PT_GNU_EH_FRAME. */
static bool passes_searcher(const struct outline *outline, const struct constants *caller,
			    u64 callee __maybe_unused, struct extent data __maybe_unused)
{
	u64 arguments = caller->known & caller->stretch.arch->effects->arguments;

	for (unsigned int reg = 0; reg < EFFECT_ADDRESS; reg++) {
		if ((arguments & REGISTER_BIT(reg)) &&
		    mentions_table_header(outline, caller->values[reg]))
			return true;
	}
	return false;
}

u64 libgcc__iterate_phdr(const struct outline *outline, u64 walker)
{
	return find_callee(outline, walker, passes_searcher, (struct extent){});
}

static bool reads_early(const struct outline *outline, const struct constants *caller __maybe_unused,
			u64 callee, struct extent data)
{
	struct constants code;
	bool found = false;

	constants__begin(&code, outline, callee);
	while (!found && code.next < MAX_STEPS_TO_READ && constants__step(&code))
		found = extent__holds(data, code.touched);
	stretch__free(&code.stretch);
	return found;
}

bool libgcc__calls_reader_of(const struct image *image, u64 walker, struct extent data)
{
	struct outline outline;
	bool found;

	outline__init(&outline, image);
	found = find_callee(&outline, walker, reads_early, data);
	outline__free(&outline);
	return found;
}
