/* SPDX-License-Identifier: GPL-2.0 */
/* Shows arguments and results. Whatever bytes a recorded text has, only printable ones come out. */
#ifndef VIEW_VALUES_H
#define VIEW_VALUES_H

#include "trace/values.h"
#include "util/json.h"

/* 'len=12, path="/etc"', on standard output. */
void print_arguments(const struct traced_function *function, const u64 *bits, u32 count);

/* " = -1 ENOENT", " = 0x5a0 (ret->id=3)", or nothing for a function that returns nothing. */
void print_result(const struct traced_function *function, const u64 *bits, u32 count);

/* One value as those two show it, to be freed. */
char *argument_text(const struct values *arguments, u32 index);
char *result_text(const struct values *result);

/*
 * Likewise any @parameter, or as JSON. The second is of a result, and NULL unless that is a
 * failure.
 */
char *parameter_text(struct value_words words, u32 parameter, bool as_json);
char *errno_text(struct value_words words, bool as_json);

/* The same, but a text has no quotes. */
char *datum__plain(const struct traced_parameter *parameter, struct datum datum);

/*
 * An object of them by name; and one value, with "errno" and its fields beside it. Pointers are
 * strings, as are the numbers that JSON lacks and the integers that its readers would round.
 */
void print_json_arguments(struct json *json, const char *key, const struct values *arguments);
void print_json_result(struct json *json, const char *key, const struct values *result);

/* The same keys and values, with no quotes. @is_literal: @text is a number, "true" or "false". */
typedef void value_visitor(void *context, const char *key, const char *text, bool is_literal);

void visit_arguments(const struct values *arguments, value_visitor *visit, void *context);
void visit_result(const struct values *result, const char *key, value_visitor *visit,
		  void *context);

bool function__has_result(const struct traced_function *function);

#endif
