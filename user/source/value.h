/* SPDX-License-Identifier: GPL-2.0 */
/* What is recorded of a call: values, each with its name, its kind and the fetch that gets it. */
#ifndef SOURCE_VALUE_H
#define SOURCE_VALUE_H

#include "source/expression.h"

/* It refers to no signature and no type. */
struct call_value {
	char *name;		/* either may be NULL */
	char *type;
	u32 kind;		/* enum trace_value_kind */
	u32 size;
	struct enumerator *enumerators;
	u32 nr_enumerators;
	u32 *steps;		/* see abi/fetch.h */
	u32 nr_steps;
	bool reads_memory;	/* so it may turn out unreadable */
	bool at_exit;
	bool is_result_field;	/* or anything else that the result leads to */
};

/* A zeroed one is empty. */
struct value_set {
	struct call_value *arguments;
	u32 nr_arguments;
	/* The result, errno and the fields. Either of the first two may be TRACE_VALUE_NONE. */
	struct call_value results[NOTE_MAX_ARGUMENTS];
	u32 nr_results;
};

static inline bool value_set__has_errno(const struct value_set *set)
{
	return set->results[ERRNO_INDEX].steps;
}

static inline bool value__is_text(const struct call_value *value)
{
	return value->kind == TRACE_VALUE_TEXT || value->kind == TRACE_VALUE_BYTES;
}

/*
 * For the expression that has the @length bytes at @text, or "ret" or "errno". Returns NULL, or
 * the problem, to be freed; @position is then where that lies.
 */
char *value__compile(struct call_value *value, const struct signature *signature, const char *text,
		     size_t length, size_t *position);
void value__free(struct call_value *value);

/* Copies it, unless one of that name is there. Returns its index in its note, or -E2BIG. */
int value_set__add(struct value_set *set, const struct call_value *value);

/* As value__compile(). A structure or an array gives a value for each of its parts. */
char *value_set__add_named(struct value_set *set, const struct signature *signature,
			   const char *text,
			   size_t length);

/* What cannot be read keeps its place, as TRACE_VALUE_UNREAD. */
void value_set__add_arguments(struct value_set *set, const struct signature *signature);
void value_set__add_results(struct value_set *set, const struct signature *signature);

/* Of one that is on the heap, or NULL. */
void value_set__free(struct value_set *set);

#endif
