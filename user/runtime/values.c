// SPDX-License-Identifier: GPL-2.0
/* Reads arguments and results. The floating-point registers are as the program left them. */
#include "runtime/runtime.h"

#define FLOAT_IF(n) ({ if (index == (n)) value = machine_float_register(n); })
#define FOUR_FLOATS_IF(a, b, c, d) ({ FLOAT_IF(a); FLOAT_IF(b); FLOAT_IF(c); FLOAT_IF(d); })

static unsigned long float_register(unsigned int index)
{
	unsigned long value = 0;

	FOUR_FLOATS_IF(0, 1, 2, 3);
	FOUR_FLOATS_IF(4, 5, 6, 7);
	FOUR_FLOATS_IF(8, 9, 10, 11);
	FOUR_FLOATS_IF(12, 13, 14, 15);
	return value;
}

/* The user may have named more arguments than there are, and the stack may end before them. */
static unsigned long stack_word(unsigned long sp, unsigned int index)
{
	const unsigned long *word = (const unsigned long *)sp + index;
	bool readable = ((sp - 1) ^ (unsigned long)word) < SMALLEST_PAGE;
	u64 blocked;

	if (!readable) {
		block_signals(&blocked);
		readable = page_readable((unsigned long)word);
		restore_signals(&blocked);
	}
	return readable ? *word : 0;
}

static unsigned long read_word(u8 source, const unsigned long *registers, unsigned long sp)
{
	if (source >= SOURCE_STACK)
		return stack_word(sp, source - SOURCE_STACK);
	if (source >= SOURCE_FLOAT)
		return float_register(source - SOURCE_FLOAT);
	return source ? registers[source - SOURCE_REGISTER] : 0;
}

static void read_value(u32 *words, const struct place *place, const unsigned long *registers,
		       unsigned long sp)
{
	u64 low = read_word(READ_ONCE(place->low), registers, sp);

	words[0] = low;
	words[1] = WORD == 8 ? low >> 32 : read_word(READ_ONCE(place->high), registers, sp);
}

void values_put_arguments(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			  const unsigned long *registers, unsigned long sp)
{
	size_t count = min((size_t)READ_ONCE(rule->nr_arguments), (size_t)MAX_ARGUMENTS);
	u32 words[2 + 2 * MAX_ARGUMENTS];

	words[0] = NOTE(NOTE_ARGUMENTS, 1 + 2 * count);
	words[1] = rule->id;
	for (size_t i = 0; i < count; i++)
		read_value(&words[2 + 2 * i], &rule->arguments[i], registers, sp);
	ring_put_note(rt, lane, words);
}

void values_put_result(const struct runtime *rt, struct lane *lane, const unsigned long *registers)
{
	const struct selection *selection = selection_of(rt);
	const struct rule *rule = selection ? selection_rule(selection, lane->top->call) : NULL;
	u32 words[4];

	if (!rule || !rule->result.low || lane->dropping)
		return;
	words[0] = NOTE(NOTE_RESULT, 3);
	words[1] = rule->id;
	read_value(&words[2], &rule->result, registers, lane->top->sp);
	ring_put_note(rt, lane, words);
}
