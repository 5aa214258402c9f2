/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 instructions that stubs are made of. Tests check each against binutils. */
#ifndef ARCH_X86_64_ENCODE_H
#define ARCH_X86_64_ENCODE_H

#include "arch/emit.h"

enum { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI };

#define X86_NOP		0x90
#define X86_RET		0xc3
#define X86_INT3	0xcc
#define X86_CLD		0xfc
#define X86_NOTRACK	0x3e	/* the target of this indirect branch needs no endbr64 */
#define X86_ADDR32	0x67	/* does nothing to a direct call but lengthen it */

/* A condition of x86_jcc(). */
#define X86_BELOW_OR_EQUAL 6

/* Of the comparison at a site of RESUME_CHECK_FIRST, and of x86_jcc(). */
#define X86_CHECK_BYTES	4
#define X86_JCC_BYTES	6

/* Of x86_jmp() and x86_call(). */
#define X86_JUMP_BYTES	5

/* The operations of opcode 0xff. */
enum x86_indirect { X86_CALL = 2, X86_JMP = 4, X86_PUSH = 6 };

static inline void x86_byte(struct emitter *out, u32 byte)
{
	emit(out, byte, 1);
}

/* The last field of an instruction. */
static inline void x86_rel32(struct emitter *out, u64 target)
{
	emit32(out, target - (out->here + 4));
}

/* The operand @offset(@base), with @field in the middle of its first byte. */
static inline void x86_memory(struct emitter *out, u32 field, u32 base, s32 offset)
{
	u32 mode = !offset && base % 8 != X86_RBP ? 0 : offset == (s8)offset ? 1 : 2;

	x86_byte(out, mode << 6 | field << 3 | base % 8);
	if (base % 8 == X86_RSP)
		x86_byte(out, 0x24);
	emit(out, offset, mode == 2 ? 4 : mode);
}

static inline void x86_jmp(struct emitter *out, u64 target)
{
	x86_byte(out, 0xe9);
	x86_rel32(out, target);
}

static inline void x86_jmp_short(struct emitter *out, u64 target)
{
	x86_byte(out, 0xeb);
	x86_byte(out, target - (out->here + 1));
}

static inline void x86_jcc(struct emitter *out, u32 condition, u64 target)
{
	x86_byte(out, 0x0f);
	x86_byte(out, 0x80 | condition);
	x86_rel32(out, target);
}

static inline void x86_call(struct emitter *out, u64 target)
{
	x86_byte(out, 0xe8);
	x86_rel32(out, target);
}

/* Here and below, only a @base may be %r8 or above. */
static inline void x86_push(struct emitter *out, u32 reg)
{
	x86_byte(out, 0x50 | reg);
}

static inline void x86_pop(struct emitter *out, u32 reg)
{
	x86_byte(out, 0x58 | reg);
}

static inline void x86_push_immediate(struct emitter *out, u32 value)
{
	x86_byte(out, 0x68);
	emit32(out, value);
}

static inline void x86_lea(struct emitter *out, u32 reg, u32 base, s32 offset)
{
	x86_byte(out, 0x48 | base / 8);
	x86_byte(out, 0x8d);
	x86_memory(out, reg, base, offset);
}

static inline void x86_lea_rip(struct emitter *out, u32 reg, u64 target)
{
	emit16(out, 0x8d48);
	x86_byte(out, reg << 3 | 5);
	x86_rel32(out, target);
}

static inline void x86_indirect(struct emitter *out, enum x86_indirect op, u32 reg, s32 offset)
{
	x86_byte(out, 0xff);
	x86_memory(out, op, reg, offset);
}

static inline void x86_indirect_rip(struct emitter *out, enum x86_indirect op, u64 slot)
{
	x86_byte(out, 0xff);
	x86_byte(out, op << 3 | 5);
	x86_rel32(out, slot);
}

#endif
