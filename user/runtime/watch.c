// SPDX-License-Identifier: GPL-2.0
/*
 * A watch is a hook on a function of the C library that takes a thread somewhere its
 * other hooks cannot see it go. attach/watches.c says which functions.
 *
 *   vfork(), posix_spawn()	WATCH_SPAWN
 *   fork()			WATCH_SPAWN | WATCH_RETURN
 *   setjmp()			WATCH_RETURN
 *   swapcontext()		WATCH_RETURN | WATCH_SWITCH
 *
 * The last two save their return address, and we give them a landing for it. A
 * longjmp() then arrives there, and the calls that it left are closed at that moment.
 */
#include <linux/mman.h>

#include "runtime/runtime.h"

static void map_scratch(const void *address, unsigned long size)
{
	(void)machine_mmap((long)address, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
}

/*
 * A child of fork() has no rings. If a signal handler made it, it may yet return to a
 * hook that is half way through an event, and that needs somewhere to write.
 */
void shelter_suspended_hooks(const struct runtime *rt)
{
	struct runtime_state *state = rt->state;
	bool has_header = false;

	if (!READ_ONCE(state->has_suspended) || *rt->rings_mapped)
		return;
	state->has_suspended = false;
	for (u32 i = 0; i < state->lanes_used; i++) {
		if (!state->lanes[i].busy || !state->lanes[i].suspended)
			continue;
		if (!has_header)
			map_scratch(rt->area, SLEDTRACE_HEADER_SIZE(rt->nr_lanes));
		has_header = true;
		map_scratch((char *)rt->area + SLEDTRACE_RING_OFFSET(rt->nr_lanes, rt->ring_size, i),
			    rt->ring_size);
	}
}

/* The return of fork() matters only as a hook that the child is sure to run. */
static unsigned long diversion(const struct runtime *rt, unsigned long watch, unsigned long address)
{
	if (!(watch & WATCH_RETURN) || !READ_ONCE(rt->gate->session) || pad_destination(rt, address))
		return 0;
	if (watch & WATCH_SPAWN)
		return READ_ONCE(rt->state->has_suspended) ? pad_for(rt, address) : 0;
	return landing_for(rt, address);
}

void runtime_watch(const struct runtime *rt, struct entry *entry)
{
	unsigned long watch = entry->call & WATCH_MASK, pad;

	entry->call &= ~WATCH_MASK;
	if (!(entry->call & CALL_SILENT))
		runtime_entry(rt, entry);
	lanes_suspend(rt);
	if (watch & WATCH_SPAWN)
		lanes_expect_child(rt);

	pad = diversion(rt, watch, *entry->return_slot);
	if (!pad)
		return;
	*entry->return_slot = pad;
	if (watch & WATCH_SWITCH)
		runtime_switch(rt, entry->sp);
}
