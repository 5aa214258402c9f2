// SPDX-License-Identifier: GPL-2.0
/* Stands in for backtrace(), to give the frames that the program would have had without us. */
#include <linux/mman.h>

#include "runtime/unwind.h"

/* Each caller may come with a pad, and our own frames and a signal's with a few more. */
#define RAW_FRAMES(callers)	(2UL * (callers) + 16)
#define CALLERS_ON_STACK	56
/* runtime_backtrace() and the function that it calls. */
#define OWN_FRAMES		2

/* More than any sled, or the instructions that are moved, take. */
#define SITE_BYTES		32

typedef int (*backtrace_fn)(unsigned long *buffer, int size);
typedef int (*frame_visitor)(unsigned long *context, void *data);
typedef int (*walk_stack_fn)(frame_visitor visit, void *data);

/* The site whose stub holds @address, which @guide describes; or 0 if that is other code. */
static unsigned long site_of(const struct guide *guide, unsigned long address)
{
	unsigned long start = region_at(guide, address)->start, site = 0;
	const struct island_header *island = (const struct island_header *)start;
	u32 nearest = 0;

	if (island->landmark.magic != ISLAND_MAGIC)
		return 0;
	for (u32 i = 0; i < island->nr_entries; i++) {
		u32 offset = island->entries[i].offset;

		if (offset > nearest && offset <= address - start) {
			nearest = offset;
			site = island->entries[i].site;
		}
	}
	return site;
}

/*
 * Some stubs unwind into their function, and others straight to its caller. Those stand
 * for the function, which has crashed if the signal came from a moved instruction.
 */
static bool stands_for_function(unsigned long site, unsigned long next_frame)
{
	return site && next_frame - site > SITE_BYTES;
}

/* @to may be @from. */
static int keep_callers(unsigned long *to, int size, const unsigned long *from, int count,
			const struct guide *newest)
{
	unsigned long site = 0;
	int kept = 0;

	for (int i = 0; i < count && kept < size; i++) {
		unsigned long frame = from[i];
		const struct guide *guide = guide_for(newest, frame);

		if (guide) {
			site = site ?: site_of(guide, frame);
			continue;
		}
		if (stands_for_function(site, frame))
			to[kept++] = site;
		if (kept < size)
			to[kept++] = frame;
		site = 0;
	}
	return kept;
}

static __attribute__((__noinline__)) int few_callers(unsigned long *buffer, int size,
						     const struct guide *guide)
{
	backtrace_fn real = (backtrace_fn)guide->wrapped[GUIDE_BACKTRACE];
	unsigned long raw[RAW_FRAMES(CALLERS_ON_STACK)];

	return keep_callers(buffer, size, raw, real(raw, RAW_FRAMES(size)), guide);
}

static unsigned long *scratch_of(const struct runtime *rt)
{
	return rt->returns + rt->nr_pads;
}

/* Only during a recording is it known that no seccomp filter forbids a mapping. */
static unsigned long *take_room(const struct runtime *rt, unsigned long words)
{
	unsigned long *room;

	if (words <= SCRATCH_WORDS && machine_cas(&rt->state->scratch_taken, 0, 1))
		return scratch_of(rt);
	if (!READ_ONCE(rt->gate->session))
		return NULL;
	room = machine_mmap(0, words * sizeof(*room), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS);
	return syscall_failed(room) ? NULL : room;
}

static void give_back(const struct runtime *rt, const unsigned long *room, unsigned long words)
{
	if (room == scratch_of(rt))
		machine_cas(&rt->state->scratch_taken, 1, 0);
	else
		machine_syscall(__NR_munmap, (long)room, words * sizeof(*room), 0);
}

/* Returns 0 if the C library's own function will do as well. */
static __attribute__((__noinline__)) int many_callers(unsigned long *buffer, int size,
						      const struct guide *guide)
{
	backtrace_fn real = (backtrace_fn)guide->wrapped[GUIDE_BACKTRACE];
	int count = real(buffer, size), kept = keep_callers(buffer, size, buffer, count, guide);
	unsigned long *raw;

	if (count < size)
		return kept;
	raw = take_room(guide->runtime, RAW_FRAMES(size));
	if (!raw)
		return count - kept > OWN_FRAMES ? kept : 0;
	kept = keep_callers(buffer, size, raw, real(raw, RAW_FRAMES(size)), guide);
	give_back(guide->runtime, raw, RAW_FRAMES(size));
	return kept;
}

/*
 * An unwinder that does not know the guide yet, in the midst of an attach, stops at our
 * own frame. No return is diverted by then, and the tail call takes that frame away.
 */
int runtime_backtrace(unsigned long *buffer, int size, const struct guide *guide)
{
	int count = 0;

	if (size > CALLERS_ON_STACK)
		count = many_callers(buffer, size, guide);
	else if (size > 0)
		count = few_callers(buffer, size, guide);
	return count ?: ((backtrace_fn)guide->wrapped[GUIDE_BACKTRACE])(buffer, size);
}

struct walk {
	const struct guide *guide;
	frame_visitor visit;
	void *data;
	unsigned long site;	/* of a stub among the frames that have just been left out */
};

int runtime_visit_if_caller(unsigned long *context, void *data)
{
	struct walk *walk = data;
	unsigned long *pc = &context[walk->guide->context_cfa + 1], frame = *pc;
	const struct guide *guide = guide_for(walk->guide, frame);
	int result = URC_NO_REASON;

	if (guide) {
		walk->site = walk->site ?: site_of(guide, frame);
		return result;
	}
	if (stands_for_function(walk->site, frame)) {
		*pc = walk->site;
		result = walk->visit(context, walk->data);
		*pc = frame;
	}
	walk->site = 0;
	return result ?: walk->visit(context, walk->data);
}

/* Stands in for the _Unwind_Backtrace() that a static program's backtrace() calls. */
int runtime_walk_stack(frame_visitor visit, void *data, const struct guide *guide)
{
	struct walk walk = { guide, visit, data, 0 };

	return ((walk_stack_fn)guide->wrapped[GUIDE_BACKTRACE])((frame_visitor)guide->frame_filter,
							       &walk);
}
