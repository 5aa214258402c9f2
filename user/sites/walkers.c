// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "arch/syscalls.h"
#include "sites/lookups.h"
#include "sites/walk.h"
#include "sites/walkers.h"
#include "util/alloc.h"

#define MAX_STEPS_TO_FIELD	48
#define MAX_LANDING_PAD_BYTES	4

/* Whether the routine at @address soon uses the word at @offset from its first argument. */
static bool uses_field(const struct image *image, u64 address, s64 offset)
{
	const struct arch *arch = image__arch(image);
	bool thumb = image__thumb_bit(image, address);
	struct code code = image__code(image, address - thumb, thumb);
	u64 holders = REGISTER_BIT(arch->syscalls->first_argument);
	struct effects effects = {};
	size_t size;

	for (int i = 0; i < MAX_STEPS_TO_FIELD &&
	     (size = effects__decode(&effects, arch->effects, code, effects.if_then)); i++) {
		s64 lead = 0;

		for (const struct action *action = effects.actions;
		     action < effects.actions + effects.nr_actions; action++) {
			bool is_held = (holders & REGISTER_BIT(action->base)) &&
				       action->index == EFFECT_ZERO;
			s64 start = action->number + (action->base == EFFECT_ADDRESS ? lead : 0);

			if (action->kind >= ACTION_LOAD && is_held &&
			    (u64)(offset - start) < action->size)
				return true;
			if (action->kind == ACTION_STORE)
				continue;
			holders &= ~REGISTER_BIT(action->reg);
			if (action->kind == ACTION_ADD && is_held &&
			    (!start || action->reg == EFFECT_ADDRESS)) {
				holders |= REGISTER_BIT(action->reg);
				lead = start;
			}
		}
		holders &= ~(effects.writes | (effects.passage == PASS_CALL ?
					       arch->effects->scratch : 0));
		code = code__skip(code, size);
	}
	return false;
}

/* The next place in .text from @from on that has @mark, or 0. */
static u64 find_mark(const struct image *image, struct instructions mark, u64 from)
{
	struct extent text = image__routines(image)->text;
	struct code code = image__code(image, max(from, text.address), false);
	const u8 *found = code.size && mark.size ?
			  memmem(code.bytes, code.size, mark.bytes, mark.size) : NULL;

	return found ? code.address + (found - code.bytes) : 0;
}

static bool leads_near(const struct routine *routine, u64 address, u64 before)
{
	for_each_transfer(transfer, routine) {
		if (!transfer->through_slot && address - transfer->to <= before)
			return true;
	}
	for (size_t i = 0; i < routine->nr_taken; i++) {
		if (address - routine->taken[i] <= before)
			return true;
	}
	return false;
}

struct pointer_search {
	u64 address;
	bool is_found;
};

static void match_pointer(u64 address, bool is_exposed, void *context)
{
	struct pointer_search *search = context;

	search->is_found |= is_exposed && address == search->address;
}

static bool is_used(const struct image *image, const struct routine **all, size_t count,
		    u64 address)
{
	struct pointer_search search = { address, image__function_at(image, address) &&
						  !image__function_at(image, address)->unnamed };

	image__visit_routines(image, match_pointer, &search);
	for (size_t i = 0; i < count && !search.is_found; i++)
		search.is_found = leads_near(all[i], address, 0);
	return search.is_found;
}

/*
 * Every walk starts with unw_getcontext(), which is assembly. The three callers that raise or
 * resume an exception go on to use the unwinder's own words in it.
 */
bool image__may_walk_with_llvm(const struct image *image, const struct unwind_ops *ops)
{
	u64 getcontext = find_mark(image, ops->llvm_getcontext, 0);
	const struct routine **all;
	bool may_walk = false;
	size_t count;

	if (!getcontext || !image__arch(image)->effects->decode)
		return true;
	all = image__all_routines(image, &count);
	for (size_t i = 0; i < count && !may_walk; i++)
		may_walk = leads_near(all[i], getcontext, MAX_LANDING_PAD_BYTES) &&
			   !uses_field(image, all[i]->address, ops->exception_private) &&
			   is_used(image, all, count, all[i]->address);
	free(all);
	return may_walk;
}

bool image__seeks_unwind_tables(const struct image *image, const struct unwind_ops *ops)
{
	const struct outline *outline = &image__routines(image)->outline;
	s64 headers_field = image->is_64bit ? 16 : 8;

	for (u64 at = 0; image__arch(image)->effects->decode &&
	     (at = find_mark(image, ops->header_mark, at + 1));) {
		const struct unwind_entry *frame = outline__frame_at(outline, at);

		if (frame && uses_field(image, frame->address, headers_field) &&
		    mentions_table_header(outline, frame->address))
			return true;
	}
	return false;
}
