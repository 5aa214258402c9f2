/* SPDX-License-Identifier: GPL-2.0 */
/* Judges a recorded call by the code of abi/condition.h. */
#ifndef FILTER_VERDICT_H
#define FILTER_VERDICT_H

#include "abi/condition.h"
#include "util/map.h"

/* All the conditions that one option has for one function. It is enough that one of them holds. */
struct condition_code {
	char *text;		/* as the user has written them */
	u32 *words;
	u32 nr_words;
	u32 first;		/* the test to begin with */
	u8 nr_values[2];	/* in its notes, by SUBJECT_ARGUMENT and SUBJECT_RESULT */
	bool needs_arguments;
	bool needs_duration;
};

struct call_evidence {
	const u16 *notes[2];	/* likewise; NULL if it has none */
	u64 least_ns, most_ns;
	bool is_open;		/* so it may yet get a result */
};

enum call_verdict {
	VERDICT_FAILS,
	VERDICT_HOLDS,
	VERDICT_PENDING,	/* it may yet hold */
	VERDICT_UNKNOWN,	/* a value was unreadable or was cut, or the call has no result */
};

enum call_verdict condition_code__judge(const struct condition_code *code,
					const struct call_evidence *evidence);

void condition_code__free(struct condition_code *code);

/* @codes has a copy for each function's ID. The first stands. */
void condition_codes__add(struct map *codes, u32 function, const struct condition_code *code);
void condition_codes__clear(struct map *codes);

/* By a call's word. NULL if there is none. */
static inline const struct condition_code *condition_codes__find(const struct map *codes, u32 call)
{
	const struct map_entry *entry = map__find(codes, call & ENTRY_ID_MASK);

	return entry ? entry->pointer : NULL;
}

/* Such a function's calls have no notes, so a scanner must be asked to stop at their exits. */
static inline bool condition_code__has_no_values(const struct condition_code *code)
{
	return !code->nr_values[SUBJECT_ARGUMENT] && !code->nr_values[SUBJECT_RESULT];
}

#endif
