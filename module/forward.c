// SPDX-License-Identifier: GPL-2.0
/* The way into BPF, which alone can write to a perf ring on a module's behalf. */
#include "recording.h"

#if HAVE_FORWARDING
#define CREATE_TRACE_POINTS
#include "tracepoint.h"

bool forward_batch(struct sledtrace_batch *batch)
{
	trace_sledtrace_batch(batch);
	return batch->taken;
}
#endif
