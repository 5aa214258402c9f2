/* SPDX-License-Identifier: GPL-2.0 */
/* A call's arguments or its result, as the function's signature describes them. */
#ifndef TRACE_VALUES_H
#define TRACE_VALUES_H

#include "abi/fetch.h"
#include "trace/details.h"

/* The same as a struct values, wherever the words are. */
struct value_words {
	const struct traced_function *function;
	const u64 *bits;
	u32 count;
};

static inline struct value_words values__words(const struct values *values)
{
	return (struct value_words){ values->function, values->bits, values->count };
}

#define for_each_result_field(parameter, function)					\
	for (u32 parameter = (function)->nr_parameters;					\
	     parameter < (function)->nr_parameters + (function)->nr_fields; parameter++)

static inline bool parameter__is_text(const struct traced_parameter *parameter)
{
	return parameter->kind == TRACE_VALUE_TEXT || parameter->kind == TRACE_VALUE_BYTES;
}

/*
 * Parameter 0 is the result, and its fields follow the arguments. A number comes extended to 64
 * bits, and a text points into the words.
 * False if there is no such value, or it is of no kind that can be shown.
 */
bool value_words__get(struct value_words words, u32 parameter, struct datum *datum);

/* From the words of a result. False unless the call has failed, and errno was asked for. */
bool value_words__errno(struct value_words words, struct datum *datum);

/* What value_words__get() gives; unreadable if that is nothing. */
struct datum values__argument(const struct values *arguments, u32 index);
struct datum values__result(const struct values *result);

/* 0 if there is none, or if it is unreadable. */
u32 values__errno(const struct values *result);

/* NULL unless it is an enumeration that has a name for @bits. */
const char *parameter__enumerator(const struct traced_parameter *parameter, u64 bits);

#endif
