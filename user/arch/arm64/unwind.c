// SPDX-License-Identifier: GPL-2.0
#include "arch/arm64/encode.h"
#include "arch/arm64/machine.h"
#include "arch/emit.h"
#include "arch/unwind.h"

#define DWARF_PC		32
#define LIBGCC_SIGNAL_PC	96

static void arm64_thunk(unsigned int argument, u64 value, u64 function, u8 *code)
{
	struct emitter out = { code, 0 };

	emit32(&out, a64_ldr_literal(A64_X0 + argument, out.here, 16));
	emit32(&out, a64_ldr_literal(A64_X16, out.here, 24));
	emit32(&out, a64_br(A64_X16));
	emit32(&out, A64_BRK);
	emit(&out, value, sizeof(value));
	emit(&out, function, sizeof(function));
}

/* A stub is called, or comes where x30 is the function's own return address. */
static void arm64_describe_stub(struct cfi *cfi, const struct site *site __maybe_unused,
				struct code code)
{
	cfi__advance_to(cfi, code.address + 4);
	cfi__def_cfa_offset(cfi, SAVED_BYTES);
	cfi__advance_to(cfi, code.address + 8);
	cfi__offset(cfi, A64_X30, SAVED_X30 - SAVED_BYTES);

	while (code.size && code__u32(code, 0) != a64_pop(A64_X0, A64_X1, SAVED_BYTES))
		code = code__skip(code, 4);
	cfi__advance_to(cfi, code.address + 4);
	cfi__def_cfa_offset(cfi, 0);
	cfi__restore(cfi, A64_X30);
}

static u64 arm64_callee(struct code code)
{
	u32 instruction = code__u32(code, 0);

	if (code.address % 4 || !a64_is_bl(instruction))
		return 0;
	return code.address + 4LL * insn_signed(instruction, 26);
}

static size_t arm64_redirect(struct code code, u64 target, u8 *bytes)
{
	struct emitter out = { bytes, code.address };

	emit32(&out, a64_bl(out.here, target));
	return out.next - bytes;
}

const struct unwind_ops arm64_unwind_ops = {
	.sp = A64_SP,
	.return_column = A64_X30,
	.pc = DWARF_PC,
	.signal_pc = LIBGCC_SIGNAL_PC,
	.context_cfa = 98,
	.pad_rows = { { 0, SAVED_BYTES }, { 4, 0 } },
	.thunk = arm64_thunk,
	.describe_stub = arm64_describe_stub,
	.callee = arm64_callee,
	.redirect = arm64_redirect,
};
