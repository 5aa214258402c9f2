// SPDX-License-Identifier: GPL-2.0
/*
 * dlopen() and dlsym() act for the library that their return address is in. A function
 * that ends by jumping to one hands its own return address on, so that must be left alone.
 */
#include "elf/file.h"
#include "elf/linkage.h"
#include "util/alloc.h"

/* Of functions that jump to one another. */
#define MAX_CHAIN 32

struct jump {
	struct function *from;
	const struct function *to;
};

struct tails {
	const struct image *image;
	struct map slots;
	struct function *scanning;
	struct jump *jumps;
	size_t nr_jumps;
};

static const char *const loader_calls[] = { "dlopen", "dlmopen", "dlsym", "dlvsym" };

static int is_loader_slot(struct value target, const void *context)
{
	const struct tails *tails = context;

	return target.kind == VALUE_LOADED && map__find(&tails->slots, target.number);
}

static void note_branch(const struct branch *branch, void *context)
{
	struct tails *tails = context;
	struct function *from = tails->scanning;
	struct value target = {
		branch->kind == BRANCH_THROUGH_SLOT ? VALUE_LOADED : VALUE_CONSTANT, branch->to,
	};
	const struct function *to;

	if ((branch->kind != BRANCH_JUMP && branch->kind != BRANCH_THROUGH_SLOT) ||
	    branch->from_thumb != from->thumb || branch->to - from->address < from->size)
		return;
	to = image__function_at(tails->image, branch->to);
	if (to && branch->to == (to->address | to->thumb))
		*array_append(tails->jumps, tails->nr_jumps) = (struct jump){ from, to };
	else if (!to && image__follow_thunks(tails->image, target, is_loader_slot, tails))
		from->reaches_loader = true;
}

static bool find_loader_calls(struct tails *tails)
{
	const struct image *image = tails->image;
	bool any = false;

	for (size_t i = 0; i < ARRAY_SIZE(loader_calls); i++) {
		const struct function *own = image__function_named(image, loader_calls[i]);
		size_t count;
		u64 *slots = image__import_slots(image, loader_calls[i], &count);

		for (size_t j = 0; j < count; j++)
			map__get(&tails->slots, slots[j]);
		free(slots);
		if (own)
			image->functions[own - image->functions].reaches_loader = true;
		any |= own || count;
	}
	return any;
}

void image__find_loader_tails(const struct image *image)
{
	struct tails tails = { .image = image };
	bool changed = true;

	image->file->tails_found = true;
	if (!find_loader_calls(&tails))
		return;
	for (size_t i = 0; i < image->nr_functions; i++) {
		struct function *function = &image->functions[i];
		struct code code = image__code(image, function->address, function->thumb);

		code.size = min((u64)code.size, function->size);
		if (i + 1 < image->nr_functions)
			code.size = min((u64)code.size, function[1].address - function->address);
		tails.scanning = function;
		image->file->decoder->scan_branches(code, note_branch, &tails);
	}
	for (int round = 0; round < MAX_CHAIN && changed; round++) {
		changed = false;
		for (struct jump *jump = tails.jumps; jump < tails.jumps + tails.nr_jumps; jump++) {
			changed |= jump->to->reaches_loader && !jump->from->reaches_loader;
			jump->from->reaches_loader |= jump->to->reaches_loader;
		}
	}
	map__clear(&tails.slots);
	free(tails.jumps);
}
