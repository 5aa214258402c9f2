// SPDX-License-Identifier: GPL-2.0
/* The rules for moving instructions that hold on every architecture. */
#include <string.h>

#include "arch/moves.h"

/* Decodes one instruction after another. @block is the IT that governs the next. */
struct move_reader {
	struct moves *moves;
	struct code code;
	move_decoder_t decode;
	const struct move *block;
};

static const struct move *last_of(const struct moves *moves)
{
	return &moves->list[moves->count - 1];
}

static u64 end_of(const struct move *move)
{
	return move->code.address + move->code.size;
}

static const char *read_move(struct move_reader *reader)
{
	struct move *move = &reader->moves->list[reader->moves->count];

	if (!reader->code.size || reader->moves->count == MAX_MOVES)
		return MOVE_SHORT_PROBLEM;
	*move = (struct move){ .code = reader->code };
	move->code.size = reader->decode(move, reader->block);
	if (move->code.size > reader->code.size)
		return MOVE_SHORT_PROBLEM;
	if (move->kind == MOVE_TRAP)
		return MOVE_TRAP_PROBLEM;
	/* Unwinders must be told the depth of the stack. */
	if (move->kind == MOVE_UNKNOWN || (move->grows && move->conditional && !move->jumps))
		return MOVE_UNKNOWN_PROBLEM;

	reader->moves->count++;
	reader->code = code__skip(reader->code, move->code.size);
	if (move->kind == MOVE_IF_THEN)
		reader->block = move;
	else if (reader->block && move == reader->block + reader->block->governs)
		reader->block = NULL;
	return NULL;
}

/* Reads all that begins before @branch_end, and the rest of any IT block. */
static const char *read_replaced(struct move_reader *reader, u64 branch_end)
{
	bool ended = false;

	while (reader->code.address < branch_end || reader->block) {
		const char *problem = read_move(reader);

		if (ended && (problem || last_of(reader->moves)->kind != MOVE_NOP))
			return MOVE_SHORT_PROBLEM;
		if (problem)
			return problem;
		if (move__is_call(last_of(reader->moves)) && reader->code.address < branch_end)
			return MOVE_CALL_PROBLEM;
		ended |= move__is_final(last_of(reader->moves));
	}
	return NULL;
}

static u64 plain_target(const struct move *move)
{
	return move->code.thumb && !move->accessed ? move->target & ~1ULL : move->target;
}

static bool branches_into(const struct move *move, u64 start, u64 end)
{
	return (move->kind == MOVE_BRANCH || move->kind == MOVE_CALL) &&
	       plain_target(move) >= start && plain_target(move) < end;
}

static bool reads_branch(const struct move *move, const struct site *site)
{
	return move->accessed && move->target < site->address + site->size &&
	       move->target + move->accessed > site->address;
}

/* A thread must not resume at an instruction that starts within @guarded bytes. */
static void complete_site(struct site *site, const struct moves *moves, size_t guarded)
{
	site->resume = RESUME_MOVED;
	site->address = moves->list->code.address;
	site->next = end_of(last_of(moves));
	site->final_call = move__is_call(last_of(moves));
	site->inner = 0;
	for_each_move(move, moves) {
		u64 offset = move->code.address - site->address;

		if (offset && offset < guarded)
			site->inner |= BIT(offset);
	}
	memcpy(site->bytes, moves->list->code.bytes, site__length(site));
}

const char *moves__choose(struct code function, size_t kept, move_decoder_t decode,
			  struct site *site)
{
	struct moves moves;
	struct move_reader reader = { &moves, code__skip(function, kept), decode, NULL };
	struct site chosen = *site;
	const char *problem;

	moves.count = 0;
	reader.code.thumb = site->thumb;
	problem = reader.code.size < site->size ? MOVE_SHORT_PROBLEM :
		  read_replaced(&reader, reader.code.address + site->size);
	if (problem)
		return problem;

	complete_site(&chosen, &moves, site->size);
	for_each_move(move, &moves) {
		if (branches_into(move, function.address, chosen.next))
			return MOVE_LOOP_PROBLEM;
		if (reads_branch(move, &chosen))
			return MOVE_UNKNOWN_PROBLEM;
	}
	*site = chosen;
	return NULL;
}

const struct move *moves__target_of(const struct moves *moves, const struct move *move)
{
	for (size_t i = 0; i < moves->count && move->kind == MOVE_BRANCH; i++) {
		if (moves->list[i].code.address == plain_target(move))
			return &moves->list[i];
	}
	return NULL;
}

/* Reads as far as the last branch that leads back into what would otherwise move. */
static void read_loop(struct move_reader *reader, u64 branch_end)
{
	u64 start = reader->code.address, end = start;
	struct moves *moves = reader->moves;
	size_t count = 0;

	while (!read_move(reader) && !move__is_call(last_of(moves))) {
		if (!reader->block && (branches_into(last_of(moves), start, max(end, branch_end)) ||
				       (count && end < branch_end))) {
			end = reader->code.address;
			count = moves->count;
		}
	}
	moves->count = end < branch_end ? 0 : count;
}

/* What follows a return or a jump might be data, unless the code before it leads there. */
static bool is_all_reached(const struct moves *moves)
{
	u32 reached = BIT(0), before = 0;

	while (reached != before) {
		before = reached;
		for_each_move(move, moves) {
			const struct move *target = moves__target_of(moves, move);
			u32 bit = BIT(move - moves->list);

			if (reached & bit && target)
				reached |= BIT(target - moves->list);
			if (reached & bit && !move__is_final(move))
				reached |= bit << 1;
		}
	}
	for_each_move(move, moves) {
		if (move->kind != MOVE_NOP && !(reached & BIT(move - moves->list)))
			return false;
	}
	return true;
}

/* Each place has one depth of the stack, if that changes only before the paths part or meet. */
static bool can_loop_in_stub(const struct moves *moves, const struct site *site)
{
	const struct move *first_fork = last_of(moves);

	for_each_move(move, moves) {
		const struct move *target = moves__target_of(moves, move);

		if (reads_branch(move, site) ||
		    (branches_into(move, site->address, site->next) &&
		     (!target || target->in_block)))
			return false;
		if (move->jumps)
			first_fork = min(first_fork, min(move, target ?: move));
	}
	for_each_move(move, moves) {
		if (move >= first_fork && move->grows && !move->jumps)
			return false;
	}
	return is_all_reached(moves);
}

bool moves__choose_loop(struct code function, move_decoder_t decode, struct site *site)
{
	struct moves moves;
	struct move_reader reader = { &moves, function, decode, NULL };
	struct site chosen = *site;

	moves.count = 0;
	reader.code.thumb = site->thumb;
	reader.code.size = min(function.size, (size_t)SITE_MAX_BYTES);
	read_loop(&reader, function.address + site->size);
	if (!moves.count)
		return false;
	complete_site(&chosen, &moves, SITE_MAX_BYTES);
	if (!can_loop_in_stub(&moves, &chosen))
		return false;
	*site = chosen;
	return true;
}

void moves__of_site(struct moves *moves, const struct site *site, move_decoder_t decode)
{
	struct code code = { site->bytes, site__length(site), site->address, site->thumb };
	struct move_reader reader = { moves, code, decode, NULL };
	size_t count = 0;

	for (moves->count = 0; !read_move(&reader);) {
		if (last_of(moves)->kind != MOVE_NOP || !count ||
		    !move__is_final(&moves->list[count - 1]))
			count = moves->count;
	}
	/* A loop may lead to a nop at its own end. */
	for (size_t i = 0; i < count; i++) {
		const struct move *target = moves__target_of(moves, &moves->list[i]);

		if (target && target >= &moves->list[count])
			return;
	}
	moves->count = count;
}

static void keep_near(struct stub_place *place, s64 address, s64 reach)
{
	place->lowest = max((s64)place->lowest, address - reach + STUB_MAX_BYTES);
	place->highest = max(min((s64)place->highest, address + reach - STUB_MAX_BYTES), 0LL);
}

void moves__keep_in_reach(const struct site *site, move_decoder_t decode, s64 reach,
			  struct stub_place *place)
{
	struct moves moves;

	keep_near(place, site->address, reach);
	keep_near(place, site->next, reach);
	moves__of_site(&moves, site, decode);
	for_each_move(move, &moves) {
		/* Only x86-64 leaves its other operands relative. */
		if (move->has_target &&
		    (move->kind == MOVE_BRANCH || move->kind == MOVE_CALL || move->modrm))
			keep_near(place, move->target, reach);
	}
}

void moved_code__mark(struct moved_code *moved)
{
	if (moved->nr_rows && moved->now.address == moved->out.here)
		moved->nr_rows--;
	moved->now.address = moved->out.here;
	moved->rows[moved->nr_rows++] = moved->now;
}

void moved_code__begin(struct moved_code *moved, const struct move *move)
{
	moved->now.original = move->code.address;
	moved_code__mark(moved);
}

void moved_code__end(struct moved_code *moved, const struct move *move)
{
	struct moved_row *now = &moved->now;

	now->original = move->code.address + move->code.size;
	now->borrowed = 0;
	now->calling = false;
	if (!move->jumps) {
		if (!now->depth)
			now->pushed = move->pushed;
		now->depth = max(now->depth + move->grows, 0);
	}
	if (!move__is_final(move))
		moved_code__mark(moved);
}

void moved_code__borrow(struct moved_code *moved, u8 bytes)
{
	moved->now.borrowed = bytes;
	moved_code__mark(moved);
}
