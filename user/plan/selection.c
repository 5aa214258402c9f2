// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "filter/verdict.h"
#include "plan/conditions.h"
#include "plan/errno-place.h"
#include "plan/lasting-memory.h"
#include "plan/values.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "util/alloc.h"
#include "util/log.h"

struct rule *hook__rule(struct hook *hook)
{
	if (!hook->rule)
		hook->rule = zalloc(1, sizeof(*hook->rule));
	return hook->rule;
}

static bool is_in_register(const struct call_value *value)
{
	return value->nr_steps == 2 && step_op(value->steps[0]) == FETCH_PLACE &&
	       step_operand(value->steps[0]) - SOURCE_REGISTER < SOURCE_FLOAT - SOURCE_REGISTER &&
	       step_op(value->steps[1]) == FETCH_NUMBER;
}

static bool are_in_registers(const struct call_value *values, u32 count)
{
	while (count && is_in_register(&values[count - 1]))
		count--;
	return !count;
}

void hook__mark_plain_values(const struct hook *hook, struct rule *rule)
{
	const struct condition_code *code = hook->conditions[FOR_WHEN];
	const struct value_set *set = hook->values;

	rule->arguments.is_plain = set && are_in_registers(set->arguments, set->nr_arguments) &&
				   !(code && code->needs_arguments);
	rule->results.is_plain = set && are_in_registers(set->results, set->nr_results);
}

int selection__add_steps(struct selection *selection, const u32 *steps, u32 count)
{
	u32 first = selection->nr_steps;

	for (u32 i = 0; i + count <= first; i++) {
		if (!memcmp(selection->steps + i, steps, count * sizeof(*steps)))
			return (int)i;
	}
	if (count > MAX_STEPS - first)
		return -E2BIG;
	memcpy(selection->steps + first, steps, count * sizeof(*steps));
	selection->nr_steps += count;
	return (int)first;
}

static u32 text_limit(const struct call_value *values, u32 count)
{
	u32 nr_texts = 0;

	for (u32 i = 0; i < count; i++)
		nr_texts += value__is_text(&values[i]);
	return min(MAX_TEXTS / (nr_texts ?: 1), (u32)MAX_TEXT);
}

/* False if there is no room for their steps. */
static bool add_fetches(struct selection *selection, const struct call_value *values, u32 count,
			struct fetches *fetches)
{
	u32 steps[MAX_ARGUMENTS * MAX_VALUE_STEPS] = {}, nr_steps = 0;
	u32 limit = text_limit(values, count), text_bytes = 0;
	int first;

	*fetches = (struct fetches){ .count = count, .is_plain = fetches->is_plain };
	for (const struct call_value *value = values; value < values + count; value++) {
		u32 last = value->steps ? value->steps[value->nr_steps - 1] :
			   fetch_step(FETCH_NUMBER, 0);

		for (u32 i = 0; value->steps && i + 1 < value->nr_steps; i++)
			steps[nr_steps++] = value->steps[i];
		steps[nr_steps++] = step_op(last) == FETCH_TEXT || step_op(last) == FETCH_BYTES ?
				    fetch_step(step_op(last), limit) : last;
		text_bytes += value__is_text(value) ? limit : 0;
		fetches->may_fail |= value->reads_memory || value__is_text(value);
	}
	first = selection__add_steps(selection, steps, nr_steps);
	fetches->first = first;
	fetches->bytes = VALUES_NOTE_BYTES(count + fetches->may_fail,
					   text_bytes ? ALIGN(text_bytes + 1, 8) : 0);
	return first >= 0;
}

/* False if there is no room for it. */
static bool compose_rule(struct selection *selection, const struct hook *hook, struct rule *rule)
{
	const struct condition_code *code = hook->conditions[FOR_WHEN];
	const struct value_set *set = hook->values;
	int first = code ? selection__add_steps(selection, code->words, code->nr_words) : 0;

	if (first < 0)
		return false;
	*rule = *hook->rule;
	rule->id = hook->id;
	rule->condition = first;
	rule->first_test = code ? code->first : 0;
	hook__mark_plain_values(hook, rule);
	return !set ||
	       (add_fetches(selection, set->arguments, set->nr_arguments, &rule->arguments) &&
			(!set->nr_results ||
			 add_fetches(selection, set->results, set->nr_results, &rule->results)));
}

int selection__check_room(const struct plan *plan)
{
	struct selection *trial = zalloc(1, sizeof(*trial));
	bool fits = true;
	size_t count = 0;

	for_each_hook(hook, plan) {
		if (hook->rule && fits)
			fits = compose_rule(trial, hook, trial->rules);
		count += !!hook->rule;
	}
	free(trial);
	if (count > MAX_RULES)
		return log_error(E2BIG, "--args, --beneath and conditions may name %u functions in all; these match more\n"
				 "use narrower patterns", MAX_RULES);
	return fits ? 0 : log_error(E2BIG, "--args: there are too many different values to fetch\n"
				    "use narrower patterns, or name only the values that you need");
}

/* Why @plan traces no function that @filter matches, to be freed; NULL if its process has none. */
static char *why_untraced(const struct plan *plan, struct filter *filter)
{
	const struct process *process = plan->process;

	for (struct hook *hook = plan->hooks; hook < plan->hooks + plan->nr_hooks; hook++) {
		if (hook->skipped && filter__selects(filter, hook->function))
			return str_format("cannot hook '%s': %s", hook__label(hook), hook->reason);
	}
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct image *image = process->objects[i].image;

		for (size_t j = 0; j < image->nr_functions; j++) {
			if (filter__selects(filter, &image->functions[j]))
				return str_copy("there is such a function, but it is not chosen; name it with -f, and not with -x");
		}
	}
	return NULL;
}

static int check_matched(const struct filter *filter, const char *option,
			 const struct plan *const *plans, size_t count)
{
	for (size_t i = 0; i < filter->nr_include; i++) {
		struct pattern pattern = filter->include[i];
		struct filter one = { .include = &pattern, .nr_include = 1 };
		char *why = NULL;

		if (pattern.matched)
			continue;
		for (size_t j = 0; j < count && !why; j++)
			why = why_untraced(plans[j], &one);
		log_failure("%s: no traced function matches '%s'\n%s", option, pattern.glob,
			    why ?: "'sledtrace list' shows the names; for a library that is not loaded yet, add --allow-later");
		free(why);
		return -ENOENT;
	}
	return 0;
}

static int check_conditions(const struct selection_options *options,
			    const struct plan *const *plans, size_t count)
{
	int err = 0;

	for (size_t i = 0; i < options->nr_conditions && !err; i++)
		err = check_matched(&options->conditions[i].functions,
				    options->conditions[i].condition.option, plans, count);
	return err;
}

int selection__check_matched(const struct selection_options *options,
			     const struct plan *const *plans, size_t count)
{
	int err = check_matched(&options->beneath, "--beneath", plans, count);

	for (size_t i = 0; i < options->nr_values && !err; i++)
		err = check_matched(&options->values[i].functions, "--args", plans, count);
	return err ?: check_conditions(options, plans, count);
}

int selection__check_pattern(const struct filter *filter, const char *option,
			     const struct plan *plan)
{
	return check_matched(filter, option, &plan, 1);
}

static int choose_roots(struct plan *plan, struct filter *roots, bool must_match)
{
	for_each_hook(hook, plan) {
		if (!roots->nr_include || !filter__selects(roots, hook->function))
			continue;
		if (hook__is_entry_only(hook) && plan->late)
			plan__skip(plan, hook, "--beneath names it, but only its entries could be traced");
		else if (hook__is_entry_only(hook))
			return log_error(EINVAL, "--beneath: only the entries of '%s' can be traced: %s\n"
					 "name its caller, or one of its callees", hook__label(hook),
					 hook__exit_problem(hook) ?: "--entry-only is given");
		else
			hook__rule(hook)->is_root = true;
	}
	return must_match ? selection__check_pattern(roots, "--beneath", plan) : 0;
}

static bool is_thread(const char *pattern, pid_t tid)
{
	char id[16], name[64];

	snprintf(id, sizeof(id), "%d", tid);
	return !strcmp(pattern, id) || (procfs_name(tid, name, sizeof(name)) && !fnmatch(pattern, name, 0));
}

bool selection__names_thread(const char *pattern, pid_t pid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);

	while (count && !is_thread(pattern, tids[count - 1]))
		count--;
	free(tids);
	return count;
}

static int choose_threads(struct selection *selection, pid_t pid, const char *pattern)
{
	size_t count, matches = 0;
	pid_t *tids = procfs_threads(pid, &count);

	for (size_t i = 0; i < count; i++) {
		if (!is_thread(pattern, tids[i]))
			continue;
		matches++;
		/* The hooks know a thread by the ID that it has in its own namespace. */
		if (selection->nr_threads++ < MAX_CHOSEN_THREADS)
			selection->threads[selection->nr_threads - 1] = procfs_status(tids[i], "NSpid", tids[i]);
	}
	free(tids);
	if (selection->nr_threads > MAX_CHOSEN_THREADS)
		return log_error(E2BIG, "--thread: more than %u threads match", MAX_CHOSEN_THREADS);
	if (!matches)
		return log_error(ESRCH, "--thread: process %d has no thread whose ID or name is '%s'\n"
				 "'grep . /proc/%d/task/*/comm' lists them", pid, pattern, pid);
	return 0;
}

int selection__choose_calls(struct plan *plan, struct selection_options *options, bool must_match)
{
	int err = choose_roots(plan, &options->beneath, must_match) ?:
		  plan__settle_conditions(plan, options) ?: selection__check_room(plan);

	if (!err && must_match)
		err = check_conditions(options, &(const struct plan *){ plan }, 1);
	if (err || !selection__is_used(options))
		return err;
	plan__provide_errno(plan, options);
	plan->selection = zalloc(1, sizeof(*plan->selection));
	/*
	 * Levels count from the calls that are kept, and only the recorder knows which those
	 * are.
	 */
	plan->selection->depth = options->waits_for_exits ? 0 : options->depth;
	plan->selection->only_beneath = options->beneath.nr_include || options->has_when;
	plan->selection->only_conditional = options->beneath.nr_include && options->has_when;
	for (size_t i = 0; i < options->nr_threads && !err; i++)
		err = choose_threads(plan->selection, plan->process->pid, options->threads[i]);
	return err;
}

void selection__choose_late_calls(struct plan *plan, struct selection_options *options)
{
	choose_roots(plan, &options->beneath, false);
	plan__settle_conditions(plan, options);
	if (selection__is_used(options))
		plan__provide_errno(plan, options);
}

static int compare_rules(const void *a, const void *b)
{
	return compare(((const struct rule *)a)->id, ((const struct rule *)b)->id);
}

static struct checked_word checked(unsigned long value)
{
	return (struct checked_word){ value, ~value };
}

static void set_errno_place(struct selection *selection, const struct process *process)
{
	struct errno_place place = process__errno_place(process);

	selection->errno_location = checked(place.function);
	selection->errno_offset = checked(place.offset);
}

void selection__compose(const struct plan *plan, struct selection *selection)
{
	struct span spans[MAX_LASTING_SPANS];
	bool has_values = false;

	*selection = *plan->selection;
	for_each_hook(hook, plan) {
		if (hook->rule)
			compose_rule(selection, hook, &selection->rules[selection->nr_rules++]);
		has_values |= !!hook->values;
	}
	qsort(selection->rules, selection->nr_rules, sizeof(*selection->rules), compare_rules);
	set_errno_place(selection, plan->process);
	for (size_t i = has_values ? process__lasting_memory(plan->process, spans) : 0; i--;)
		selection->lasting[i] = (struct checked_span){ checked(spans[i].start),
							       checked(spans[i].end) };
}

static bool has_rule(const struct selection *selection, u32 id)
{
	for (u32 i = 0; i < selection->nr_rules + selection->nr_late_rules; i++) {
		if (selection->rules[i].id == id)
			return true;
	}
	return false;
}

static bool add_late_rules(struct selection *selection, struct plan *plan)
{
	bool complete = true;

	for_each_hook(hook, plan) {
		u32 count = selection->nr_rules + selection->nr_late_rules;

		if (!hook->rule || has_rule(selection, hook->id))
			continue;
		if (count < MAX_RULES && compose_rule(selection, hook, &selection->rules[count])) {
			selection->nr_late_rules++;
			continue;
		}
		complete &= !hook->rule->is_root && !hook->conditions[FOR_WHEN];
		if (hook->values) {
			free(hook->value_problem);
			hook->value_problem = str_copy("--args and --beneath name too many functions");
		}
		value_set__free(hook->values);
		hook->values = NULL;
	}
	return complete;
}

/* Hooks may be reading all of it, so what is there stays, and the count of rules goes last. */
static bool write_changes(int fd, u64 address, const struct selection *selection)
{
	size_t start = offsetof(struct selection, nr_steps);
	size_t end = offsetof(struct selection, steps) + selection->nr_steps * sizeof(u32);

	return !memory__write(fd, address + start, (const char *)selection + start, end - start) &&
	       !memory__write(fd, address + offsetof(struct selection, nr_late_rules),
			      &selection->nr_late_rules, sizeof(u32));
}

bool selection__extend(struct plan *plan, const struct runtime *runtime)
{
	u64 address = (unsigned long)runtime->gate + GATE_SIZE(runtime->nr_lanes);
	struct selection *selection = zalloc(1, sizeof(*selection));
	int fd = memory__open(plan->process);
	bool has_rules = false, done;

	for_each_hook(hook, plan)
		has_rules |= !!hook->rule;
	done = fd >= 0 && !process__read(plan->process, address, selection, sizeof(*selection)) &&
	       (u64)selection->nr_rules + selection->nr_late_rules <= MAX_RULES &&
	       selection->nr_steps <= MAX_STEPS;
	if (done) {
		if (!selection->errno_location.value && !selection->errno_offset.value)
			set_errno_place(selection, plan->process);
		if (selection->lasting->end.value &&
		    process__may_remap(plan->process, plan->first_new))
			memset(selection->lasting, 0, sizeof(selection->lasting));
		done = add_late_rules(selection, plan);
		done &= write_changes(fd, address, selection);
	}
	if (fd >= 0)
		close(fd);
	free(selection);
	return done || !has_rules;
}

void selection_options__free(struct selection_options *options)
{
	for (size_t i = 0; i < options->nr_values; i++) {
		filter__free(&options->values[i].functions);
		free(options->values[i].glob);
	}
	free(options->values);
	for (size_t i = 0; i < options->nr_conditions; i++)
		condition_request__free(&options->conditions[i]);
	free(options->conditions);
	free(options->threads);
	filter__free(&options->beneath);
}
