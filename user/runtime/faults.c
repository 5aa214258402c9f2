// SPDX-License-Identifier: GPL-2.0
/*
 * Shows a signal handler a fault in a moved instruction at the address that the instruction has in
 * its function. The hook's branch lies there, so if the thread is to go on among those
 * instructions, it is led back into the stub.
 */
#include "runtime/intercept.h"
#include "util/search.h"

#define SIGINFO_ADDRESS ALIGN(3 * sizeof(int), WORD)

typedef void (*handler_fn)(int signal, void *info, void *context);

static const struct moved_place *place_at(const struct guide *guide, unsigned long pc)
{
	size_t count = guide ? count_up_to(guide->places, guide->nr_places, stub, pc) : 0;
	const struct moved_place *place = count ? &guide->places[count - 1] : NULL;

	return place && pc - place->stub < place->size ? place : NULL;
}

static bool has_mark(const struct signal_layout *layout, unsigned long sp)
{
	unsigned long end = sp + max(layout->mark_at, (u16)(layout->plain_context + layout->pc));

	return layout->mark && ((sp ^ end) < SMALLEST_PAGE || page_readable(end)) &&
	       *(const u32 *)(sp + layout->mark_at) == layout->mark;
}

/* The function may be called in the usual way, and may be no handler at all. */
static void *signal_context(const struct signal_layout *layout, const struct entry *entry)
{
	const unsigned long *arguments = entry->arguments;

	if (!is_fault_signal(arguments[0]))
		return NULL;
	if (arguments[1] == entry->sp + layout->info && arguments[2] == entry->sp + layout->context)
		return (void *)arguments[2];
	return has_mark(layout, entry->sp) ? (void *)(entry->sp + layout->plain_context) : NULL;
}

void *context_of_moved_fault(const struct guide *guide, const struct entry *entry)
{
	void *context = signal_context(&guide->signal, entry);
	unsigned long pc = context ? *(const unsigned long *)(context + guide->signal.pc) : 0;

	return place_at(guide_for(guide, pc), pc) ? context : NULL;
}

/* Where the stub that has @known runs the instruction at @pc; or @pc, if that has not moved. */
static unsigned long place_in_stub(const struct guide *guide, const struct moved_place *known,
				   unsigned long pc)
{
	const struct moved_place *place = known;

	while (place > guide->places && place[-1].stub + place[-1].size == place->stub)
		place--;
	if (pc < place->original)
		return pc;
	/* A nop has no place of its own. */
	do {
		if (place->original >= pc)
			return place->stub;
		place++;
	} while (place < guide->places + guide->nr_places &&
		 place[-1].stub + place[-1].size == place->stub);
	return pc;
}

/* Stands in for a handler, once context_of_moved_fault() has found its @context. */
void runtime_handle_fault(int signal, void *info, void *context, const struct wrapper *wrapper)
{
	unsigned long *pc = context + wrapper->guide->signal.pc;
	unsigned long *sp = context + wrapper->guide->signal.sp;
	const struct guide *guide = guide_for(wrapper->guide, *pc);
	const struct moved_place *place = place_at(guide, *pc);
	const struct signal_layout *layout = &wrapper->guide->signal;
	unsigned long *address = info + SIGINFO_ADDRESS;

	/* SIGFPE and SIGILL name the instruction there. */
	if (info - layout->info == context - layout->context && *address == *pc)
		*address = place->original;
	*pc = place->original;
	*sp += place->borrowed;
	((handler_fn)wrapper->real)(signal, info, context);
	*pc = place_in_stub(guide, place, *pc);
}

/* The C library's struct sigaction begins with the handler, as the kernel's does. */
static unsigned long handler_in(unsigned long action)
{
	unsigned long handler = 0;
	u64 blocked;

	block_signals(&blocked);
	if (page_readable(action) && page_readable(action + WORD - 1))
		handler = *(const unsigned long *)action;
	restore_signals(&blocked);
	return handler;
}

/* False if it has been noted before. */
static bool note_handler(struct noted_handlers *noted, unsigned long handler)
{
	for (unsigned int i = 0; i < MAX_NOTED_HANDLERS; i++) {
		if (READ_ONCE(noted->latest[i]) == handler)
			return false;
	}
	WRITE_ONCE(noted->latest[atomic_increment(&noted->count) % MAX_NOTED_HANDLERS], handler);
	return true;
}

/* The search of the files may have missed this handler, so the reader hears of each one once. */
void before_sigaction(const struct runtime *rt, const unsigned long *arguments)
{
	struct noted_handlers *noted = &rt->state->handlers;
	unsigned long handler;
	u64 blocked;

	if (!is_fault_signal(arguments[0]) || !arguments[1] || !READ_ONCE(noted->is_wanted) ||
	    !*rt->rings_mapped)
		return;
	handler = handler_in(arguments[1]);
	if (handler <= NO_HANDLER)
		return;
	if (note_handler(noted, handler) && enter_area(rt, &blocked)) {
		post_notice(rt, WAIT_FOR_HANDLER);
		restore_signals(&blocked);
	}
	/* A tracer that has died is waited for only once. */
	if (!wait_until_cleared(&noted->is_busy))
		WRITE_ONCE(noted->is_busy, 0);
	wait_until_cleared(&rt->state->evicting);
}
