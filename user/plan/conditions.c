// SPDX-License-Identifier: GPL-2.0
#include "plan/condition-code.h"
#include "plan/conditions.h"
#include "plan/values.h"
#include "util/alloc.h"
#include "util/log.h"

char *condition_request__parse(struct condition_request *request, enum condition_use use,
			       const char *text)
{
	char *mistake = condition__parse(&request->condition, use == FOR_WHEN ? "--when" :
					 "--trigger",
					 text);

	request->use = use;
	filter__include(&request->functions, request->condition.glob);
	return mistake;
}

void condition_request__free(struct condition_request *request)
{
	filter__free(&request->functions);
	condition__free(&request->condition);
}

static char *add_code(struct hook *hook, enum condition_use use, struct bound_condition *bound)
{
	const char *obstacle = condition__names_values(bound->condition) ? hook__want_values(hook) :
			       NULL;
	struct condition_code *code;

	if (obstacle)
		return str_format("no values can be read: %s", obstacle);
	code = hook->conditions[use] ?: zalloc(1, sizeof(*code));
	if (bound_condition__add(bound, hook->values, code)) {
		hook->conditions[use] = code;
		return NULL;
	}
	if (!hook->conditions[use])
		condition_code__free(code);
	return str_format("a call may have %u values, and its conditions some 200 comparisons",
			  MAX_ARGUMENTS);
}

/* Returns NULL, or why @hook cannot have the condition, to be freed; and @where that lies. */
static char *apply(struct hook *hook, const struct plan *plan, struct prototype_cache *cache,
		   struct selection_options *options, const struct condition_request *request,
		   const char **where)
{
	const struct condition *condition = &request->condition;
	struct signature *signature = NULL;
	struct bound_condition *bound;
	const char *obstacle;
	char *problem;

	*where = condition->body;
	if (condition__names_values(condition)) {
		signature = hook__signature(hook, plan, cache, options, &obstacle);
		if (!signature)
			return str_format("no values can be read: %s\n"
					  "build with -g, use --sysroot or --hooks, or give the types with --args, and name arg1, arg2 and so on",
					  obstacle);
	}
	bound = zalloc(1, sizeof(*bound));
	problem = condition__bind(bound, condition, signature, where);
	if (!problem) {
		*where = condition->body;
		problem = add_code(hook, request->use, bound);
	}
	bound_condition__free(bound);
	free(bound);
	signature__free(signature);
	return problem;
}

/* It is then traced like a function that the option does not name. */
static void note_unsuited(struct hook *hook, const struct condition *condition, const char *problem)
{
	free(hook->condition_problem);
	hook->condition_problem = str_format("%s '%s': %s", condition->option, condition->text,
					     problem);
}

/* A mistake is a condition that suits no function. A later library's is no reason to stop. */
static int serve_request(struct plan *plan, struct selection_options *options,
			 struct condition_request *request)
{
	struct prototype_cache cache = {};
	char *mistake = NULL;
	size_t served = 0;
	int err = 0;

	for_each_hook(hook, plan) {
		const char *where;
		char *problem;

		if ((served > MAX_RULES && !plan->late) ||
		    !filter__selects(&request->functions, hook->function))
			continue;
		problem = apply(hook, plan, &cache, options, request, &where);
		served += !problem;
		if (problem && !mistake) {
			char *text = str_format("in '%s', %s", hook__label(hook), problem);

			mistake = condition__mistake(&request->condition, where, text);
			free(text);
		}
		if (problem)
			note_unsuited(hook, &request->condition, problem);
		free(problem);
	}
	prototype_cache__close(&cache);
	request->has_served |= served;
	if (mistake && !request->has_served && !plan->late)
		err = log_error(EINVAL, "%s", mistake);
	free(mistake);
	return err;
}

int plan__choose_conditions(struct plan *plan, struct selection_options *options)
{
	int err = 0;

	for (size_t i = 0; i < options->nr_conditions && !err; i++)
		err = serve_request(plan, options, &options->conditions[i]);
	return err;
}

static int settle_request(struct plan *plan, struct condition_request *request)
{
	const struct condition *condition = &request->condition;
	struct hook *refused = NULL;

	for_each_hook(hook, plan) {
		if (!hook->conditions[request->use] ||
		    !filter__selects(&request->functions, hook->function))
			continue;
		if (!hook__is_entry_only(hook) ||
		    (request->use == FOR_WHEN && !condition->needs_exit)) {
			request->is_in_force = true;
			continue;
		}
		note_unsuited(hook, condition,
			      "it needs to see returns, and only entries are traced");
		refused = refused ?: hook;
	}
	if (!refused || request->is_in_force || plan->late)
		return 0;
	return log_error(EINVAL, "%s: '%s' needs to see returns, and only the entries of '%s' can be traced: %s",
			 condition->option, condition->text, hook__label(refused),
			 hook__exit_problem(refused) ?: "--entry-only is given");
}

int plan__settle_conditions(struct plan *plan, struct selection_options *options)
{
	int err = 0;

	for (size_t i = 0; i < options->nr_conditions && !err; i++)
		err = settle_request(plan, &options->conditions[i]);
	for_each_hook(hook, plan) {
		for (int use = 0; use < NR_CONDITION_USES; use++) {
			struct condition_code *code = hook->conditions[use];

			if (code && hook->values) {
				code->nr_values[SUBJECT_ARGUMENT] = hook->values->nr_arguments;
				code->nr_values[SUBJECT_RESULT] = hook->values->nr_results;
			}
		}
		/* With --beneath, it is that which says where to begin. */
		if (hook->conditions[FOR_WHEN])
			hook__rule(hook)->is_root |= !options->beneath.nr_include;
	}
	return err;
}
