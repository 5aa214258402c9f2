/* SPDX-License-Identifier: GPL-2.0 */
/* The types of a function's arguments and result, from its DWARF or from the user. */
#ifndef ELF_SIGNATURE_H
#define ELF_SIGNATURE_H

#include "elf/image.h"
#include "trace/records.h"

/* Of a structure, only enough is known to tell where it is returned. */
struct parameter {
	enum trace_value_kind kind;
	u32 size;
	char *name;		/* or NULL */
	char *type;
	bool only_integers;	/* and pointers, all aligned */
	bool is_plain;		/* it is C's, so no constructor keeps it out of registers */
};

struct signature {
	struct parameter result;
	struct parameter *arguments;
	size_t nr_arguments;
	bool is_variadic;
};

/* Reads a list such as "int,ptr=double", or returns NULL if it is not one. */
struct signature *signature__parse(const char *text);
#define SIGNATURE_TYPES "int, unsigned, long, ulong, s64, u64, ptr, float and double"

/* dwarf/signature.c: returns NULL, and sets @problem, if the file does not say. */
struct signature *image__signature(const struct image *image, const struct function *function,
				   const char **problem);

void signature__free(struct signature *signature);

#endif
