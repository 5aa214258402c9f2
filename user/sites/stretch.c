// SPDX-License-Identifier: GPL-2.0
#include "arch/effects.h"
#include "sites/private.h"
#include "sites/stretch.h"
#include "util/alloc.h"

#define MAX_FUNCTION_BYTES	0x40000
/* Without bounds: as far back as a Thumb literal's load, and as far on as most loops end. */
#define BYTES_BEFORE		1024
#define BYTES_AFTER		256
/* Beyond the reach of short branches, of which data seems to be full. */
#define FAR_BYTES		4096
/* How far a load reaches for its literal. */
#define LITERAL_BYTES		4096
#define MAX_STEPS_FROM_TEST	8
#define MAX_STEPS_FROM_NUMBER	3
#define MAX_STEPS_TO_LOOP	16
#define MAX_CALLS_TO_LOOP	3
#define MAX_SHUFFLING_STEPS	12
#define MIN_SHUFFLED_REGISTERS	4

struct number_source {
	enum { SOURCE_KEPT, SOURCE_CONSTANT, SOURCE_COPY, SOURCE_UNKNOWN } kind;
	u32 value;		/* the constant, or the register that is copied */
};

struct stretch_place {
	size_t index;
	u8 reg;
};

/* A search backwards, which comes to each instruction once for each register. */
struct stretch_walk {
	const struct code_stretch *stretch;
	u32 *seen;
	struct stretch_place *pending;
	size_t nr_pending;
	struct origins *origins;	/* or NULL, if no value is sought */
};

void stretch__init(struct code_stretch *stretch, const struct outline *outline, u64 address,
		   bool thumb)
{
	const struct image *image = outline->image;
	const struct function *function = image__function_at(image, address);
	const struct unwind_entry *frame = outline__frame_at(outline, address);
	u64 start = 0, end = 0, alignment = arch__alignment(image__arch(image), thumb);

	if (function && function->size) {
		start = function->address;
		end = start + function->size;
	} else if (frame) {
		start = frame->address;
		end = start + frame->size;
	}
	*stretch = (struct code_stretch){
		.image = image,
		.arch = image__arch(image),
		.outline = outline,
		.is_function = address < end && end - start <= MAX_FUNCTION_BYTES,
	};
	if (!stretch->is_function) {
		start = max(outline__start_before(outline, address), address - min(address, (u64)BYTES_BEFORE));
		start = ALIGN(start, alignment);
		end = address + BYTES_AFTER;
	}
	while (start < address && image__code(image, start, thumb).size <= address - start)
		start += alignment;
	stretch->code = image__code(image, start, thumb);
	stretch->code.size = min((u64)stretch->code.size, end - start);
}

void stretch__free(struct code_stretch *stretch)
{
	free(stretch->moves);
	free(stretch->marks);
	free(stretch->arrivals);
}

/* The number of instructions that start before @address. */
static size_t count_before(const struct code_stretch *stretch, u64 address)
{
	size_t low = 0, high = stretch->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (stretch->moves[middle].code.address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

long stretch__index_of(const struct code_stretch *stretch, u64 address)
{
	size_t index = count_before(stretch, address);

	return index < stretch->count && stretch->moves[index].code.address == address ? (long)index : -1;
}

static u64 target_of(const struct move *move)
{
	return move->target & ~(u64)move->code.thumb;
}

static void mark(struct code_stretch *stretch, u64 address, u8 bits)
{
	long index = stretch__index_of(stretch, address);

	if (index >= 0)
		stretch->marks[index] |= bits;
}

long stretch__offset_in_lead_in(const struct code_stretch *stretch, u64 address)
{
	size_t (*lead_in)(struct code code) = stretch->arch->syscalls->lead_in;
	bool thumb = stretch->code.thumb;

	for (size_t back = 0; lead_in && back <= MAX_LEAD_IN_BYTES;
	     back += arch__alignment(stretch->arch, thumb)) {
		size_t size = lead_in(image__code(stretch->image, address - back, thumb));

		if (size && back <= size)
			return (long)back;
	}
	return -1;
}

/* Every place is tried as an instruction, so this is now and then true of code. */
static bool seems_loaded(const struct code_stretch *stretch, u64 address)
{
	bool thumb = stretch->code.thumb;

	for (u64 at = address - min(address, (u64)LITERAL_BYTES); at < address;
	     at += arch__alignment(stretch->arch, thumb)) {
		struct move move = { .code = image__code(stretch->image, at, thumb) };

		if (move.code.size && stretch->arch->decode_move(&move, NULL) <= move.code.size &&
		    address - move.target < move.accessed)
			return true;
	}
	return false;
}

/*
 * Literals often read as short branches. It takes two signs to disbelieve one: it leads into the
 * midst of what is nearly always one piece of assembly, and something loads it.
 */
static bool is_false_jump(const struct code_stretch *stretch, u64 from, u64 to)
{
	return stretch__offset_in_lead_in(stretch, to) > 0 && seems_loaded(stretch, from);
}

/* Literals also read as loads, of what is in fact code. */
static void mark_literal(struct code_stretch *stretch, const struct move *load)
{
	for (size_t i = count_before(stretch, load->target);
	     i < stretch->count && stretch->moves[i].code.address < load->target + load->accessed; i++) {
		if (stretch__offset_in_lead_in(stretch, stretch->moves[i].code.address) < 0)
			stretch->marks[i] |= MARK_LITERAL;
	}
}

static void decode_moves(struct code_stretch *stretch)
{
	size_t block = 0, block_end = 0;

	for (struct code code = stretch->code; code.size;) {
		struct move *move = array_append(stretch->moves, stretch->count);
		size_t index = stretch->count - 1;

		*move = (struct move){ .code = code };
		move->code.size = stretch->arch->decode_move(move, index < block_end ?
							     &stretch->moves[block] : NULL);
		if (move->code.size > code.size) {
			stretch->count--;
			break;
		}
		if (move->kind == MOVE_IF_THEN) {
			block = index;
			block_end = index + 1 + move->governs;
		}
		code = code__skip(code, move->code.size);
	}
}

void stretch__decode(struct code_stretch *stretch, const struct outline *outline)
{
	u64 start = stretch->code.address;

	decode_moves(stretch);
	stretch->marks = zalloc(stretch->count + 1, sizeof(*stretch->marks));
	if (stretch->is_function || outline__start_before(outline, start) == start)
		mark(stretch, start, MARK_ENTRY);
	for (size_t i = 0; outline && i < outline->frames.nr_landing_pads; i++) {
		if (outline->frames.landing_pads[i] - start < stretch->code.size)
			mark(stretch, outline->frames.landing_pads[i] & ~(u64)stretch->code.thumb,
			     MARK_FAR_TARGET);
	}
	for (const struct move *move = stretch->moves; move < stretch->moves + stretch->count; move++) {
		if (move->kind != MOVE_BRANCH && move->accessed &&
		    !(stretch->marks[move - stretch->moves] & MARK_LITERAL))
			mark_literal(stretch, move);
		if (move->kind == MOVE_BRANCH &&
		    !is_false_jump(stretch, move->code.address, target_of(move)))
			mark(stretch, target_of(move), MARK_TARGET);
	}
}

/* Whether the code at @address runs straight into an endless loop, as _exit() does. */
static bool never_returns(const struct code_stretch *stretch, u64 address, unsigned int depth)
{
	bool thumb = image__thumb_bit(stretch->image, address);
	struct code code = image__code(stretch->image, address - thumb, thumb);

	if (stretch->arch->landing_pad_size)
		code = code__skip(code, stretch->arch->landing_pad_size(code));
	for (int steps = 0; code.size && depth < MAX_CALLS_TO_LOOP && steps < MAX_STEPS_TO_LOOP;
	     steps++) {
		struct move move = { .code = code };
		size_t size = stretch->arch->decode_move(&move, NULL);

		if (move.kind == MOVE_UNKNOWN || move.kind == MOVE_IF_THEN || move.conditional)
			return false;
		if (move.kind == MOVE_BRANCH && move.target >= address &&
		    target_of(&move) <= code.address)
			return true;
		if ((move.kind == MOVE_BRANCH || move.kind == MOVE_CALL) &&
		    never_returns(stretch, move.target, depth + 1))
			return true;
		if (move.jumps)
			return false;
		code = code__skip(code, size);
	}
	return false;
}

/* Whether the instruction before @index goes on to it. Padding that nothing leads to does not. */
static bool falls_into(const struct code_stretch *stretch, size_t index)
{
	const struct move *last;

	while (index && stretch->moves[index - 1].kind == MOVE_NOP && !stretch->marks[index - 1])
		index--;
	if (!index || (stretch->marks[index - 1] & MARK_LITERAL))
		return false;
	last = &stretch->moves[index - 1];
	return last->conditional ||
	       !(last->jumps ||
		 (last->kind == MOVE_CALL && never_returns(stretch, last->target, 0)));
}

void stretch__meet(struct code_stretch *stretch, const struct branch *branch)
{
	bool thumb = image__thumb_bit(stretch->image, branch->to);
	bool is_far = max(branch->to, branch->from) - min(branch->to, branch->from) > FAR_BYTES;
	long index = stretch__index_of(stretch, branch->to - thumb);

	if (index < 0 || stretch->code.thumb != thumb)
		return;
	/* No function starts with half of a lead-in. */
	if (branch->kind == BRANCH_CALL ?
	    stretch__offset_in_lead_in(stretch, branch->to - thumb) > 0 :
	    is_false_jump(stretch, branch->from, branch->to - thumb))
		return;
	if (branch->kind == BRANCH_CALL || (is_far && !falls_into(stretch, index)))
		stretch->marks[index] |= stretch->is_function ? MARK_FAR_TARGET : MARK_ENTRY;
	else if (branch->from - stretch->code.address >= stretch->code.size)
		stretch->marks[index] |= MARK_FAR_TARGET;
	if (branch->from - stretch->code.address >= stretch->code.size &&
	    !(stretch->marks[index] & MARK_ENTRY))
		*array_append(stretch->arrivals, stretch->nr_arrivals) = *branch;
}

static void walk__add(struct stretch_walk *walk, size_t index, u8 reg)
{
	if (walk->seen[index] & BIT(reg))
		return;
	walk->seen[index] |= BIT(reg);
	*array_append(walk->pending, walk->nr_pending) = (struct stretch_place){ index, reg };
}

static void add_constant(struct origins *origins, u32 value)
{
	for (size_t i = 0; i < origins->nr_constants; i++) {
		if (origins->constants[i] == value)
			return;
	}
	if (origins->nr_constants < ARRAY_SIZE(origins->constants))
		origins->constants[origins->nr_constants++] = value;
	else
		origins->is_computed = true;
}

/* Whether @reg can have just one @value, if the instruction at @index is a branch that is @taken. */
static bool is_tested(const struct code_stretch *stretch, size_t index, bool taken, u8 reg,
		      u32 *value)
{
	const struct syscall_decoder *decoder = stretch->arch->syscalls;
	const struct move *branch = &stretch->moves[index];
	size_t first = index;

	if (!decoder->tested_value || branch->kind != MOVE_BRANCH || !branch->conditional)
		return false;
	while (first && index - first < MAX_STEPS_FROM_TEST && !stretch->marks[first])
		first--;
	return decoder->tested_value(&stretch->moves[first], branch, taken, reg, value);
}

/* The search ends at a branch that goes this way for only one value. */
static void walk__add_source(struct stretch_walk *walk, size_t index, bool taken, u8 reg)
{
	u32 value;

	if (walk->origins && is_tested(walk->stretch, index, taken, reg, &value)) {
		add_constant(walk->origins, value);
		walk->origins->is_written = true;
		walk->origins->is_plain = true;
	} else {
		walk__add(walk, index, reg);
	}
}

/* Adds each instruction that may run just before @index. False if none is known. */
static bool walk__add_sources(struct stretch_walk *walk, size_t index, u8 reg)
{
	const struct code_stretch *stretch = walk->stretch;
	bool falls = falls_into(stretch, index);

	if (falls)
		walk__add_source(walk, index - 1, false, reg);
	for (size_t i = 0; (stretch->marks[index] & MARK_TARGET) && i < stretch->count; i++) {
		if (stretch->moves[i].kind == MOVE_BRANCH &&
		    target_of(&stretch->moves[i]) == stretch->moves[index].code.address)
			walk__add_source(walk, i, true, reg);
	}
	return falls || (stretch->marks[index] & MARK_TARGET);
}

static void walk__free(struct stretch_walk *walk)
{
	free(walk->seen);
	free(walk->pending);
}

void stretch__effects(const struct code_stretch *stretch, const struct move *move,
		      struct effects *effects)
{
	*effects = (struct effects){ .condition = EFFECT_ALWAYS };
	if (!stretch->arch->effects->decode(effects, move->code))
		*effects = (struct effects){ .writes = ~0ULL };
}

static bool is_computed_jump(const struct code_stretch *stretch, const struct move *move)
{
	struct effects effects;

	stretch__effects(stretch, move, &effects);
	return effects.passage == PASS_TABLE ||
	       (effects.passage == PASS_JUMP && !effects.direct && !move->has_target);
}

/* No function starts where a conditional branch passes over. */
static bool is_inside_function(const struct code_stretch *stretch, size_t index)
{
	const struct move *here = &stretch->moves[index];

	for (const struct move *move = stretch->moves; move < here; move++) {
		if (move->kind == MOVE_BRANCH && move->conditional &&
		    target_of(move) > here->code.address)
			return true;
	}
	return stretch->is_function;
}

/*
 * Nothing is seen to lead to @index. Unless a function may start there, with @reg as an argument,
 * it is a case of a switch. Without bounds, only the nearest switch counts.
 */
static bool walk__add_switches(struct stretch_walk *walk, size_t index, u8 reg)
{
	const struct code_stretch *stretch = walk->stretch;
	bool found = false;

	if (stretch->marks[index] ||
	    ((stretch->arch->effects->arguments & BIT(reg)) && !is_inside_function(stretch, index)))
		return false;
	for (size_t i = stretch->is_function ? stretch->count : index; i--;) {
		const struct move *move = &stretch->moves[i];

		if (move->jumps && !(stretch->marks[i] & MARK_LITERAL) &&
		    is_computed_jump(stretch, move)) {
			walk__add(walk, i, reg);
			found = true;
		}
		if (!stretch->is_function && (found || (stretch->marks[i] & MARK_ENTRY)))
			break;
	}
	return found;
}

/* A cold part gets the registers of the jumps that lead to it. False if there is no such jump. */
static bool walk__add_departures(struct stretch_walk *walk, struct code part, u32 registers)
{
	const struct code_stretch *stretch = walk->stretch;
	bool found = false;

	for (size_t i = 0; i < stretch->count; i++) {
		u64 target = target_of(&stretch->moves[i]);

		if (stretch->moves[i].kind != MOVE_BRANCH || target - part.address >= part.size ||
		    target - stretch->code.address < stretch->code.size)
			continue;
		for (u32 rest = registers; rest; rest &= rest - 1)
			walk__add(walk, i, __builtin_ctz(rest));
		found = true;
	}
	return found;
}

/*
 * Data reads as branches too. One is believed if the code before it sets the register, or if the
 * start of a function leads to it.
 */
static void trace_arrival(struct stretch_walk *walk, const struct branch *branch, u8 reg)
{
	struct origins *origins = walk->origins, far;
	struct code_stretch source;
	long index;

	stretch__init(&source, walk->stretch->outline, branch->from, branch->from_thumb);
	stretch__decode(&source, source.outline);
	index = stretch__index_of(&source, branch->from);
	if (index < 0 || (source.marks[index] & MARK_LITERAL))
		goto out;
	far = stretch__trace(&source, index, reg);
	if (!far.is_plain && !stretch__reaches(&source, index))
		goto out;
	for (size_t i = 0; i < far.nr_constants; i++)
		add_constant(origins, far.constants[i]);
	if (far.is_computed ||
	    (far.inherited && !walk__add_departures(walk, source.code, far.inherited)))
		origins->is_open = true;
out:
	stretch__free(&source);
}

static void trace_before(struct stretch_walk *walk, struct origins *origins, size_t index, u8 reg)
{
	const struct code_stretch *stretch = walk->stretch;
	bool is_entry = stretch->marks[index] & MARK_ENTRY;

	for (size_t i = 0; i < stretch->nr_arrivals; i++) {
		if (stretch->arrivals[i].to - stretch->code.thumb == stretch->moves[index].code.address)
			trace_arrival(walk, &stretch->arrivals[i], reg);
	}
	if (is_entry)
		origins->arguments |= BIT(reg);
	if (!is_entry && walk__add_sources(walk, index, reg))
		return;
	if (walk__add_switches(walk, index, reg)) {
		origins->passes_switch = true;
	} else {
		origins->inherited |= BIT(reg);
		origins->is_open = true;
	}
}

/* Whether the instruction before @move is the only way to it, and gives @reg a constant. */
static bool follows_constant(const struct code_stretch *stretch, const struct move *move, u8 reg,
			     u32 *value)
{
	size_t index = move - stretch->moves;
	struct effects effects;

	if (!index || stretch->marks[index] || move[-1].kind != MOVE_COPY || move[-1].conditional ||
	    move[-1].in_block)
		return false;
	stretch__effects(stretch, move - 1, &effects);
	*value = effects.actions->number;
	return effects.nr_actions == 1 && effects.actions->kind == ACTION_ADD &&
	       effects.actions->reg == reg && effects.actions->base == EFFECT_ZERO &&
	       effects.actions->index == EFFECT_ZERO;
}

static struct number_source source_by_action(const struct code_stretch *stretch,
					     const struct move *move,
					     const struct action *action)
{
	struct code literal = image__code(stretch->image, move->target, false);
	u32 before = 0;
	bool adds_up = action->base < 32 && follows_constant(stretch, move, action->base, &before);

	if (action->kind == ACTION_LOAD && move->accessed == sizeof(u32) && literal.size >= sizeof(u32))
		return (struct number_source){ SOURCE_CONSTANT, code__u32(literal, 0) };
	/* Whatever the lower half is, that is one of ARM's private calls. */
	if (action->kind == ACTION_INSERT && action->size == 16 && action->number)
		return (struct number_source){ SOURCE_CONSTANT,
					       action->number << 16 | (adds_up ? (u16)before : 0) };
	if (action->kind != ACTION_ADD || action->index != EFFECT_ZERO)
		return (struct number_source){ SOURCE_UNKNOWN, 0 };
	if (action->base == EFFECT_ZERO || adds_up)
		return (struct number_source){ SOURCE_CONSTANT,
					       action->number + (adds_up ? before : 0) };
	return (struct number_source){ action->base < 32 && !action->number ? SOURCE_COPY :
				       SOURCE_UNKNOWN, action->base };
}

/* Whether @move completes &syscall_decoder.before_small_number, with no other way to it. */
static bool sets_small_number(const struct code_stretch *stretch, const struct move *move)
{
	const struct instructions *before = &stretch->arch->syscalls->before_small_number;
	size_t index = move - stretch->moves;

	return before->size && index && !stretch->marks[index] &&
	       move[-1].code.size + move->code.size == before->size + 1 &&
	       !memcmp(move[-1].code.bytes, before->bytes, before->size);
}

/* What @move does to @reg. Code relies on none that a call may change, except for its result. */
static struct number_source source_of(const struct code_stretch *stretch, const struct move *move,
				      u8 reg)
{
	struct effects effects;
	u32 read;

	if (move__is_call(move) || move->kind == MOVE_TRAP)
		return (struct number_source){ reg == stretch->arch->syscalls->result ?
					       SOURCE_UNKNOWN :
					       SOURCE_KEPT, 0 };
	if (reg == stretch->arch->syscalls->number && sets_small_number(stretch, move))
		return (struct number_source){ SOURCE_CONSTANT,
					       move->code.bytes[move->code.size - 1] };
	stretch__effects(stretch, move, &effects);
	read = effects.reads;
	if (effects.writes & REGISTER_BIT(reg))
		return effects.copies_low_half && read ?
		       (struct number_source){ SOURCE_COPY, __builtin_ctz(read) } :
							 (struct number_source){ SOURCE_UNKNOWN,
										 0 };
	for (size_t i = effects.nr_actions; i--;) {
		if (effects.actions[i].reg == reg && effects.actions[i].kind != ACTION_STORE)
			return source_by_action(stretch, move, &effects.actions[i]);
	}
	return (struct number_source){ SOURCE_KEPT, 0 };
}

/*
 * The instruction before @index, if nothing else leads on from there and it leaves the stack
 * alone.
 */
static bool step_back(const struct code_stretch *stretch, size_t *index, struct effects *effects)
{
	const struct move *move = &stretch->moves[*index] - 1;
	u8 sp = stretch->arch->effects->sp;

	if (!*index || stretch->marks[*index] || !falls_into(stretch, *index) ||
	    move__is_call(move) ||
	    move->kind == MOVE_TRAP || move->in_block || (move->conditional && !move->jumps))
		return false;
	--*index;
	stretch__effects(stretch, move, effects);
	return source_of(stretch, move, sp).kind == SOURCE_KEPT;
}

/*
 * Sets @offset to how far above the stack pointer @reg points before @index, and @since to from
 * when.
 */
static bool points_into_stack(const struct code_stretch *stretch, size_t index, u8 reg, s64 *offset,
			      size_t *since)
{
	const struct action *action;
	struct effects effects;

	do {
		if (!step_back(stretch, &index, &effects))
			return false;
	} while (source_of(stretch, &stretch->moves[index], reg).kind == SOURCE_KEPT);
	action = effects.actions;
	*offset = action->number;
	*since = index;
	return effects.nr_actions == 1 && action->kind == ACTION_ADD && action->reg == reg &&
	       action->base == stretch->arch->effects->sp && action->index == EFFECT_ZERO;
}

/* An instruction may work out its address in an action of its own, which then comes first. */
static struct action with_whole_address(const struct effects *effects, size_t index)
{
	struct action action = effects->actions[index];
	const struct action *sum = effects->actions;

	if (action.base == EFFECT_ADDRESS && action.index == EFFECT_ZERO && sum->kind == ACTION_ADD &&
	    sum->reg == EFFECT_ADDRESS) {
		action.base = sum->base;
		action.index = sum->index;
		action.number += sum->number;
	}
	return action;
}

/*
 * uClibc-ng's Thumb code passes a system call's number through the stack, by a pointer. If @place
 * is such a load, moves it back to the store and the register that is stored.
 */
static bool find_store(const struct code_stretch *stretch, struct stretch_place *place)
{
	size_t index = place->index, since;
	struct effects effects;
	struct action load;
	s64 base;

	stretch__effects(stretch, &stretch->moves[index], &effects);
	load = with_whole_address(&effects, effects.nr_actions ? effects.nr_actions - 1 : 0);
	if (load.reg != place->reg || load.kind != ACTION_LOAD || load.index != EFFECT_ZERO ||
	    load.base >= 32 || !points_into_stack(stretch, index, load.base, &base, &since))
		return false;
	while (step_back(stretch, &index, &effects)) {
		for (size_t i = 0; i < effects.nr_actions; i++) {
			struct action store = with_whole_address(&effects, i);
			bool by_pointer = store.base == load.base && index > since;
			s64 distance = store.number + (by_pointer ? 0 : -base) - load.number;

			if (store.kind != ACTION_STORE)
				continue;
			if (store.index != EFFECT_ZERO ||
			    !(by_pointer || store.base == stretch->arch->effects->sp))
				return false;
			if (distance >= load.size || -distance >= store.size)
				continue;
			*place = (struct stretch_place){ index, store.reg };
			return !distance && store.size == load.size && store.reg < 32;
		}
	}
	return false;
}

struct origins stretch__trace(const struct code_stretch *stretch, size_t index, u8 reg)
{
	struct origins origins = {};
	struct stretch_walk walk = { .stretch = stretch, .origins = &origins,
				     .seen = zalloc(stretch->count, sizeof(u32)) };

	trace_before(&walk, &origins, index, reg);
	for (size_t i = 0; i < walk.nr_pending; i++) {
		struct stretch_place place = walk.pending[i];
		const struct move *move = &stretch->moves[place.index];
		struct number_source source = source_of(stretch, move, place.reg);
		bool writes = source.kind != SOURCE_KEPT;

		if (!writes || move->conditional)
			trace_before(&walk, &origins, place.index, place.reg);
		if (!writes)
			continue;
		origins.is_written = true;
		if (source.kind == SOURCE_UNKNOWN && find_store(stretch, &place))
			source = (struct number_source){ SOURCE_COPY, place.reg };
		origins.is_plain |= source.kind == SOURCE_CONSTANT || source.kind == SOURCE_COPY;
		if (source.kind == SOURCE_CONSTANT)
			add_constant(&origins, source.value);
		else if (source.kind == SOURCE_COPY)
			trace_before(&walk, &origins, place.index, source.value);
		else
			origins.is_computed = true;
	}
	walk__free(&walk);
	origins.is_open |= origins.is_computed || !origins.nr_constants;
	return origins;
}

/* Code does not run into a literal, and data does not set a number just before a call. */
bool stretch__settle_literal(struct code_stretch *stretch, size_t index)
{
	size_t first = index;
	bool has_number = false;

	if (!(stretch->marks[index] & MARK_LITERAL))
		return false;
	while (first && (stretch->marks[first - 1] & MARK_LITERAL))
		first--;
	if (index - first > 1 || !falls_into(stretch, first) || move__is_call(&stretch->moves[first - 1]))
		return true;
	for (size_t i = index; !has_number && i && index - i < MAX_STEPS_FROM_NUMBER; i--) {
		const struct move *move = &stretch->moves[i - 1];
		struct number_source source = source_of(stretch, move, stretch->arch->syscalls->number);

		if (move->jumps)
			return true;
		has_number = source.kind == SOURCE_CONSTANT || source.kind == SOURCE_COPY;
	}
	for (size_t i = first; has_number && i <= index; i++)
		stretch->marks[i] &= ~MARK_LITERAL;
	return !has_number;
}

bool stretch__shuffles_registers(const struct code_stretch *stretch, size_t index)
{
	u32 copied = 0;

	for (size_t i = index; i && index - i < MAX_SHUFFLING_STEPS && falls_into(stretch, i);
	     i--) {
		const struct move *move = &stretch->moves[i - 1];
		struct effects effects;
		struct number_source source;

		if (move->kind != MOVE_COPY || move->jumps)
			break;
		stretch__effects(stretch, move, &effects);
		if (effects.nr_actions != 1 || effects.actions->reg >= 32)
			continue;
		source = source_by_action(stretch, move, effects.actions);
		if (source.kind == SOURCE_COPY && source.value != effects.actions->reg)
			copied |= BIT(effects.actions->reg);
	}
	return __builtin_popcount(copied) >= MIN_SHUFFLED_REGISTERS;
}

bool stretch__reaches(const struct code_stretch *stretch, size_t index)
{
	struct stretch_walk walk = { .stretch = stretch,
				     .seen = zalloc(stretch->count, sizeof(u32)) };
	bool reached = false;

	walk__add(&walk, index, 0);
	for (size_t i = 0; i < walk.nr_pending && !reached; i++) {
		size_t at = walk.pending[i].index;

		reached = stretch->marks[at] & MARK_ENTRY;
		if (!reached && !(stretch->marks[at] & MARK_LITERAL))
			walk__add_sources(&walk, at, 0);
	}
	walk__free(&walk);
	return reached;
}

size_t stretch__entry_before(const struct code_stretch *stretch, size_t index)
{
	while (index && !(stretch->marks[index] & MARK_ENTRY))
		index--;
	return index;
}

bool stretch__computes_jump(const struct code_stretch *stretch, size_t index)
{
	for (size_t i = stretch__entry_before(stretch, index); i < stretch->count; i++) {
		const struct move *move = &stretch->moves[i];

		if (i > index && (stretch->marks[i] & MARK_ENTRY))
			break;
		if ((move->jumps || move->kind == MOVE_UNKNOWN) && !(stretch->marks[i] & MARK_LITERAL) &&
		    is_computed_jump(stretch, move))
			return true;
	}
	return false;
}
