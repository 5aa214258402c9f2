// SPDX-License-Identifier: GPL-2.0

#include "util/alloc.h"
#include "util/duration.h"
#include "util/errno-names.h"
#include "util/float-bits.h"
#include "view/print.h"
#include "view/values.h"

#define CUT_MARK	"..."

enum value_style {
	STYLE_QUOTED,
	STYLE_PLAIN,
	STYLE_JSON,
};

/* A byte takes six at most. */
struct shown {
	char text[6 * MAX_TEXT + 64];
};

static char *put_escape(char *next, u8 byte, enum value_style style, bool is_text)
{
	const char *named = byte ? strchr("\nn\tt\rr", byte) : NULL;

	if (named && byte < ' ')
		return next + sprintf(next, "\\%c", named[1]);
	if (style != STYLE_JSON)
		return next + sprintf(next, "\\x%02x", byte);
	/*
	 * JSON has no way to say a byte that is no part of a character. In a buffer, each is
	 * one.
	 */
	return next + sprintf(next, byte < 0x80 || !is_text ? "\\u%04x" : "\\\\x%02x", byte);
}

/* Only @is_text has characters of several bytes, and a cut leaves no half of one. */
static void show_text(struct shown *shown, struct datum datum, enum value_style style, bool is_text)
{
	const char *quote = style == STYLE_PLAIN ? "" : "\"";
	char bytes[MAX_TEXT + 1] = {}, *next = stpcpy(shown->text, quote);

	memcpy(bytes, datum.text, datum.length);
	for (size_t i = 0; i < datum.length;) {
		size_t length = is_text || (u8)bytes[i] < 0x80 ? text_char_length(bytes + i) : 0;

		if (!length && is_text && datum.is_cut && (u8)bytes[i] >= 0xc0 &&
		    i + 3 >= datum.length)
			break;
		if (bytes[i] == '\\' || (bytes[i] == '"' && *quote))
			*next++ = '\\';
		next = length ? mempcpy(next, bytes + i, length) :
				put_escape(next, bytes[i], style, is_text);
		i += length ?: 1;
	}
	if (style == STYLE_JSON)
		stpcpy(stpcpy(next, datum.is_cut ? CUT_MARK : ""), quote);
	else
		stpcpy(stpcpy(next, quote), datum.is_cut ? CUT_MARK : "");
}

static void show_word(struct shown *shown, const char *word, enum value_style style)
{
	struct datum datum = { .text = (const u8 *)word, .length = strnlen(word, MAX_TEXT) };

	show_text(shown, datum, style == STYLE_JSON ? style : STYLE_PLAIN, true);
}

/* With the fewest digits that give the same number back. Returns whether JSON has such a number. */
static bool format_float(char *text, size_t room, u64 bits, u32 size)
{
	double number = float_from_bits(bits, size);

	for (int digits = 6; digits <= 17; digits++) {
		snprintf(text, room, "%.*g", digits, number);
		if ((size == sizeof(float) ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
	return __builtin_isfinite(number);
}

static void show_number(struct shown *shown, const struct traced_parameter *parameter, u64 bits,
			enum value_style style)
{
	bool is_bare = true;
	char text[32];

	if (parameter->kind == TRACE_VALUE_SIGNED) {
		snprintf(text, sizeof(text), "%lld", (s64)bits);
		is_bare = bits + JSON_INTEGER_LIMIT <= 2 * JSON_INTEGER_LIMIT;
	} else if (parameter->kind == TRACE_VALUE_UNSIGNED) {
		snprintf(text, sizeof(text), "%llu", bits);
		is_bare = bits <= JSON_INTEGER_LIMIT;
	} else if (parameter->kind == TRACE_VALUE_POINTER) {
		snprintf(text, sizeof(text), "0x%llx", bits);
		is_bare = false;
	} else if (parameter->kind == TRACE_VALUE_BOOL) {
		snprintf(text, sizeof(text), "%s", bits ? "true" : "false");
	} else {
		is_bare = format_float(text, sizeof(text), bits, parameter->size);
	}
	if (is_bare || style != STYLE_JSON)
		stpcpy(shown->text, text);
	else
		sprintf(shown->text, "\"%s\"", text);
}

static void show_datum(struct shown *shown, const struct traced_parameter *parameter,
		       struct datum datum, enum value_style style)
{
	const char *name = parameter__enumerator(parameter, datum.bits);

	if (datum.is_unreadable && style == STYLE_JSON)
		sprintf(shown->text, "{\"unreadable\":\"0x%llx\"}", datum.bits);
	else if (datum.is_unreadable && datum.bits)
		sprintf(shown->text, "<unreadable: 0x%llx>", datum.bits);
	else if (datum.is_unreadable)
		stpcpy(shown->text, "<unreadable: NULL>");
	else if (datum.text)
		show_text(shown, datum, style, parameter->kind == TRACE_VALUE_TEXT);
	else if (name)
		show_word(shown, name, style);
	else
		show_number(shown, parameter, datum.bits, style);
}

/* A result that is NULL is an answer, and no bad pointer. */
static const char *show(struct shown *shown, struct value_words words, u32 parameter,
			enum value_style style)
{
	struct datum datum;

	if (!value_words__get(words, parameter, &datum))
		show_word(shown, "...", style);
	else if (!parameter && datum.is_unreadable && !datum.bits)
		stpcpy(shown->text, style == STYLE_JSON ? "null" : "NULL");
	else
		show_datum(shown, &words.function->parameters[parameter], datum, style);
	return shown->text;
}

/* NULL unless the call has failed. */
static const char *show_errno(struct shown *shown, struct value_words words, enum value_style style)
{
	struct datum datum;

	if (!value_words__errno(words, &datum))
		return NULL;
	if (datum.is_unreadable)
		return style == STYLE_JSON ? "{\"unreadable\":\"errno\"}" : "<unreadable: errno>";
	if (errno_name(datum.bits))
		show_word(shown, errno_name(datum.bits), style);
	else
		sprintf(shown->text, style == STYLE_JSON ? "%d" : "errno %d", (int)datum.bits);
	return shown->text;
}

char *datum__plain(const struct traced_parameter *parameter, struct datum datum)
{
	struct shown shown;

	show_datum(&shown, parameter, datum, STYLE_PLAIN);
	return str_copy(shown.text);
}

char *parameter_text(struct value_words words, u32 parameter, bool as_json)
{
	struct shown shown;

	return str_copy(show(&shown, words, parameter, as_json ? STYLE_JSON : STYLE_QUOTED));
}

char *errno_text(struct value_words words, bool as_json)
{
	struct shown shown;
	const char *text = show_errno(&shown, words, as_json ? STYLE_JSON : STYLE_QUOTED);

	return text ? str_copy(text) : NULL;
}

char *argument_text(const struct values *arguments, u32 index)
{
	return parameter_text(values__words(arguments), 1 + index, false);
}

static char *show_result(struct value_words words)
{
	const struct traced_function *function = words.function;
	struct shown value, error;
	const char *reason = show_errno(&error, words, STYLE_QUOTED);
	char *text = str_format("%s%s%s", show(&value, words, 0, STYLE_QUOTED), reason ? " " : "",
				reason ?: "");

	for_each_result_field(field, function) {
		char *before = text, *name = text_escape(function->parameters[field].name);

		text = str_format("%s%s%s=%s%s", before, field > function->nr_parameters ? ", " :
				  " (",
				  name, show(&value, words, field, STYLE_QUOTED),
				  field + 1 < function->nr_parameters + function->nr_fields ? "" :
				  ")");
		free(before);
		free(name);
	}
	return text;
}

char *result_text(const struct values *result)
{
	return show_result(values__words(result));
}

void print_arguments(const struct traced_function *function, const u64 *bits, u32 count)
{
	struct value_words words = { function, bits, count };
	struct shown shown;

	for (u32 i = 1; i < function->nr_parameters; i++) {
		const char *name = function->parameters[i].name;

		fputs(i > 1 ? ", " : "", stdout);
		text_print(stdout, name);
		printf("%s%s", *name ? "=" : "", show(&shown, words, i, STYLE_QUOTED));
	}
}

bool function__has_result(const struct traced_function *function)
{
	return function->nr_parameters && function->parameters->kind != TRACE_VALUE_NONE;
}

void print_result(const struct traced_function *function, const u64 *bits, u32 count)
{
	char *text;

	if (!function__has_result(function))
		return;
	text = show_result((struct value_words){ function, bits, count });
	printf(" = %s", text);
	free(text);
}

/* A C++ parameter pack gives several arguments one name, and a key must be unique. */
static const char *key_of(const struct traced_function *function, u32 number, struct brief *room)
{
	const char *name = function->parameters[number].name;

	for (u32 i = 1; i < number; i++) {
		if (!strcmp(name, function->parameters[i].name))
			name = "";
	}
	if (*name)
		return name;
	snprintf(room->text, sizeof(room->text), "#%u", number);
	return room->text;
}

void print_json_arguments(struct json *json, const char *key, const struct values *arguments)
{
	const struct traced_function *function = arguments->function;
	struct shown shown;
	struct brief room;

	json__object(json, key, JSON_COMPACT);
	for (u32 i = 1; i < function->nr_parameters; i++)
		json__literal(json, key_of(function, i, &room),
			      show(&shown, values__words(arguments), i, STYLE_JSON));
	json__end(json);
}

void print_json_result(struct json *json, const char *key, const struct values *result)
{
	struct shown shown;
	const char *error;

	json__literal(json, key, show(&shown, values__words(result), 0, STYLE_JSON));
	error = show_errno(&shown, values__words(result), STYLE_JSON);
	if (error)
		json__literal(json, "errno", error);
	for_each_result_field(field, result->function)
		json__literal(json, result->function->parameters[field].name,
			      show(&shown, values__words(result), field, STYLE_JSON));
}

static void visit_value(const struct values *values, u32 parameter, const char *key,
			value_visitor *visit, void *context)
{
	struct shown shown;
	bool is_literal = !strchr("\"{n",
				  *show(&shown, values__words(values), parameter, STYLE_JSON));

	visit(context, key, show(&shown, values__words(values), parameter, STYLE_PLAIN),
	      is_literal);
}

void visit_arguments(const struct values *arguments, value_visitor *visit, void *context)
{
	struct brief room;

	for (u32 i = 1; i < arguments->function->nr_parameters; i++)
		visit_value(arguments, i, key_of(arguments->function, i, &room), visit, context);
}

void visit_result(const struct values *result, const char *key, value_visitor *visit, void *context)
{
	struct shown shown;
	const char *error = show_errno(&shown, values__words(result), STYLE_PLAIN);

	visit_value(result, 0, key, visit, context);
	if (error)
		visit(context, "errno", error, false);
	for_each_result_field(field, result->function)
		visit_value(result, field, result->function->parameters[field].name, visit,
			    context);
}
