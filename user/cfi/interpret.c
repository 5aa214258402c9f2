// SPDX-License-Identifier: GPL-2.0
/* DWARF 5, section 6.4.2. */
#include "cfi/dwarf.h"
#include "cfi/interpret.h"

/* Compilers do not nest these at all. */
#define MAX_REMEMBERED	4

#define NO_REGISTER	(~0U)
#define UNDEFINED	0x7ffffffd

/* The frame pointers come first. */
enum { RETURN_COLUMN = NR_FRAME_POINTERS, NR_COLUMNS };

struct saved_register {
	s32 offset;		/* or UNWIND_SAME, UNWIND_LOST or UNDEFINED */
	bool from_base;		/* and not from the CFA */
};

struct frame_state {
	u32 cfa_register;
	s32 cfa_offset;
	bool is_indirect;
	struct saved_register columns[NR_COLUMNS];
};

struct cfi_machine {
	const struct cfi_program *program;
	const struct unwind_registers *registers;
	rule_visitor visit;
	void *context;
	u64 location;
	struct frame_state now, initial, remembered[MAX_REMEMBERED];
	unsigned int nr_remembered;
};

/* NR_COLUMNS for a register that a walk does not need. */
static unsigned int column_of(const struct cfi_machine *machine, u32 reg)
{
	for (unsigned int i = 0; i < NR_FRAME_POINTERS; i++) {
		if (reg && reg == machine->registers->frame_pointers[i])
			return i;
	}
	return reg == machine->program->return_column ? RETURN_COLUMN : NR_COLUMNS;
}

static void set_column(struct cfi_machine *machine, u32 reg, long offset, bool from_base)
{
	unsigned int column = column_of(machine, reg);

	if (column < NR_COLUMNS)
		machine->now.columns[column] = (struct saved_register){ (s32)offset, from_base };
}

static void restore_column(struct cfi_machine *machine, u32 reg)
{
	unsigned int column = column_of(machine, reg);

	if (column < NR_COLUMNS)
		machine->now.columns[column] = machine->initial.columns[column];
}

static struct unwind_rule rule_of(const struct cfi_machine *machine)
{
	const struct frame_state *now = &machine->now;
	struct saved_register link = now->columns[RETURN_COLUMN];
	unsigned int base = column_of(machine, now->cfa_register);
	struct unwind_rule rule = {
		base < NR_FRAME_POINTERS ? UNWIND_FROM_FP + base : UNWIND_FROM_SP, now->is_indirect,
		now->cfa_offset, link.offset, {},
	};

	if (link.offset == UNDEFINED)
		return (struct unwind_rule){ .base = UNWIND_OUTERMOST };
	if (link.offset > UNDEFINED || link.from_base ||
	    (base >= NR_FRAME_POINTERS && now->cfa_register != machine->registers->sp))
		return (struct unwind_rule){};
	for (unsigned int i = 0; i < NR_FRAME_POINTERS; i++) {
		struct saved_register saved = now->columns[i];
		bool is_usable = saved.offset == UNWIND_SAME ||
				 (saved.offset < UNDEFINED && saved.from_base == now->is_indirect);

		rule.saved_at[i] = is_usable ? saved.offset : UNWIND_LOST;
	}
	return rule;
}

static void advance(struct cfi_machine *machine, u64 bytes)
{
	u64 end = machine->location + min(bytes, machine->program->end - machine->location);
	struct unwind_rule rule = rule_of(machine);

	if (end > machine->location)
		machine->visit(machine->location, end, &rule, machine->context);
	machine->location = end;
}

/* Only GCC's two forms for a realigned frame: a register and an offset, perhaps with a load. */
static u32 take_expression(struct cursor *in, bool loads, long *offset)
{
	struct cursor expression = cursor__take(in, cursor__uleb(in));
	u32 reg = cursor__byte(&expression) - DW_OP_breg0;

	*offset = cursor__sleb(&expression);
	if (loads && cursor__byte(&expression) != DW_OP_deref)
		return NO_REGISTER;
	return reg < 32 && !cursor__left(&expression) && !expression.overrun ? reg : NO_REGISTER;
}

static long factored(const struct cfi_machine *machine, unsigned long operand)
{
	return (long)(operand * machine->program->data_factor);
}

/* Those that start with a register. False if @instruction is none of them. */
static bool run_for_register(struct cfi_machine *machine, u8 instruction, struct cursor *in)
{
	struct frame_state *now = &machine->now;
	u32 reg = cursor__uleb(in);
	long offset = UNWIND_LOST;

	switch (instruction) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		now->cfa_offset = (s32)(instruction == DW_CFA_def_cfa ? (long)cursor__uleb(in) :
					factored(machine, cursor__sleb(in)));
		fallthrough;
	case DW_CFA_def_cfa_register:
		now->cfa_register = reg;
		now->is_indirect = false;
		return true;
	case DW_CFA_restore_extended:
		restore_column(machine, reg);
		return true;
	case DW_CFA_expression:
		if (column_of(machine, take_expression(in, false, &offset)) != column_of(machine,
											 reg))
			offset = UNWIND_LOST;
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		offset = factored(machine,
				  cursor__leb(in, instruction == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		offset = instruction == DW_CFA_undefined ? UNDEFINED : UNWIND_SAME;
		break;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor__uleb(in);
		break;
	case DW_CFA_val_expression:
		cursor__take(in, cursor__uleb(in));
		break;
	default:
		return false;
	}
	set_column(machine, reg, offset, instruction == DW_CFA_expression);
	return true;
}

/* False if it is not understood. */
static bool run_one(struct cfi_machine *machine, struct cursor *in)
{
	u8 instruction = cursor__byte(in), operand = instruction & DW_CFA_OPERAND_MASK;
	u64 code_factor = machine->program->code_factor;
	struct frame_state *now = &machine->now;
	long offset;

	switch (instruction - operand ?: instruction) {
	case DW_CFA_advance_loc:
		advance(machine, operand * code_factor);
		return true;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		advance(machine,
			cursor__number(in, 1 << (instruction - DW_CFA_advance_loc1)) * code_factor);
		return true;
	case DW_CFA_offset:
		set_column(machine, operand, factored(machine, cursor__uleb(in)), false);
		return true;
	case DW_CFA_restore:
		restore_column(machine, operand);
		return true;
	case DW_CFA_def_cfa_offset:
		now->cfa_offset = (s32)cursor__uleb(in);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		now->cfa_offset = (s32)factored(machine, cursor__sleb(in));
		return true;
	case DW_CFA_def_cfa_expression:
		now->cfa_register = take_expression(in, true, &offset);
		now->cfa_offset = (s32)offset;
		now->is_indirect = true;
		return true;
	case DW_CFA_remember_state:
		if (machine->nr_remembered == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->nr_remembered++] = *now;
		return true;
	case DW_CFA_restore_state:
		if (!machine->nr_remembered)
			return false;
		*now = machine->remembered[--machine->nr_remembered];
		return true;
	case DW_CFA_GNU_args_size:
		cursor__uleb(in);
		return true;
	case DW_CFA_AARCH64_negate_ra_state:	/* a walk takes the signature off every address */
	case DW_CFA_nop:
		return true;
	default:
		return run_for_register(machine, instruction, in);
	}
}

static bool run_all(struct cfi_machine *machine, struct cursor in)
{
	while (cursor__left(&in)) {
		if (!run_one(machine, &in))
			return false;
	}
	return !in.overrun;
}

void cfi_program__run(const struct cfi_program *program, const struct unwind_registers *registers,
		      rule_visitor visit, void *context)
{
	struct cfi_machine machine = {
		.program = program, .registers = registers, .visit = visit, .context = context,
		.location = program->start, .now.cfa_register = NO_REGISTER,
	};
	bool is_understood;

	for (unsigned int i = 0; i < NR_COLUMNS; i++)
		machine.now.columns[i].offset = UNWIND_SAME;
	is_understood = run_all(&machine, program->initial);
	machine.initial = machine.now;
	if (!is_understood || !run_all(&machine, program->instructions))
		machine.now.columns[RETURN_COLUMN].offset = UNWIND_LOST;
	advance(&machine, ~0ULL);
}
