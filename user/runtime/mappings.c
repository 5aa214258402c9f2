// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread does before it changes its mappings. Such a change can do three things that hooks
 * must know of: make new code, undo patches, or take the hooks' own memory away.
 */
#include <linux/mman.h>

#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "runtime/recall.h"

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED	24
#endif

#define MAX_GUARD_BYTES		0x10000

/* The first two @arguments of each of these calls are an address and a size. */
static bool touches(const unsigned long *arguments, unsigned long start, unsigned long end)
{
	return arguments[0] < end && arguments[0] + arguments[1] > start;
}

static bool touches_any(const unsigned long *arguments, const struct span *spans)
{
	for (unsigned int i = 0; i < MAX_PATCHED_SPANS && spans[i].end; i++) {
		if (touches(arguments, spans[i].start, spans[i].end))
			return true;
	}
	return false;
}

/* The reader checks the patches now and then, but cannot once the process has been killed. */
static void doubt_patches(const struct runtime *rt, const unsigned long *arguments)
{
	u64 blocked;

	if (!touches_any(arguments, rt->gate->extents.patched) || !enter_area(rt, &blocked))
		return;
	WRITE_ONCE(alerts_of(rt->area)->code_dropped, ALERT_RAISED);
	restore_signals(&blocked);
}

static bool touches_own_memory(const struct runtime *rt, const unsigned long *arguments)
{
	if (touches(arguments, (unsigned long)rt->state,
		    (unsigned long)rt->area + SLEDTRACE_HEADER_SIZE(rt->nr_lanes)) ||
	    touches_any(arguments, rt->gate->extents.stubs))
		return true;
	for_each_lane(lane, rt->state) {
		unsigned long ring = (unsigned long)READ_ONCE(lane->data);

		if (touches(arguments, (unsigned long)lane, (unsigned long)(lane + 1)) ||
		    (ring && touches(arguments, ring, ring + rt->ring_size)))
			return true;
	}
	return false;
}

/* The call goes ahead once the hooks have been taken out. */
void before_munmap(const struct runtime *rt, const unsigned long *arguments)
{
	if (has_reader(rt) && touches_own_memory(rt, arguments))
		before_eviction(rt);
}

/* The kernel is going to read such pages from their file again, without the patches. */
void before_madvise(const struct runtime *rt, const unsigned long *arguments)
{
	if ((int)arguments[2] != MADV_DONTNEED && (int)arguments[2] != MADV_DONTNEED_LOCKED)
		return;
	before_munmap(rt, arguments);
	doubt_patches(rt, arguments);
}

void before_mremap(const struct runtime *rt, const unsigned long *arguments, unsigned long flags,
		   const unsigned long *fifth)
{
	unsigned long destination[2];

	before_munmap(rt, arguments);
	if (!(flags & MREMAP_FIXED))
		return;
	destination[0] = *fifth;
	destination[1] = arguments[2];
	before_munmap(rt, destination);
	doubt_patches(rt, destination);
}

/* Returns all the flags. Of two threads that raise one each, the later sees both. */
static u32 raise_flags(const struct runtime *rt, u32 flags)
{
	u32 old;

	do {
		old = READ_ONCE(rt->gate->flags);
	} while (!machine_cas(&rt->gate->flags, old, old | flags));
	return old | flags;
}

/* Once the program has been seen to enter its filter, its code is not taken to do that. */
static void weigh_danger(const struct runtime *rt, u32 flags)
{
	if ((flags & (GATE_UNREAD_CODE | GATE_WRITABLE_CODE)) && (flags & GATE_AWAITS_FILTER) &&
	    !READ_ONCE(rt->state->has_filter))
		before_sandbox(rt, SANDBOX_NEW_CODE);
}

static void before_unread_code(const struct runtime *rt)
{
	u64 blocked;
	u32 flags;

	if ((READ_ONCE(rt->gate->flags) & (GATE_UNREAD_CODE | GATE_TRUSTS_CODE)) ||
	    !enter_area(rt, &blocked))
		return;
	flags = raise_flags(rt, GATE_UNREAD_CODE | GATE_DEFERS_SIGNALS);
	lanes_expect_twin(rt);
	restore_signals(&blocked);
	weigh_danger(rt, flags);
}

/* There is nothing to read, so the reader is asked whether it knows the generator. */
static void ask_about_generator(const struct runtime *rt)
{
	if (!has_reader(rt) ||
	    (READ_ONCE(rt->gate->flags) & (GATE_UNREAD_CODE | GATE_WRITABLE_CODE | GATE_TRUSTS_CODE)))
		return;
	if (show_code(rt, 0, 1))
		weigh_danger(rt, raise_flags(rt, GATE_WRITABLE_CODE));
	else
		before_unread_code(rt);
}

static void before_writable_code(const struct runtime *rt)
{
	if (!(READ_ONCE(rt->gate->flags) & GATE_FLUSH_SHOWS_CODE))
		ask_about_generator(rt);
}

static void before_any_code(const struct runtime *rt)
{
	if (!(READ_ONCE(rt->gate->flags) & GATE_FLUSH_SHOWS_CODE))
		before_new_code(rt);
}

void before_flush(const struct runtime *rt)
{
	if (!(READ_ONCE(rt->gate->flags) & GATE_FLUSH_SHOWS_CODE))
		return;
	before_new_code(rt);
	ask_about_generator(rt);
}

void before_no_new_privileges(const struct runtime *rt)
{
	if (has_reader(rt))
		weigh_danger(rt, raise_flags(rt, GATE_AWAITS_FILTER));
}

/* glibc's loader marks its own mappings. */
static bool may_be_library(const struct runtime *rt, unsigned long flags)
{
	return !(flags & (MAP_SHARED | MAP_ANONYMOUS)) &&
	       ((flags & MAP_DENYWRITE) || (READ_ONCE(rt->gate->flags) & GATE_LOADER_MAPS));
}

/* Code that comes from a file may change with that file, even in a private mapping. */
void before_mmap(const struct runtime *rt, const unsigned long *arguments, unsigned long flags)
{
	unsigned long protection = arguments[2];

	if (flags & MAP_FIXED) {
		before_munmap(rt, arguments);
		doubt_patches(rt, arguments);
	}
	if (flags & MAP_STACK) {
		WRITE_ONCE(rt->state->stack_size, arguments[1]);
		return;
	}
	if (!(protection & PROT_EXEC) || may_be_library(rt, flags))
		return;
	before_any_code(rt);
	if ((flags & (MAP_SHARED | MAP_ANONYMOUS)) != MAP_ANONYMOUS || (protection & PROT_WRITE))
		before_writable_code(rt);
}

/* glibc maps a thread's stack with no access, and then opens all of it but the guard. */
static bool opens_stack(const struct runtime *rt, const unsigned long *arguments)
{
	unsigned long size = READ_ONCE(rt->state->stack_size);

	return (arguments[2] & PROT_WRITE) && arguments[1] < size &&
	       size - arguments[1] <= MAX_GUARD_BYTES;
}

void before_mprotect(const struct runtime *rt, const unsigned long *arguments)
{
	unsigned long protection = arguments[2];

	/* The counter's pages lie in the header, and the kernel keeps those as they are. */
	if (!touches(arguments, (unsigned long)rt->area,
		     (unsigned long)rt->area + SLEDTRACE_HEADER_SIZE(rt->nr_lanes)))
		before_munmap(rt, arguments);
	if (protection & PROT_WRITE)
		doubt_patches(rt, arguments);
	if (!(protection & PROT_EXEC) || opens_stack(rt, arguments))
		return;
	before_any_code(rt);
	if (READ_ONCE(rt->gate->flags) & GATE_TRUSTS_CODE)
		return;
	if (protection & PROT_WRITE)
		before_writable_code(rt);
	else if (!show_code(rt, arguments[0], arguments[1]))
		before_unread_code(rt);
}
