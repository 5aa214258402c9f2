// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "abi/heap.h"
#include "arch/native.h"
#include "elf/clones.h"
#include "elf/linkage.h"
#include "plan/allocators.h"
#include "plan/libc.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/route.h"
#include "plan/watches.h"
#include "sites/routine.h"
#include "util/alloc.h"
#include "util/log.h"

/* Through a PLT entry, and from one form of delete to the next. */
#define MAX_FORWARDS 4

static const struct {
	char name[19];
	u8 allocator;
} c_names[] = {
	{ "free", ALLOCATOR_FREE },
	{ "cfree", ALLOCATOR_FREE },
	{ "free_sized", ALLOCATOR_FREE },
	{ "free_aligned_sized", ALLOCATOR_FREE },
	{ "malloc", ALLOCATOR_MALLOC },
	{ "valloc", ALLOCATOR_MALLOC },
	{ "pvalloc", ALLOCATOR_MALLOC },
	{ "calloc", ALLOCATOR_CALLOC },
	{ "realloc", ALLOCATOR_REALLOC },
	{ "reallocarray", ALLOCATOR_REALLOCARRAY },
	{ "memalign", ALLOCATOR_MEMALIGN },
	{ "aligned_alloc", ALLOCATOR_MEMALIGN },
	{ "posix_memalign", ALLOCATOR_POSIX_MEMALIGN },
};

static bool skip_text(const char **symbol, const char *text)
{
	bool is_there = !strncmp(*symbol, text, strlen(text));

	*symbol += is_there ? strlen(text) : 0;
	return is_there;
}

/* The forms that a program may replace. Placement new allocates nothing, and is not among them. */
static enum allocator operator_named(const char *symbol, const char *end)
{
	bool is_new = skip_text(&symbol, "_Znw") || skip_text(&symbol, "_Zna");

	if (!is_new && !skip_text(&symbol, "_ZdlPv") && !skip_text(&symbol, "_ZdaPv"))
		return ALLOCATOR_NONE;
	symbol += *symbol == 'j' || *symbol == 'm';
	skip_text(&symbol, "St11align_val_t");
	skip_text(&symbol, "RKSt9nothrow_t");
	return symbol != end ? ALLOCATOR_NONE : is_new ? ALLOCATOR_MALLOC : ALLOCATOR_DELETE;
}

/* With or without the compiler's suffixes. */
static enum allocator allocator_named(const char *symbol)
{
	size_t length = strcspn(symbol, ".@");

	for (size_t i = 0; i < ARRAY_SIZE(c_names); i++) {
		if (*symbol == *c_names[i].name && !strncmp(symbol, c_names[i].name, length) &&
		    !c_names[i].name[length])
			return c_names[i].allocator;
	}
	return operator_named(symbol, symbol + length);
}

/* NULL if it has no such name. */
static const char *allocator_name(const struct function *function)
{
	for (size_t i = 0; i <= function->nr_aliases; i++) {
		const char *name = i ? function->aliases[i - 1] : function->name;

		if (allocator_named(name) && symbol__piece(name, NULL) != PIECE_COLD)
			return name;
	}
	return NULL;
}

/* Whether it does nothing but jump to another allocator, which then sees the call. */
static bool only_forwards(const struct image *image, u64 address)
{
	for (unsigned int i = 0; i < MAX_FORWARDS; i++) {
		const struct routine *routine = image__routine(image, address, NOTHING_LENT);
		const struct transfer *next = routine->transfers;
		const struct function *function;
		const struct binding *binding;

		if (routine->nr_transfers != 1 || !next->is_tail || routine->use ||
		    routine->jumps_anywhere || routine->calls_anywhere)
			return false;
		binding = next->through_slot ? image__binding(image, next->to) : NULL;
		if (next->through_slot)
			return binding && binding->name && allocator_named(binding->name);
		function = image__function_at(image, next->to);
		if (function)
			return (function->address | function->thumb) == next->to &&
			       allocator_name(function);
		address = next->to;
	}
	return false;
}

/* Gives @function a site before its first instruction, or says why not. */
static const char *prepare(const struct plan *plan, const struct object *object,
			   struct function *function, const char *name)
{
	const struct hook *traced = plan__hook_of(plan, function);
	struct image *image = object->image;

	if (symbol__piece(name, NULL) != PIECE_WHOLE)
		return "the compiler has made a copy of it for some callers, with other arguments\n"
		       "build the allocator with -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining";
	if (function->ifunc)
		return "it is an IFUNC";
	if (plan__is_new(plan, object) && image__dynamic_value_address(image, DT_TEXTREL))
		return "the loader is about to rewrite its code (DT_TEXTREL)\nrebuild the library with -fPIC";
	if (!site_info(function)->nr_sites)
		image__plan_moves(image);
	if (site_info(function)->is_suspected)
		image__clear_suspects(image, function);
	/* A further turn is a nested call, or frees a further block. */
	image__plan_move_despite_loop(image, function);
	if (!site_info(function)->nr_sites || (traced && traced->uprobe))
		return site_info(function)->move_problem ?: site_info(function)->problem ?:
		       "it has no place for a hook";
	return image__hook_at_entry(image, function);
}

/*
 * Before 2.34, glibc's allocators pass their return address to __malloc_hook and its kin, and do
 * nothing else with it.
 */
static bool may_use_malloc_hooks(const struct process *process)
{
	static const char *const names[] = {
		"__malloc_hook", "__realloc_hook", "__memalign_hook", "__free_hook", "mtrace",
	};

	for (size_t i = 0; i < process->nr_objects; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			if (image__imports(process->objects[i].image, names[j]))
				return true;
		}
	}
	return false;
}

static struct hook *add_silent(struct hook **hooks, size_t *count, const struct hook *model)
{
	struct hook *hook = array_append(*hooks, *count);

	*hook = (struct hook){
		.function = model->function, .object = model->object, .name = model->name,
		.watch = WATCH_NOTHING | CALL_SILENT, .allocator = model->allocator,
		.entry_only = allocator_frees(model->allocator),
	};
	return hook;
}

/* A skipped watch is all that is left of it, to say why. */
static void give_up(struct plan *plan, const struct hook *model, const char *reason)
{
	const struct function *function = model->function;

	if (!only_forwards(model->object->image, function->address | function->thumb))
		plan__skip(plan, add_silent(&plan->watches, &plan->nr_watches, model), reason);
}

static void add_allocator(struct plan *plan, const struct object *object, struct function *function,
			  const char *name)
{
	struct hook model = { function, object, name, .allocator = allocator_named(name) };
	const char *problem = prepare(plan, object, function, name);
	struct hook *hook = plan__hook_of(plan, function);

	if (problem) {
		give_up(plan, &model, problem);
		return;
	}
	hook = hook ?: add_silent(&plan->hooks, &plan->nr_hooks, &model);
	hook->allocator = model.allocator;
	hook->watch = hook->watch ?: WATCH_NOTHING;
	hook->bears_pads = object__is_c_library(object) && !may_use_malloc_hooks(plan->process);
}

void plan__add_allocators(struct plan *plan)
{
	const struct process *process = plan->process;

	for (size_t i = plan->first_new; i < process->nr_objects; i++) {
		struct image *image = process->objects[i].image;

		for (size_t j = 0; j < image->nr_functions && image->machine == native.machine;
		     j++) {
			const char *name = allocator_name(&image->functions[j]);

			if (name)
				add_allocator(plan, &process->objects[i], &image->functions[j],
					      name);
		}
	}
}

int plan__settle_allocators(struct plan *plan)
{
	size_t kept = 0;

	for (struct hook *hook = plan->hooks; hook < plan->hooks + plan->nr_hooks; hook++) {
		bool is_silent = hook->watch & CALL_SILENT;

		if (hook->allocator && (hook->skipped ||
					(!allocator_frees(hook->allocator) &&
					 !hook__uses_pads(hook)))) {
			give_up(plan, hook, hook->reason ?: hook__exit_problem(hook) ?:
					    "its return cannot be hooked");
			hook->allocator = ALLOCATOR_NONE;
		}
		plan->nr_allocators += !!hook->allocator;
		if (!is_silent) {
			plan->hooks[kept++] = *hook;
			continue;
		}
		free(hook->exit_problem);
		free(hook->reason);
		hook->exit_problem = NULL;
		/* It may also have become a guard. */
		if (!hook->skipped && (hook->allocator || hook__is_watch(hook)))
			*array_append(plan->watches, plan->nr_watches) = *hook;
	}
	plan->nr_hooks = kept;
	return plan->late ? 0 : plan__check_allocators(plan);
}

const struct hook *plan__next_allocator(const struct plan *plan, const struct hook *hook)
{
	bool is_past = !hook;

	for (size_t i = 0; i < plan->nr_hooks + plan->nr_watches; i++) {
		const struct hook *next = i < plan->nr_hooks ? &plan->hooks[i] :
							       &plan->watches[i - plan->nr_hooks];

		if (is_past && next->allocator)
			return next;
		is_past |= next == hook;
	}
	return NULL;
}

/* glibc has these in one source file, with all else that its allocator does. */
static bool is_in_malloc_c(const struct function *function)
{
	return function__has_name(function, "__libc_malloc") ||
	       function__has_name(function, "__libc_free") ||
	       function__has_name(function, "__libc_realloc") ||
	       function__has_name(function, "__libc_calloc");
}

struct span plan__code_of_allocator(const struct plan *plan, const struct hook *own)
{
	u64 start = own->function->address, end = start + own->function->size;

	for_each_allocator(hook, plan) {
		const struct function *function = hook->function;

		if (hook->object == own->object && is_in_malloc_c(function) &&
		    is_in_malloc_c(own->function)) {
			start = min(start, function->address);
			end = max(end, function->address + function->size);
		}
	}
	return (struct span){ start + own->object->bias, end + own->object->bias };
}

static int check_half(const struct plan *plan, bool frees)
{
	const struct hook *skipped = NULL;

	for_each_allocator(hook, plan) {
		if (allocator_frees(hook->allocator) != frees)
			continue;
		if (!hook->skipped)
			return 0;
		skipped = skipped ?: hook;
	}
	if (skipped)
		return log_error(EOPNOTSUPP, "--heap cannot hook '%s' in %s: %s", skipped->name,
				 basename(skipped->object->image->path), skipped->reason);
	/* The linker leaves free() out of a static program that never calls it. */
	if (frees)
		return 0;
	return log_error(ENOENT, "--heap finds no malloc() in process %d\n"
			 "if it is static and stripped, give its symbols with --sysroot or --hooks",
			 plan->process->pid);
}

int plan__check_allocators(const struct plan *plan)
{
	return check_half(plan, false) ?: check_half(plan, true);
}

bool plan__may_lack_allocators(const struct plan *plan)
{
	u32 missing = BIT(ALLOCATOR_FREE) | BIT(ALLOCATOR_MALLOC) | BIT(ALLOCATOR_CALLOC) |
		      BIT(ALLOCATOR_REALLOC) | BIT(ALLOCATOR_MEMALIGN);

	for_each_allocator(hook, plan)
		missing &= ~BIT(hook->allocator);
	return missing && !plan->late && is_static(plan->process) &&
	       !plan->process->objects[0].image->has_symtab;
}
