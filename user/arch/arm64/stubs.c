// SPDX-License-Identifier: GPL-2.0
/*
 * Stubs for arm64 sites. Each is a frame around the way to its hook, and ends with
 * a direct branch: that needs no register, and no landing pad where BTI is on.
 *
 * x16 and x17 are kept like any other register, since a caller that can see the
 * function (-fipa-ra) may keep values in them.
 */
#include <string.h>

#include "arch/arm64/encode.h"
#include "arch/arm64/flow.h"
#include "arch/arm64/machine.h"
#include "arch/arm64/move.h"
#include "arch/arm64/parts.h"
#include "arch/emit.h"
#include "arch/stubs.h"

_Static_assert(SIGNING_KEY_A == 1 << SIGNING_BIT_A && SIGNING_KEY_B == 1 << SIGNING_BIT_B,
	       "the trampoline tests these bits");

/* A stub's code is followed by its constants. */
struct stub_writer {
	struct emitter code;
	struct emitter constants;
};

static void emit_constant(struct stub_writer *out, u32 reg, u64 value)
{
	emit32(&out->code, a64_ldr_literal(reg, out->code.here, out->constants.here));
	emit(&out->constants, value, sizeof(value));
}

/* The site was a call, and stays one: x30 is then right for the callee, and returns stay paired. */
static bool is_call(const struct site *site)
{
	return site->resume == RESUME_CALL || site->resume == RESUME_CALL_SLOT;
}

static bool is_indirect_call(const struct site *site)
{
	u32 instruction;

	memcpy(&instruction, site->bytes, sizeof(instruction));
	return is_call(site) && a64_flow(instruction, 0).kind != INSN_CALL;
}

/* x1 = the return slot and x16 = the entry's SP. The base is read before any register changes. */
static void emit_frame_addresses(struct stub_writer *out, const struct site_frame *frame)
{
	u8 pushed = frame->base == A64_SP ? SAVED_BYTES : 0;

	emit32(&out->code, a64_add_immediate(A64_X16, frame->base, pushed));
	emit_constant(out, A64_X1, frame->return_slot);
	emit_constant(out, A64_X0, frame->entry_sp);
	emit32(&out->code, a64_add(A64_X1, A64_X16, A64_X1));
	emit32(&out->code, a64_add(A64_X16, A64_X16, A64_X0));
}

/* Jumps to the hook, with x1 = that and x30 = where the stub goes on, which is aligned for an ldp. */
static void emit_entry(struct stub_writer *out, u64 call, u64 hook)
{
	struct emitter *code = &out->code;
	u64 resume = ALIGN(code->here + 12 + STUB_RESTORE_BYTES, sizeof(u64));

	emit32(code, a64_adr(A64_X30, code->here, resume));
	emit32(code, a64_ldp_at(A64_X0, A64_X1, A64_X30, (s32)(out->constants.here - resume)));
	emit32(code, a64_br(A64_X1));
	if (code->here + STUB_RESTORE_BYTES < resume)
		emit32(code, A64_BRK);
	emit(&out->constants, call, sizeof(call));
	emit(&out->constants, hook, sizeof(hook));
}

static void emit_called(struct stub_writer *out, const struct site *site, u64 call, u64 hook)
{
	if (site->role == SITE_ENTRY_FRAMED) {
		emit_frame_addresses(out, &site->frame);
		call |= (u64)site->frame.signing << SIGNING_SHIFT;
	}
	emit_constant(out, A64_X0, call);
	emit_constant(out, A64_X30, hook);
	emit32(&out->code, a64_blr(A64_X30));
}

/* A call through a register may change x16, and its callee has a landing pad for this too. */
static void emit_resume(struct stub_writer *out, const struct site *site)
{
	struct emitter *code = &out->code;

	if (!is_indirect_call(site)) {
		emit32(code, a64_b(code->here, is_call(site) ? site->callee : site->next));
		return;
	}
	emit_constant(out, A64_X16, site->callee);
	if (site->resume == RESUME_CALL_SLOT)
		emit32(code, a64_ldr(A64_X16, A64_X16));
	emit32(code, a64_br(A64_X16));
}

static void emit_moved(struct stub_writer *out, const struct site *site)
{
	struct moved_code moved = { .out = out->code };

	if (arm64_is_signed_at(site))
		emit32(&moved.out, site->frame.signing == SIGNING_KEY_A ? A64_PACIASP : A64_PACIBSP);
	arm64_emit_moved(&moved, &out->constants, site);
	out->code = moved.out;
}

static void emit_stub(struct stub_writer *out, const struct site *site, u32 call, u64 hook)
{
	if (arm64_is_signed_at(site))
		emit32(&out->code, site->frame.signing == SIGNING_KEY_A ? A64_AUTIASP : A64_AUTIBSP);
	if (site->role == SITE_BEFORE_SYSCALL)
		emit_moved(out, site);
	emit32(&out->code, a64_push(A64_X0, A64_X1, SAVED_BYTES));
	emit32(&out->code, a64_stp(A64_X16, A64_X30, SAVED_X16));
	if (site->role == SITE_ENTRY)
		emit_entry(out, call, hook);
	else
		emit_called(out, site, call, hook);
	emit32(&out->code, a64_ldp(A64_X16, A64_X30, SAVED_X16));
	emit32(&out->code, a64_pop(A64_X0, A64_X1, SAVED_BYTES));
	if (site__ends_with_moves(site))
		emit_moved(out, site);
	else
		emit_resume(out, site);
	if (out->code.here % sizeof(u64))
		emit32(&out->code, A64_BRK);
}

/* The first pass only finds where the code ends. */
static size_t arm64_stub(const struct site *site, u64 address, u32 call, u64 hook, u8 *code)
{
	u8 unused[STUB_MAX_BYTES];
	struct stub_writer out = { { code, address }, { unused, address } };

	emit_stub(&out, site, call, hook);
	out = (struct stub_writer){ { code, address }, out.code };
	emit_stub(&out, site, call, hook);
	return out.constants.next - code;
}

/* The site must reach the stub, and the stub's end must reach where it goes on. */
static void arm64_place(const struct site *site, unsigned int reach __maybe_unused,
			struct stub_place *place)
{
	s64 from = (s64)site->address;
	s64 to = (s64)(is_call(site) && !is_indirect_call(site) ? site->callee : site->next);
	u8 code[STUB_MAX_BYTES];

	place->modulus = sizeof(u64);
	place->residue = 0;
	place->lowest = max(max(from, to) - A64_BRANCH_REACH + STUB_MAX_BYTES, 0LL);
	place->highest = min(from, to) + A64_BRANCH_REACH - STUB_MAX_BYTES;
	if (site->resume == RESUME_MOVED)
		moves__keep_in_reach(site, arm64_decode_move, A64_BRANCH_REACH, place);
	place->size = arm64_stub(site, 0, 0, 0, code);
}

static void arm64_branch(const struct site *site, u64 stub, u8 *bytes)
{
	struct emitter out = { bytes, site->address };

	emit32(&out, is_call(site) ? a64_bl(out.here, stub) : a64_b(out.here, stub));
}

/* x30 is set afresh, since retaa leaves it signed. */
static void arm64_pad(u64 address, u64 return_hook, u64 destination __maybe_unused, u8 *code)
{
	struct emitter out = { code, address };

	emit32(&out, a64_pop(A64_X0, A64_X1, SAVED_BYTES));
	emit32(&out, a64_blr(A64_X30));
	emit32(&out, a64_adr(A64_X30, out.here, address + PAD_RETURN));
	emit32(&out, a64_b(out.here, return_hook));
}

const struct stub_ops arm64_stub_ops = {
	.nr_reaches = 1,
	.place = arm64_place,
	.branch = arm64_branch,
	.stub = arm64_stub,
	.pad = arm64_pad,
	.pad_size = PAD_SIZE,
};
