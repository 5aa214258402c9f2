// SPDX-License-Identifier: GPL-2.0
/* The writer's side of the loader's notices; uapi/sledtrace.h has the protocol. */
#include <linux/mman.h>

#include "runtime/runtime.h"

static long ring_for_notice(const struct runtime *rt, u32 doorbell, u32 number)
{
	if (doorbell == DOORBELL_FUTEX)
		return bell_await_notice(rt, number);
	return machine_syscall(__NR_msync, (long)rt->area, SLEDTRACE_HEADER_SIZE(rt->nr_lanes) + 1,
			       MS_SYNC);
}

/* Stands in for _dl_debug_state(), which the loader calls before any code of a new library. */
void runtime_loader(const struct runtime *rt)
{
	struct sledtrace_notices *notices = &rt->area->notices;
	u32 session = READ_ONCE(rt->gate->session), doorbell, number;
	long answer = 0;

	/* Pairs with the tracer's barrier before it writes the session. */
	machine_barrier();
	doorbell = READ_ONCE(rt->gate->doorbell);
	/* A child may share our memory, or on an old kernel have an open gate and no rings. */
	if (!session || doorbell == DOORBELL_NONE ||
	    machine_syscall(__NR_getpid, 0, 0, 0) != (long)READ_ONCE(rt->gate->pid))
		return;

	number = atomic_increment(&notices->posted) + 1;
	if (!READ_ONCE(notices->ignored))
		answer = ring_for_notice(rt, doorbell, number);
	if (answer == SLEDTRACE_BELL_OK || READ_ONCE(rt->gate->session) != session)
		return;
	if (answer == (SLEDTRACE_BELL_FULL | SLEDTRACE_BELL_WAITED))
		WRITE_ONCE(notices->ignored, 1);
	atomic_increment(&notices->missed);
}
