// SPDX-License-Identifier: GPL-2.0
/*
 * The stack may be corrupt, and a table may be wrong about it. So any address can come up, and only
 * two ranges are read directly: the page that the thread is running on, and its own stack,
 * which lasts as long as it does. The kernel copies all else. Each step goes up the stack, and
 * there are at most MAX_HEAP_DEPTH.
 */
#include "runtime/heap-walk.h"

/* Bounds the search for a thread's own stack. What lies deeper is taken for another stack. */
#define MAX_OWN_STACK	(8UL << 20)

#ifndef machine_strip_signature
#define machine_strip_signature(address) (address)
#endif

/* The C library puts the block of any other thread than the first just above its stack. */
static unsigned long own_stack_end(const struct heap_walk *walk)
{
	if (walk->lane->tid == READ_ONCE(walk->rt->gate->pid))
		return walk->directory->main_stack_end;
	return ALIGN_DOWN(machine_thread_pointer() + THREAD_BLOCK_START, WORD);
}

/* Downwards, so as to end at the guard page and not pass through the mappings beneath it. */
static __attribute__((__noinline__)) void extend_own_stack(struct lane *lane, unsigned long sp)
{
	u64 blocked;

	reserve_stack();
	block_signals(&blocked);
	while (lane->stack.start > sp && !lane->has_whole_stack) {
		if (page_readable(lane->stack.start - 1))
			lane->stack.start = ALIGN_DOWN(lane->stack.start - 1, SMALLEST_PAGE);
		else
			lane->has_whole_stack = true;
	}
	restore_signals(&blocked);
}

static void find_readable(struct heap_walk *walk)
{
	struct lane *lane = walk->lane;
	unsigned long sp = walk->sp;

	if (!lane->stack.end) {
		lane->stack.start = own_stack_end(walk);
		signal_fence();
		lane->stack.end = lane->stack.start;
	}
	if (sp < lane->stack.start && lane->stack.end - sp < MAX_OWN_STACK &&
	    !lane->has_whole_stack)
		extend_own_stack(lane, sp);
	walk->readable.start = sp;
	walk->readable.end = sp >= lane->stack.start && sp < lane->stack.end ? lane->stack.end :
									       ALIGN(sp,
										     SMALLEST_PAGE);
	walk->copied.start = 0;
	walk->copied.end = 0;
}

static bool holds(const struct span *span, unsigned long address)
{
	return address >= span->start && address < span->end;
}

/* It starts a little lower, where the rest of a frame's saved registers are. */
static __attribute__((__noinline__)) unsigned long copy_word(struct heap_walk *walk,
							     unsigned long address)
{
	struct span *copied = &walk->copied;

	if (!holds(copied, address)) {
		copied->start = max(ALIGN_DOWN(address, SMALLEST_PAGE), address - 16 * WORD);
		copied->end = copied->start + ALIGN_DOWN(peek(walk->rt, walk->lane, walk->window,
							      copied->start,
							      STACK_WINDOW_BYTES), WORD);
	}
	return holds(copied, address) ?
	       *(unsigned long *)(walk->window + (address - copied->start)) : 0;
}

/* 0 if it cannot be read. */
static inline unsigned long stack_word(struct heap_walk *walk, unsigned long address)
{
	if (address % WORD)
		return 0;
	return likely(holds(&walk->readable, address)) ? *(const unsigned long *)address :
							 copy_word(walk, address);
}

static bool has_address(const struct heap_object *object, unsigned long address)
{
	return address - READ_ONCE(object->start) < READ_ONCE(object->size);
}

static bool find_object(struct heap_walk *walk, unsigned long address)
{
	if (walk->object && has_address(walk->object, address))
		return true;
	for (walk->object = walk->directory->objects; READ_ONCE(walk->object->table);
	     walk->object++) {
		if (has_address(walk->object, address)) {
			/* Pairs with the tracer's barrier before it writes the size. */
			machine_barrier();
			return true;
		}
	}
	return false;
}

/*
 * NULL if there is none. If a signal handler forks, its child goes on from here with tables that
 * have become zeros, so nothing that is read may rely on what was read before.
 */
static const struct unwind_rule *find_rule(struct heap_walk *walk, unsigned long address,
					   u32 *place)
{
	const struct unwind_table *table = find_object(walk, address) ?
					   READ_ONCE(walk->object->table) :
									NULL;
	unsigned long offset = address - READ_ONCE(walk->object->start);
	const struct unwind_row *rows;
	u32 row, last, rule;

	*place = PLACE_UNKNOWN;
	if (!table || offset >= table->size)
		return NULL;
	*place = table->first_place + offset;
	rows = (const void *)table + table->rows;
	row = table->index[offset >> UNWIND_BUCKET_SHIFT];
	last = table->index[(offset >> UNWIND_BUCKET_SHIFT) + 1];
	while (row < last && rows[row + 1].start <= offset)
		row++;
	rule = rows[row].rule;
	return rule < table->nr_rules ?
	       (const struct unwind_rule *)((const void *)table + table->rules) + rule :
					NULL;
}

/* To the call that the caller is in. False if there is no sense in that. */
static inline bool step(struct heap_walk *walk, const struct unwind_rule *rule)
{
	unsigned long pops = walk->directory->return_pops, sp = walk->sp + pops, base, cfa;
	u32 kind = READ_ONCE(rule->base);

	if (kind < UNWIND_FROM_SP)
		return false;
	base = kind == UNWIND_FROM_SP ? sp : walk->frame_pointers[kind != UNWIND_FROM_FP];
	if (base < sp)
		return false;
	cfa = rule->is_indirect ? stack_word(walk, base + rule->cfa) : base + rule->cfa;
	if (cfa <= sp)
		return false;
	for (unsigned int i = 0; i < NR_FRAME_POINTERS; i++) {
		s32 offset = rule->saved_at[i];

		if (offset != UNWIND_SAME)
			walk->frame_pointers[i] = offset == UNWIND_LOST ? 0 :
						  stack_word(walk, (rule->is_indirect ? base :
								    cfa) + offset);
	}
	walk->return_address = stack_word(walk, cfa + rule->return_at);
	walk->sp = cfa - pops;
	return walk->return_address;
}

/*
 * Whether this is the call of the allocation that is open. If the walk has passed that without
 * meeting its pad, a jump has left it. But a signal stack may lie above the thread's own.
 */
static bool is_open_allocation(const struct heap_walk *walk, bool returns_to_pad)
{
	struct lane *lane = walk->lane;
	struct signal_stack stack;

	for (; lane->nr_allocations; lane->nr_allocations--) {
		unsigned long sp = lane->allocations[lane->nr_allocations - 1].sp;

		if (sp == walk->sp && returns_to_pad)
			return true;
		if (sp > walk->sp || (on_signal_stack(&stack) && sp < stack.base))
			break;
	}
	return false;
}

/* For the part of the stack that could not be followed. */
static u32 add_traced_calls(const struct heap_walk *walk, unsigned long sp,
			    struct heap_request *request, u32 count)
{
	for (const struct frame *frame = walk->lane->top; !is_barrier(frame) &&
	     count < MAX_HEAP_DEPTH;
	     frame--) {
		if (frame->sp > sp)
			request->places[count++] = PLACE_TRACED | (frame->call & ENTRY_ID_MASK);
	}
	return count;
}

enum walk_result heap_walk__run(struct heap_walk *walk, struct heap_request *request, u32 *count)
{
	const struct runtime *rt = walk->rt;
	const struct unwind_rule *rule;
	unsigned long sp = walk->sp;
	u32 depth = 0;

	find_readable(walk);
	walk->object = NULL;
	do {
		unsigned long address = machine_strip_signature(walk->return_address);
		bool is_pad = address - rt->pads < rt->nr_pads * PAD_SIZE;
		u32 place;

		if (walk->lane->nr_allocations && is_open_allocation(walk, is_pad))
			return WALK_NESTED;
		if (is_pad)
			address = pad_destination(rt, address);
		rule = find_rule(walk, address - PLACE_BEFORE_RETURN, &place);
		if (place == PLACE_UNKNOWN && depth)
			break;
		request->places[depth++] = place;
		sp = walk->sp;
	} while (rule && depth < MAX_HEAP_DEPTH && step(walk, rule));

	*count = depth;
	if (rule && rule->base == UNWIND_OUTERMOST)
		return WALK_WHOLE;
	*count = add_traced_calls(walk, sp, request, depth);
	return WALK_CUT_SHORT;
}
