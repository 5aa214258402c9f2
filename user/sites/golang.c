// SPDX-License-Identifier: GPL-2.0
/*
 * Most Go functions first check that their goroutine's small stack has room, and if not, have
 * it grown and start again. A hook therefore goes after the check. There it runs once for each
 * call, and has the 928 bytes that Go keeps spare.
 *
 * A function with no check lives on what its caller has left of those. It is hooked in the
 * usual way only if all its known callers have checked. A uprobe needs no stack at all.
 */
#include <fnmatch.h>

#include "elf/linkage.h"
#include "sites/outline.h"
#include "sites/private.h"
#include "util/alloc.h"

#define NO_ROOM \
	"it is Go code that may run with no room on its stack for a hook; use --method uprobe"
#define MAY_FAULT \
	"Go could not recover from a fault in the instructions that would move; use --method uprobe"

/* Enough to spill and reload every argument register around the call. */
#define MAX_RETRY_BYTES 512

struct retry {
	u64 entry;
	unsigned int nr_branches;
	bool calls;
	bool restarts;
};

struct go_survey {
	const struct image *image;
	bool *cramped;		/* for each function: one that has no check leads to it */
};

static void follow_retry(const struct branch *branch, void *context)
{
	struct retry *retry = context;

	if (branch->from_thumb || branch->kind == BRANCH_ADDRESS)
		return;
	if (!retry->nr_branches)
		retry->calls = branch->kind == BRANCH_CALL;
	else if (retry->nr_branches == 1)
		retry->restarts = branch->kind == BRANCH_JUMP && branch->to == retry->entry;
	retry->nr_branches++;
}

/* A check that fails makes one call, and then jumps to the entry. */
static bool find_check(const struct image *image, const struct function *function,
		       struct stack_check *check)
{
	const struct arch *arch = image__arch(image);
	struct code code = image__after_landing_pad(image, function);
	struct retry retry = { .entry = function->address };

	if (!arch->go || !arch->go->find_check(code, check) || check->failed < check->passed)
		return false;
	code = code__skip(code, check->failed - code.address);
	code.size = min(code.size, (size_t)MAX_RETRY_BYTES);
	arch->scan_branches(code, follow_retry, &retry);
	return retry.calls && retry.restarts;
}

u8 image__stack_check_size(const struct image *image, const struct function *function)
{
	struct stack_check check;

	return find_check(image, function, &check) ? check.passed - function->address : 0;
}

/* Assembly has no package. The runtime's own code also runs where a thread is only half made. */
static bool is_low_level(const char *name)
{
	static const char *const patterns[] = { "runtime*", "syscall.*", "internal/*", "*.abi0" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], name, 0))
			return true;
	}
	return !strchr(name, '.');
}

static void note_caller(const struct branch *branch, void *context)
{
	const struct go_survey *survey = context;
	const struct function *callee, *caller;

	if (branch->from_thumb || (branch->kind != BRANCH_CALL && branch->kind != BRANCH_JUMP))
		return;
	callee = image__function_at(survey->image, branch->to);
	if (!callee || callee->address != branch->to || !site_info(callee)->moved)
		return;
	caller = image__function_at(survey->image, branch->from);
	/* A method's wrapper jumps to it with no frame of its own. */
	if (caller && branch->kind == BRANCH_CALL && !image__stack_check_size(survey->image, caller))
		survey->cramped[callee - survey->image->functions] = true;
}

static const char *place_after_check(const struct image *image, struct function *function,
				     const struct stack_check *check)
{
	struct site_info *info = edit_site_info(function);
	struct site site = image__site_at(image, function->address, false);
	struct code code = image__after_landing_pad(image, function);
	const char *problem = image__arch(image)->go->checked_site(code, check, &site);

	if (problem)
		return problem;
	info->sites = resize(info->sites, 1, sizeof(site));
	info->sites[0] = site;
	return NULL;
}

static const char *hook_problem(const struct go_survey *survey, struct function *function)
{
	struct site_info *info = edit_site_info(function);
	const struct image *image = survey->image;
	const struct go_decoder *go = image__arch(image)->go;
	struct stack_check check;

	if (find_check(image, function, &check)) {
		info->loops = false;
		return go->hook_problem ?: place_after_check(image, function, &check);
	}
	if (!info->moved)
		return info->move_problem;
	if (go->hook_problem)
		return go->hook_problem;
	/* Go could not preempt a loop that runs in a stub. */
	if (survey->cramped[function - image->functions] || is_low_level(function->name) ||
	    info->sites->inner >> info->sites->size)
		return NO_ROOM;
	return go->may_fault(info->sites) ? MAY_FAULT : NULL;
}

static void plan_function(const struct go_survey *survey, struct function *function)
{
	struct site_info *info = edit_site_info(function);

	info->move_problem = hook_problem(survey, function);
	info->moved = !info->move_problem;
	info->nr_sites = info->moved;
	info->problem = info->moved ? GO_RETURN_PROBLEM : NULL;
	if (info->moved)
		info->sites->role = SITE_ENTRY_ONLY;
}

/* C code, which runs on the threads' own stacks, is linked outside these two labels. */
static void find_go_text(const struct image *image, u64 *start, u64 *end)
{
	const struct function *first = image__function_named(image, "runtime.text");
	const struct function *last = image__function_named(image, "runtime.etext");

	*start = first ? first->address : 0;
	*end = last ? last->address : ~0ULL;
}

void image__plan_go_moves(struct image *image, const struct outline *outline)
{
	struct go_survey survey = { .image = image };
	u64 start, end;

	if (!image__arch(image)->go || !image__is_go(image))
		return;
	survey.cramped = zalloc(image->nr_functions, sizeof(*survey.cramped));
	outline__scan(outline, note_caller, &survey);
	find_go_text(image, &start, &end);
	for (size_t i = 0; i < image->nr_functions; i++) {
		struct function *function = &image->functions[i];

		if (function->address >= start && function->address < end &&
		    (site_info(function)->moved || !site_info(function)->nr_sites))
			plan_function(&survey, function);
	}
	free(survey.cramped);
}
