// SPDX-License-Identifier: GPL-2.0
/* ARM's Exception Handling ABI, section 10.3. */
#include "cfi/interpret.h"

#define FINISH		0xb0

enum { SP = 13, LR, PC };

/* The stack pointer that the instructions work on is &unwind_rule.cfa. */
struct ehabi_machine {
	const struct unwind_registers *registers;
	struct cursor words;
	u32 word;
	unsigned int bytes_left;	/* in @word, from its top */
	struct unwind_rule rule;	/* its offsets count from the base */
	bool has_popped;
};

static u8 next_byte(struct ehabi_machine *machine)
{
	if (!machine->bytes_left) {
		if (!cursor__left(&machine->words))
			return FINISH;
		machine->word = cursor__number(&machine->words, 4);
		machine->bytes_left = 4;
	}
	return machine->word >> 8 * --machine->bytes_left;
}

static void add(struct ehabi_machine *machine, u32 bytes)
{
	machine->rule.cfa = (s32)(machine->rule.cfa + bytes);
}

/* Only a signal frame has the stack pointer and the program counter, and that leads to no call. */
static bool pop(struct ehabi_machine *machine, u32 set)
{
	struct unwind_rule *rule = &machine->rule;

	for (u32 left = set; left; left &= left - 1, add(machine, 4)) {
		u8 reg = __builtin_ctz(left);

		for (unsigned int i = 0; i < NR_FRAME_POINTERS; i++) {
			if (reg == machine->registers->frame_pointers[i])
				rule->saved_at[i] = rule->cfa;
		}
		if (reg == LR)
			rule->return_at = rule->cfa;
	}
	machine->has_popped = true;
	return set && !(set & (BIT(SP) | BIT(PC)));
}

static bool take_base(struct ehabi_machine *machine, u8 reg)
{
	for (unsigned int i = 0; i < NR_FRAME_POINTERS && !machine->has_popped; i++) {
		if (reg == machine->registers->frame_pointers[i]) {
			machine->rule.base = UNWIND_FROM_FP + i;
			machine->rule.cfa = 0;
			return true;
		}
	}
	return false;
}

static u32 next_uleb(struct ehabi_machine *machine)
{
	u32 value = 0, byte = 0x80;

	for (u32 shift = 0; shift < 32 && (byte & 0x80); shift += 7) {
		byte = next_byte(machine);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* False if it refuses to unwind, or is not understood. */
static bool run_one(struct ehabi_machine *machine, u8 byte)
{
	switch (byte) {
	case 0x00 ... 0x3f:
		add(machine, 4 * byte + 4);
		return true;
	case 0x40 ... 0x7f:
		add(machine, -(4 * (byte & 0x3f) + 4));
		return true;
	case 0x80 ... 0x8f:
		return pop(machine, (byte & 0xf) << 12 | next_byte(machine) << 4);
	case 0x90 ... 0x9f:
		return take_base(machine, byte & 0xf);
	case 0xa0 ... 0xaf:
		return pop(machine, (BIT((byte & 7) + 1) - 1) << 4 | (byte & 8 ? BIT(LR) : 0));
	case 0xb1:
		return pop(machine, next_byte(machine) & 0xf);
	case 0xb2:
		add(machine, 0x204 + 4 * next_uleb(machine));
		return true;
	/* Floating-point registers. FSTMFDX has saved one more word. */
	case 0xb3:
	case 0xc8:
	case 0xc9:
		add(machine, 8 * (next_byte(machine) & 0xf) + 8 + (byte == 0xb3 ? 4 : 0));
		return true;
	case 0xb8 ... 0xbf:
	case 0xd0 ... 0xd7:
		add(machine, 8 * (byte & 7) + 8 + (byte < 0xd0 ? 4 : 0));
		return true;
	default:
		return false;
	}
}

static s32 from_cfa(const struct unwind_rule *rule, s32 offset)
{
	return offset == UNWIND_SAME ? offset : (s32)((u32)offset - rule->cfa);
}

struct unwind_rule ehabi__run(struct cursor words, unsigned int first_bytes,
			      const struct unwind_registers *registers)
{
	struct ehabi_machine machine = {
		.registers = registers, .words = words, .bytes_left = first_bytes,
		.rule = { UNWIND_FROM_SP, false, 0, UNWIND_SAME, { UNWIND_SAME, UNWIND_SAME } },
	};
	struct unwind_rule *rule = &machine.rule;
	u8 byte;

	machine.word = cursor__number(&machine.words, 4);
	while ((byte = next_byte(&machine)) != FINISH) {
		if (!run_one(&machine, byte))
			return (struct unwind_rule){};
	}
	if (rule->return_at == UNWIND_SAME)
		return (struct unwind_rule){};
	rule->return_at = from_cfa(rule, rule->return_at);
	for (unsigned int i = 0; i < NR_FRAME_POINTERS; i++)
		rule->saved_at[i] = from_cfa(rule, rule->saved_at[i]);
	return *rule;
}
