/* SPDX-License-Identifier: GPL-2.0 */
/* As much of a C or C++ type as it takes to find its values. Qualifiers and typedefs are gone. */
#ifndef SOURCE_TYPE_H
#define SOURCE_TYPE_H

#include "trace/records.h"

/* Types may come from a damaged file, so every walk through them is bounded by these. */
#define MAX_TYPE_NESTING	16
#define MAX_TYPE_VISITS		4096

/* Hook lists have these numbers, and those of the flags. */
enum type_kind {
	TYPE_SIGNED = TRACE_VALUE_SIGNED,
	TYPE_UNSIGNED = TRACE_VALUE_UNSIGNED,
	TYPE_POINTER = TRACE_VALUE_POINTER,
	TYPE_FLOAT = TRACE_VALUE_FLOAT,
	TYPE_BOOL = TRACE_VALUE_BOOL,
	TYPE_OTHER = TRACE_VALUE_UNREAD,	/* void, a vector, or a structure that is only declared */
	TYPE_ARRAY,
	TYPE_STRUCT,				/* or a class, or a union */
};

#define TYPE_IS_CHAR		BIT(0)
#define TYPE_IS_REFERENCE	BIT(1)
#define TYPE_IS_BUFFER		BIT(2)	/* a pointer whose length is the next argument */
#define TYPE_IS_STRING		BIT(3)	/* its members are "data", and "size" if it has one */
#define TYPE_IS_SMALL_STRING	BIT(4)	/* libc++'s string; see FETCH_SMALL_STRING */
#define TYPE_BY_REFERENCE	BIT(5)	/* a constructor or the like keeps it out of registers */
#define TYPE_IS_ODD		BIT(6)	/* it is not known how it is passed */

struct type_member {
	char *name;		/* NULL for a base class, or an anonymous structure */
	const struct type *type;
	u64 first_bit;
	u32 width;		/* 0 unless it is a bit-field */
};

struct type {
	enum type_kind kind;
	u32 size;		/* 0 for an array with no bound */
	u32 flags;
	const struct type *target;	/* of a pointer or an array; never NULL there */
	struct type_member *members;
	u32 nr_members;
	struct enumerator *enumerators;
	u32 nr_enumerators;
	void (*complete)(struct type *type);	/* NULL once it has run */
};

extern const struct type unknown_type;

/* A large program has far more types than are ever asked for, so each is read at its first use. */
const struct type *type__complete(const struct type *type);

static inline bool type__is_scalar(const struct type *type)
{
	return type->kind < TYPE_OTHER;
}

/*
 * Also searches base classes and anonymous members. Sets @found, counted from the start of
 * @type.
 */
bool type__find_member(const struct type *type, const char *name, size_t length,
		       struct type_member *found);

/* Frees what it holds. */
void type__release(struct type *type);

#endif
