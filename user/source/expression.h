/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows an expression to the place of what it names:
 *
 *   expression = ["*"] name {("->" | ".") field | "[" number "]"} ["[:" length "]"]
 *   length     = number | an expression with no length
 *
 * A name is that of an argument, argN, or "ret". In a method it may be a field of *this.
 */
#ifndef SOURCE_EXPRESSION_H
#define SOURCE_EXPRESSION_H

#include "source/signature.h"

#define MAX_VALUE_STEPS	40

/* Where an object is, once its steps have run. */
struct spot {
	const struct type *type;
	const struct place *place;	/* or NULL: it is in memory, from the accumulator on */
	u64 first_bit;
	u32 width;			/* 0 unless it is a bit-field */
	bool reads_memory;
	bool is_of_result;		/* so its steps are for the exit */
	bool is_out_of_reach;		/* no steps lead there; any that it has mean nothing */
	u32 nr_steps;
	u32 steps[MAX_VALUE_STEPS];
};

void spot__init(struct spot *spot, const struct parameter *parameter);
void spot__add_step(struct spot *spot, enum fetch_op op, u32 operand);

/* Gets the scalar into the accumulator, and returns its bit range there. */
u32 spot__load(struct spot *spot);

/* Gets its address there. */
void spot__take_address(struct spot *spot);

/* Each goes on from a pointer, a structure or an array to what that leads to. */
void spot__follow(struct spot *spot);
void spot__enter_member(struct spot *spot, const struct type_member *member);
void spot__enter_element(struct spot *spot, u64 index);

/* How many bytes at @text are an expression, by syntax alone; 0 if none. */
size_t expression__length(const char *text);

/*
 * Moves @text past an expression, but for any length. Returns NULL, or the problem, to be freed;
 * @text is then where that lies.
 */
char *expression__follow(const struct signature *signature, const char **text, struct spot *spot);

/* The argument that is called by the @length bytes at @name, or NULL. */
const struct parameter *signature__argument(const struct signature *signature, const char *name,
					    size_t length);

#endif
