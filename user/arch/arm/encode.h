/* SPDX-License-Identifier: GPL-2.0 */
/* The ARM and Thumb-2 instructions that stubs are made of. Tests check each against binutils. */
#ifndef ARCH_ARM_ENCODE_H
#define ARCH_ARM_ENCODE_H

#include "util/base.h"

enum { REG_R0, REG_R1, REG_R2, REG_R3, REG_R4, REG_IP = 12, REG_SP, REG_LR, REG_PC };

#define ARM_ALWAYS	0xeU
#define ARM_NOP		0xe1a00000U	/* mov r0, r0 */
#define ARM_DMB_ISH	0xf57ff05bU
#define THUMB_NOP	0xbf00U
#define THUMB_BX_PC	0x4778U

static inline u32 arm_b(u32 condition, u32 from, u32 to)
{
	return condition << 28 | 0x0a000000 | ((to - from - 8) >> 2 & 0xffffff);
}

static inline u32 arm_bl(u32 from, u32 to)
{
	return arm_b(ARM_ALWAYS, from, to) | 0x01000000;
}

static inline u32 arm_bx(u32 rm)
{
	return 0xe12fff10 | rm;
}

static inline u32 arm_blx(u32 rm)
{
	return 0xe12fff30 | rm;
}

static inline u32 arm_push(u32 registers)
{
	return 0xe92d0000 | registers;
}

static inline u32 arm_pop(u32 registers)
{
	return 0xe8bd0000 | registers;
}

static inline u32 arm_ldm(u32 rn, u32 registers)
{
	return 0xe8900000 | rn << 16 | registers;
}

static inline u32 arm_mov(u32 rd, u32 rm)
{
	return 0xe1a00000 | rd << 12 | rm;
}

static inline u32 arm_add(u32 rd, u32 rn, u32 rm)
{
	return 0xe0800000 | rn << 16 | rd << 12 | rm;
}

static inline u32 arm_add_immediate(u32 rd, u32 rn, u8 immediate)
{
	return 0xe2800000 | rn << 16 | rd << 12 | immediate;
}

static inline u32 arm_str_to_stack(u32 rt, u8 offset)
{
	return 0xe58d0000 | rt << 12 | offset;
}

/* The PC is 8 past the instruction in ARM code and 4 in Thumb. Only here may a literal precede it. */
static inline u32 arm_ldr_literal(u32 rt, u32 from, u32 literal)
{
	s32 offset = literal - from - 8;

	return offset < 0 ? 0xe51f0000 | rt << 12 | -offset : 0xe59f0000 | rt << 12 | offset;
}

static inline u32 arm_ldrd_literal(u32 rt, u32 from, u32 literal)
{
	u32 offset = literal - from - 8;

	return 0xe1cf00d0 | rt << 12 | (offset >> 4) << 8 | (offset & 0xf);
}

static inline u16 thumb_it(u32 condition)
{
	return 0xbf08 | condition << 4;
}

static inline u16 thumb_b_if(u32 condition, u32 from, u32 to)
{
	return 0xd000 | condition << 8 | ((to - from - 4) >> 1 & 0xff);
}

/* Over fewer than 64 bytes. */
static inline u16 thumb_cbz(bool nonzero, u32 rn, u32 from, u32 to)
{
	return 0xb100 | nonzero << 11 | (to - from - 4) << 2 | rn;
}

static inline u16 thumb_bx(u32 rm)
{
	return 0x4700 | rm << 3;
}

/* These three take r0-r7, and a pop also the PC. */
static inline u16 thumb_push(u32 registers)
{
	return 0xb400 | registers;
}

static inline u16 thumb_pop(u32 registers)
{
	return 0xbc00 | registers >> REG_PC << 8 | (registers & 0xff);
}

static inline u16 thumb_str_to_stack(u32 rt, u8 offset)
{
	return 0x9000 | rt << 8 | offset / 4;
}

/* A 32-bit Thumb instruction, as a little-endian word. */
static inline u32 thumb_wide(u32 first, u32 second)
{
	return first | second << 16;
}

static inline u32 thumb_branch(u32 kind, u32 offset)
{
	u32 sign = offset >> 24 & 1;
	u32 j1 = (~offset >> 23 & 1) ^ sign, j2 = (~offset >> 22 & 1) ^ sign;

	return thumb_wide(0xf000 | sign << 10 | (offset >> 12 & 0x3ff),
			  kind | j1 << 13 | j2 << 11 | (offset >> 1 & 0x7ff));
}

static inline u32 thumb_b_w(u32 from, u32 to)
{
	return thumb_branch(0x9000, to - from - 4);
}

/* To ARM code. */
static inline u32 thumb_blx(u32 from, u32 to)
{
	return thumb_branch(0xc000, to - ALIGN_DOWN(from + 4, 4));
}

static inline u32 thumb_add_bits(u32 kind, u32 rdn, u32 bits)
{
	return thumb_wide(kind | bits >> 11 << 10 | rdn, (bits >> 8 & 7) << 12 | rdn << 8 | (bits & 0xff));
}

/* @value has 12 bits. */
static inline u32 thumb_addw(u32 rdn, u32 value)
{
	return thumb_add_bits(0xf200, rdn, value);
}

/* @value is above 255, and has 8 bits from its highest on. */
static inline u32 thumb_add_w(u32 rdn, u32 value)
{
	u32 zeros = __builtin_clz(value);

	return thumb_add_bits(0xf100, rdn, (zeros + 8) << 7 | (value >> (24 - zeros) & 0x7f));
}

static inline u32 thumb_push_w(u32 registers)
{
	return thumb_wide(0xe92d, registers);
}

static inline u32 thumb_ldr_literal(u32 rt, u32 from, u32 literal)
{
	return thumb_wide(0xf8df, rt << 12 | (literal - ALIGN_DOWN(from + 4, 4)));
}

static inline u32 thumb_ldrd_literal(u32 rt, u32 from, u32 literal)
{
	return thumb_wide(0xe9df, rt << 12 | (rt + 1) << 8 |
			  (literal - ALIGN_DOWN(from + 4, 4)) / 4);
}

#endif
