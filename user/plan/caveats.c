// SPDX-License-Identifier: GPL-2.0
#include "elf/clones.h"
#include "plan/caveats.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/text.h"

/* More functions than this with one reason share a line. */
#define MAX_NAMED	3
/* Of one kind. The rest share a line. */
#define MAX_REASONS	8

static const char *const openings[NR_CAVEAT_KINDS] = {
	[CAVEAT_LEFT_OUT] = "cannot hook",
	[CAVEAT_ENTRY_ONLY] = "tracing only the entries of",
	[CAVEAT_NO_VALUES] = "no values for",
	[CAVEAT_SOME_VALUES] = "no values for parts of",
	[CAVEAT_FOLDED] = "counting together the calls of",
	[CAVEAT_NO_CONDITION] = "no condition for",
};

static const char *reason_of(const struct hook *hook, enum trace_caveat_kind kind)
{
	if (hook->skipped)
		return kind == CAVEAT_LEFT_OUT ? hook->reason : NULL;
	if (kind == CAVEAT_ENTRY_ONLY && hook__is_entry_only(hook))
		return hook__exit_problem(hook);
	if (kind == CAVEAT_NO_CONDITION)
		return hook->condition_problem;
	if (kind == CAVEAT_FOLDED && hook->nr_folded)
		return FOLDED_REASON;
	if (kind == CAVEAT_FOLDED)
		return hook->fold_problem;
	return kind == (hook->values ? CAVEAT_SOME_VALUES : CAVEAT_NO_VALUES) ?
	       hook->value_problem : NULL;
}

static bool is_news(struct map *told, enum trace_caveat_kind kind, const char *reason,
		    const struct hook *hook)
{
	u64 key = hash_text(hash_text(hook->function->address * NR_CAVEAT_KINDS + kind, reason),
			    hook->object->image->path);

	return !told || !map__get(told, key)->number++;
}

static struct trace_caveat *caveat_for(struct caveats *caveats, enum trace_caveat_kind kind,
				       const char *reason, const char *file)
{
	struct trace_caveat *caveat;

	for (size_t i = caveats->count; i--;) {
		caveat = &caveats->all[i];
		if (caveat->kind == kind && !strcmp(caveat->file, file) && !strcmp(caveat->reason, reason))
			return caveat;
	}
	caveat = array_append(caveats->all, caveats->count);
	*caveat = (struct trace_caveat){ .kind = kind, .file = file, .reason = reason };
	return caveat;
}

static int compare_caveats(const void *left, const void *right)
{
	const struct trace_caveat *a = left, *b = right;

	return compare(a->kind, b->kind) ?: strcmp(a->reason, b->reason) ?: strcmp(a->file, b->file);
}

void caveats__gather(struct caveats *caveats, const struct plan *plan, struct map *told)
{
	*caveats = (struct caveats){};
	for (size_t i = 0; i < plan->nr_hooks; i++) {
		const struct hook *hook = &plan->hooks[i];

		for (enum trace_caveat_kind kind = 0; kind < NR_CAVEAT_KINDS; kind++) {
			const char *reason = reason_of(hook, kind);
			struct trace_caveat *caveat;

			if (!reason || !is_news(told, kind, reason, hook))
				continue;
			caveat = caveat_for(caveats, kind, reason, basename(hook->object->image->path));
			*array_append(caveat->names, caveat->nr_names) =
				kind == CAVEAT_FOLDED && hook->nr_folded ? hook->folded_label :
				hook->name;
		}
	}
	if (caveats->count)
		qsort(caveats->all, caveats->count, sizeof(*caveats->all), compare_caveats);
}

/* The reason's first line is the cause; any others are the way out. */
static void tell_cause(const struct trace_caveat *caveat, const char *symbol, const char *others)
{
	char *readable = demangle(symbol, symbol__piece(symbol, NULL) != PIECE_WHOLE);
	char *name = text_escape(readable ?: symbol), *file = text_escape(caveat->file);

	log_info("%s '%s' in %s%s: %.*s", openings[caveat->kind], name, file, others,
		 (int)strcspn(caveat->reason, "\n"), caveat->reason);
	free(readable);
	free(name);
	free(file);
}

static size_t count_names(const struct trace_caveat *first, const struct trace_caveat *end)
{
	size_t count = 0;

	while (first < end)
		count += first++->nr_names;
	return count;
}

static void tell_alike(const struct trace_caveat *first, const struct trace_caveat *end,
		       const char *lister)
{
	const char *advice = strchr(first->reason, '\n');
	size_t count = count_names(first, end);

	if (count > MAX_NAMED) {
		char *others = str_format(" and %zu more like it (%s lists them)", count - 1, lister);

		tell_cause(first, first->names[0], others);
		free(others);
	}
	for (; first < end && count <= MAX_NAMED; first++) {
		for (u32 i = 0; i < first->nr_names; i++)
			tell_cause(first, first->names[i], "");
	}
	if (advice)
		log_info("%s", advice + 1);
}

static void tell_kind(const struct trace_caveat *first, const struct trace_caveat *end,
		      const char *lister)
{
	size_t rest;

	for (unsigned int reasons = 0; first < end && reasons < MAX_REASONS; reasons++) {
		const struct trace_caveat *next = first;

		while (next < end && !strcmp(next->reason, first->reason))
			next++;
		tell_alike(first, next, lister);
		first = next;
	}
	rest = count_names(first, end);
	if (rest)
		log_info("%s %zu more function%s; %s says why", openings[first->kind], rest,
			 plural(rest), lister);
}

void caveats__tell(const struct caveats *caveats, u32 kinds, const char *lister)
{
	for (size_t first = 0, end = 0; first < caveats->count; first = end) {
		while (end < caveats->count && caveats->all[end].kind == caveats->all[first].kind)
			end++;
		if (kinds & BIT(caveats->all[first].kind))
			tell_kind(&caveats->all[first], &caveats->all[end], lister);
	}
}

void caveats__free(struct caveats *caveats)
{
	for (size_t i = 0; i < caveats->count; i++)
		free(caveats->all[i].names);
	free(caveats->all);
}

void plan__tell_caveats(const struct plan *plan, enum trace_caveat_kind kind)
{
	struct caveats caveats;

	caveats__gather(&caveats, plan, NULL);
	caveats__tell(&caveats, BIT(kind), "--dry-run");
	caveats__free(&caveats);
}
