// SPDX-License-Identifier: GPL-2.0
/*
 * Go has no stack to spare for a watch, so its system calls are judged beforehand. Nearly all go
 * through a few functions that take the call's number first, and most callers give a constant.
 */
#include <fnmatch.h>

#include "arch/effects.h"
#include "arch/golang.h"
#include "elf/linkage.h"
#include "sites/private.h"
#include "sites/stretch.h"
#include "sites/syscalls.h"

struct go_search {
	struct image *image;
	u32 (*kind_of)(u32 number);
	u32 kinds;
	struct outline outline;
	const char *found;
};

#define has_any_name(function, ...) \
	matches_any((function)->name, (const char *const []){ __VA_ARGS__, NULL })

static bool matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0))
		patterns++;
	return *patterns;
}

static bool takes_any_number(const struct function *function)
{
	return strstr(function->name, "Syscall") &&
	       has_any_name(function, "syscall.*", "*/syscall.Syscall*", "*/x/sys/unix.*");
}

/* C has watches of its own, and Go's own library enters no sandbox. */
static bool is_trusted(const struct function *function)
{
	return !strchr(function->name, '.') || takes_any_number(function) ||
	       has_any_name(function, "runtime[./]*", "syscall.*", "internal/*");
}

/* The register that @move stores as the first argument on the stack, EFFECT_OTHER, or -1. */
static int stored_argument(const struct code_stretch *stretch, const struct move *move)
{
	const struct effects_decoder *decoder = stretch->arch->effects;
	struct effects effects;
	/* With a link register, the frame starts with room for that. */
	s64 offset = decoder->link == EFFECT_OTHER ? 0 : stretch->image->is_64bit ? 8 : 4;

	stretch__effects(stretch, move, &effects);
	for (size_t i = 0; i < effects.nr_actions; i++) {
		const struct action *action = &effects.actions[i];
		const struct action *sum = i && action->base == EFFECT_ADDRESS ? action - 1 : action;

		if (action->kind == ACTION_STORE && sum->base == decoder->sp && sum->number == offset)
			return action->reg < EFFECT_ADDRESS ? action->reg : EFFECT_OTHER;
	}
	return -1;
}

/* Assembly takes its arguments on the stack, as does all 32-bit code. */
static struct origins first_argument(const struct code_stretch *stretch, size_t call)
{
	const struct go_decoder *go = stretch->arch->go;
	struct origins origins = { .is_open = true };

	for (size_t i = call; i && !stretch->marks[i] && !move__is_call(&stretch->moves[i - 1]); i--) {
		int reg = stored_argument(stretch, &stretch->moves[i - 1]);

		if (reg < 0)
			continue;
		if (reg != EFFECT_OTHER)
			return stretch__trace(stretch, i - 1, reg);
		origins.nr_constants = go->stored_constant &&
				       go->stored_constant(stretch->moves[i - 1].code, origins.constants);
		origins.is_open = !origins.nr_constants;
		return origins;
	}
	return stretch->image->is_64bit ? stretch__trace(stretch, call, stretch->arch->syscalls->result) :
					  origins;
}

static bool may_make_call(const struct go_search *search, const struct function *caller, u64 address)
{
	struct origins origins = { .is_open = true };
	struct code_stretch stretch;
	long index;

	stretch__init(&stretch, &search->outline, address, false);
	stretch__decode(&stretch, &search->outline);
	index = stretch__index_of(&stretch, address);
	if (index >= 0)
		origins = first_argument(&stretch, index);
	stretch__free(&stretch);
	for (size_t i = 0; i < origins.nr_constants; i++) {
		if (search->kind_of(origins.constants[i]) & search->kinds)
			return true;
	}
	/* A few of that package's wrappers choose between two forms of their call. */
	return origins.is_open && !has_any_name(caller, "*/x/sys/unix.*");
}

static void meet_branch(const struct branch *branch, void *context)
{
	struct go_search *search = context;
	const struct function *callee, *caller;

	if (search->found || branch->from_thumb || (branch->kind != BRANCH_CALL && branch->kind != BRANCH_JUMP))
		return;
	callee = image__function_at(search->image, branch->to);
	if (!callee || callee->address != branch->to || !takes_any_number(callee))
		return;
	caller = image__function_at(search->image, branch->from);
	if (caller && !is_trusted(caller) && may_make_call(search, caller, branch->from))
		search->found = caller->name;
}

/* A function that is used as a value may be called from anywhere. */
static const char *find_value(const struct image *image, const char *section)
{
	size_t size = 0, word = image->is_64bit ? 8 : 4;
	const u8 *data = image__section(image, section, &size);

	for (size_t at = 0; data && at + word <= size; at += word) {
		const struct function *function;
		u64 address = 0;

		memcpy(&address, data + at, word);
		function = image__function_at(image, address);
		if (function && function->address == address && takes_any_number(function))
			return function->name;
	}
	return NULL;
}

static const char *find_assembly(const struct go_search *search)
{
	size_t count;
	const struct syscall *all = image__syscalls(search->image, search->kind_of, &count);

	for (size_t i = 0; i < count; i++) {
		const struct function *function = image__function_at(search->image, all[i].address);

		if ((all[i].kinds & search->kinds) && !all[i].is_guess && function && !is_trusted(function))
			return function->name;
	}
	return NULL;
}

const char *image__go_caller_of(struct image *image, u32 (*kind_of)(u32 number), u32 kinds)
{
	struct go_search search = { .image = image, .kind_of = kind_of, .kinds = kinds };

	if (!image__arch(image)->go || !image__function_named(image, "runtime.main"))
		return "code that has no names";
	outline__init(&search.outline, image);
	outline__scan(&search.outline, meet_branch, &search);
	outline__free(&search.outline);
	return search.found ?: find_value(image, ".rodata") ?: find_value(image, ".data.rel.ro") ?:
	       find_assembly(&search);
}
