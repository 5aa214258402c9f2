// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "plan/condition-code.h"
#include "trace/records.h"
#include "util/alloc.h"
#include "util/errno-names.h"

#define SIGN_BIT	(1ULL << 63)

/* For one function. The jumps have 16 bits, and the pool is shared. */
#define MAX_CODE_WORDS	2048

struct constant {
	u64 bits;		/* two's complement */
	bool is_negative;
};

bool condition__names_values(const struct condition *condition)
{
	for (u32 i = 0; i < condition->nr_terms; i++) {
		if (!token__is(condition->terms[i].value, "duration"))
			return true;
	}
	return false;
}

static void set_range(struct value_test *test, u64 low, u64 high, bool is_inverted)
{
	test->low = low;
	test->span = high - low;
	test->is_inverted = is_inverted;
}

/* For values from @least to @most, as @key is. What is below it is what is not at least it. */
static void set_relation(struct value_test *test, enum relation relation, u64 key, u64 least,
			 u64 most)
{
	if (relation == RELATION_AT_MOST || relation == RELATION_ABOVE)
		set_range(test, least, key, relation == RELATION_ABOVE);
	else if (relation == RELATION_AT_LEAST || relation == RELATION_BELOW)
		set_range(test, key, most, relation == RELATION_BELOW);
	else
		set_range(test, key, key, relation != RELATION_EQUAL);
}

static bool is_ordering(enum relation relation)
{
	return relation >= RELATION_BELOW;
}

/* Moves @next past one character of a text. Sets @is_literal if a backslash was before it. */
static u8 read_character(const char **next, const char *end, bool *is_literal)
{
	static const char letters[] = "0abtnvfr", codes[] = "\0\a\b\t\n\v\f\r";
	const char *text = *next, *letter;

	*is_literal = *text == '\\' && end - text > 1;
	*next += 1 + *is_literal;
	if (!*is_literal)
		return *text;
	if (text[1] == 'x' && end - text > 3 && isxdigit((u8)text[2]) && isxdigit((u8)text[3])) {
		*next += 2;
		return (u8)strtoul((char[]){ text[2], text[3], 0 }, NULL, 16);
	}
	letter = strchr(letters, text[1]);
	return letter ? codes[letter - letters] : text[1];
}

static struct token unquoted(struct token token)
{
	return token__is_quoted(token) ? (struct token){ token.start + 1, token.length - 2 } :
	       token;
}

static char *bind_text(struct bound_term *bound, const struct condition_term *term)
{
	struct token glob = unquoted(term->constant);
	const char *next = glob.start, *end = next + glob.length;
	u32 length = 0;

	if (term->mask.length || is_ordering(term->relation))
		return str_copy("a text can only be matched, with == or != and a pattern such as \"/etc/*\"");
	bound->test.is_inverted = term->relation != RELATION_EQUAL;
	if (!term->relation || token__is(term->constant, "NULL") ||
	    token__is(term->constant, "0")) {
		bound->test.kind = TEST_NULL;
		return NULL;
	}
	while (next < end) {
		bool is_literal;
		u8 byte = read_character(&next, end, &is_literal);

		is_literal &= byte && strchr("*?[]\\", byte);
		if (length + is_literal >= MAX_GLOB_LENGTH)
			return str_format("a pattern may have %u bytes", MAX_GLOB_LENGTH);
		if (is_literal)
			bound->glob[length++] = '\\';
		bound->glob[length++] = byte;
	}
	bound->test.kind = TEST_GLOB;
	bound->test.glob_length = length;
	return NULL;
}

static bool read_named(const struct call_value *value, struct token token,
		       struct constant *constant)
{
	bool is_signed = value->kind == TRACE_VALUE_SIGNED;

	for (u32 i = 0; i < value->nr_enumerators; i++) {
		if (!token__is(token, value->enumerators[i].name))
			continue;
		constant->bits = bits_in_range(value->enumerators[i].value,
					       bit_range(0, 8 * value->size, is_signed));
		constant->is_negative = is_signed && (constant->bits & SIGN_BIT);
		return true;
	}
	constant->bits = token__is(token, "true") ? 1 : errno_number(token.start, token.length);
	return constant->bits || token__is(token, "false") || token__is(token, "NULL");
}

/* As C has it, with any suffix such as UL. The value's own type decides how it is compared. */
static bool read_digits(struct token token, u64 *bits)
{
	const char *end = token.start + token.length;
	bool is_binary = !strncasecmp(token.start, "0b", 2) && isdigit((u8)token.start[2]);
	char *stop;

	errno = 0;
	*bits = is_binary ? strtoull(token.start + 2, &stop, 2) : strtoull(token.start, &stop, 0);
	return !errno && end - stop <= (long)strlen("ULL") && stop + strspn(stop, "uUlL") == end;
}

static bool read_integer(const struct call_value *value, struct token token,
			 struct constant *constant)
{
	const char *end = token.start + token.length;
	bool has_minus = *token.start == '-', is_literal;
	bool has_sign = has_minus || *token.start == '+';

	*constant = (struct constant){};
	if (token__is_quoted(token)) {
		const char *next = token.start + 1;

		if (read_named(value, unquoted(token), constant))
			return true;
		constant->bits = token.length > 2 ? read_character(&next, end - 1, &is_literal) : 0;
		return token.length > 2 && next == end - 1;
	}
	token.start += has_sign;
	token.length -= has_sign;
	if (isdigit((u8)*token.start)) {
		if (!read_digits(token, &constant->bits))
			return false;
	} else if (!read_named(value, token, constant)) {
		return false;
	}
	if (has_minus && (constant->is_negative || constant->bits > SIGN_BIT))
		return false;
	constant->is_negative |= has_minus && constant->bits;
	constant->bits = has_minus ? -constant->bits : constant->bits;
	return true;
}

static char *refuse_integer(const struct call_value *value, struct token token)
{
	char *problem = str_format("%.*s is not an integer%s", (int)token.length, token.start,
				   value->nr_enumerators ? ", nor one of " :
				   value->kind == TRACE_VALUE_POINTER ?
				   ", and the value is a pointer but no text" :
				   ", nor the name of an error such as ENOENT");

	for (u32 i = 0; i < value->nr_enumerators; i++) {
		char *before = problem;

		problem = str_format("%s%s%s", before, i ? ", " : "", value->enumerators[i].name);
		free(before);
	}
	return problem;
}

/* In C, too, -1 equals the greatest size_t, and 0xffffffff an int of -1. */
static u64 as_type(struct constant constant, u32 size, bool is_signed)
{
	u64 either = constant.is_negative ? ~constant.bits << 1 : constant.bits;

	if (!size || size >= sizeof(u64) || either >> 8 * size)
		return constant.bits;
	return bits_in_range(constant.bits, bit_range(0, 8 * size, is_signed));
}

static char *bind_integer(struct bound_term *bound, const struct condition_term *term,
			  const char **where)
{
	const struct call_value *value = &bound->value;
	bool is_signed = value->kind == TRACE_VALUE_SIGNED && !term->mask.length;
	struct constant constant = {}, mask = { .bits = ~0ULL };

	if (term->mask.length && !read_integer(value, term->mask, &mask)) {
		*where = term->mask.start;
		return refuse_integer(value, term->mask);
	}
	if (term->relation && !read_integer(value, term->constant, &constant))
		return refuse_integer(value, term->constant);
	if (constant.is_negative && token__is(term->value, "errno"))
		return str_copy("errno is never negative; leave out the minus");
	bound->test.mask = term->mask.length ? as_type(mask, value->size, false) : mask.bits;
	if (!is_ordering(term->relation))
		constant.bits = as_type(constant, value->size, is_signed);
	else if (!is_signed && (constant.is_negative || (!constant.bits &&
		 (term->relation == RELATION_BELOW || term->relation == RELATION_AT_LEAST))))
		return str_copy("the value is unsigned, and so never below 0; compare it with ==");
	else if (is_signed && !constant.is_negative && (constant.bits & SIGN_BIT))
		return str_copy("the value is signed, and so never that great");
	set_relation(&bound->test, term->relation, constant.bits, is_signed ? SIGN_BIT : 0,
		     is_signed ? ~SIGN_BIT : ~0ULL);
	return NULL;
}

/* The constant is rounded as the value is, so that a float can equal 0.1. */
static u64 order_of(double number, const struct value_test *test)
{
	float narrow = (float)number;
	u32 narrow_bits;
	u64 bits;

	memcpy(&bits, &number, sizeof(bits));
	memcpy(&narrow_bits, &narrow, sizeof(narrow_bits));
	return float_order(test->mask == ~SIGN_BIT ? bits : narrow_bits, test->mask);
}

/* A NaN is neither below nor above anything, so those two cannot be inverted ranges. */
static char *bind_float(struct bound_term *bound, const struct condition_term *term)
{
	struct value_test *test = &bound->test;
	char *end = NULL;
	double number = term->relation ? strtod(term->constant.start, &end) : 0;
	u64 key, most;

	if (term->mask.length || !__builtin_isfinite(number) ||
	    (end && end != term->constant.start + term->constant.length))
		return str_copy("a floating-point value is compared with a number, such as 0.5");
	test->kind = TEST_FLOAT;
	test->mask = bound->value.size == sizeof(float) ? ~0U >> 1 : ~SIGN_BIT;
	key = order_of(number, test);
	most = order_of(INFINITY, test);
	if (key == most || key == -most)
		return str_copy("no float is that great");
	if (term->relation == RELATION_BELOW)
		set_range(test, -most, key - 1, false);
	else if (term->relation == RELATION_ABOVE)
		set_range(test, key + 1, most, false);
	else
		set_relation(test, term->relation, key, -most, most);
	return NULL;
}

static char *bind_term(struct bound_term *bound, const struct condition_term *term,
		       const struct signature *signature, const char **where)
{
	size_t position;
	char *problem;
	u64 ns;

	if (token__is(term->value, "duration")) {
		term__duration(term, &ns);
		bound->test.subject = SUBJECT_DURATION;
		set_relation(&bound->test, term->relation, ns, 0, ~0ULL);
		return NULL;
	}
	*where = term->value.start;
	if (!token__is(term->value, "ret") && expression__length(*where) != term->value.length)
		return str_copy("this is no name of a value, such as length, arg2 or request->topic");
	problem = value__compile(&bound->value, signature, *where, term->value.length, &position);
	*where += position;
	if (problem)
		return problem;
	*where = term->relation ? term->constant.start : term->value.start;
	bound->test.subject = bound->value.at_exit ? SUBJECT_RESULT : SUBJECT_ARGUMENT;
	if (value__is_text(&bound->value))
		return bind_text(bound, term);
	return bound->value.kind == TRACE_VALUE_FLOAT ? bind_float(bound, term) :
							bind_integer(bound, term, where);
}

char *condition__bind(struct bound_condition *bound, const struct condition *condition,
		      const struct signature *signature, const char **where)
{
	char *problem = NULL;

	*bound = (struct bound_condition){ .condition = condition };
	for (u32 i = 0; i < condition->nr_terms && !problem; i++) {
		problem = bind_term(&bound->terms[i], &condition->terms[i], signature, where);
		if (!problem && !bound->result.steps &&
		    (token__is(condition->terms[i].value, "errno") ||
		     bound->terms[i].value.is_result_field))
			problem = value__compile(&bound->result, signature, "ret", strlen("ret"),
						 &(size_t){ 0 });
	}
	return problem;
}

void bound_condition__free(struct bound_condition *bound)
{
	for (u32 i = 0; i < bound->condition->nr_terms; i++)
		value__free(&bound->terms[i].value);
	value__free(&bound->result);
}

static size_t words_of(const struct value_test *test)
{
	return TEST_WORDS + ALIGN((size_t)test->glob_length, sizeof(u32)) / sizeof(u32);
}

static u32 put_test(struct condition_code *code, const struct bound_term *term, bool is_negated,
		    u32 if_yes, u32 if_no)
{
	struct value_test test = term->test;
	u32 offset = code->nr_words;

	test.is_inverted ^= is_negated;
	test.if_yes = if_yes;
	test.if_no = if_no;
	code->nr_words += words_of(&test);
	code->words = resize(code->words, code->nr_words, sizeof(u32));
	code->words[code->nr_words - 1] = 0;
	memcpy(mempcpy(code->words + offset, &test, sizeof(test)), term->glob, test.glob_length);
	return FIRST_TEST + offset;
}

/* Returns its first test. What is tested last is put first, so that every jump is known. */
static u32 put_node(struct condition_code *code, const struct bound_condition *bound, u8 index,
		    bool is_negated, u32 if_yes, u32 if_no)
{
	const struct condition_node *node = &bound->condition->nodes[index];
	u32 right;

	is_negated ^= node->is_negated;
	if (node->kind == NODE_TERM)
		return put_test(code, &bound->terms[node->left], is_negated, if_yes, if_no);
	right = put_node(code, bound, node->right, is_negated, if_yes, if_no);
	if ((node->kind == NODE_AND) != is_negated)
		return put_node(code, bound, node->left, is_negated, right, if_no);
	return put_node(code, bound, node->left, is_negated, if_yes, right);
}

static bool place_term(struct bound_term *term, struct value_set *values)
{
	int index = value_set__add(values, &term->value);

	term->test.index = index;
	for (int i = 0; i < index && !term->value.at_exit; i++)
		term->test.fetch += values->arguments[i].nr_steps;
	return index >= 0;
}

bool bound_condition__add(struct bound_condition *bound, struct value_set *values,
			  struct condition_code *code)
{
	const struct condition *condition = bound->condition;
	size_t nr_words = code->nr_words;
	char *earlier = code->text;

	for (struct bound_term *term = bound->terms; term < bound->terms + condition->nr_terms;
	     term++) {
		nr_words += words_of(&term->test);
		code->needs_arguments |= term->test.subject == SUBJECT_ARGUMENT;
		code->needs_duration |= term->test.subject == SUBJECT_DURATION;
		if (nr_words > MAX_CODE_WORDS ||
		    (term->test.subject != SUBJECT_DURATION && !place_term(term, values)))
			return false;
	}
	if (bound->result.steps)
		value_set__add(values, &bound->result);
	code->text = str_format("%s%s%s", earlier ?: "", earlier ? " || " : "", condition->body);
	free(earlier);
	code->first = put_node(code, bound, condition->root, false, CONDITION_HOLDS, code->first);
	return true;
}
