/* SPDX-License-Identifier: GPL-2.0 */
/* The A64 instructions that stubs are made of. Tests check each against binutils. */
#ifndef ARCH_ARM64_ENCODE_H
#define ARCH_ARM64_ENCODE_H

#include "util/base.h"

enum { A64_X0, A64_X1, A64_X16 = 16, A64_X29 = 29, A64_X30, A64_SP };

#define A64_NOP		0xd503201fU
#define A64_RET		0xd65f03c0U
#define A64_BRK		0xd4200000U
#define A64_PACIASP	0xd503233fU
#define A64_PACIBSP	0xd503237fU
#define A64_AUTIASP	0xd50323bfU
#define A64_AUTIBSP	0xd50323ffU

/* Of b and bl, either way. */
#define A64_BRANCH_REACH (128LL << 20)

static inline u32 a64_b(u64 from, u64 to)
{
	return 0x14000000 | ((to - from) >> 2 & 0x3ffffff);
}

static inline u32 a64_bl(u64 from, u64 to)
{
	return a64_b(from, to) | 0x80000000;
}

static inline u32 a64_br(u32 rn)
{
	return 0xd61f0000 | rn << 5;
}

static inline u32 a64_blr(u32 rn)
{
	return 0xd63f0000 | rn << 5;
}

static inline u32 a64_pair_at(u32 kind, u32 rt, u32 rt2, u32 rn, s32 offset)
{
	return kind | (offset / 8 & 0x7f) << 15 | rt2 << 10 | rn << 5 | rt;
}

static inline u32 a64_ldp_at(u32 rt, u32 rt2, u32 rn, s32 offset)
{
	return a64_pair_at(0xa9400000, rt, rt2, rn, offset);
}

static inline u32 a64_pair(u32 kind, u32 rt, u32 rt2, s32 offset)
{
	return a64_pair_at(kind, rt, rt2, A64_SP, offset);
}

/* These four address the stack. */
static inline u32 a64_stp(u32 rt, u32 rt2, s32 offset)
{
	return a64_pair(0xa9000000, rt, rt2, offset);
}

static inline u32 a64_ldp(u32 rt, u32 rt2, s32 offset)
{
	return a64_ldp_at(rt, rt2, A64_SP, offset);
}

static inline u32 a64_push(u32 rt, u32 rt2, s32 frame_size)
{
	return a64_pair(0xa9800000, rt, rt2, -frame_size);
}

static inline u32 a64_pop(u32 rt, u32 rt2, s32 frame_size)
{
	return a64_pair(0xa8c00000, rt, rt2, frame_size);
}

static inline u32 a64_ldr(u32 rt, u32 rn)
{
	return 0xf9400000 | rn << 5 | rt;
}

static inline u32 a64_ldr_literal(u32 rt, u64 from, u64 literal)
{
	return 0x58000000 | ((literal - from) >> 2 & 0x7ffff) << 5 | rt;
}

/* @to is a multiple of four bytes away. */
static inline u32 a64_adr(u32 rd, u64 from, u64 to)
{
	return 0x10000000 | ((to - from) >> 2 & 0x7ffff) << 5 | rd;
}

static inline u32 a64_movz(u32 rd, u16 immediate)
{
	return 0xd2800000 | (u32)immediate << 5 | rd;
}

/* @rn may be the stack pointer here, but not in a64_add(). */
static inline u32 a64_add_immediate(u32 rd, u32 rn, u8 immediate)
{
	return 0x91000000 | (u32)immediate << 10 | rn << 5 | rd;
}

static inline u32 a64_add(u32 rd, u32 rn, u32 rm)
{
	return 0x8b000000 | rm << 16 | rn << 5 | rd;
}

#endif
