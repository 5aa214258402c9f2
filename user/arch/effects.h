/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What any one instruction does to the general registers, to memory and to the flow of control,
 * in terms that all architectures share. sites/walk.c follows return addresses with this.
 *
 * Copies, sums and transfers of whole registers are spelled out as actions. Of everything
 * else, it is enough to know which registers are read and which are written. Registers go by
 * their numbers in the encoding.
 */
#ifndef ARCH_EFFECTS_H
#define ARCH_EFFECTS_H

#include <string.h>

#include "arch/flow.h"

/* These follow the 32 that a processor may have. */
enum {
	EFFECT_ADDRESS = 32,	/* scratch, for an address that several actions use */
	EFFECT_TARGET,		/* scratch, for where a jump or a call goes */
	EFFECT_ZERO,
	EFFECT_ORIGIN,		/* where address 0 of the file is loaded */
	EFFECT_OTHER,		/* any value that is not followed; what is written to it is dropped */
	EFFECT_REGISTERS,
};

#define REGISTER_BIT(reg)	(1ULL << (reg))

/* An ldm of all sixteen registers, its address and its writeback. */
#define MAX_ACTIONS		18

#define EFFECT_ALWAYS		0xe

/* "Sum" is &action.base + &action.index + &action.number. */
enum action_kind {
	ACTION_ADD,		/* &action.reg = sum */
	ACTION_SUBTRACT,	/* the same, with the index negated */
	ACTION_INSERT,		/* the 16 bits from bit &action.size on become &action.number */
	ACTION_LOAD,		/* &action.size bytes at the sum */
	ACTION_STORE,
};

struct action {
	u8 kind;
	u8 reg;
	u8 base;
	u8 index;
	u32 size;
	s64 number;
};

/* A jump or a call goes to the value of EFFECT_TARGET, which has any Thumb bit. */
enum passage {
	PASS_ON,
	PASS_JUMP,
	PASS_BRANCH,		/* a jump that may not be taken */
	PASS_RETURN,		/* a jump in the form that returns take */
	PASS_CALL,
	PASS_TABLE,		/* tbb and tbh: &effects.table_width bytes for each case follow */
	PASS_STOP,
};

/**
 * struct effects - one instruction
 * @reads: the registers that it uses in other ways than @actions say, before those
 * @writes: the ones that it gives other values, after them
 * @actions: in order
 * @nr_actions: how many
 * @passage: an enum passage
 * @table_width: see PASS_TABLE
 * @nr_cases: Thumb: it compares a register with a number, which this is one more than; or 0
 * @condition: ARM: all of it happens only if this holds
 * @if_then: Thumb: the state of the IT block, which the decoder advances
 * @keeps_flags: ARM: a condition that held before it still does
 * @copies_low_half: all that it does is to copy 32 bits from the one in @reads to the one in @writes
 * @direct: its target is part of the instruction
 * @is_padding: assemblers fill gaps with it
 */
struct effects {
	u64 reads;
	u64 writes;
	u32 nr_cases;
	u8 nr_actions;
	u8 passage;
	u8 table_width;
	u8 condition;
	u8 if_then;
	bool keeps_flags;
	bool copies_low_half;
	bool direct;
	bool is_padding;
	struct action actions[MAX_ACTIONS];
};

/**
 * struct effects_decoder - one architecture's instructions, and what its ABI says of registers
 * @decode: adds to @effects for the first instruction of @code. Its size, or 0 if it is unknown.
 *	NULL in a build that lacks the library for it.
 * @sp: the stack pointer
 * @link: the link register, or EFFECT_OTHER if a call pushes the return address
 * @frame_pointers: those that may head a chain of frame records
 * @record_slack: how many bytes above its record one of those may point
 * @arguments: those that pass values to a function, or back
 * @scratch: those that a call may change
 * @private: those that tell a function nothing, when it is called
 */
struct effects_decoder {
	size_t (*decode)(struct effects *effects, struct code code);
	u8 sp;
	u8 link;
	u32 frame_pointers;
	u8 record_slack;
	u32 arguments;
	u32 scratch;
	u32 private;
};

/* The size of the instruction at @code, or 0. @if_then is what the one before has left. */
static inline size_t effects__decode(struct effects *effects, const struct effects_decoder *isa,
				     struct code code, u8 if_then)
{
	size_t size;

	memset(effects, 0, offsetof(struct effects, actions));
	effects->condition = EFFECT_ALWAYS;
	effects->if_then = if_then;
	size = code.size ? isa->decode(effects, code) : 0;
	return size <= code.size ? size : 0;
}

static inline void effects__act(struct effects *effects, struct action action)
{
	effects->actions[effects->nr_actions++] = action;
}

static inline void effects__add(struct effects *effects, u8 reg, u8 base, s64 number)
{
	effects__act(effects, (struct action){ ACTION_ADD, reg, base, EFFECT_ZERO, 0, number });
}

static inline void effects__combine(struct effects *effects, u8 reg, u8 base, u8 index, bool subtract)
{
	effects__act(effects, (struct action){ subtract ? ACTION_SUBTRACT : ACTION_ADD, reg, base, index, 0, 0 });
}

static inline void effects__insert(struct effects *effects, u8 reg, u32 shift, u16 bits)
{
	effects__act(effects, (struct action){ ACTION_INSERT, reg, reg, EFFECT_ZERO, shift, bits });
}

static inline void effects__transfer(struct effects *effects, bool load, u8 reg, u8 base, s64 offset,
				     u32 size)
{
	effects__act(effects, (struct action){ load ? ACTION_LOAD : ACTION_STORE, reg, base,
					       EFFECT_ZERO, size, offset });
}

/* For an operand that is shifted or extended before it is added. */
static inline u8 effects__scaled(struct effects *effects, u8 reg)
{
	effects->reads |= REGISTER_BIT(reg);
	return EFFECT_OTHER;
}

static inline void effects__go(struct effects *effects, enum passage passage, u64 target)
{
	effects__add(effects, EFFECT_TARGET, EFFECT_ORIGIN, target);
	effects->passage = passage;
	effects->direct = true;
}

static inline void effects__go_through(struct effects *effects, enum passage passage, u8 reg)
{
	effects__add(effects, EFFECT_TARGET, reg, 0);
	effects->passage = passage;
}

/* For any branch. An indirect one goes to the value of @reg. */
static inline void effects__follow(struct effects *effects, struct insn_flow flow, u8 reg)
{
	enum passage passage = insn_flow__is_call(flow) ? PASS_CALL :
			       flow.kind == INSN_RETURN ? PASS_RETURN :
			       flow.conditional ? PASS_BRANCH : PASS_JUMP;

	if (insn_flow__is_direct(flow))
		effects__go(effects, passage, flow.target);
	else
		effects__go_through(effects, passage, reg);
}

#endif
