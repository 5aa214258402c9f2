// SPDX-License-Identifier: GPL-2.0
#include "record/heap/ledger.h"
#include "util/alloc.h"
#include "util/hash.h"

/* A block is its cohort above its size. One that is too large for that has a cohort to itself. */
#define WHOLE_COHORT	0xffffffff

/* Most stacks free their blocks at once, and come again. So they are kept for a while. */
#define MIN_SWEEP	4096

struct cohort {
	struct ledger_stack *stack;	/* NULL if it is free */
	u32 period;			/* or the next that is free */
	u32 nr_taken;
	u64 bytes, blocks;
	u64 told_bytes, told_blocks;	/* as the trace has them */
};

static void sweep_stacks(struct ledger *ledger)
{
	struct map kept = {};

	map__for_each(&ledger->stacks, entry) {
		struct ledger_stack *stack = entry->pointer;

		if (stack->users) {
			map__insert(&kept, stack->key)->pointer = stack;
			continue;
		}
		if (stack->id)
			*array_append(ledger->free_ids, ledger->nr_free_ids) = stack->id;
		free(stack);
	}
	map__clear(&ledger->stacks);
	ledger->stacks = kept;
	ledger->stacks_after_sweep = kept.count;
}

struct ledger_stack *ledger__hold_stack(struct ledger *ledger, const u32 *places, u32 depth,
					u32 flags)
{
	u64 key = hash_words(places, depth) + flags;
	size_t bytes = depth * sizeof(*places);
	const struct map_entry *entry;
	struct ledger_stack *stack;

	for (; (entry = map__find(&ledger->stacks, key)); key++) {
		stack = entry->pointer;
		if (stack->depth == depth && stack->flags == flags &&
		    !memcmp(stack->places, places, bytes)) {
			stack->users++;
			return stack;
		}
	}
	if (ledger->stacks.count > MIN_SWEEP + 2 * ledger->stacks_after_sweep)
		sweep_stacks(ledger);
	stack = zalloc(1, sizeof(*stack) + bytes);
	*stack = (struct ledger_stack){ .key = key, .users = 1, .flags = flags, .depth = depth };
	memcpy(stack->places, places, bytes);
	map__insert(&ledger->stacks, key)->pointer = stack;
	return stack;
}

static u32 add_cohort(struct ledger *ledger, struct ledger_stack *stack)
{
	u32 index = ledger->free_cohort;

	if (index)
		ledger->free_cohort = ledger->cohorts[index].period;
	while (!index) {
		index = ledger->nr_cohorts;
		array_append(ledger->cohorts, ledger->nr_cohorts);
	}
	ledger->cohorts[index] = (struct cohort){ .stack = stack, .period = ledger->period };
	stack->users++;
	return index;
}

static void forget_if_empty(struct ledger *ledger, u32 index)
{
	struct cohort *cohort = &ledger->cohorts[index];

	if (cohort->blocks || cohort->told_blocks || cohort->nr_taken)
		return;
	if (cohort->stack->cohort == index)
		cohort->stack->cohort = 0;
	cohort->stack->users--;
	cohort->stack = NULL;
	cohort->period = ledger->free_cohort;
	ledger->free_cohort = index;
}

/* A block that is at that address already has been freed unseen. */
static void add_block(struct ledger *ledger, unsigned long address, u64 size, u32 index)
{
	struct cohort *cohort = &ledger->cohorts[index];
	struct heap_period *now = &ledger->now;

	cohort->bytes += size;
	cohort->blocks++;
	ledger__free(ledger, address);
	map__insert(&ledger->blocks, address)->number = (u64)index << 32 | min(size,
									       (u64)WHOLE_COHORT);
	now->bytes += size;
	now->blocks++;
	now->peak_bytes = max(now->peak_bytes, now->bytes);
	ledger->has_changed = true;
}

void ledger__allocate(struct ledger *ledger, unsigned long address, unsigned long size,
		      struct ledger_stack *stack)
{
	bool is_large = size >= WHOLE_COHORT;

	if (!is_large && !stack->cohort)
		stack->cohort = add_cohort(ledger, stack);
	add_block(ledger, address, size, is_large ? add_cohort(ledger, stack) : stack->cohort);
	stack->users--;
	ledger->now.allocations++;
}

bool ledger__take(struct ledger *ledger, unsigned long address, struct taken_block *block)
{
	const struct map_entry *entry = map__find(&ledger->blocks, address);
	struct cohort *cohort;

	ledger->has_changed = true;
	if (!entry)
		return false;
	*block = (struct taken_block){ address, (u32)entry->number, entry->number >> 32 };
	map__remove(&ledger->blocks, address);
	cohort = &ledger->cohorts[block->cohort];
	if (block->size == WHOLE_COHORT)
		block->size = cohort->bytes;
	cohort->bytes -= block->size;
	cohort->blocks--;
	cohort->nr_taken++;
	ledger->now.bytes -= block->size;
	ledger->now.blocks--;
	return true;
}

void ledger__put_back(struct ledger *ledger, struct taken_block *block)
{
	if (!block->address)
		return;
	add_block(ledger, block->address, block->size, block->cohort);
	ledger->cohorts[block->cohort].nr_taken--;
	block->address = 0;
}

void ledger__drop(struct ledger *ledger, struct taken_block *block)
{
	if (!block->address)
		return;
	ledger->cohorts[block->cohort].nr_taken--;
	forget_if_empty(ledger, block->cohort);
	ledger->now.frees++;
	block->address = 0;
}

bool ledger__free(struct ledger *ledger, unsigned long address)
{
	struct taken_block block;

	if (!ledger__take(ledger, address, &block))
		return false;
	ledger__drop(ledger, &block);
	return true;
}

static void forget_ids(struct ledger *ledger)
{
	map__for_each(&ledger->stacks, entry)
		((struct ledger_stack *)entry->pointer)->id = 0;
	ledger->last_id = 0;
	ledger->nr_free_ids = 0;
}

int ledger__list_changes(struct ledger *ledger, bool afresh, stack_describer describe,
			 void *context,
			 struct heap_change **changes, size_t *count)
{
	int err = 0;

	*changes = NULL;
	*count = 0;
	if (afresh)
		forget_ids(ledger);
	for (u32 i = 1; i < ledger->nr_cohorts && !err; i++) {
		struct cohort *cohort = &ledger->cohorts[i];
		struct ledger_stack *stack = cohort->stack;

		if (!stack ||
		    (cohort->bytes == cohort->told_bytes && cohort->blocks == cohort->told_blocks))
			continue;
		if (!stack->id) {
			stack->id = ledger->nr_free_ids ? ledger->free_ids[--ledger->nr_free_ids] :
							  ++ledger->last_id;
			err = describe(stack, context);
		}
		*array_append(*changes, *count) = (struct heap_change){
			stack->id, cohort->period, (s64)(cohort->bytes - cohort->told_bytes),
			(s64)(cohort->blocks - cohort->told_blocks)
		};
		if (afresh)
			continue;
		cohort->told_bytes = cohort->bytes;
		cohort->told_blocks = cohort->blocks;
		forget_if_empty(ledger, i);
	}
	return err;
}

void ledger__next_period(struct ledger *ledger)
{
	map__for_each(&ledger->stacks, entry)
		((struct ledger_stack *)entry->pointer)->cohort = 0;
	ledger->period++;
	ledger->now.peak_bytes = ledger->now.bytes;
	ledger->has_changed = false;
}

void ledger__clear(struct ledger *ledger)
{
	map__for_each(&ledger->stacks, entry)
		free(entry->pointer);
	map__clear(&ledger->stacks);
	map__clear(&ledger->blocks);
	free(ledger->cohorts);
	free(ledger->free_ids);
}
