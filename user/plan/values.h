/* SPDX-License-Identifier: GPL-2.0 */
/* Turns --args into the values that each function records. */
#ifndef PLAN_VALUES_H
#define PLAN_VALUES_H

#include "plan/prototypes.h"
#include "plan/selection.h"
#include "source/value.h"

/*
 * Reads "GLOB", "GLOB@TYPES" or "GLOB@NAMES", and keeps @text. Returns a problem to free, or
 * NULL.
 */
char *value_request__parse(struct value_request *request, const char *text);

/* Keeps one file open at a time, so go through the hooks in order. A zeroed one has none. */
struct prototype_cache {
	const struct object *object;
	struct prototypes *prototypes;
};

void prototype_cache__close(struct prototype_cache *cache);

/*
 * The signature that --args goes by, whether or not it names @hook. Free it before the next use
 * of @cache. Returns NULL, and sets @problem, if there is none.
 */
struct signature *hook__signature(const struct hook *hook, const struct plan *plan,
				  struct prototype_cache *cache, struct selection_options *options,
				  const char **problem);

/* Gives it &hook.values and a rule, and a hook that sees the registers. Returns any obstacle. */
const char *hook__want_values(struct hook *hook);

/* Gives functions their values. That may change how they are hooked, so it comes first. */
int plan__choose_values(struct plan *plan, struct selection_options *options, bool must_match);

/* Once all values are chosen: sees to it that errno can be read, or says why not. */
void plan__provide_errno(struct plan *plan, const struct selection_options *options);

/* Whether some value lies in memory that a hook has to ask the kernel for. */
bool plan__reads_memory(const struct plan *plan);

#endif
