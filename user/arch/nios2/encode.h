/* SPDX-License-Identifier: GPL-2.0 */
/* The Nios II instructions that stubs are made of. Tests check each against binutils. */
#ifndef ARCH_NIOS2_ENCODE_H
#define ARCH_NIOS2_ENCODE_H

#include "arch/emit.h"

enum { NIOS2_ZERO, NIOS2_R2 = 2, NIOS2_R3, NIOS2_SP = 27, NIOS2_FP, NIOS2_RA = 31 };

#define NIOS2_NOP		0x0001883aU
#define NIOS2_RET		0xf800283aU
#define NIOS2_BREAKPOINT	0x003b6ffaU	/* trap 31, which the kernel turns into SIGTRAP */

/* call and jmpi hold an address within the segment that they are in. */
#define NIOS2_SEGMENT		0x10000000U
#define NIOS2_OPCODE_MASK	0x3fU

enum nios2_opcode {
	NIOS2_CALL	= 0x00,
	NIOS2_JMPI	= 0x01,
	NIOS2_ADDI	= 0x04,
	NIOS2_BR	= 0x06,
	NIOS2_ORI	= 0x14,
	NIOS2_STW	= 0x15,
	NIOS2_LDW	= 0x17,
	NIOS2_ORHI	= 0x34,
	NIOS2_R_TYPE	= 0x3a,
};

static inline u32 nios2_j_type(enum nios2_opcode opcode, u32 to)
{
	return to % NIOS2_SEGMENT / 4 << 6 | opcode;
}

static inline u32 nios2_i_type(enum nios2_opcode opcode, u32 rb, u32 ra, u32 immediate)
{
	return ra << 27 | rb << 22 | (immediate & 0xffff) << 6 | opcode;
}

static inline u32 nios2_call(u32 to)
{
	return nios2_j_type(NIOS2_CALL, to);
}

static inline u32 nios2_jmpi(u32 to)
{
	return nios2_j_type(NIOS2_JMPI, to);
}

static inline u32 nios2_jmp(u32 ra)
{
	return ra << 27 | 0x683a;
}

static inline u32 nios2_callr(u32 ra)
{
	return ra << 27 | 0x003ee83a;
}

static inline u32 nios2_addi(u32 rb, u32 ra, s16 value)
{
	return nios2_i_type(NIOS2_ADDI, rb, ra, value);
}

static inline u32 nios2_ori(u32 rb, u32 ra, u16 value)
{
	return nios2_i_type(NIOS2_ORI, rb, ra, value);
}

static inline u32 nios2_movhi(u32 rb, u16 value)
{
	return nios2_i_type(NIOS2_ORHI, rb, NIOS2_ZERO, value);
}

static inline u32 nios2_stw(u32 rb, s16 offset, u32 ra)
{
	return nios2_i_type(NIOS2_STW, rb, ra, offset);
}

static inline u32 nios2_ldw(u32 rb, s16 offset, u32 ra)
{
	return nios2_i_type(NIOS2_LDW, rb, ra, offset);
}

static inline void nios2_emit_constant(struct emitter *out, u32 reg, u32 value)
{
	emit32(out, nios2_movhi(reg, value >> 16));
	emit32(out, nios2_ori(reg, reg, value));
}

#endif
