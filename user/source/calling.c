// SPDX-License-Identifier: GPL-2.0
/*
 * The convention is only what a compiler does by default. An attribute may choose another, GCC
 * gives its clones other parameters, and Clang changes those of any function that no other
 * source file can call. So the convention's places count only as long as DWARF agrees.
 */
#include "arch/arch.h"
#include "elf/clones.h"
#include "source/calling.h"
#include "source/convention.h"

/* The most that an unoptimised prologue takes, before and for each argument. */
#define PROLOGUE_BYTES		64
#define BYTES_FOR_ARGUMENT	8

/* A function whose values are being placed. */
struct callee {
	const struct calling *calling;
	const struct image *image;
	const struct function *function;
	bool has_floats;	/* in registers of their own, by its file's convention */
};

static bool is_float(const struct parameter *parameter)
{
	return parameter->type && parameter->type->kind == TYPE_FLOAT;
}

static bool agrees(const struct calling *calling, int number, u8 source)
{
	return number == NO_REGISTER ||
	       (source && convention__source_of(calling, number) == source);
}

enum finding {
	FOUND_NOTHING_AMISS,
	FOUND_UNUSED,		/* callers need not pass it */
	FOUND_ELSEWHERE,
};

static enum finding check_place(const struct calling *calling, const struct signature *signature,
				const struct parameter *argument, struct place place)
{
	const struct location *location = &argument->location;
	bool in_one_register = place.words[0] < SOURCE_STACK && !place.words[1];
	bool is_converted = is_float(argument) && place.words[0] < SOURCE_FLOAT;
	bool may_be_unused = true;

	switch (location->kind) {
	case LOCATION_REGISTERS:
		/* Clang may name only the register that it moves such a float to. */
		if (is_converted && signature->omits_unused && !signature->may_have_changed)
			return FOUND_NOTHING_AMISS;
		if (signature->is_untracked &&
		    !convention__source_of(calling, location->registers[0]))
			return FOUND_NOTHING_AMISS;
		return agrees(calling, location->registers[0], place.words[0]) &&
		       agrees(calling, location->registers[1], place.words[1]) ?
		       FOUND_NOTHING_AMISS :
									     FOUND_ELSEWHERE;
	case LOCATION_CALLERS_FRAME:
		/* The convention of Windows keeps room there for those in registers. */
		return calling->has_rival && in_one_register ? FOUND_ELSEWHERE :
		       FOUND_NOTHING_AMISS;
	case LOCATION_COMPUTED:
		may_be_unused = convention__source_of(calling,
						      location->registers[0]) != place.words[0];
		break;
	case LOCATION_LATER:
	case LOCATION_NONE:
		/* It may only be loaded late, but one that is assigned before it is read looks the same. */
		break;
	case LOCATION_MEMORY:
		/* Likewise if its address is taken: the value that came may never be stored there. */
		may_be_unused = place.words[0] < SOURCE_STACK;
		break;
	default:
		may_be_unused = false;
	}
	return may_be_unused && signature->omits_unused ? FOUND_UNUSED : FOUND_NOTHING_AMISS;
}

/* Callers may leave out a part of a structure that Clang has not used, if it is passed in parts. */
static enum finding check_structure(const struct calling *calling,
				    const struct signature *signature,
				    const struct parameter *argument)
{
	const struct location *location = &argument->location;
	u8 first = convention__source_of(calling, location->registers[0]);
	u32 own = 0;

	for (size_t i = 0; i < PLACE_WORDS; i++) {
		u8 source = argument->place.words[i];

		own |= source && source < SOURCE_STACK ? BIT(source) : 0;
	}
	if (signature->may_have_changed ||
	    (location->kind == LOCATION_REGISTERS && first && !(own & BIT(first))))
		return FOUND_ELSEWHERE;
	if (!signature->omits_unused)
		return FOUND_NOTHING_AMISS;
	if (!own)
		return location->kind == LOCATION_NONE ? FOUND_UNUSED : FOUND_NOTHING_AMISS;
	if (calling->structures == STRUCTURES_BY_CLASS)
		return own & ~location->sources ? FOUND_UNUSED : FOUND_NOTHING_AMISS;
	return own & location->sources ? FOUND_NOTHING_AMISS : FOUND_UNUSED;
}

static struct code code_of(const struct callee *callee, u64 limit)
{
	const struct function *function = callee->function;
	struct code code = image__code(callee->image, function->address, function->thumb);

	code.size = min((u64)code.size, min(function->size, limit));
	return code;
}

/* Where there are two conventions for floats, a function need not use that of its file. */
static u32 check_floats(const struct callee *callee, const struct signature *signature)
{
	const struct float_choice *choice = callee->calling->float_choice;
	bool has_floats = false, confirmed = false;

	for (size_t i = 0; i < signature->nr_arguments; i++) {
		const struct parameter *argument = &signature->arguments[i];

		has_floats |= is_float(argument);
		confirmed |= is_float(argument) &&
			     argument->location.kind == LOCATION_REGISTERS;
	}
	if (!callee->has_floats)
		return has_floats && signature->may_have_changed ? DOUBT_CONVENTION : 0;
	if (!signature->hides_convention || confirmed)
		return 0;
	if (has_floats)
		return choice->stores_first(code_of(callee, PROLOGUE_BYTES +
						    BYTES_FOR_ARGUMENT * signature->nr_arguments)) ?
		       0 : DOUBT_CONVENTION;
	return !is_float(&signature->result) ||
	       choice->returns(code_of(callee, ~0ULL)) ? 0 : DOUBT_RESULT;
}

/* Takes back the places that DWARF refutes. */
static u32 check_places(const struct calling *calling, struct signature *signature, size_t count)
{
	bool is_lost = false;
	u32 doubts = 0;

	for (size_t i = 0; i < count; i++) {
		struct parameter *argument = &signature->arguments[i];
		bool is_scalar = type__is_scalar(argument->type);
		enum finding finding = is_scalar ?
				       check_place(calling, signature, argument, argument->place) :
				       check_structure(calling, signature, argument);

		/* Past a structure that is elsewhere, the convention says nothing. */
		is_lost |= !is_scalar && finding == FOUND_ELSEWHERE;
		if (is_lost || finding != FOUND_NOTHING_AMISS)
			argument->place = (struct place){};
		if (is_lost || finding == FOUND_NOTHING_AMISS)
			continue;
		if (!is_scalar) {
			doubts |= DOUBT_ARGUMENT;
			continue;
		}
		/* If the convention cannot have changed, the function has replaced the value at once. */
		doubts |= signature->may_have_changed ||
			  (finding == FOUND_ELSEWHERE && signature->hides_convention) ?
			  DOUBT_CONVENTION : DOUBT_ARGUMENT;
	}
	return doubts;
}

/*
 * A function that starts with "a = b" may be said to have a in b's register. So that register
 * must be no other parameter's, and for Clang no other may have been given a new value either.
 */
static bool is_unrivalled(const struct signature *signature, const struct parameter *argument)
{
	for (size_t i = 0; i < signature->nr_arguments; i++) {
		const struct location *other = &signature->arguments[i].location;

		if (other == &argument->location)
			continue;
		if (other->kind == LOCATION_COMPUTED || other->kind == LOCATION_LATER ?
		    signature->omits_unused :
		    other->kind == LOCATION_REGISTERS &&
		    other->registers[0] == argument->location.registers[0])
			return false;
	}
	return true;
}

static struct place place_by_dwarf(const struct callee *callee, const struct signature *signature,
				   const struct parameter *argument)
{
	const struct calling *calling = callee->calling;
	const struct location *location = &argument->location;
	u8 low = convention__source_of(calling, location->registers[0]), high = SOURCE_NONE;

	if (location->kind != LOCATION_REGISTERS || !type__is_scalar(argument->type) || !low ||
	    signature->is_untracked || !is_unrivalled(signature, argument))
		return (struct place){};
	if (low >= SOURCE_FLOAT && !callee->has_floats && calling->float_choice &&
	    calling->float_choice->fills(code_of(callee, ~0ULL), low - SOURCE_FLOAT))
		return (struct place){};
	if (argument->type->size > signature->word_size) {
		high = low >= SOURCE_FLOAT ? low + 1 :
					     convention__source_of(calling, location->registers[1]);
		if (!high)
			return (struct place){};
	}
	return (struct place){ { low, high }, signature->word_size, false };
}

static u32 place_values(const struct image *image, const struct function *function,
			struct signature *signature)
{
	struct callee callee = {
		&image__arch(image)->calling, image, function,
		convention__has_floats(image, signature),
	};
	u32 doubts = signature->doubts;

	doubts |= check_places(callee.calling, signature, convention__place(image, signature));
	if (callee.calling->float_choice)
		doubts |= check_floats(&callee, signature);
	for (size_t i = 0; i < signature->nr_arguments && (doubts & DOUBT_CONVENTION); i++)
		signature->arguments[i].place = place_by_dwarf(&callee, signature,
							       &signature->arguments[i]);
	if (!parameter__is_placed(&signature->result))
		return doubts & ~DOUBT_RESULT;
	if (doubts & (DOUBT_CONVENTION | DOUBT_RESULT)) {
		signature->result.place = (struct place){};
		doubts |= DOUBT_RESULT;
	}
	return doubts;
}

/* GCC's DWARF gives an attribute's convention away only by the places of the arguments. */
static u32 find_unproven(const struct image *image, const struct signature *signature)
{
	const struct calling *calling = &image__arch(image)->calling;

	if (calling->has_rival && signature->is_untracked && signature->nr_arguments)
		return DOUBT_UNPROVEN | DOUBT_CONVENTION;
	if (!calling->float_choice || !signature->hides_convention ||
	    !is_float(&signature->result) || !convention__has_floats(image, signature))
		return 0;
	for (size_t i = 0; i < signature->nr_arguments; i++) {
		if (is_float(&signature->arguments[i]))
			return 0;
	}
	return DOUBT_UNPROVEN | DOUBT_RESULT;
}

void calling__place(const struct image *image, const struct function *function,
		    struct signature *signature)
{
	signature->doubts |= find_unproven(image, signature);
	signature->doubts = place_values(image, function, signature);
}

/* Whoever gives the types vouches for the convention, so only what tells against it counts. */
u32 calling__doubts(struct signatures *signatures, const struct image *image,
		    const struct function *function)
{
	const char *problem;
	struct signature *signature = signatures__find(signatures, function, &problem);
	u32 doubts = function->listed_doubts;

	if (signature)
		doubts |= place_values(image, function, signature);
	signature__free(signature);
	return doubts | (symbol__piece(function->name, NULL) == PIECE_WHOLE ? 0 : DOUBT_CONVENTION);
}
