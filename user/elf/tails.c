// SPDX-License-Identifier: GPL-2.0
/*
 * dlopen() and dlsym() act for the library that their return address is in. A function
 * that ends by jumping to one hands its own return address on, so that must be left alone.
 */
#include "elf/file.h"
#include "elf/linkage.h"
#include "elf/outline.h"
#include "util/alloc.h"

/* Each round follows at least one more jump back from the loader. */
#define MAX_ROUNDS		8

/* How far before its jump a function may start, where nothing says where it does. */
#define MAX_UNKNOWN_BYTES	128

struct tails {
	struct outline outline;
	struct extent plt;
	struct map slots;	/* that lead to the loader */
	struct map plt_entries;	/* those that a scanner has seen use such a slot */
	struct map unnamed;	/* the possible starts of code that does, and has no symbol */
	bool changed;
};

static const char *const loader_calls[] = { "dlopen", "dlmopen", "dlsym", "dlvsym" };

static void add_slots(struct tails *tails, const char *name)
{
	size_t count;
	u64 *slots = image__import_slots(tails->outline.image, name, &count);

	for (size_t i = 0; i < count; i++)
		map__get(&tails->slots, slots[i]);
	tails->changed |= count > 0;
	free(slots);
}

/* A library calls its own exports through its PLT. */
static void mark_function(struct tails *tails, struct function *function)
{
	if (function->reaches_loader)
		return;
	function->reaches_loader = true;
	tails->changed = true;
	add_slots(tails, function->name);
	for (size_t i = 0; i < function->nr_aliases; i++)
		add_slots(tails, function->aliases[i]);
}

static void mark_source(struct tails *tails, u64 from)
{
	const struct image *image = tails->outline.image;
	u64 start = outline__start_before(&tails->outline, from);
	struct function *function = image__function_at(image, from) ?: image__function_at(image, start);
	u32 before = tails->unnamed.count;

	if (function && (!function->size || from - function->address < function->size)) {
		mark_function(tails, function);
		return;
	}
	/* Otherwise each branch within such code would take in more of what lies before it. */
	if (map__find(&tails->unnamed, from))
		return;
	map__get(&tails->unnamed, start);
	/* ARM's table has one entry for any run of functions that unwind alike. */
	for (u64 back = 0; image->machine == EM_ARM && back < MAX_UNKNOWN_BYTES &&
	     back < from - start + 1; back += 2)
		map__get(&tails->unnamed, from - back);
	tails->changed |= tails->unnamed.count != before;
}

static int is_loader_slot(struct value target, const void *context)
{
	const struct tails *tails = context;

	return target.kind == VALUE_LOADED && map__find(&tails->slots, target.number);
}

static bool leads_to_loader(const struct tails *tails, const struct branch *branch)
{
	const struct image *image = tails->outline.image;
	u64 to = image->machine == EM_ARM ? branch->to & ~1ULL : branch->to;
	const struct function *function;

	if (branch->kind == BRANCH_THROUGH_SLOT)
		return map__find(&tails->slots, branch->to);
	if (branch->kind != BRANCH_JUMP)
		return false;
	if (map__find(&tails->plt_entries, to))
		return true;
	if (to - tails->plt.address < tails->plt.size)
		return image__follow_thunks(image, value_constant(branch->to), is_loader_slot, tails);
	function = image__function_at(image, to);
	if (function)
		return function->reaches_loader && branch->to == (function->address | function->thumb);
	return map__find(&tails->unnamed, to);
}

static void note_branch(const struct branch *branch, void *context)
{
	struct tails *tails = context;

	if (branch->from - tails->plt.address >= tails->plt.size) {
		if (leads_to_loader(tails, branch))
			mark_source(tails, branch->from);
	} else if (branch->kind == BRANCH_THROUGH_SLOT && map__find(&tails->slots, branch->to)) {
		/* The PLT comes before the code that jumps to it. */
		map__get(&tails->plt_entries, branch->from);
	}
}

/* Linkers put all its parts together. */
static struct extent find_plt(const struct image *image)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec" };
	u64 start = ~0ULL, end = 0;
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!image__next_named(image, NULL, names[i], &header))
			continue;
		start = min(start, (u64)header.sh_addr);
		end = max(end, (u64)(header.sh_addr + header.sh_size));
	}
	return (struct extent){ start, end ? end - start : 0 };
}

void image__find_loader_tails(const struct image *image)
{
	struct tails tails = { .outline.image = image, .plt = find_plt(image) };

	image->file->tails_found = true;
	for (size_t i = 0; i < ARRAY_SIZE(loader_calls); i++) {
		const struct function *own = image__function_named(image, loader_calls[i]);

		if (own && !image__is_library(image))
			mark_function(&tails, &image->functions[own - image->functions]);
		add_slots(&tails, loader_calls[i]);
	}
	if (!tails.changed)
		return;

	outline__init(&tails.outline, image);
	for (int round = 0; round < MAX_ROUNDS && tails.changed; round++) {
		tails.changed = false;
		outline__scan(&tails.outline, note_branch, &tails);
	}
	outline__free(&tails.outline);
	map__clear(&tails.slots);
	map__clear(&tails.plt_entries);
	map__clear(&tails.unnamed);
}
