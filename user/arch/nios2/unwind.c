// SPDX-License-Identifier: GPL-2.0
#include "arch/emit.h"
#include "arch/nios2/encode.h"
#include "arch/nios2/flow.h"
#include "arch/nios2/linkage.h"
#include "arch/nios2/machine.h"
#include "arch/nios2/move.h"
#include "arch/nios2/parts.h"
#include "arch/unwind.h"

#define FIRST_ARGUMENT	4
#define MCOUNT_RA	8	/* where -pg keeps the return address while it calls _mcount */
#define SCRATCH		14
#define DWARF_PC	32

static void nios2_thunk(unsigned int argument, u64 value, u64 function, u8 *code)
{
	struct emitter out = { code, 0 };
	u32 reg = FIRST_ARGUMENT + argument;

	nios2_emit_constant(&out, reg, value);
	nios2_emit_constant(&out, NIOS2_R2, function);
	emit32(&out, nios2_jmp(NIOS2_R2));
}

/* Where the stub in @code has given back its frame. After that comes a jump. */
static u64 end_of_frame(struct code code)
{
	while (code.size && code__u32(code, 0) != nios2_addi(NIOS2_SP, NIOS2_SP, SAVED_BYTES))
		code = code__skip(code, 4);
	return code.address + 4;
}

static void nios2_find_moved(const struct site *site, struct code code, struct moved_code *moved)
{
	u8 unused[STUB_MAX_BYTES];

	*moved = (struct moved_code){ .out = { unused, end_of_frame(code) + 4 } };
	nios2_emit_moved(moved, site);
	moved->out.next = NULL;
}

/* One instruction can have saved no register that it has also changed. */
static void describe_moved(struct cfi *cfi, const struct site *site, struct code code)
{
	struct moved_code moved;

	nios2_find_moved(site, code, &moved);
	for_each_moved_row(row, &moved) {
		cfi__advance_to(cfi, row->address);
		cfi__def_cfa_offset(cfi, row->depth);
		if (row->calling)
			cfi__val_constant(cfi, NIOS2_RA, site->next);
	}
}

/*
 * The stub passes for a callee of the next instruction that the function is to run, by the column of
 * SCRATCH. Returns @code from where the stub opens its frame.
 */
static struct code describe_way_back(struct cfi *cfi, const struct site *site, struct code code)
{
	cfi__val_constant(cfi, SCRATCH, site->address + 4);
	if (site->role == SITE_AFTER_SYSCALL)
		return code;
	while (code.size && code__u32(code, 0) != nios2_addi(NIOS2_SP, NIOS2_SP, -SAVED_BYTES))
		code = code__skip(code, 4);
	cfi__advance_to(cfi, code.address);
	cfi__val_constant(cfi, SCRATCH, site->next + 4);
	return code;
}

static void nios2_describe_stub(struct cfi *cfi, const struct site *site, struct code code)
{
	if (site__is_at_syscall(site))
		code = describe_way_back(cfi, site, code);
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

	cfi__advance_to(cfi, end_of_frame(code));
	cfi__def_cfa_offset(cfi, 0);
	cfi__restore(cfi, NIOS2_RA);
	if (site__ends_with_moves(site))
		describe_moved(cfi, site, code);
}

static u64 nios2_callee(struct code code)
{
	struct insn_flow flow = nios2_decode_flow(code);

	return flow.kind == INSN_CALL ? flow.target : 0;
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
	.scratch = SCRATCH,
	.contexts = { [UNWINDER_GCC] = { 41, 42 } },
	.signal = { .context = 128, .sp = 136, .pc = 132 },
	.pad_return = PAD_RETURN,
	.return_shift = RETURN_SHIFT,
	.call_reach = 8 << 20,
	.thunk = nios2_thunk,
	.describe_stub = nios2_describe_stub,
	.find_moved = nios2_find_moved,
	.callee = nios2_callee,
	.redirect = nios2_redirect,
};
