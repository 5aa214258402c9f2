// SPDX-License-Identifier: GPL-2.0
#include "arch/calling.h"
#include "runtime/selection.h"

/* What the arguments so far have taken. */
struct allocation {
	const struct calling *calling;
	bool has_floats;
	u32 free_floats;	/* a bit for each word */
	u8 registers;
	u8 stack;
};

static unsigned int words_in(const struct parameter *parameter)
{
	return parameter->size > sizeof(long) ? 2 : 1;
}

static struct place place_at(u8 source, unsigned int words)
{
	return (struct place){ source, words == 2 ? source + 1 : SOURCE_NONE };
}

static struct place take_stack(struct allocation *taken, unsigned int words)
{
	u8 first = taken->calling->aligns_pairs ? ALIGN(taken->stack, words) : taken->stack;

	taken->stack = first + words;
	return place_at(SOURCE_STACK + taken->calling->stack_start + first, words);
}

/* On ARM a float fills the hole before a double, until one has gone to the stack. */
static struct place take_float(struct allocation *taken, unsigned int words)
{
	for (unsigned int i = 0; i < taken->calling->nr_floats; i += words) {
		u32 mask = (BIT(words) - 1) << i;

		if ((taken->free_floats & mask) != mask)
			continue;
		taken->free_floats &= ~mask;
		return place_at(SOURCE_FLOAT + i, words);
	}
	taken->free_floats = 0;
	return take_stack(taken, words);
}

/* On Nios II a pair may have one word in the last register, and the other on the stack. */
static struct place take_integer(struct allocation *taken, unsigned int words)
{
	u8 first = taken->calling->aligns_pairs ? ALIGN(taken->registers, words) : taken->registers;
	struct place place = place_at(SOURCE_REGISTER + first, words);

	taken->registers = min(first + words, (unsigned int)taken->calling->nr_registers);
	if (first >= taken->calling->nr_registers)
		return take_stack(taken, words);
	if (first + words > taken->calling->nr_registers)
		place.high = take_stack(taken, 1).low;
	return place;
}

static bool is_in_floats(const struct allocation *taken, const struct parameter *parameter)
{
	return parameter->kind == TRACE_VALUE_FLOAT && taken->has_floats;
}

/* False if it is not known whether the arguments start with a pointer to it. */
static bool place_result(struct allocation *taken, const struct parameter *result, struct place *place)
{
	u8 limit = taken->calling->result_bytes;

	if (result->kind == TRACE_VALUE_UNREAD && limit) {
		taken->registers = result->size > limit;
		return result->only_integers && (result->size > limit || result->is_plain);
	}
	if (result->kind != TRACE_VALUE_UNREAD && result->kind != TRACE_VALUE_NONE)
		*place = place_at(is_in_floats(taken, result) ? SOURCE_FLOAT : SOURCE_REGISTER,
				  words_in(result));
	return true;
}

void calling__place(const struct calling *calling, u32 elf_flags, struct signature *signature,
		    struct rule *rule)
{
	/* A convention that has a choice makes the other one for variadic functions. */
	struct allocation taken = {
		.calling = calling,
		.has_floats = calling->floats_flag ?
			      (elf_flags & calling->floats_flag) && !signature->is_variadic :
			      calling->nr_floats,
		.free_floats = ~0U,
	};
	bool known = place_result(&taken, &signature->result, &rule->result);

	rule->has_values = true;
	rule->nr_arguments = min(signature->nr_arguments, (size_t)MAX_ARGUMENTS);
	for (size_t i = 0; i < rule->nr_arguments; i++) {
		struct parameter *argument = &signature->arguments[i];

		known &= argument->kind != TRACE_VALUE_UNREAD &&
			 (i < MAX_ARGUMENTS - 1 || signature->nr_arguments == MAX_ARGUMENTS);
		if (!known)
			argument->kind = TRACE_VALUE_UNREAD;
		else if (is_in_floats(&taken, argument))
			rule->arguments[i] = take_float(&taken, words_in(argument));
		else
			rule->arguments[i] = take_integer(&taken, words_in(argument));
	}
}
