// SPDX-License-Identifier: GPL-2.0
#include "arch/arm64/encode.h"
#include "arch/arm64/flow.h"
#include "arch/arm64/machine.h"
#include "arch/arm64/move.h"
#include "arch/arm64/parts.h"
#include "arch/emit.h"
#include "arch/unwind.h"
#include "cfi/expression.h"

#define DWARF_PC		32
#define LIBGCC_SIGNAL_PC	96

#define DW_CFA_AARCH64_negate_ra_state	0x2d
#define ADDRESS_MASK			((1ULL << 48) - 1)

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

/*
 * Says that x30 has gained or lost its signature. Only a CIE can name key B, and stubs share
 * theirs, so that signature is masked off, as is right with the usual 48-bit addresses.
 */
static void describe_signing(struct cfi *cfi, const struct site *site, bool is_signed)
{
	struct bytes expression = {};

	if (site->frame.signing == SIGNING_KEY_A) {
		bytes__number(&cfi->bytes, DW_CFA_AARCH64_negate_ra_state, 1);
	} else if (is_signed) {
		expression__register(&expression, A64_X30, 0);
		expression__apply(&expression, DW_OP_and, ADDRESS_MASK);
		cfi__val_expression(cfi, A64_X30, &expression);
	} else {
		cfi__restore(cfi, A64_X30);
	}
}

/* Where the stub in @code has given back its frame. */
static u64 end_of_frame(struct code code)
{
	while (code.size && code__u32(code, 0) != a64_pop(A64_X0, A64_X1, SAVED_BYTES))
		code = code__skip(code, 4);
	return code.address + 4;
}

static void arm64_find_moved(const struct site *site, struct code code, struct moved_code *moved)
{
	u64 address = end_of_frame(code) + (arm64_is_signed_at(site) ? 4 : 0);
	u8 unused[STUB_MAX_BYTES], constant[sizeof(u64)];

	*moved = (struct moved_code){ .out = { unused, address } };
	arm64_emit_moved(moved, &(struct emitter){ constant, address }, site);
	moved->out.next = NULL;
}

/* One instruction can have saved no register that it has also changed. */
static void describe_moved(struct cfi *cfi, const struct site *site, struct code code)
{
	struct moved_code moved;

	arm64_find_moved(site, code, &moved);
	if (arm64_is_signed_at(site)) {
		cfi__advance_to(cfi, moved.rows->address);
		describe_signing(cfi, site, true);
	}
	for_each_moved_row(row, &moved) {
		cfi__advance_to(cfi, row->address);
		cfi__def_cfa_offset(cfi, row->depth + row->borrowed);
		if (row->calling && arm64_is_signed_at(site))
			describe_signing(cfi, site, false);
	}
}

/*
 * The stub passes for a callee of the next instruction that the function is to run, by the column of
 * x16. Returns @code from where the stub opens its frame.
 */
static struct code describe_way_back(struct cfi *cfi, const struct site *site, struct code code)
{
	cfi__val_constant(cfi, A64_X16, site->address + 4);
	if (site->role == SITE_AFTER_SYSCALL)
		return code;
	while (code.size && code__u32(code, 0) != a64_push(A64_X0, A64_X1, SAVED_BYTES))
		code = code__skip(code, 4);
	cfi__advance_to(cfi, code.address);
	cfi__val_constant(cfi, A64_X16, site->next + 4);
	return code;
}

/* A stub is called, or comes where x30 is the function's own return address. */
static void arm64_describe_stub(struct cfi *cfi, const struct site *site, struct code code)
{
	if (site__is_at_syscall(site))
		code = describe_way_back(cfi, site, code);
	if (arm64_is_signed_at(site)) {
		describe_signing(cfi, site, true);
		code = code__skip(code, 4);
		cfi__advance_to(cfi, code.address);
		describe_signing(cfi, site, false);
	}
	cfi__advance_to(cfi, code.address + 4);
	cfi__def_cfa_offset(cfi, SAVED_BYTES);
	cfi__advance_to(cfi, code.address + 8);
	cfi__offset(cfi, A64_X30, SAVED_X30 - SAVED_BYTES);

	cfi__advance_to(cfi, end_of_frame(code));
	cfi__def_cfa_offset(cfi, 0);
	cfi__restore(cfi, A64_X30);
	if (site__ends_with_moves(site))
		describe_moved(cfi, site, code);
}

static u64 arm64_callee(struct code code)
{
	struct insn_flow flow = arm64_decode_flow(code);

	return flow.kind == INSN_CALL ? flow.target : 0;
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
	.scratch = A64_X16,
	.contexts = { [UNWINDER_NONGNU] = { 2, 3 }, [UNWINDER_LLVM] = { 33, 34 }, [UNWINDER_GCC] = { 98, 99 } },
	/* The mark is FPSIMD_MAGIC, which starts the first record after the registers. */
	.signal = { .context = 128, .plain_context = 128, .mark_at = 592, .mark = 0x46508001,
		    .sp = 432, .pc = 440 },
	/* stp x0, x1, [x0]; stp x2, x3, [x0, #16] */
	.llvm_getcontext = INSTRUCTIONS(u32, 0xa9000400, 0xa9010c02),
	.exception_private = 16,
	/* All but the register of "movk wN, #0x6474, lsl #16" */
	.header_mark = INSTRUCTIONS(u8, 0x8e, 0xac, 0x72),
	.pad_return = PAD_RETURN,
	.return_shift = RETURN_SHIFT,
	.signal_return = INSTRUCTIONS(u64, SIGNAL_RETURN_CODE),
	.call_reach = 127 << 20,
	.pad_rows = { { 0, SAVED_BYTES }, { 4, 0 } },
	.thunk = arm64_thunk,
	.describe_stub = arm64_describe_stub,
	.find_moved = arm64_find_moved,
	.callee = arm64_callee,
	.redirect = arm64_redirect,
};
