/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles conditions for a function that exists only as a list of types. */
#ifndef COMPILE_H
#define COMPILE_H

#include "plan/condition-code.h"
#include "util/alloc.h"

struct compiled {
	struct condition_code *code;	/* NULL if it was refused */
	struct value_set *values;
	char *problem;
};

static struct signature *placed_signature(const char *types)
{
	struct signature *signature = signature__parse(types, sizeof(u64));
	struct place place = { .words = { SOURCE_REGISTER }, .unit = sizeof(u64) };

	signature->result.place = place;
	for (size_t i = 0; i < signature->nr_arguments; i++, place.words[0]++)
		signature->arguments[i].place = place;
	return signature;
}

/* All arguments are among the values, in their order. */
static struct compiled compile(const char *types, const char *text)
{
	struct compiled compiled = { .values = zalloc(1, sizeof(struct value_set)) };
	struct bound_condition *bound = zalloc(1, sizeof(*bound));
	struct signature *signature = placed_signature(types);
	struct condition condition;
	const char *where;

	value_set__add_arguments(compiled.values, signature);
	value_set__add_results(compiled.values, signature);
	compiled.problem = condition__parse(&condition, "--when", text);
	if (!compiled.problem) {
		char *problem = condition__bind(bound, &condition, signature, &where);

		compiled.code = problem ? NULL : zalloc(1, sizeof(*compiled.code));
		if (problem)
			compiled.problem = condition__mistake(&condition, where, problem);
		else
			bound_condition__add(bound, compiled.values, compiled.code);
		bound_condition__free(bound);
		free(problem);
	}
	if (compiled.code) {
		compiled.code->nr_values[SUBJECT_ARGUMENT] = compiled.values->nr_arguments;
		compiled.code->nr_values[SUBJECT_RESULT] = compiled.values->nr_results;
	}
	condition__free(&condition);
	signature__free(signature);
	free(bound);
	return compiled;
}

static void compiled__free(struct compiled *compiled)
{
	condition_code__free(compiled->code);
	value_set__free(compiled->values);
	free(compiled->problem);
}

static unsigned int pick(unsigned int count)
{
	return random() % count;
}

#endif
