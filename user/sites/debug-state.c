// SPDX-License-Identifier: GPL-2.0
/*
 * Finds glibc's _dl_debug_state() where no symbol names it. It only returns, and so looks like
 * any other empty function. But its callers have just stored the state in their struct r_debug.
 */
#include "arch/effects.h"
#include "arch/syscalls.h"
#include "elf/linkage.h"
#include "sites/notifier.h"
#include "sites/private.h"
#include "util/alloc.h"

/* Before glibc 2.41 there are four or more. From then on, one function jumps to it. */
#define FEWEST_CALLS		3
#define STORE_TO_CALL_BYTES	24
#define STORE_TO_JUMP_BYTES	12

struct empty_function {
	u64 address;		/* with the Thumb bit */
	unsigned int nr_calls;
	unsigned int nr_announcing;
	bool is_jumped_to;
};

struct notifier_search {
	const struct image *image;
	struct empty_function *all;
	size_t count;
};

/* What the instructions before a branch do. They are read from every place where one may start. */
struct run_up {
	bool stores_state;
	bool addresses_state;
	bool ends_with_argument;	/* the last of them uses the function's second */
};

static void note_effects(struct run_up *run_up, const struct image *image,
			 const struct effects *effects, bool is_last)
{
	const struct arch *arch = image__arch(image);
	u8 argument = arch->syscalls->second_argument;
	/* r_state follows an int and two pointers. */
	s64 offset = image->is_64bit ? 24 : 12;

	run_up->ends_with_argument |= is_last && (effects->reads & REGISTER_BIT(argument));
	for (size_t i = 0; i < effects->nr_actions; i++) {
		const struct action *action = &effects->actions[i];
		bool stores = action->kind == ACTION_STORE && action->size == sizeof(u32);
		bool is_state = action->number == offset && action->base < EFFECT_ADDRESS &&
				action->base != arch->effects->sp;

		run_up->addresses_state |= is_state && action->kind != ACTION_LOAD;
		run_up->stores_state |= stores && (is_state || (i && action->base == EFFECT_ADDRESS &&
							       action[-1].number == offset));
		run_up->ends_with_argument |= is_last && stores && action->reg == argument;
	}
}

static struct run_up read_run_up(const struct image *image, const struct branch *branch, u64 bytes)
{
	const struct arch *arch = image__arch(image);
	u64 step = arch__alignment(arch, branch->from_thumb);
	struct run_up run_up = {};

	for (u64 back = step; back <= bytes; back += step) {
		struct code code = image__code(image, branch->from - back, branch->from_thumb);
		struct effects effects = { .condition = EFFECT_ALWAYS };
		size_t size = code.size ? arch->effects->decode(&effects, code) : 0;

		if (size && size <= back)
			note_effects(&run_up, image, &effects, size == back);
	}
	return run_up;
}

static struct empty_function *empty_function_at(struct notifier_search *search, u64 address)
{
	struct empty_function *function;

	for (size_t i = 0; i < search->count; i++) {
		if (search->all[i].address == address)
			return &search->all[i];
	}
	function = array_append(search->all, search->count);
	function->address = address;
	return function;
}

static void meet_branch(const struct branch *branch, void *context)
{
	struct notifier_search *search = context;
	bool thumb = image__thumb_bit(search->image, branch->to);
	struct empty_function *callee;
	struct run_up run_up;

	if ((branch->kind != BRANCH_CALL && branch->kind != BRANCH_JUMP) ||
	    !image__only_returns(search->image, branch->to - thumb, thumb))
		return;
	if (branch->kind == BRANCH_CALL) {
		callee = empty_function_at(search, branch->to);
		callee->nr_calls++;
		callee->nr_announcing += read_run_up(search->image, branch, STORE_TO_CALL_BYTES).stores_state;
		return;
	}
	run_up = read_run_up(search->image, branch, STORE_TO_JUMP_BYTES);
	if (run_up.addresses_state && run_up.ends_with_argument)
		empty_function_at(search, branch->to)->is_jumped_to = true;
}

/* 0 unless just one fits. */
static u64 choose(const struct notifier_search *search, bool by_jump)
{
	size_t matches = 0;
	u64 found = 0;

	for (const struct empty_function *each = search->all; each < search->all + search->count; each++) {
		if (by_jump ? each->is_jumped_to : each->nr_announcing >= FEWEST_CALLS &&
						   2 * each->nr_announcing > each->nr_calls) {
			found = each->address;
			matches++;
		}
	}
	return matches == 1 ? found : 0;
}

bool image__find_notifier(struct image *image, struct function *notifier)
{
	const struct arch *arch = image__arch(image);
	struct extent text = image__named_extent(image, ".text");
	struct code code = image__code(image, text.address, false);
	struct notifier_search search = { .image = image };
	size_t count;
	const struct function *recognised = image__recognise(image, &count);
	u64 address = 0;

	/* Where calls go through the GOT, it has a fingerprint. */
	for (size_t i = 0; i < count; i++) {
		if (!strcmp(recognised[i].name, LOADER_NOTIFIER))
			address = recognised[i].address;
	}
	code.size = min((u64)code.size, text.size);
	if (!address && arch->effects->decode) {
		arch->syscalls->scan_far(code, meet_branch, &search);
		address = choose(&search, false) ?: choose(&search, true);
		free(search.all);
	}
	*notifier = (struct function){ .name = LOADER_NOTIFIER, .thumb = image__thumb_bit(image, address) };
	notifier->address = address - notifier->thumb;
	return address;
}
