/* SPDX-License-Identifier: GPL-2.0 */
/* Turns --depth, --beneath, --thread, --args and --when into what abi/selection.h describes. */
#ifndef PLAN_SELECTION_H
#define PLAN_SELECTION_H

#include "abi/selection.h"
#include "filter/condition.h"
#include "plan/plan.h"

struct value_request {
	struct filter functions;
	char *glob;
	const char *types;	/* for signature__parse(). With neither list, it is all arguments; */
	const char *names;	/* with both, the text reads either way. See plan/values.h. */
	bool has_errno;
};

struct condition_request {
	struct condition condition;
	enum condition_use use;
	struct filter functions;
	bool has_served;	/* some function has got it */
	bool is_in_force;	/* and is hooked as it needs */
};

struct selection_options {
	u32 depth;
	struct filter beneath;
	const char **threads;	/* IDs, or patterns for names */
	size_t nr_threads;
	struct value_request *values;
	size_t nr_values;
	struct condition_request *conditions;
	size_t nr_conditions;
	bool has_when;
	bool waits_for_exits;	/* some condition of --when does */
};

static inline bool selection__drops_calls(const struct selection_options *options)
{
	return options->depth || options->beneath.nr_include || options->nr_threads ||
	       options->has_when;
}

static inline bool selection__is_used(const struct selection_options *options)
{
	return selection__drops_calls(options) || options->nr_values || options->nr_conditions;
}

/* Whether @pattern, of --thread, matches a thread of @pid. */
bool selection__names_thread(const char *pattern, pid_t pid);

/*
 * Reports the first pattern of --beneath, --args or a condition that has matched in none of the
 * @plans, and why.
 */
int selection__check_matched(const struct selection_options *options,
			     const struct plan *const *plans, size_t count);
int selection__check_pattern(const struct filter *filter, const char *option,
			     const struct plan *plan);

/* Makes one, if it has none. */
struct rule *hook__rule(struct hook *hook);

/* Sets &fetches.is_plain in both halves of @rule. */
void hook__mark_plain_values(const struct hook *hook, struct rule *rule);

/* Refuses more rules, or more steps for their values, than a selection can hold. */
int selection__check_room(const struct plan *plan);

/* Returns the index at which @selection has them, or -E2BIG. */
int selection__add_steps(struct selection *selection, const u32 *steps, u32 count);

/* Once it is known which functions have exits. Sets &plan.selection. */
int selection__choose_calls(struct plan *plan, struct selection_options *options, bool must_match);

/* The same for a late plan; and once that is hooked, false if some of its rules are not in force. */
void selection__choose_late_calls(struct plan *plan, struct selection_options *options);
bool selection__extend(struct plan *plan, const struct runtime *runtime);

/* Once they have their IDs. */
void selection__compose(const struct plan *plan, struct selection *selection);

void selection_options__free(struct selection_options *options);

#endif
