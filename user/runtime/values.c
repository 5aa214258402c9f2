// SPDX-License-Identifier: GPL-2.0
/* Reads arguments and results. The floating-point registers are as the program left them. */
#include "abi/codec.h"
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

static u16 *put_value(u16 *next, const struct place *place, const unsigned long *registers,
		      unsigned long sp)
{
	u64 value = read_word(READ_ONCE(place->low), registers, sp);

	if (WORD == 4)
		value |= (u64)read_word(READ_ONCE(place->high), registers, sp) << 32;
	return put_quarters(next, value);
}

void values_put_arguments(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			  const unsigned long *registers, unsigned long sp)
{
	size_t count = min((size_t)READ_ONCE(rule->nr_arguments), (size_t)MAX_ARGUMENTS);
	u16 note[MAX_ARGUMENTS_BYTES / sizeof(u16)];
	u16 *next = put_values_note(note, NOTE_ARGUMENTS, rule->id, count);

	for (size_t i = 0; i < count; i++)
		next = put_value(next, &rule->arguments[i], registers, sp);
	ring_put_note(rt, lane, note);
}

void values_put_result(const struct runtime *rt, struct lane *lane, const unsigned long *registers)
{
	const struct selection *selection = selection_of(rt);
	const struct rule *rule = selection ? selection_rule(selection, lane->top->call) : NULL;
	u16 note[MAX_PUT_SIZE];

	if (!rule || !rule->result.low || lane->dropping)
		return;
	put_value(put_values_note(note, NOTE_RESULT, rule->id, 1), &rule->result, registers,
		  lane->top->sp);
	ring_put_note(rt, lane, note);
}
