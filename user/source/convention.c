// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "elf/linkage.h"
#include "source/convention.h"

/* A structure of up to this many floats, all of one size, may travel in their registers. */
#define MAX_FLOAT_MEMBERS	4

/* What the arguments so far have taken. */
struct allocation {
	const struct calling *calling;
	u32 word_size;
	bool has_floats;
	u32 free_floats;	/* a bit for each word */
	u32 registers;
	u32 stack;
};

/* What a structure is made of. The masks have a bit for each four bytes at its start. */
struct makeup {
	u32 integers;
	u32 floats;
	u32 float_sizes;	/* all of them, as a mask */
	u32 alignment;
	u32 flags;		/* TYPE_BY_REFERENCE and TYPE_IS_ODD, of any part */
	bool is_packed;
	unsigned int visits;
};

static void add_scalar(struct makeup *makeup, const struct type *type, u64 first_bit, u32 width)
{
	u64 last = min((first_bit + (width ?: 8 * type->size) - 1) / 32, 31ULL);
	u32 mask = (2U << last) - BIT(min(first_bit / 32, last));

	makeup->is_packed |= !width && first_bit / 8 % type->size;
	makeup->alignment = max(makeup->alignment, type->size);
	if (type->kind == TYPE_FLOAT) {
		makeup->floats |= mask;
		makeup->float_sizes |= type->size;
	} else {
		makeup->integers |= mask;
	}
}

static void add_parts(struct makeup *makeup, const struct type *type, u64 first_bit, u32 width,
		      unsigned int nesting)
{
	type__complete(type);
	makeup->flags |= type->flags & (TYPE_BY_REFERENCE | TYPE_IS_ODD);
	if (nesting > MAX_TYPE_NESTING || ++makeup->visits > MAX_TYPE_VISITS ||
	    type->kind == TYPE_OTHER || !type->size) {
		makeup->flags |= TYPE_IS_ODD;
	} else if (type__is_scalar(type)) {
		add_scalar(makeup, type, first_bit, width);
	} else if (type->kind == TYPE_ARRAY) {
		/* Further elements would add nothing new. */
		for (u64 at = 0; at < min(type->size, 32U); at += type->target->size ?: type->size)
			add_parts(makeup, type->target, first_bit + 8 * at, 0, nesting + 1);
	}
	for (u32 i = 0; i < type->nr_members && nesting <= MAX_TYPE_NESTING &&
	     makeup->visits <= MAX_TYPE_VISITS; i++)
		add_parts(makeup, type->members[i].type, first_bit + type->members[i].first_bit,
			  type->members[i].width, nesting + 1);
}

/* The conventions disagree about empty structures, and so do the compilers. */
static struct makeup makeup_of(const struct type *type)
{
	struct makeup makeup = { .alignment = 1 };

	add_parts(&makeup, type, 0, 0, 0);
	if (makeup.flags & TYPE_BY_REFERENCE)
		makeup.flags = TYPE_BY_REFERENCE;
	else if (!makeup.integers && !makeup.floats)
		makeup.flags = TYPE_IS_ODD;
	if (makeup.is_packed || type->size % makeup.alignment)
		makeup.alignment = 1;
	return makeup;
}

static bool is_all_floats(const struct allocation *taken, const struct type *type,
			  const struct makeup *makeup)
{
	u32 size = makeup->float_sizes;

	return taken->has_floats && taken->calling->has_float_structures && !makeup->integers &&
	       (size == sizeof(float) || size == sizeof(double)) &&
	       type->size <= MAX_FLOAT_MEMBERS * size && makeup->floats == BIT(type->size / 4) - 1;
}

static u32 words_in(const struct allocation *taken, u32 size)
{
	u32 word = taken->word_size == sizeof(u64) ? sizeof(u64) : sizeof(u32);

	return size / word + !!(size % word);
}

static void fill(struct place *place, u32 from, u32 source, u32 words)
{
	for (u32 i = from; i < min(words, (u32)PLACE_WORDS); i++)
		place->words[i] = source + i - from;
}

/* The words of @place from @from on. False if a source cannot name a word so far up. */
static bool take_stack(struct allocation *taken, struct place *place, u32 from, u32 words,
		       bool is_aligned)
{
	u32 first = is_aligned ? ALIGN(taken->stack, 2) : taken->stack;
	u32 source = SOURCE_STACK + taken->calling->stack_start + first;

	taken->stack = first + words - from;
	place->unit = taken->word_size;
	fill(place, from, source, words);
	return source + words - from <= SOURCE_LAST + 1;
}

/* On ARM a float fills the hole before a double, until one has gone to the stack. */
static bool take_floats(struct allocation *taken, struct place *place, u32 size, u32 each)
{
	u32 step = words_in(taken, each), words = size / each * step;

	for (u32 i = 0; i + words <= taken->calling->nr_floats; i += step) {
		u32 mask = (BIT(words) - 1) << i;

		if ((taken->free_floats & mask) != mask)
			continue;
		taken->free_floats &= ~mask;
		place->unit = min(each, taken->word_size);
		fill(place, 0, SOURCE_FLOAT + i, words);
		return true;
	}
	taken->free_floats = 0;
	return take_stack(taken, place, 0, words_in(taken, size),
			  taken->calling->aligns_pairs && step == 2);
}

/* Some conventions let a value begin in the last registers, and go on at the foot of the stack. */
static bool take_integers(struct allocation *taken, struct place *place, u32 size, u32 alignment)
{
	const struct calling *calling = taken->calling;
	bool is_aligned = calling->aligns_pairs && alignment > taken->word_size;
	u32 words = words_in(taken, size);
	u32 first = is_aligned ? ALIGN(taken->registers, 2) : taken->registers;
	u32 held = min(words, calling->nr_registers - min(first, (u32)calling->nr_registers));

	if (held < words && (calling->structures != STRUCTURES_AS_WORDS || taken->stack))
		held = 0;
	taken->registers = held < words ? calling->nr_registers : first + words;
	place->unit = taken->word_size;
	fill(place, 0, SOURCE_REGISTER + first, held);
	return held == words || take_stack(taken, place, held, words, is_aligned);
}

/* Each word goes to the next register of its class, if there are enough for all of them. */
static bool take_by_class(struct allocation *taken, struct place *place, const struct type *type,
			  const struct makeup *makeup)
{
	u32 words = words_in(taken, type->size);
	bool fits = words <= 2 && !makeup->is_packed;
	struct allocation trial = *taken;

	for (u32 i = 0; i < words && fits; i++) {
		struct place word = {};

		if (makeup->integers >> 2 * i & 3)
			take_integers(&trial, &word, taken->word_size, 1);
		else if (makeup->floats >> 2 * i & 3)
			take_floats(&trial, &word, taken->word_size, taken->word_size);
		else
			return false;
		place->words[i] = word.words[0];
		fits = word.words[0] < SOURCE_STACK;
	}
	if (!fits)
		return take_stack(taken, place, 0, words, false);
	*taken = trial;
	place->unit = taken->word_size;
	return true;
}

static bool take_argument(struct allocation *taken, const struct type *type, struct place *place)
{
	enum structure_passing passing = taken->calling->structures;
	struct makeup makeup;

	if (type->kind == TYPE_FLOAT && taken->has_floats)
		return take_floats(taken, place, type->size, type->size);
	if (type__is_scalar(type))
		return take_integers(taken, place, type->size, type->size);
	makeup = makeup_of(type);
	if (makeup.flags & TYPE_IS_ODD)
		return false;
	if (!makeup.flags && is_all_floats(taken, type, &makeup))
		return take_floats(taken, place, type->size, makeup.float_sizes);
	place->by_reference = makeup.flags ||
			      (passing == STRUCTURES_IF_SMALL && type->size > 2 * taken->word_size);
	if (place->by_reference)
		return take_integers(taken, place, taken->word_size, 1);
	return passing == STRUCTURES_BY_CLASS ? take_by_class(taken, place, type, &makeup) :
						take_integers(taken, place, type->size,
							      makeup.alignment);
}

/* False if it is not known whether the arguments start with a pointer to it. */
static bool place_result(struct allocation *taken, struct parameter *result)
{
	const struct type *type = result->type;
	struct makeup makeup;

	if (type && type__is_scalar(type)) {
		result->place.unit = taken->word_size;
		fill(&result->place, 0,
		     type->kind == TYPE_FLOAT && taken->has_floats ? SOURCE_FLOAT : SOURCE_REGISTER,
		     words_in(taken, type->size));
		return true;
	}
	if (!type || !taken->calling->result_bytes)
		return true;
	makeup = makeup_of(type);
	taken->registers = makeup.flags ||
			   (type->size > taken->calling->result_bytes &&
			    !is_all_floats(taken, type, &makeup)) ||
			   (makeup.is_packed && taken->calling->structures == STRUCTURES_BY_CLASS);
	return !(makeup.flags & TYPE_IS_ODD);
}

/* A convention that has a choice makes the other one for variadic functions. */
bool convention__has_floats(const struct image *image, const struct signature *signature)
{
	const struct calling *calling = &image__arch(image)->calling;

	if (!calling->float_choice)
		return calling->nr_floats;
	return (image__flags(image) & calling->float_choice->flag) && !signature->is_variadic;
}

size_t convention__place(const struct image *image, struct signature *signature)
{
	struct allocation taken = {
		.calling = &image__arch(image)->calling,
		.word_size = signature->word_size,
		.has_floats = convention__has_floats(image, signature),
		.free_floats = ~0U,
	};
	size_t count = 0;

	if (!place_result(&taken, &signature->result))
		return 0;
	for (; count < signature->nr_arguments; count++) {
		struct place place = {};

		if (!take_argument(&taken, signature->arguments[count].type, &place))
			break;
		signature->arguments[count].place = place;
	}
	return count;
}

u8 convention__source_of(const struct calling *calling, int number)
{
	for (unsigned int i = 0; i < calling->nr_registers; i++) {
		if (calling->registers[i] == number)
			return SOURCE_REGISTER + i;
	}
	if (number >= calling->first_float && number < calling->first_float + calling->nr_floats)
		return SOURCE_FLOAT + number - calling->first_float;
	return SOURCE_NONE;
}
