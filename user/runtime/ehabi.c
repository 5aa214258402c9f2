// SPDX-License-Identifier: GPL-2.0
/*
 * Part of the runtime: the EHABI personality routine for all of our code. EHABI's
 * own tables can neither load a return address from a table nor change from one
 * instruction to the next, so this does the first itself, and for the second
 * interprets the guide's DWARF.
 */
#include "cfi/cursor.h"
#include "cfi/dwarf.h"
#include "runtime/unwind.h"

#define US_ACTION_MASK			3
#define US_VIRTUAL_UNWIND_FRAME		0
#define US_UNWIND_FRAME_STARTING	1
#define URC_FAILURE			9

/* A return address for which no table has an entry; the unwinder looks 2 bytes before it. */
#define NOWHERE				2

enum { SP = 13, LR, PC, NR_REGISTERS };

/* The start of libgcc's _Unwind_Context. Its flags are all clear, or all set but the lowest few. */
struct gcc_context {
	u32 flags;
	u32 r[NR_REGISTERS];
};

#define GCC_LOW_FLAGS			0xff

/* The start of EHABI's _Unwind_Control_Block. */
struct exception {
	u32 for_unwinder[8];
	u32 handler_sp;
	u32 for_personality[9];
	u32 function;
	u32 entry;
	u32 flags;
};

struct llvm_cursor;

typedef int (*personality_fn)(u32 state, struct exception *exception, struct llvm_cursor *cursor);

/* LLVM's unw_proc_info_t. */
struct llvm_frame {
	u32 start, end, lsda;
	personality_fn personality;
	u32 gp, flags, format, entry_size, entry, extra;
};

/* Of the virtual functions of LLVM's AbstractUnwindCursor, getInfo() and setInfoBasedOnIPRegister(). */
struct llvm_methods {
	void *before[9];
	void (*get_frame)(struct llvm_cursor *cursor, struct llvm_frame *frame);
	void *between[3];
	void (*look_up_frame)(struct llvm_cursor *cursor, bool is_return_address);
};

/* The start of its UnwindCursor, which is also its _Unwind_Context. */
struct llvm_cursor {
	const struct llvm_methods *methods;
	void *address_space;
	u32 r[NR_REGISTERS];
};

enum recovery { RULE_SAME, RULE_SAVED, RULE_REGISTER, RULE_CONSTANT };

struct cfi_row {
	u32 cfa_register;
	u32 cfa_offset;
	u8 rules[NR_REGISTERS];
	u32 operands[NR_REGISTERS];
};

struct interpreter {
	u32 code_factor;
	s32 data_factor;
	u32 return_column;
	u32 location;
	struct cfi_row row;
	struct cfi_row remembered;	/* neither compilers nor trampolines nest these */
};

/* Word by word, since there is no memcpy(). */
static void copy_words(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size / sizeof(u32); i++)
		WRITE_ONCE(((u32 *)to)[i], from ? ((const u32 *)from)[i] : 0);
}

static void set_rule(struct cfi_row *row, u32 reg, enum recovery rule, u32 operand)
{
	if (reg < NR_REGISTERS) {
		row->rules[reg] = rule;
		row->operands[reg] = operand;
	}
}

/* Our code has only three forms of expression: a constant, its place, and the CFA for sp. */
static bool set_expression(struct cfi_row *row, struct cursor *in)
{
	u32 reg = cursor__uleb(in);
	struct cursor expression = cursor__take(in, cursor__uleb(in));
	u8 op = cursor__byte(&expression);

	if (op == DW_OP_constu)
		set_rule(row, reg, RULE_CONSTANT, cursor__uleb(&expression));
	else if (op == DW_OP_skip)
		set_rule(row, reg, RULE_CONSTANT,
			 cursor__number(&expression, cursor__number(&expression, 2)));
	else
		return op == DW_OP_nop && reg == SP;
	return true;
}

static bool run_extended(struct interpreter *state, u8 instruction, struct cursor *in)
{
	struct cfi_row *row = &state->row;
	u32 reg;

	switch (instruction) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		state->location += state->code_factor *
				   cursor__number(in, 1 << (instruction - DW_CFA_advance_loc1));
		return true;
	case DW_CFA_register:
		reg = cursor__uleb(in);
		set_rule(row, reg, RULE_REGISTER, cursor__uleb(in) % NR_REGISTERS);
		return true;
	case DW_CFA_remember_state:
		copy_words(&state->remembered, row, sizeof(*row));
		return true;
	case DW_CFA_restore_state:
		copy_words(row, &state->remembered, sizeof(*row));
		return true;
	case DW_CFA_def_cfa:
		row->cfa_register = cursor__uleb(in) % NR_REGISTERS;
		fallthrough;
	case DW_CFA_def_cfa_offset:
		row->cfa_offset = cursor__uleb(in);
		return true;
	case DW_CFA_def_cfa_register:
		row->cfa_register = cursor__uleb(in) % NR_REGISTERS;
		return true;
	case DW_CFA_same_value:
		set_rule(row, cursor__uleb(in), RULE_SAME, 0);
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		return set_expression(row, in);
	default:
		return false;
	}
}

static bool run(struct interpreter *state, struct cursor *in, u32 pc)
{
	while (cursor__left(in) && state->location <= pc) {
		u8 instruction = cursor__byte(in), operand = instruction & DW_CFA_OPERAND_MASK;

		if (instruction - operand == DW_CFA_advance_loc)
			state->location += operand * state->code_factor;
		else if (instruction - operand == DW_CFA_offset)
			set_rule(&state->row, operand, RULE_SAVED,
				 cursor__uleb(in) * state->data_factor);
		else if (instruction - operand == DW_CFA_restore)
			set_rule(&state->row, operand, RULE_SAME, 0);
		else if (!run_extended(state, instruction, in))
			return false;
	}
	return true;
}

/* Entries are word-aligned: the length, the distance back to the CIE, the start and the size. */
static const u32 *find_fde(const struct guide *guide, u32 pc)
{
	const u32 *entry = (const u32 *)guide->frames;

	while (entry[0] && (!entry[1] || pc - entry[2] >= entry[3]))
		entry += 1 + entry[0] / sizeof(u32);
	return entry[0] ? entry : NULL;
}

static struct cursor after_words(const u32 *entry, size_t count)
{
	return (struct cursor){ (const u8 *)(entry + count), (const u8 *)(entry + 1) + entry[0],
				false };
}

static bool find_row(struct interpreter *state, const u32 *fde, u32 pc)
{
	struct cursor cie = after_words(fde + 1 - fde[1] / sizeof(u32), 2);
	struct cursor instructions = after_words(fde, 4);

	copy_words(state, NULL, sizeof(*state));
	/* The version, and an augmentation that has no data. */
	while (cursor__byte(&cie))
		;
	state->code_factor = cursor__uleb(&cie);
	state->data_factor = cursor__sleb(&cie);
	state->return_column = cursor__byte(&cie) % NR_REGISTERS;
	state->location = fde[2];
	return run(state, &cie, pc) && run(state, &instructions, pc);
}

static bool leave_described(const struct guide *guide, u32 *r)
{
	u32 pc = r[PC] & ~1U, old[NR_REGISTERS];
	const u32 *fde = find_fde(guide, pc);
	struct interpreter state;
	const struct cfi_row *row = &state.row;

	if (!fde || !find_row(&state, fde, pc))
		return false;

	copy_words(old, r, sizeof(old));
	r[SP] = old[row->cfa_register] + row->cfa_offset;
	for (unsigned int i = 0; i < NR_REGISTERS; i++) {
		if (row->rules[i] == RULE_SAVED)
			r[i] = *(const u32 *)(r[SP] + row->operands[i]);
		else if (row->rules[i] == RULE_REGISTER)
			r[i] = old[row->operands[i]];
		else if (row->rules[i] == RULE_CONSTANT)
			r[i] = row->operands[i];
	}
	r[PC] = r[state.return_column];
	return true;
}

static bool leave_pad(const struct runtime *rt, u32 state, u32 *r)
{
	u32 destination = pad_destination(rt, r[PC]), offset = (r[PC] - rt->pads) % PAD_SIZE;

	if (!destination)
		return false;
	/* Only a signal finds a thread here, with the stub's registers yet to be popped. */
	for (unsigned int i = 0; !offset && i < NR_REGISTERS; i++) {
		if (SAVED_REGISTERS & BIT(i)) {
			r[i] = *(const u32 *)r[SP];
			r[SP] += sizeof(u32);
		}
	}
	if ((state & US_ACTION_MASK) == US_UNWIND_FRAME_STARTING)
		runtime_unwound(rt, r[SP]);
	r[LR] = destination;
	r[PC] = destination;
	return true;
}

static bool leave(const struct guide *newest, u32 state, u32 *r)
{
	const struct guide *guide = guide_for(newest, r[PC]);

	return guide && (leave_pad(guide->runtime, state, r) || leave_described(guide, r));
}

static bool llvm_leave(const struct guide *newest, u32 state, struct llvm_cursor *cursor)
{
	if (!leave(newest, state, cursor->r))
		return false;
	cursor->methods->look_up_frame(cursor, true);
	return true;
}

/*
 * LLVM knows the frame that is to catch by its stack pointer, and aborts if that frame is
 * passed. A pad has the same as its caller, so it answers for the caller too.
 */
static int llvm_personality(u32 state, struct exception *exception, struct llvm_cursor *cursor,
			    const struct guide *newest)
{
	bool catches = state == US_UNWIND_FRAME_STARTING && cursor->r[SP] == exception->handler_sp;
	struct llvm_frame frame;

	if (!llvm_leave(newest, state, cursor))
		return URC_FAILURE;
	if (!catches)
		return URC_CONTINUE_UNWIND;
	cursor->methods->get_frame(cursor, &frame);
	if (!frame.personality)
		return URC_FAILURE;
	exception->function = frame.start;
	exception->entry = frame.entry;
	exception->flags = frame.flags;
	return frame.personality(state, exception, cursor);
}

/*
 * In a static program this also gets all code that lies past the last table entry.
 * To refuse would abort a cancellation, where having no entry ends it in good order.
 */
int runtime_ehabi_personality(u32 state, struct exception *exception, struct gcc_context *context,
			      const struct guide *newest)
{
	if (context->flags > GCC_LOW_FLAGS && ~context->flags > GCC_LOW_FLAGS)
		return llvm_personality(state, exception, (struct llvm_cursor *)context, newest);
	if (!leave(newest, state, context->r))
		context->r[PC] = NOWHERE;
	return URC_CONTINUE_UNWIND;
}

/* Stands in for LLVM's unw_step(), which calls no personality routine. */
int runtime_llvm_ehabi_step(struct llvm_cursor *cursor, const struct wrapper *wrapper)
{
	int (*real)(struct llvm_cursor *cursor) = (void *)wrapper->real;
	int result = guide_for(wrapper->guide, cursor->r[PC]) ? 1 : real(cursor);

	while (result > 0 && guide_for(wrapper->guide, cursor->r[PC]))
		result = llvm_leave(wrapper->guide, US_VIRTUAL_UNWIND_FRAME, cursor);
	return result;
}
