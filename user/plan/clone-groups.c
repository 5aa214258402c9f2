// SPDX-License-Identifier: GPL-2.0
/*
 * A clone's symbol gives the name of its function, but static functions of different source
 * files may share that. A clone that may be of either stays apart from both.
 */
#include "elf/clones.h"
#include "plan/clone-groups.h"
#include "util/alloc.h"
#include "util/text.h"

/* The hooks of one object whose symbols have one source name. */
struct namesakes {
	struct hook **hooks;
	size_t count;
};

enum clone_relation {
	KIN_UNLIKELY,
	KIN_BY_LINKAGE,
	KIN_BY_UNIT,
};

static enum piece piece_of(const struct hook *hook)
{
	return symbol__piece(hook->function->name, NULL);
}

static bool is_clone(const struct hook *hook)
{
	return piece_of(hook) == PIECE_CLONE || piece_of(hook) == PIECE_PART;
}

/* C++ marks the functions that are private to a source file. */
static bool has_unique_name(const struct function *function)
{
	const char *name = function->name;

	return !strncmp(name, "_Z", 2) && strncmp(name, "_ZL", 3) != 0 && !strstr(name, "_GLOBAL__N");
}

/* The linker keeps the code of one source file together. */
static bool lies_in_unit(const struct function *global, const struct function *local)
{
	for (const struct function *each = min(global, local); each < max(global, local); each++) {
		if (each->unit && each->unit != local->unit)
			return false;
	}
	return true;
}

static enum clone_relation kinship(const struct function *clone, const struct function *other)
{
	if (clone->unit == other->unit)
		return KIN_BY_UNIT;
	if (has_unique_name(clone) || !clone->unit || (!other->unit && lies_in_unit(other, clone)))
		return KIN_BY_LINKAGE;
	return KIN_UNLIKELY;
}

/* The whole function, if there is just one that @clone can be of; otherwise its first clone. */
static struct hook *find_origin(const struct namesakes *group, struct hook *clone)
{
	enum clone_relation best = KIN_UNLIKELY;
	struct hook *origin = NULL;

	for (size_t i = 0; i < group->count; i++) {
		struct hook *other = group->hooks[i];
		enum clone_relation kin = kinship(clone->function, other->function);

		if (is_clone(other) || kin == KIN_UNLIKELY || kin < best)
			continue;
		origin = kin > best ? other : NULL;
		best = kin;
	}
	for (size_t i = 0; i < group->count && !origin; i++) {
		struct hook *other = group->hooks[i];

		if (is_clone(other) && (other->function->unit == clone->function->unit ||
					has_unique_name(clone->function)))
			origin = other;
	}
	return origin;
}

/* With no exit, nothing tells a call that goes on in the part from a new one. So it stays apart. */
static void link_part(const struct namesakes *family, struct hook *part)
{
	for (size_t i = 0; i < family->count; i++) {
		struct hook *head = family->hooks[i];
		u32 handover = piece_of(head) == PIECE_PART ? 0 :
			       image__hands_over(head->object->image, head->function, part->function);

		if (handover && hook__is_entry_only(head))
			part->by_source_name = false;
		else
			head->handover |= handover;
	}
}

/* @family has those that are hooked, and any whole function comes first. */
static void unite(const struct namesakes *family)
{
	struct hook *principal = NULL;

	for (size_t i = 0; i < family->count; i++) {
		if (piece_of(family->hooks[i]) == PIECE_PART)
			link_part(family, family->hooks[i]);
	}
	for (size_t i = 0; i < family->count; i++) {
		if (!family->hooks[i]->by_source_name)
			continue;
		principal = principal ?: family->hooks[i];
		family->hooks[i]->principal = principal;
	}
}

static bool sort_out(const struct namesakes *group)
{
	struct hook **origins = zalloc(group->count, sizeof(struct hook *));
	bool whole = true;

	for (size_t i = 0; i < group->count; i++)
		origins[i] = is_clone(group->hooks[i]) ? find_origin(group, group->hooks[i]) :
							 group->hooks[i];
	for (size_t i = 0; i < group->count; i++) {
		struct namesakes family = {};
		bool lacking = false;

		for (size_t n = 0; n < group->count; n++) {
			size_t member = (i + n) % group->count;

			if (origins[member] != group->hooks[i])
				continue;
			if (group->hooks[member]->skipped)
				lacking = true;
			else
				*array_append(family.hooks,
					      family.count) = group->hooks[member];
		}
		unite(&family);
		for (size_t n = 0; n < family.count; n++)
			family.hooks[n]->lacks_kin = lacking;
		whole &= !lacking || !family.count;
		free(family.hooks);
	}
	free(origins);
	return whole;
}

static u64 key_of(const struct hook *hook, const char *symbol)
{
	char *name = symbol__source_name(symbol);
	u64 key = hash_text((unsigned long)hook->object, name);

	free(name);
	return key;
}

static bool may_have_family(const struct hook *hook)
{
	return hook->by_source_name && !hook->nr_folded && piece_of(hook) != PIECE_COLD;
}

/* A whole function's clones may be named after an alias. */
static struct namesakes *group_of(const struct map *groups, const struct hook *hook)
{
	const struct function *function = hook->function;
	const struct map_entry *entry = map__find(groups, key_of(hook, function->name));

	for (size_t i = 0; i < function->nr_aliases && !entry; i++)
		entry = map__find(groups, key_of(hook, function->aliases[i]));
	return entry ? entry->pointer : NULL;
}

bool plan__group_clones(struct plan *plan)
{
	struct map groups = {};
	bool whole = true;

	for (struct hook *hook = plan->hooks; hook < plan->hooks + plan->nr_hooks; hook++) {
		struct map_entry *entry = may_have_family(hook) && is_clone(hook) ?
					  map__get(&groups, key_of(hook, hook->function->name)) : NULL;

		if (entry && !entry->pointer)
			entry->pointer = zalloc(1, sizeof(struct namesakes));
	}
	for (size_t i = 0; i < plan->nr_hooks && groups.count; i++) {
		struct hook *hook = &plan->hooks[i];
		struct namesakes *group = may_have_family(hook) ? group_of(&groups, hook) : NULL;

		if (group)
			*array_append(group->hooks, group->count) = hook;
	}
	map__for_each(&groups, entry) {
		struct namesakes *group = entry->pointer;

		whole &= sort_out(group);
		free(group->hooks);
		free(group);
	}
	map__clear(&groups);
	return whole;
}

/* A part that is not added up with its head must not pass for the function. */
static char *shown_name(const struct hook *hook, const char *symbol)
{
	return hook->by_source_name &&
	       (hook->principal || symbol__piece(symbol, NULL) < PIECE_PART) ?
	       symbol__source_name(symbol) : str_copy(symbol);
}

struct trace_source hook__source(const struct hook *hook)
{
	struct trace_source source = {
		.id = hook->id,
		.principal = hook->principal ? hook->principal->id : hook->id,
		.flags = (piece_of(hook) == PIECE_PART ? TRACE_IS_PART : 0) |
			 (hook->handover & HANDS_OVER_BY_JUMP ? TRACE_JUMPS_TO_PART : 0) |
			 (hook->handover & HANDS_OVER_BY_CALL ? TRACE_CALLS_PART : 0),
	};

	for (size_t i = 0; i < (hook->nr_folded ?: 1); i++)
		*array_append(source.names, source.nr_names) =
			shown_name(hook, hook->nr_folded ? hook->folded[i] : hook->name);
	return source;
}
