// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "elf/clones.h"
#include "plan/caveats.h"
#include "plan/selection.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "util/alloc.h"
#include "util/log.h"

static struct rule *rule_of(struct hook *hook)
{
	if (!hook->rule)
		hook->rule = zalloc(1, sizeof(*hook->rule));
	return hook->rule;
}

static int check_rule_count(const struct plan *plan)
{
	size_t count = 0;

	for_each_hook(hook, plan)
		count += !!hook->rule;
	if (count <= MAX_RULES)
		return 0;
	return log_error(E2BIG, "--args and --beneath may name %u functions in all; these match more\n"
			 "use narrower patterns", MAX_RULES);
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

int selection__check_matched(const struct selection_options *options,
			     const struct plan *const *plans, size_t count)
{
	int err = check_matched(&options->beneath, "--beneath", plans, count);

	for (size_t i = 0; i < options->nr_values && !err; i++)
		err = check_matched(&options->values[i].functions, "--args", plans, count);
	return err;
}

/* Both return NULL, and set @problem, if the function is to get no values. */
static struct signature *signature_from_user(struct signatures *dwarf, const struct hook *hook,
					     const char *types, const char **problem)
{
	u32 doubts = calling__doubts(dwarf, hook->object->image, hook->function);
	struct signature *signature = doubts & ~DOUBT_RESULT ? NULL : signature__parse(types);

	if (signature)
		signature->doubts = doubts;
	else
		*problem = "it is not called in the usual way, so types do not say where its values are";
	return signature;
}

static struct signature *signature_from_dwarf(struct signatures *dwarf, const struct hook *hook,
					      const char **problem, bool *undescribed)
{
	struct signature *signature = NULL;

	if (hook->nr_folded) {
		*problem = "a call may be of another function, with other parameters";
	} else if (symbol__piece(hook->function->name, NULL) >= PIECE_PART) {
		*problem = "it is entered after the function's first statements, which may have changed them";
	} else {
		signature = signatures__find(dwarf, hook->function, problem);
		*undescribed = !signature;
	}
	return signature;
}

/* NULL if the @doubts have cost it nothing. */
static const char *explain_doubts(u32 doubts, const struct rule *rule)
{
	bool has_all = !(doubts & DOUBT_RESULT);

	for (size_t i = 0; i < rule->nr_arguments; i++)
		has_all &= !!rule->arguments[i].low;
	if (!doubts || has_all)
		return NULL;
	if (doubts & DOUBT_UNPROVEN)
		return "its DWARF does not show its calling convention; if that is the usual one, give the types";
	if (doubts & DOUBT_CONVENTION)
		return "it is not called in the usual way, and its DWARF does not say where every value is";
	if (doubts & DOUBT_ARGUMENT)
		return "Clang's callers omit an unused argument, and its DWARF does not show that all are used";
	return "nothing shows that the compiler has left its result in the usual place";
}

static bool reads_anything(const struct rule *rule)
{
	for (size_t i = 0; i < rule->nr_arguments; i++) {
		if (rule->arguments[i].low)
			return true;
	}
	return rule->result.low;
}

/* Returns why it lacks some or all, or NULL. Sets @unable if the user has to do something about it. */
static const char *add_values(struct signatures *dwarf, struct hook *hook, const char *types,
			      bool *unable)
{
	struct image *image = hook->object->image;
	struct rule rule = {};
	struct signature *signature;
	const char *problem = NULL, *obstacle;

	*unable = hook->uprobe;
	if (hook->uprobe)
		return "it is hooked by a uprobe";
	signature = types ? signature_from_user(dwarf, hook, types, &problem) :
			    signature_from_dwarf(dwarf, hook, &problem, unable);
	if (!signature)
		return problem;
	problem = explain_doubts(calling__place(image, hook->function, signature, &rule), &rule);
	if (problem && !reads_anything(&rule)) {
		signature__free(signature);
		return problem;
	}
	obstacle = image__hook_at_entry(image, image__function_at(image, hook->function->address));
	if (obstacle) {
		*unable = true;
		signature__free(signature);
		return obstacle;
	}
	*rule_of(hook) = rule;
	hook->signature = signature;
	hook->watch = WATCH_NOTHING;
	return problem;
}

static void note_value_problem(struct hook *hook, const char *problem)
{
	free(hook->value_problem);
	hook->value_problem = problem ? str_copy(problem) : NULL;
}

static int serve_request(struct plan *plan, struct value_request *request, bool must_match)
{
	size_t matches = 0, served = 0, refused = 0;
	const struct object *object = NULL;
	struct signatures *dwarf = NULL;

	for_each_hook(hook, plan) {
		bool unable = false;

		if ((served > MAX_RULES && !plan->late) ||
		    !filter__selects(&request->functions, hook->function))
			continue;
		if (!object || hook->object != object) {
			object = hook->object;
			signatures__close(dwarf);
			dwarf = signatures__open(object->image);
		}
		if (!hook->signature)
			note_value_problem(hook, add_values(dwarf, hook, request->types, &unable));
		matches++;
		served += !!hook->signature;
		refused += unable;
	}
	signatures__close(dwarf);
	if (refused < matches || !must_match)
		return plan->late ? 0 : check_rule_count(plan);
	if (!matches)
		return check_matched(&request->functions, "--args", &(const struct plan *){ plan },
				     1);
	plan__tell_caveats(plan, CAVEAT_NO_VALUES);
	return log_error(ENOENT, "--args: no values can be read for '%s'%s", request->glob,
			 request->types ? "" :
			 "\nbuild with -g, use --sysroot, or give the types: --args 'NAME@int,ptr=double'");
}

int selection__choose_values(struct plan *plan, struct selection_options *options, bool must_match)
{
	int err = 0;

	for (size_t i = 0; i < options->nr_values && !err; i++)
		err = serve_request(plan, &options->values[i], must_match);
	return err;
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
			rule_of(hook)->is_root = true;
	}
	return must_match ? check_matched(roots, "--beneath", &(const struct plan *){ plan }, 1) :
	       0;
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
	int err = choose_roots(plan, &options->beneath, must_match) ?: check_rule_count(plan);

	if (err || !selection__is_used(options))
		return err;
	plan->selection = zalloc(1, sizeof(*plan->selection));
	plan->selection->depth = options->depth;
	plan->selection->only_beneath = !!options->beneath.nr_include;
	for (size_t i = 0; i < options->nr_threads && !err; i++)
		err = choose_threads(plan->selection, plan->process->pid, options->threads[i]);
	return err;
}

void selection__choose_late_calls(struct plan *plan, struct selection_options *options)
{
	choose_roots(plan, &options->beneath, false);
}

static int compare_rules(const void *a, const void *b)
{
	return compare(((const struct rule *)a)->id, ((const struct rule *)b)->id);
}

void selection__compose(const struct plan *plan, struct selection *selection)
{
	*selection = *plan->selection;
	for_each_hook(hook, plan) {
		if (!hook->rule)
			continue;
		selection->rules[selection->nr_rules] = *hook->rule;
		selection->rules[selection->nr_rules++].id = hook->id;
	}
	qsort(selection->rules, selection->nr_rules, sizeof(*selection->rules), compare_rules);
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
		if (count < MAX_RULES) {
			selection->rules[count] = *hook->rule;
			selection->rules[count].id = hook->id;
			selection->nr_late_rules++;
			continue;
		}
		complete &= !hook->rule->is_root;
		if (hook->signature)
			note_value_problem(hook, "--args and --beneath name too many functions");
		signature__free(hook->signature);
		hook->signature = NULL;
	}
	return complete;
}

/* Hooks may be reading the rules, so those that are there stay, and the count goes last. */
bool selection__extend(struct plan *plan, const struct runtime *runtime)
{
	u64 address = (unsigned long)runtime->gate + GATE_SIZE(runtime->nr_lanes);
	struct selection *selection;
	bool needed = false, done;
	int fd;

	for_each_hook(hook, plan)
		needed |= !!hook->rule;
	if (!needed)
		return true;
	selection = zalloc(1, sizeof(*selection));
	fd = memory__open(plan->process);
	done = fd >= 0 && !process__read(plan->process, address, selection, sizeof(*selection)) &&
	       (u64)selection->nr_rules + selection->nr_late_rules <= MAX_RULES;
	if (done) {
		done = add_late_rules(selection, plan);
		done &= !memory__write(fd, address + offsetof(struct selection, rules), selection->rules,
				       sizeof(selection->rules)) &&
			!memory__write(fd, address + offsetof(struct selection, nr_late_rules),
				       &selection->nr_late_rules, sizeof(u32));
	}
	if (fd >= 0)
		close(fd);
	free(selection);
	return done;
}

void selection_options__free(struct selection_options *options)
{
	for (size_t i = 0; i < options->nr_values; i++) {
		filter__free(&options->values[i].functions);
		free(options->values[i].glob);
	}
	free(options->values);
	free(options->threads);
	filter__free(&options->beneath);
}
