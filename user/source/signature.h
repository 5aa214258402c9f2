/* SPDX-License-Identifier: GPL-2.0 */
/* The types of a function's arguments and result, from its DWARF or from the user. */
#ifndef SOURCE_SIGNATURE_H
#define SOURCE_SIGNATURE_H

#include "abi/fetch.h"
#include "elf/image.h"
#include "source/type.h"

/* What DWARF says of an argument at the function's first instruction. */
enum location_kind {
	LOCATION_UNKNOWN,
	LOCATION_NONE,		/* it has been optimised away */
	LOCATION_LATER,		/* it is described only further on */
	LOCATION_REGISTERS,
	LOCATION_COMPUTED,	/* from the first of the registers, or a constant */
	LOCATION_CALLERS_FRAME,
	LOCATION_MEMORY,	/* any other, where the prologue may have yet to put it */
};

#define NO_REGISTER	(-1)

struct location {
	enum location_kind kind;
	int registers[2];	/* DWARF numbers, for the low word and the high */
	u32 sources;		/* a bit for each register of arguments that it mentions at all */
};

#define PLACE_WORDS	8

/* Where a value is at the hook. Further words follow the last of these on the stack. */
struct place {
	u8 words[PLACE_WORDS];	/* SOURCE_*; the first is SOURCE_NONE if it cannot be read */
	u8 unit;		/* the bytes of the value that each holds */
	bool by_reference;	/* the first word points to it */
};

struct parameter {
	const struct type *type;	/* NULL only for the result of a function that has none */
	char *name;			/* either may be NULL */
	char *type_name;
	struct location location;
	struct place place;
};

static inline bool parameter__is_placed(const struct parameter *parameter)
{
	return parameter->place.words[0];
}

struct signature {
	struct parameter result;
	struct parameter *arguments;
	size_t nr_arguments;
	u32 word_size;
	bool is_variadic;
	bool has_errno;		/* a failure is to be recorded with it */
	u32 doubts;
	bool hides_convention;	/* GCC's DWARF does not mention that of an attribute */
	bool is_untracked;	/* a register is where a variable stays after the prologue */
	bool omits_unused;	/* optimised by Clang, whose callers pass junk for such an argument */
	bool may_have_changed;	/* and private to its source file, so that anything goes */
};

/* Reads a list such as "str path,int=long,errno", or returns NULL if it is not one. */
struct signature *signature__parse(const char *text, u32 word_size);
#define SIGNATURE_TYPES "int, unsigned, long, ulong, s64, u64, ptr, float, double, str and bytes"

/* The one of those that is the first word of @text, or NULL. */
const struct type *named_type(const char *text, u32 word_size);

/* Of the C identifier at @text; 0 if there is none. */
size_t identifier_length(const char *text);

/* libc-types.c: that of a common function of the C library, by any of its names; or NULL. */
struct signature *signature__of_libc(const struct function *function, u32 word_size, bool is_musl);

/* source/dwarf/signature.c: the DWARF of one file, if it has any. */
struct signatures;

struct signatures *signatures__open(const struct image *image);
void signatures__close(struct signatures *signatures);

/*
 * Returns NULL, and sets @problem, if the file does not say. Quickest in order of address. Its
 * types last until @signatures is closed.
 */
struct signature *signatures__find(struct signatures *signatures, const struct function *function,
				   const char **problem);

void signature__free(struct signature *signature);

#endif
