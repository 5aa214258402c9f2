// SPDX-License-Identifier: GPL-2.0
/* Stands in for the functions that walk a stack, to give the frames that it would have without us. */
#include <linux/mman.h>

#include "cfi/dwarf.h"
#include "runtime/unwind.h"

/* Each caller may come with a pad and a waypoint, and our own frames and a signal's with a few more. */
#define RAW_FRAMES(callers)	(3UL * (callers) + 16)
#define CALLERS_ON_STACK	56
/* runtime_backtrace() and the functions that it calls. */
#define OWN_FRAMES		4

/* More than any sled, or the instructions that are moved, take. */
#define SITE_BYTES		32

typedef int (*backtrace_fn)(unsigned long *buffer, int size);
typedef int (*frame_visitor)(unsigned long *context, void *data);
typedef int (*walk_stack_fn)(frame_visitor visit, void *data);
typedef int (*step_fn)(unsigned long *cursor);
typedef unsigned long (*get_cfa_fn)(unsigned long *context);

/* The site whose stub holds @address, which @guide describes; or 0 if that is other code. */
static unsigned long site_of(const struct guide *guide, unsigned long address)
{
	unsigned long start = region_at(guide, address)->start, site = 0;
	const struct stub_area_header *stub_area = (const struct stub_area_header *)start;
	u32 nearest = 0;

	if (stub_area->landmark.magic != STUB_AREA_MAGIC)
		return 0;
	for (u32 i = 0; i < stub_area->nr_entries; i++) {
		u32 offset = stub_area->entries[i].offset;

		if (offset > nearest && offset <= address - start) {
			nearest = offset;
			site = stub_area->entries[i].site;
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

/*
 * libunwind8 has a quick way that keeps no link register, and so would misread a pad. It gives
 * that up at a frame whose stack pointer has a rule, even one that changes nothing.
 */
static __attribute__((__noinline__)) int all_frames(unsigned long *buffer, int size,
						    const struct wrapper *wrapper)
{
	int count;

#ifdef LINKED_DWARF_SP
	asm volatile(".cfi_escape %c0, %c1, 1, %c2"
		     : : "i" (DW_CFA_val_expression), "i" (LINKED_DWARF_SP), "i" (DW_OP_nop));
#endif
	count = ((backtrace_fn)wrapper->real)(buffer, size);
	/* A tail call would take this frame away. */
	signal_fence();
	return count;
}

static __attribute__((__noinline__)) int few_callers(unsigned long *buffer, int size,
						     const struct wrapper *wrapper)
{
	const struct guide *guide = wrapper->guide;
	unsigned long raw[RAW_FRAMES(CALLERS_ON_STACK)];

	return keep_callers(buffer, size, raw, all_frames(raw, RAW_FRAMES(size), wrapper), guide);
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

/* An intercept would send a tail call of the function straight back. */
static bool is_intercepted(const struct wrapper *wrapper)
{
	return wrapper->intercept && READ_ONCE(wrapper->guide->runtime->gate->session);
}

/* Returns 0 if the C library's own function will do as well. */
static __attribute__((__noinline__)) int many_callers(unsigned long *buffer, int size,
						      const struct wrapper *wrapper)
{
	const struct guide *guide = wrapper->guide;
	int count = all_frames(buffer, size, wrapper);
	int kept = keep_callers(buffer, size, buffer, count, guide);
	unsigned long *raw;

	if (count < size)
		return kept;
	raw = take_room(guide->runtime, RAW_FRAMES(size));
	if (!raw && count - kept > OWN_FRAMES) {
		recall_own_returns(guide->runtime);
		count = all_frames(buffer, size, wrapper);
		kept = keep_callers(buffer, size, buffer, count, guide);
	}
	if (!raw)
		return count - kept > OWN_FRAMES || is_intercepted(wrapper) ? kept : 0;
	kept = keep_callers(buffer, size, raw, all_frames(raw, RAW_FRAMES(size), wrapper), guide);
	give_back(guide->runtime, raw, RAW_FRAMES(size));
	return kept;
}

#ifdef SIGNAL_RETURN_CODE
/* Only a frame that has a caller is read, and libunwind8 has read it too. */
static bool returns_from_signal(const struct guide *guide, unsigned long address)
{
	const u32 *code = (const u32 *)address;

	return !(address % sizeof(*code)) &&
	       (region_among(guide->known, guide->nr_known, address) || page_readable(address)) &&
	       code[0] == (u32)SIGNAL_RETURN_CODE && code[1] == SIGNAL_RETURN_CODE >> 32;
}

/*
 * In some versions, libunwind8's quick way gives the byte before each return address. It is asked
 * for one frame to find that out.
 */
static __attribute__((__noinline__)) void imitate_quick_way(unsigned long *buffer, int count,
							    int size, const struct wrapper *wrapper)
{
	bool is_interrupted = false;
	unsigned long own = 0;

	if (wrapper->unwinder != UNWINDER_NONGNU || ((backtrace_fn)wrapper->real)(&own, 1) != 1 ||
	    !(own & 1))
		return;
	/* It repeats a last frame that has no tables, and takes a byte off each time. */
	if (count > 1 && count < size && buffer[count - 1] == buffer[count - 2])
		buffer[count - 1]--;
	for (int i = 0; i < count; i++) {
		unsigned long address = buffer[i];

		buffer[i] -= !is_interrupted;
		is_interrupted = !is_interrupted && i + 1 < count &&
				 returns_from_signal(wrapper->guide, address);
	}
}
#else
#define imitate_quick_way(buffer, count, size, wrapper) do { } while (0)
#endif

static __attribute__((__noinline__)) int marked_callers(unsigned long *buffer, int size,
							const struct wrapper *wrapper)
{
	volatile unsigned long mark = WALK_MARK(&mark);
	int count = size > CALLERS_ON_STACK ? many_callers(buffer, size, wrapper) :
					      few_callers(buffer, size, wrapper);

	mark = 0;
	imitate_quick_way(buffer, count, size, wrapper);
	return count;
}

/*
 * An unwinder that does not know the guide yet, in the midst of an attach, stops at our
 * own frame. No return is diverted by then, and the tail call takes that frame away.
 */
int runtime_backtrace(unsigned long *buffer, int size, const struct wrapper *wrapper)
{
	int count = size > 0 ? marked_callers(buffer, size, wrapper) : 0;

	return count || is_intercepted(wrapper) ? count :
	       ((backtrace_fn)wrapper->real)(buffer, size);
}

struct stack_walk {
	const struct wrapper *wrapper;
	frame_visitor visit;
	void *data;
	unsigned long site;	/* of a stub among the frames that have just been left out */
};

int runtime_visit_if_caller(unsigned long *context, void *data)
{
	struct stack_walk *walk = data;
	const struct guide *newest = walk->wrapper->guide;
	const struct context_layout *layout = &newest->contexts[walk->wrapper->unwinder];
	unsigned long frame = context[layout->pc], sp = context[layout->sp];
	const struct guide *guide = guide_for(newest, frame);
	int result = URC_NO_REASON;

	if (guide) {
		walk->site = walk->site ?: site_of(guide, frame);
		return result;
	}
	context[layout->sp] = sp & ~SKEW_BITS;
	if (stands_for_function(walk->site, frame)) {
		context[layout->pc] = walk->site;
		result = walk->visit(context, walk->data);
		context[layout->pc] = frame;
	}
	walk->site = 0;
	result = result ?: walk->visit(context, walk->data);
	context[layout->sp] = sp;
	return result;
}

/* Stands in for _Unwind_Backtrace(). */
int runtime_walk_stack(frame_visitor visit, void *data, const struct wrapper *wrapper)
{
	struct stack_walk walk = { wrapper, visit, data, 0 };
	volatile unsigned long mark = WALK_MARK(&mark);
	int result = ((walk_stack_fn)wrapper->real)((frame_visitor)wrapper->guide->frame_filter,
						    &walk);

	mark = 0;
	return result;
}

static bool is_at_home(const struct wrapper *wrapper, unsigned long caller)
{
	return caller >= wrapper->home.start && caller < wrapper->home.end;
}

/*
 * Stands in for libgcc's _Unwind_GetCFA(). libgcc itself needs the skew, to tell a pad from its
 * caller.
 */
unsigned long runtime_get_cfa(unsigned long *context, const struct wrapper *wrapper)
{
	unsigned long cfa = ((get_cfa_fn)wrapper->real)(context);

	return is_at_home(wrapper, (unsigned long)__builtin_return_address(0)) ? cfa :
	       cfa & ~SKEW_BITS;
}

/* Stands in for unw_step(). libunwind8 calls that itself, and must then see every frame. */
int runtime_step(unsigned long *cursor, const struct wrapper *wrapper)
{
	unsigned long caller = (unsigned long)__builtin_return_address(0);
	unsigned int pc = wrapper->guide->contexts[wrapper->unwinder].pc;
	int result;

	if (is_at_home(wrapper, caller))
		return ((step_fn)wrapper->real)(cursor);
	do {
		result = ((step_fn)wrapper->real)(cursor);
	} while (result > 0 && guide_for(wrapper->guide, cursor[pc]));
	return result;
}
