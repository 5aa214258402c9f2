// SPDX-License-Identifier: GPL-2.0
/*
 * Stubs for ARM and Thumb-2 sites.
 *
 * A Thumb sled is two instructions and its branch is one, so a thread may be
 * stopped at what becomes the branch's second half. So may a signal frame, where
 * nobody can see it. The stub therefore goes where that half is itself an
 * instruction that does nothing, which fixes the low 12 bits of its distance:
 *
 *   0xbf00  nop		0xe00, within 4 MiB
 *   0xb000  add sp, #0		0x000, from 4 to 8 MiB either way
 *
 * Moved instructions have no such rule: the back ends keep threads out of them. So they
 * do for a sled whose stub finds no such place.
 */
#include "arch/arm/encode.h"
#include "arch/arm/machine.h"
#include "arch/arm/move.h"
#include "arch/arm/parts.h"
#include "arch/emit.h"
#include "arch/stubs.h"

#define MIB			(1L << 20)

/* sub lr, pc, #8: the address of this instruction. */
#define ARM_SUB_LR_PC_8		0xe24fe008

/* What emit_entry() and emit_plain() write. */
#define ENTRY_BYTES		24
#define PLAIN_BYTES		32

static const struct {
	s32 from, to;
	u32 low_bits;
} thumb_reaches[] = {
	{ -4 * MIB, 4 * MIB, 0xe00 },
	{ 4 * MIB, 8 * MIB, 0 },
	{ -8 * MIB, -4 * MIB, 0 },
};

/* The site was a call, and stays one: lr is then right for the callee, and returns stay paired. */
static bool is_call(const struct site *site)
{
	return site->resume == RESUME_CALL || site->resume == RESUME_CALL_PUSHED;
}

static bool enters_in_thumb(const struct site *site)
{
	return site->thumb && !is_call(site);
}

u32 arm_moved_address(const struct site *site, u32 stub)
{
	return stub + (site->role == SITE_ENTRY ? ENTRY_BYTES : PLAIN_BYTES + (site->thumb ? 4 : 0));
}

static u32 resume_address(const struct site *site, u32 stub)
{
	if (site__ends_with_moves(site))
		return arm_moved_address(site, stub) | site->thumb;
	return is_call(site) ? (u32)site->callee : (u32)site->next | site->thumb;
}

/* Jumps to the hook, with r1 = where the function goes on. */
static void emit_entry(struct emitter *out, const struct site *site, u32 call, u32 hook, u32 resume)
{
	u32 literals = (u32)out->here + 12;

	if (site->thumb) {
		emit32(out, thumb_push_w(SAVED_REGISTERS));
		emit32(out, thumb_ldrd_literal(REG_R0, out->here, literals + 4));
		emit32(out, thumb_ldr_literal(REG_PC, out->here, literals));
		emit32(out, hook);
		emit32(out, call);
		emit32(out, resume);
	} else {
		emit32(out, arm_push(SAVED_REGISTERS));
		emit32(out, arm_ldrd_literal(REG_R0, out->here, literals));
		emit32(out, arm_ldr_literal(REG_PC, out->here, literals + 8));
		emit32(out, call);
		emit32(out, resume);
		emit32(out, hook);
	}
}

/* Calls the hook. */
static void emit_plain(struct emitter *out, u32 call, u32 hook, u32 resume)
{
	u32 literals = (u32)out->here + 20;

	emit32(out, arm_push(SAVED_REGISTERS));
	emit32(out, arm_ldrd_literal(REG_R0, out->here, literals));
	emit32(out, arm_blx(REG_R1));
	emit32(out, arm_pop(SAVED_REGISTERS));
	emit32(out, arm_ldr_literal(REG_PC, out->here, literals + 8));
	emit32(out, call);
	emit32(out, hook);
	emit32(out, resume);
}

/* Calls the hook with r1-r3 as in struct entry. The frame's base is sp, r7 or fp. */
static void emit_framed(struct emitter *out, const struct site *site, u32 call, u32 hook, u32 resume)
{
	u32 base = site->frame.base, pushed = base == REG_SP ? SAVED_BYTES : 0;
	u32 literals = (u32)out->here + 36;

	emit32(out, arm_push(SAVED_REGISTERS));
	emit32(out, arm_add_immediate(REG_R0, REG_PC, literals - out->here - 8));
	emit32(out, arm_ldm(REG_R0, 0x1f));
	emit32(out, arm_mov(REG_R1, REG_SP));
	emit32(out, arm_add(REG_R2, base, REG_R2));
	emit32(out, arm_add(REG_R3, base, REG_R3));
	emit32(out, arm_blx(REG_R4));
	emit32(out, arm_pop(SAVED_REGISTERS));
	emit32(out, arm_ldr_literal(REG_PC, out->here, literals + 20));
	emit32(out, call);
	emit32(out, 0);
	emit32(out, site->frame.return_slot + pushed);
	emit32(out, site->frame.entry_sp + pushed);
	emit32(out, hook);
	emit32(out, resume);
}

static void emit_moved(struct emitter *out, const struct site *site)
{
	struct moved_code moved = { .out = *out };

	arm_emit_moved(&moved, site);
	*out = moved.out;
}

static size_t arm_stub(const struct site *site, u64 address, u32 call, u64 hook, u8 *code)
{
	struct emitter out = { code, address };
	u32 resume = resume_address(site, address);

	if (site->role == SITE_BEFORE_SYSCALL)
		emit_moved(&out, site);
	if (out.here % 4)
		emit16(&out, THUMB_NOP);
	if (enters_in_thumb(site) && site->role != SITE_ENTRY)
		emit32(&out, thumb_wide(THUMB_BX_PC, THUMB_NOP));

	if (site->role == SITE_ENTRY)
		emit_entry(&out, site, call, hook, resume);
	else if (site->role == SITE_ENTRY_FRAMED)
		emit_framed(&out, site, call, hook, resume);
	else if (site->role == SITE_BEFORE_SYSCALL)
		emit_framed(&out, site, call, hook + WATCH_FRAMED, resume);
	else
		emit_plain(&out, call, hook, resume);

	if (site__ends_with_moves(site))
		emit_moved(&out, site);
	return out.next - code;
}

static u8 arm_sled_inner(const struct site *site)
{
	return enters_in_thumb(site) && site->resume != RESUME_MOVED ? BIT(2) : 0;
}

static void arm_place(const struct site *site, unsigned int reach, struct stub_place *place)
{
	s64 pc = (s64)site->address + (site->thumb ? 4 : 8);
	s64 to = (site->thumb ? 16 : 32) * MIB - 4, from = -to;
	u8 code[STUB_MAX_BYTES];

	place->modulus = 4;
	place->residue = 0;
	if (arm_sled_inner(site) && !site->inner) {
		from = thumb_reaches[reach].from;
		to = thumb_reaches[reach].to - 2;
		place->modulus = STUB_PAGE;
		place->residue = (pc + thumb_reaches[reach].low_bits) % STUB_PAGE;
	}
	place->lowest = max(pc + from, 0LL);
	place->highest = max(pc + to, 0LL);
	if (site->resume == RESUME_MOVED)
		moves__keep_in_reach(site, arm_decode_move, to, place);
	place->size = arm_stub(site, place->residue, 0, 0, code);
}

static void arm_branch(const struct site *site, u64 stub, u8 *bytes)
{
	struct emitter out = { bytes, site->address };

	if (site->thumb)
		emit32(&out, is_call(site) ? thumb_blx(out.here, stub) : thumb_b_w(out.here, stub));
	else if (is_call(site))
		emit32(&out, arm_bl(out.here, stub));
	else
		emit32(&out, arm_b(site->role == SITE_EXIT ? site->condition : ARM_ALWAYS,
				   out.here, stub));
}

static void arm_pad(u64 address, u64 return_hook, u64 destination __maybe_unused, u8 *code)
{
	struct emitter out = { code, address };

	emit32(&out, arm_pop(SAVED_REGISTERS));
	emit32(&out, arm_blx(REG_LR));
	emit32(&out, ARM_SUB_LR_PC_8);
	emit32(&out, arm_b(ARM_ALWAYS, out.here, return_hook));
}

const struct stub_ops arm_stub_ops = {
	.nr_reaches = ARRAY_SIZE(thumb_reaches),
	.place = arm_place,
	.branch = arm_branch,
	.sled_inner = arm_sled_inner,
	.stub = arm_stub,
	.pad = arm_pad,
	.pad_size = PAD_SIZE,
};
