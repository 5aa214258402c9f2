/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a condition for one function, whose types say what its names and constants mean. */
#ifndef PLAN_CONDITION_CODE_H
#define PLAN_CONDITION_CODE_H

#include "filter/condition.h"
#include "filter/verdict.h"
#include "source/value.h"

struct bound_term {
	struct call_value value;	/* empty for the duration */
	struct value_test test;		/* without its place and its jumps */
	u8 glob[MAX_GLOB_LENGTH];
};

struct bound_condition {
	const struct condition *condition;
	struct bound_term terms[MAX_TERMS];
	struct call_value result;	/* empty unless errno is named, which goes with it */
};

/* False if it names only the duration, and so needs no signature. */
bool condition__names_values(const struct condition *condition);

/*
 * Returns NULL, or a problem to be freed, which lies at @where in the text. Free @bound in
 * either case.
 */
char *condition__bind(struct bound_condition *bound, const struct condition *condition,
		      const struct signature *signature, const char **where);
void bound_condition__free(struct bound_condition *bound);

/*
 * Adds its values to @values, and itself to @code as one more way to hold. False for lack of
 * room.
 */
bool bound_condition__add(struct bound_condition *bound, struct value_set *values,
			  struct condition_code *code);

#endif
