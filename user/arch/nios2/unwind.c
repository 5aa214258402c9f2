// SPDX-License-Identifier: GPL-2.0
#include "arch/emit.h"
#include "arch/nios2/encode.h"
#include "arch/nios2/linkage.h"
#include "arch/unwind.h"

#define FIRST_ARGUMENT	4
#define MCOUNT_RA	8	/* where -pg keeps the return address while it calls _mcount */
#define DWARF_PC	32

static u32 nios2_jmp(u32 ra)
{
	return ra << 27 | 0x683a;
}

static void nios2_thunk(unsigned int argument, u64 value, u64 function, u8 *code)
{
	struct emitter out = { code, 0 };
	u32 reg = FIRST_ARGUMENT + argument;

	emit32(&out, nios2_movhi(reg, value >> 16));
	emit32(&out, nios2_ori(reg, reg, value));
	emit32(&out, nios2_movhi(NIOS2_R2, function >> 16));
	emit32(&out, nios2_ori(NIOS2_R2, NIOS2_R2, function));
	emit32(&out, nios2_jmp(NIOS2_R2));
}

static void nios2_describe_stub(struct cfi *cfi, const struct site *site, struct code code)
{
	if (site->resume == RESUME_COPY_FIRST) {
		cfi__register(cfi, NIOS2_RA, MCOUNT_RA);
		code = code__skip(code, site->size);
		cfi__advance_to(cfi, code.address);
		cfi__restore(cfi, NIOS2_RA);
	}
	cfi__advance_to(cfi, code.address + 4);
	cfi__def_cfa_offset(cfi, SAVED_BYTES);
	cfi__advance_to(cfi, code.address + 8);
	cfi__offset(cfi, NIOS2_RA, SAVED_RA - SAVED_BYTES);

	while (code.size && code__u32(code, 0) != nios2_addi(NIOS2_SP, NIOS2_SP, SAVED_BYTES))
		code = code__skip(code, 4);
	cfi__advance_to(cfi, code.address + 4);
	cfi__def_cfa_offset(cfi, 0);
	cfi__restore(cfi, NIOS2_RA);
}

static u64 nios2_callee(struct code code)
{
	u32 instruction = code__u32(code, 0);

	if (code.address % 4 || (instruction & NIOS2_OPCODE_MASK) != NIOS2_CALL)
		return 0;
	return ALIGN_DOWN(code.address, NIOS2_SEGMENT) + nios2_j_target(instruction);
}

static size_t nios2_redirect(struct code code, u64 target, u8 *bytes)
{
	struct emitter out = { bytes, code.address };

	if (ALIGN_DOWN(target ^ out.here, NIOS2_SEGMENT))
		return 0;
	emit32(&out, nios2_call(target));
	return out.next - bytes;
}

const struct unwind_ops nios2_unwind_ops = {
	.sp = NIOS2_SP,
	.return_column = NIOS2_RA,
	.pc = DWARF_PC,
	.context_cfa = 41,
	.thunk = nios2_thunk,
	.describe_stub = nios2_describe_stub,
	.callee = nios2_callee,
	.redirect = nios2_redirect,
};
