/* SPDX-License-Identifier: GPL-2.0 */
/* What unwinders must be told about one architecture's stubs and pads. Registers are DWARF's. */
#ifndef ARCH_UNWIND_H
#define ARCH_UNWIND_H

#include "abi/contexts.h"
#include "arch/fingerprints.h"
#include "arch/moves.h"
#include "cfi/writer.h"
#include "elf/code.h"

#define MAX_PAD_ROWS	4

/* From @offset in a pad on, the caller's stack pointer is @depth bytes above the pad's. */
struct pad_row {
	u8 offset;
	u8 depth;
};

/**
 * struct unwind_ops - one architecture's part in unwinding
 * @ehabi: programs unwind by ARM's tables, so no exception reads our DWARF for the pads
 * @sp: the stack pointer
 * @return_column: the link register, or the program counter if there is none
 * @pc: the program counter, for debuggers
 * @signal_pc: where libgcc has it above a signal frame; 0 if @return_column always
 *	tells which pad a thread is in
 * @scratch: a register that no call preserves, and that no unwinder passes to a landing pad
 * @contexts: as in struct guide
 * @signal: likewise
 * @llvm_getcontext: how LLVM's unw_getcontext() starts, after any landing pad; optional
 * @exception_private: where an unwinder's own words start in an _Unwind_Exception
 * @header_mark: bytes that code has where it names PT_GNU_EH_FRAME; optional
 * @call_reach: of @redirect
 * @pad_return: where in a pad a function returns to
 * @return_shift: the low bits of a return address that play no part in finding its pad
 * @signal_return: the code by which libgcc knows a signal frame that has no tables; optional
 * @pad_rows: by offset; those after the last have offset 0
 * @pad_pops: callee-saved registers that a pad's first instruction pops, with any others
 *	that it pops before the last of them
 * @thunk: writes at most THUNK_BYTES that set argument number @argument, from 0 to 3,
 *	to @value, and jump to @function. It works at any aligned address.
 * @describe_stub: writes the instructions of the FDE for the @code that was generated
 *	for @site. They start from the CIE's: the CFA is the stack pointer.
 * @find_moved: gives @moved the rows of the instructions that end the same @code
 * @callee: where the instruction at @code goes if it is a direct call, with any
 *	Thumb bit left out; else 0
 * @redirect: writes that call anew, to go to @target, which is not Thumb code and is
 *	within @call_reach. Returns its size, or 0 if it cannot go there.
 */
struct unwind_ops {
	bool ehabi;
	u8 sp;
	u8 return_column;
	u8 pc;
	u8 signal_pc;
	u8 scratch;
	struct context_layout contexts[NR_UNWINDERS];
	struct signal_layout signal;
	struct instructions llvm_getcontext;
	u8 exception_private;
	struct instructions header_mark;
	u32 call_reach;
	u8 pad_return;
	u8 return_shift;
	struct instructions signal_return;
	struct pad_row pad_rows[MAX_PAD_ROWS];
	u32 pad_pops;
	void (*thunk)(unsigned int argument, u64 value, u64 function, u8 *code);
	void (*describe_stub)(struct cfi *cfi, const struct site *site, struct code code);
	void (*find_moved)(const struct site *site, struct code code, struct moved_code *moved);
	u64 (*callee)(struct code code);
	size_t (*redirect)(struct code code, u64 target, u8 *bytes);
};

/* The branch at such a site is a call, so its stub is a function like any other. */
static inline bool site__is_call(const struct site *site)
{
	return site->resume == RESUME_CALL || site->resume == RESUME_CALL_PUSHED ||
	       site->resume == RESUME_CALL_SLOT;
}

/* Whether the function has anything on the stack at @site. */
static inline bool site__has_frame(const struct site *site, u8 sp)
{
	return site->frame.base != sp || site->frame.entry_sp;
}

#endif
