// SPDX-License-Identifier: GPL-2.0
/* Unwinds with the unwinder that programs use, where that reads DWARF. */
#include <unwind.h>

#include "isa.h"

void __register_frame(void *eh_frame);
void __deregister_frame(void *eh_frame);

struct walk {
	unsigned long interrupted;
	struct caller *caller;
	bool passed;
	bool found;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *argument)
{
	struct walk *walk = argument;

	if (!walk->passed) {
		walk->passed = _Unwind_GetIP(frame) == walk->interrupted;
		return _URC_NO_REASON;
	}
	*walk->caller = (struct caller){
		.pc = _Unwind_GetIP(frame),
		.sp = _Unwind_GetCFA(frame),
		.saved_register = _Unwind_GetGR(frame, processor.saved_register),
	};
	walk->found = true;
	return _URC_END_OF_STACK;
}

bool unwind_once(ucontext_t *context, void *eh_frame, struct caller *caller)
{
	struct walk walk = { .interrupted = *register_of(context, native.unwind->pc), .caller = caller };

	__register_frame(eh_frame);
	_Unwind_Backtrace(visit, &walk);
	__deregister_frame(eh_frame);
	return walk.found;
}
