/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The live blocks of one process. A cohort is those that one stack has allocated in one period, and
 * only cohorts are written. Whatever has no block left is forgotten.
 */
#ifndef RECORD_HEAP_LEDGER_H
#define RECORD_HEAP_LEDGER_H

#include "trace/heap.h"

struct cohort;

struct ledger_stack {
	u64 key;
	u32 users;		/* cohorts, and allocations that are on their way */
	u32 cohort;		/* that of the present period, or 0 */
	u32 id;			/* in the trace, or 0 if it has none */
	u32 flags;
	u32 depth;
	u32 places[];
};

/* A block that is not among the live ones, and that its cohort does not count. */
struct taken_block {
	unsigned long address;	/* 0 for none */
	unsigned long size;
	u32 cohort;
};

/* A zeroed one is empty. */
struct ledger {
	struct map blocks;
	struct map stacks;
	u32 stacks_after_sweep;
	struct cohort *cohorts;	/* the first is unused */
	u32 nr_cohorts;
	u32 free_cohort;
	u32 *free_ids;
	u32 nr_free_ids;
	u32 last_id;
	struct heap_period now;	/* without its span */
	u32 period;
	bool has_changed;	/* in this period */
};

/* The stack, with one more user. */
struct ledger_stack *ledger__hold_stack(struct ledger *ledger, const u32 *places, u32 depth,
					u32 flags);

/* Takes over the use of @stack. */
void ledger__allocate(struct ledger *ledger, unsigned long address, unsigned long size,
		      struct ledger_stack *stack);

/* False if there is no such block. */
bool ledger__free(struct ledger *ledger, unsigned long address);

/* For a block that is being resized, which may fail: the same, and then one of the other two. */
bool ledger__take(struct ledger *ledger, unsigned long address, struct taken_block *block);
void ledger__put_back(struct ledger *ledger, struct taken_block *block);
void ledger__drop(struct ledger *ledger, struct taken_block *block);

/* Is called for a stack that has just been given its ID, before the change that needs it. */
typedef int (*stack_describer)(const struct ledger_stack *stack, void *context);

/*
 * Sets @changes, to be freed, and @count. They are those since the last call, or since the start if
 * @afresh. That suits a new file, to which every stack is described again.
 */
int ledger__list_changes(struct ledger *ledger, bool afresh, stack_describer describe,
			 void *context,
			 struct heap_change **changes, size_t *count);

void ledger__next_period(struct ledger *ledger);
void ledger__clear(struct ledger *ledger);

#endif
