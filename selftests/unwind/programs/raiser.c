// SPDX-License-Identifier: GPL-2.0
/* Has a personality routine of its own, which finds its frame by the CFA, as LuaJIT's does. */
#include <setjmp.h>
#include <stdint.h>
#include <unwind.h>

#include "scenario.h"

static jmp_buf caught;
static uintptr_t in_frame;

static __attribute__((used)) _Unwind_Reason_Code
personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
	    struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
	printf("version %d, actions %d, class %s, CFA %ld\n", version, actions,
	       class == exception->exception_class ? "ours" : "foreign",
	       (long)(_Unwind_GetCFA(context) - in_frame));
	if (actions & _UA_SEARCH_PHASE)
		return _URC_HANDLER_FOUND;
	longjmp(caught, 1);
}

WHOLE void t_raise(void)
{
	static struct _Unwind_Exception exception;

	printf("nothing has caught it: %d\n", _Unwind_RaiseException(&exception));
	NOT_A_TAIL_CALL();
}

static WHOLE void catcher(void)
{
	/* The encoding is DW_EH_PE_pcrel | DW_EH_PE_sdata4. */
	__asm__ volatile(".cfi_personality 0x1b, personality");
	in_frame = (uintptr_t)__builtin_frame_address(0);
	t_raise();
	NOT_A_TAIL_CALL();
}

static void raise_one(void)
{
	if (!setjmp(caught))
		catcher();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "raise", raise_one }, {} };

	/* A stripped file is known by such a text. */
	if (argc > 1 && !strcmp(argv[1], "version"))
		return puts("LuaJIT 2.1") < 0;
	return argc ? run_scenarios(argv + 1, scenarios) : 2;
}
