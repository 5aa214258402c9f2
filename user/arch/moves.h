/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function that has no sled gives its first instructions to the stub. Each architecture's
 * move_decode.c says what they do, and its move_emit.c writes code that does the same elsewhere.
 * A site holds only their bytes, so they are decoded anew once its address is known.
 */
#ifndef ARCH_MOVES_H
#define ARCH_MOVES_H

#include "arch/emit.h"
#include "arch/flow.h"
#include "arch/stubs.h"

#define MOVE_SHORT_PROBLEM \
	"it ends before a hook's branch would; rebuild it with a sled"
#define MOVE_CALL_PROBLEM \
	"a call would return into the hook's branch; rebuild it with a sled"
#define MOVE_UNKNOWN_PROBLEM \
	"one of its first instructions cannot be decoded or moved; rebuild it with a sled"
#define MOVE_LOOP_PROBLEM \
	"its first instructions branch among themselves; rebuild it with a sled"
#define MOVE_TRAP_PROBLEM \
	"it starts with a system call, a trap or an exclusive access; rebuild it with a sled"

#define MAX_MOVES	(SITE_MAX_BYTES / 2)
/* For each: its start, and the two ends of a borrowed register's stay on the stack. */
#define MAX_MOVED_ROWS	(3 * MAX_MOVES + 2)

enum move_kind {
	MOVE_UNKNOWN,
	/* The kernel, a debugger or the exclusive monitor minds where it is. */
	MOVE_TRAP,
	/* It needs no copy. */
	MOVE_NOP,
	/* It works anywhere. */
	MOVE_COPY,
	/* Thumb's IT, which gives the next &move.governs instructions their conditions. */
	MOVE_IF_THEN,
	/* It goes to &move.target. */
	MOVE_BRANCH,
	MOVE_CALL,
	/* It calls through &move.reg, or on x86-64 through any operand. */
	MOVE_CALL_INDIRECT,
	/* It sets &move.reg to &move.target. */
	MOVE_ADDRESS,
	/* It has some other use for the program counter, such as loading a literal. */
	MOVE_RELATIVE,
};

/**
 * struct move - one decoded instruction
 * @code: just its bytes
 * @target: the address that it works out from its own, if @has_target; with any Thumb bit
 * @insn: its encoding, as the architecture's manual draws it; on x86-64, its opcode
 * @grows: how far it lowers the stack pointer; x86-64 has no need to know
 * @pushed: ARM: the registers that it pushes
 * @operands: ARM: the registers that it names
 * @kind: an enum move_kind
 * @reg: see there
 * @accessed: how many bytes at @target it reads or writes
 * @modrm: x86-64: the offset of that byte
 * @pc_fields: ARM: which of its fields name the PC
 * @condition: ARM: its own, or that of its place in an IT block
 * @governs: see MOVE_IF_THEN
 * @in_block: it is in an IT block
 * @has_target: see @target
 * @jumps: it is a return or a jump, whatever its @kind
 * @follows_pointer: x86-64: it uses memory other than the stack or @target
 * @may_trap: it divides, or not every processor and kernel allow it
 * @conditional: it may do nothing
 */
struct move {
	struct code code;
	u64 target;
	u32 insn;
	s32 grows;
	u16 pushed;
	u16 operands;
	u8 kind;
	u8 reg;
	u16 accessed;
	u8 modrm;
	u8 pc_fields;
	u8 condition;
	u8 governs;
	bool in_block;
	bool has_target;
	bool jumps;
	bool follows_pointer;
	bool may_trap;
	bool conditional;
};

struct moves {
	struct move list[MAX_MOVES];
	size_t count;
};

#define for_each_move(move, moves) \
	for (const struct move *move = (moves)->list; move < (moves)->list + (moves)->count; move++)

/*
 * Fills in the zeroed @move, whose code reaches as far as is known, and returns its size.
 * @block is the MOVE_IF_THEN that governs it, or NULL; those in between lie in between.
 */
typedef size_t (*move_decoder_t)(struct move *move, const struct move *block);

/**
 * struct moved_row - what an unwinder must know from some place in the moved code on
 * @address: that place
 * @original: where the function would be, had nothing been moved
 * @depth: how much the function has put on the stack
 * @borrowed: how much more the moved code has
 * @pushed: ARM: the registers in the first words of @depth
 * @calling: the link register is being set for a final call
 */
struct moved_row {
	u64 address;
	u64 original;
	s32 depth;
	u8 borrowed;
	u16 pushed;
	bool calling;
};

struct moved_code {
	struct emitter out;
	struct moved_row now;
	struct moved_row rows[MAX_MOVED_ROWS];
	size_t nr_rows;
};

#define for_each_moved_row(row, moved) \
	for (const struct moved_row *row = (moved)->rows; row < (moved)->rows + (moved)->nr_rows; row++)

static inline void move__aim(struct move *move, enum move_kind kind, u64 target)
{
	move->kind = kind;
	move->target = target;
	move->has_target = true;
	move->jumps |= kind == MOVE_BRANCH;
}

/* For any branch. An indirect call needs a register for its target. */
static inline void move__follow(struct move *move, struct insn_flow flow)
{
	move->conditional |= flow.conditional;
	if (insn_flow__is_direct(flow)) {
		move__aim(move, flow.kind == INSN_CALL ? MOVE_CALL : MOVE_BRANCH, flow.target);
	} else if (flow.kind == INSN_INDIRECT_CALL) {
		move->kind = MOVE_CALL_INDIRECT;
		move->reg = flow.reg;
	} else {
		move->kind = MOVE_COPY;
		move->jumps = true;
	}
}

static inline void move__may_trap(struct move *move)
{
	move->may_trap = true;
}

static inline bool move__is_call(const struct move *move)
{
	return move->kind == MOVE_CALL || move->kind == MOVE_CALL_INDIRECT;
}

/* Whether the moved code never gets past it. */
static inline bool move__is_final(const struct move *move)
{
	return !move->conditional && (move->jumps || move__is_call(move));
}

/* As &arch.move_entry, for a site that is @kept bytes into @function. */
const char *moves__choose(struct code function, size_t kept, move_decoder_t decode,
			  struct site *site);

/*
 * The same for a function whose first few instructions branch back to where the hook's branch will
 * be. They all move, and loop in the stub. False if there is no such loop, or it cannot move.
 */
bool moves__choose_loop(struct code function, move_decoder_t decode, struct site *site);

/* The one of @moves that @move is a direct jump to, or NULL. */
const struct move *moves__target_of(const struct moves *moves, const struct move *move);

/* Those of a site that has been completed, less any padding at their end. */
void moves__of_site(struct moves *moves, const struct site *site, move_decoder_t decode);

/* Narrows @place to where all of a stub is within @reach of @site and of all that it branches to. */
void moves__keep_in_reach(const struct site *site, move_decoder_t decode, s64 reach,
			  struct stub_place *place);

/* Starts a row that says what &moved_code.now does. */
void moved_code__mark(struct moved_code *moved);

/* These start the row of @move, and bring &moved_code.now past it. */
void moved_code__begin(struct moved_code *moved, const struct move *move);
void moved_code__end(struct moved_code *moved, const struct move *move);

/* The moved code now has @bytes of its own on the stack. */
void moved_code__borrow(struct moved_code *moved, u8 bytes);

#endif
