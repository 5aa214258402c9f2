/* SPDX-License-Identifier: GPL-2.0 */
/* Builds programs for DWARF's stack machine. */
#ifndef CFI_EXPRESSION_H
#define CFI_EXPRESSION_H

#include "cfi/bytes.h"
#include "cfi/dwarf.h"

/* A DW_OP_* that has no operand. */
void expression__op(struct bytes *expression, u8 op);

/* These push a value. */
void expression__constant(struct bytes *expression, u64 value);
void expression__register(struct bytes *expression, u32 reg, s64 offset);

/* Replaces the top of the stack, X, by "X @op @value". */
void expression__apply(struct bytes *expression, u8 op, u64 value);

/* Pops a value and, unless it is 0, skips to the expression__label() that is given the result. */
size_t expression__skip_if(struct bytes *expression);
void expression__label(struct bytes *expression, size_t skip);

/* The same, back to where the expression had the size @start. */
void expression__repeat_if(struct bytes *expression, size_t start);

#endif
