// SPDX-License-Identifier: GPL-2.0
#include "arch/arm/encode.h"
#include "arch/arm/flow.h"
#include "arch/arm/machine.h"
#include "arch/arm/move.h"
#include "arch/arm/parts.h"
#include "arch/emit.h"
#include "arch/unwind.h"

#define CALLEE_SAVED		0x4ff0	/* r4-r11, and lr */

static void arm_thunk(unsigned int argument, u64 value, u64 function, u8 *code)
{
	struct emitter out = { code, 0 };

	emit32(&out, arm_ldr_literal(REG_R0 + argument, 0, 8));
	emit32(&out, arm_ldr_literal(REG_PC, 4, 12));
	emit32(&out, value);
	emit32(&out, function);
}

static u64 address_after(struct code code, u32 instruction, u32 thumb_instruction)
{
	while (code.size && code__u32(code, 0) != instruction &&
	       code__u32(code, 0) != thumb_instruction)
		code = code__skip(code, 2);
	return code.address + 4;
}

/* The stub's return column is the PC, so that a function can be resumed with its LR intact. */
static void describe_caller(struct cfi *cfi, const struct site *site, s32 saved_lr)
{
	if (site->role == SITE_AFTER_SYSCALL)
		cfi__val_constant(cfi, REG_PC, site->address | site->thumb);
	else if (site->role == SITE_BEFORE_SYSCALL || site->resume == RESUME_CALL_PUSHED ||
		 (!site__is_call(site) && site__has_frame(site, REG_SP)))
		cfi__val_constant(cfi, REG_PC, site->next | site->thumb);
	else if (saved_lr)
		cfi__offset(cfi, REG_PC, saved_lr);
	else
		cfi__register(cfi, REG_PC, REG_LR);
}

/* The function's own tables hold only after its prologue, so these rows go straight to its caller. */
static void describe_moved_row(struct cfi *cfi, const struct moved_row *row, u32 *described)
{
	s32 depth = row->calling ? 0 : row->depth, slot = -4 * __builtin_popcount(row->pushed);
	u32 saved = depth >= -slot ? row->pushed : 0;

	cfi__advance_to(cfi, row->address);
	cfi__def_cfa_offset(cfi, depth + row->borrowed);
	for (u32 reg = 0; reg < REG_PC; reg++) {
		u32 column = reg == REG_LR ? REG_PC : reg;

		if (CALLEE_SAVED & saved & ~*described & BIT(reg))
			cfi__offset(cfi, column, slot);
		else if (CALLEE_SAVED & ~saved & *described & BIT(reg) && reg == REG_LR)
			cfi__register(cfi, REG_PC, REG_LR);
		else if (CALLEE_SAVED & ~saved & *described & BIT(reg))
			cfi__restore(cfi, reg);
		slot += saved & BIT(reg) ? 4 : 0;
	}
	*described = saved;
}

static void arm_find_moved(const struct site *site, struct code code, struct moved_code *moved)
{
	u8 unused[STUB_MAX_BYTES];

	*moved = (struct moved_code){ .out = { unused, arm_moved_address(site, code.address) } };
	arm_emit_moved(moved, site);
	moved->out.next = NULL;
}

static void describe_moved(struct cfi *cfi, const struct site *site, struct code code)
{
	struct moved_code moved;
	u32 described = 0;

	arm_find_moved(site, code, &moved);
	for_each_moved_row(row, &moved)
		describe_moved_row(cfi, row, &described);
}

static void arm_describe_stub(struct cfi *cfi, const struct site *site, struct code code)
{
	s32 base = site->resume == RESUME_CALL_PUSHED ? 4 : 0, slot = -base - SAVED_BYTES;
	u32 pop = arm_pop(SAVED_REGISTERS), moved = arm_moved_address(site, code.address);

	cfi__def_cfa_offset(cfi, base);
	describe_caller(cfi, site, 0);
	/* A leaf has its return address nowhere but in the word that it pushed for mcount. */
	if (base)
		cfi__offset(cfi, REG_LR, -base);
	cfi__remember_state(cfi);

	cfi__advance_to(cfi, address_after(code, arm_push(SAVED_REGISTERS),
					   thumb_push_w(SAVED_REGISTERS)));
	cfi__def_cfa_offset(cfi, base + SAVED_BYTES);
	for (u32 reg = 0; reg < REG_PC; reg++) {
		if ((CALLEE_SAVED & SAVED_REGISTERS & BIT(reg)) && !(base && reg == REG_LR))
			cfi__offset(cfi, reg, slot);
		slot += SAVED_REGISTERS & BIT(reg) ? 4 : 0;
	}
	describe_caller(cfi, site, -base - 4);
	if (site->role == SITE_ENTRY && site->resume != RESUME_MOVED)
		return;

	/* The pad pops for an entry. */
	cfi__advance_to(cfi, site->role == SITE_ENTRY ? moved : address_after(code, pop, pop));
	cfi__restore_state(cfi);
	if (site->resume == RESUME_MOVED && !site__is_at_syscall(site))
		describe_moved(cfi, site, code);
}

static u64 arm_callee(struct code code)
{
	u32 word = code__u32(code, 0);
	struct insn_flow flow = code.thumb ? t32_wide_direct_flow(t32_opcode(word), code.address) :
					     a32_direct_flow(word, code.address);

	return flow.kind == INSN_CALL ? flow.target & ~1ULL : 0;
}

static size_t arm_redirect(struct code code, u64 target, u8 *bytes)
{
	struct emitter out = { bytes, code.address };
	u32 condition = min(code__u32(code, 0) >> 28, ARM_ALWAYS);

	emit32(&out, code.thumb ? thumb_blx(out.here, target) :
				  (arm_bl(out.here, target) & 0x0fffffff) | condition << 28);
	return out.next - bytes;
}

const struct unwind_ops arm_unwind_ops = {
	.ehabi = true,
	.sp = REG_SP,
	.return_column = REG_LR,
	.pc = REG_PC,
	.contexts = { [UNWINDER_NONGNU] = { 2, 3 }, [UNWINDER_LLVM] = { 15, 17 }, [UNWINDER_GCC] = { 14, 16 } },
	/* The mark is in uc_flags. */
	.signal = { .context = 128, .mark = 0x5ac3c35a, .sp = 84, .pc = 92 },
	/* stm r0, {r0-r12}; str sp, [r0, #52] */
	.llvm_getcontext = INSTRUCTIONS(u32, 0xe8801fff, 0xe580d034),
	.exception_private = 12,
	.scratch = REG_IP,
	.pad_return = PAD_RETURN,
	.return_shift = RETURN_SHIFT,
	.call_reach = 15 << 20,
	.pad_rows = { { 0, SAVED_BYTES }, { 4, 0 } },
	.pad_pops = SAVED_REGISTERS & 0x1ff,
	.thunk = arm_thunk,
	.describe_stub = arm_describe_stub,
	.find_moved = arm_find_moved,
	.callee = arm_callee,
	.redirect = arm_redirect,
};
