// SPDX-License-Identifier: GPL-2.0
#include "trace/so-far.h"

static void leave_so_far(const struct thread *thread)
{
	u64 overhead = 0;

	for (u32 depth = thread->depth; depth; depth--) {
		struct call *call = &thread->stack[depth], saved = *call;

		overhead += call->overhead;
		call->overhead = overhead;
		call->duration = thread->seen - min(thread->seen,
						    max(call->start, thread->trace->window.from));
		call->outcome = CALL_OPEN;
		call->self_partial = true;
		thread->visitor->leave(thread->visitor->context, thread, call);
		*call = saved;
	}
}

void trace__leave_so_far(const struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_threads; i++) {
		if (trace->threads[i]->visitor->leave)
			leave_so_far(trace->threads[i]);
	}
}
