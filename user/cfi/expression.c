// SPDX-License-Identifier: GPL-2.0
#include "cfi/expression.h"

/* How many literals, and how many registers, have an opcode of their own. */
#define SHORT_FORMS 32

void expression__op(struct bytes *expression, u8 op)
{
	bytes__number(expression, op, 1);
}

void expression__constant(struct bytes *expression, u64 value)
{
	if (value < SHORT_FORMS) {
		expression__op(expression, DW_OP_lit0 + value);
		return;
	}
	expression__op(expression, DW_OP_constu);
	bytes__uleb(expression, value);
}

void expression__register(struct bytes *expression, u32 reg, s64 offset)
{
	if (reg < SHORT_FORMS) {
		expression__op(expression, DW_OP_breg0 + reg);
	} else {
		expression__op(expression, DW_OP_bregx);
		bytes__uleb(expression, reg);
	}
	bytes__sleb(expression, offset);
}

void expression__apply(struct bytes *expression, u8 op, u64 value)
{
	expression__constant(expression, value);
	expression__op(expression, op);
}

size_t expression__skip_if(struct bytes *expression)
{
	expression__op(expression, DW_OP_bra);
	return bytes__number(expression, 0, sizeof(u16));
}

void expression__label(struct bytes *expression, size_t skip)
{
	bytes__set(expression, skip, expression->size - skip - sizeof(u16), sizeof(u16));
}

void expression__repeat_if(struct bytes *expression, size_t start)
{
	size_t skip = expression__skip_if(expression);

	bytes__set(expression, skip, (u16)(start - expression->size), sizeof(u16));
}
