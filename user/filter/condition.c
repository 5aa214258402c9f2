// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "filter/condition.h"
#include "util/alloc.h"
#include "util/duration.h"
#include "util/text.h"

#define MAX_NESTING	32

/* Nobody means so many seconds; these are nanoseconds, or some other unit. */
#define MOST_BARE_NS	(1000 * NSEC_PER_SEC)

struct condition_parser {
	struct condition *condition;
	const char *next;
	unsigned int nesting;
	const char *problem;	/* the first; @next then stays where it was found */
};

bool token__is(struct token token, const char *word)
{
	return strlen(word) == token.length && !memcmp(token.start, word, token.length);
}

const char *term__duration(const struct condition_term *term, u64 *ns)
{
	const char *end = term->constant.start + term->constant.length;

	if (term->mask.length || !term->relation || read_duration(term->constant.start, ns) != end)
		return "a duration is compared with a time, as in duration>5ms";
	if (isdigit((u8)end[-1]) && *ns >= MOST_BARE_NS)
		return "a time with no unit is in seconds; add ns, us, ms or s";
	return NULL;
}

static void fail(struct condition_parser *parser, const char *problem)
{
	parser->problem = parser->problem ?: problem;
}

/* Skips white space, and then @sign if that comes. */
static bool take(struct condition_parser *parser, const char *sign)
{
	if (parser->problem)
		return false;
	while (isspace((u8)*parser->next))
		parser->next++;
	if (strncmp(parser->next, sign, strlen(sign)) != 0)
		return false;
	parser->next += strlen(sign);
	return true;
}

static bool is_join(const char *text)
{
	return !strncmp(text, "&&", 2) || !strncmp(text, "||", 2);
}

/* Such as request->items[2].name. Whether it makes sense is for the function's types to say. */
static size_t value_length(const char *text)
{
	const char *next = text + strspn(text, "*");

	if (!isalpha((u8)*next) && *next != '_')
		return 0;
	for (;;) {
		if (!strncmp(next, "->", 2))
			next += 2;
		else if (*next == '[' && strchr(next, ']'))
			next = strchr(next, ']') + 1;
		else if (isalnum((u8)*next) || *next == '_' || *next == '.')
			next++;
		else
			return next - text;
	}
}

/* 0 if its quote is not closed. */
static size_t constant_length(const char *text)
{
	const char *next = text;

	if (*text != '"' && *text != '\'') {
		while (*next && !isspace((u8)*next) && !strchr("()&|<>=", *next))
			next++;
		return next - text;
	}
	for (next++; *next != *text; next += *next == '\\' && next[1] ? 2 : 1) {
		if (!*next)
			return 0;
	}
	return next + 1 - text;
}

static struct token take_token(struct condition_parser *parser, size_t (*measure)(const char *),
			       const char *problem)
{
	struct token token = {};

	if (take(parser, ""))
		token = (struct token){ parser->next, measure(parser->next) };
	if (!token.length)
		fail(parser, token.start && strspn(token.start, "\"'") &&
		     measure == constant_length ?
		     "this quote is never closed" : problem);
	parser->next += token.length;
	return token;
}

static void parse_comparison(struct condition_parser *parser, struct condition_term *term)
{
	static const struct {
		char sign[3];
		u8 relation;
	} relations[] = {
		{ "==", RELATION_EQUAL }, { "=~", RELATION_EQUAL }, { "~", RELATION_EQUAL },
		{ "!=", RELATION_UNEQUAL }, { "!~", RELATION_UNEQUAL },
		{ "<=", RELATION_AT_MOST }, { "<", RELATION_BELOW },
		{ ">=", RELATION_AT_LEAST }, { ">", RELATION_ABOVE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(relations) && !term->relation; i++) {
		if (take(parser, relations[i].sign))
			term->relation = relations[i].relation;
	}
	if (term->relation)
		term->constant = take_token(parser, constant_length,
					    "a number, a name or a text is missing here");
	else if (*parser->next == '=')
		fail(parser, "write == to compare");
}

static u8 add_node(struct condition_parser *parser, enum node_kind kind, u8 left, u8 right)
{
	struct condition *condition = parser->condition;

	if (parser->problem)
		return 0;
	condition->nodes[condition->nr_nodes] = (struct condition_node){ kind, false, left, right };
	return condition->nr_nodes++;
}

static u8 parse_term(struct condition_parser *parser)
{
	struct condition *condition = parser->condition;
	struct condition_term *term = &condition->terms[condition->nr_terms];

	if (condition->nr_terms == MAX_TERMS) {
		fail(parser, "a condition may have 32 comparisons, and this is one more");
		return 0;
	}
	term->value = take_token(parser, value_length,
				 "the name of an argument is missing here, or ret, errno or duration");
	if (take(parser, "") && !is_join(parser->next) && take(parser, "&"))
		term->mask = take_token(parser, constant_length, "a mask is missing here");
	parse_comparison(parser, term);
	return add_node(parser, NODE_TERM, condition->nr_terms++, 0);
}

static u8 parse_any(struct condition_parser *parser);

/* The parentheses may be those of "(flags & 3) == 1". */
static u8 parse_group(struct condition_parser *parser)
{
	struct condition *condition = parser->condition;
	u8 index = parse_any(parser);
	const struct condition_node *node = &condition->nodes[index];

	if (!take(parser, ")"))
		fail(parser, "&&, || or a closing parenthesis is missing here");
	else if (node->kind == NODE_TERM && !node->is_negated &&
		 !condition->terms[node->left].relation)
		parse_comparison(parser, &condition->terms[node->left]);
	return index;
}

static u8 parse_one(struct condition_parser *parser)
{
	bool is_negated = false;
	u8 index;

	while (take(parser, "!"))
		is_negated = !is_negated;
	if (parser->nesting++ == MAX_NESTING)
		fail(parser, "the parentheses are nested too deeply");
	index = take(parser, "(") ? parse_group(parser) : parse_term(parser);
	parser->nesting--;
	parser->condition->nodes[index].is_negated ^= is_negated;
	return index;
}

static u8 parse_all(struct condition_parser *parser)
{
	u8 index = parse_one(parser);

	while (take(parser, "&&"))
		index = add_node(parser, NODE_AND, index, parse_one(parser));
	return index;
}

static u8 parse_any(struct condition_parser *parser)
{
	u8 index = parse_all(parser);

	while (take(parser, "||"))
		index = add_node(parser, NODE_OR, index, parse_all(parser));
	return index;
}

/* A C++ name has colons of its own: in pairs, and in "[abi:cxx11]". */
static const char *find_colon(const char *text)
{
	for (; *text; text++) {
		if (!strncmp(text, "::", 2))
			text++;
		else if (!strncmp(text, "[abi:", 5))
			text += 4;
		else if (*text == ':')
			break;
	}
	return text;
}

static bool names_exit(struct token value)
{
	const char *name = value.start + strspn(value.start, "*");
	struct token first = { name,
			       min(strcspn(name, "-.["), value.length - (name - value.start)) };

	return token__is(first, "ret") || token__is(value, "errno") || token__is(value, "duration");
}

static void check_terms(struct condition_parser *parser)
{
	struct condition *condition = parser->condition;

	for (u32 i = 0; i < condition->nr_terms && !parser->problem; i++) {
		const struct condition_term *term = &condition->terms[i];
		u64 ns;

		condition->needs_exit |= names_exit(term->value);
		parser->next = term->constant.start ?: term->value.start;
		if (token__is(term->value, "duration"))
			parser->problem = term__duration(term, &ns);
	}
}

char *condition__parse(struct condition *condition, const char *option, const char *text)
{
	struct condition_parser parser = { .condition = condition, .next = find_colon(text) };

	*condition = (struct condition){
		.option = option, .text = text,
		.glob = str_format("%.*s", (int)(parser.next - text), text),
	};
	if (parser.next == text || !take(&parser, ":"))
		fail(&parser, "give a function, a colon and a condition, as in 'open:ret<0'");
	condition->body = parser.next;
	condition->root = parse_any(&parser);
	if (take(&parser, "") && *parser.next)
		fail(&parser, *parser.next == ')' ? "this parenthesis was never opened" :
						    "a comparison, && or || is missing here");
	check_terms(&parser);
	return parser.problem ? condition__mistake(condition, parser.next, parser.problem) : NULL;
}

void condition__free(struct condition *condition)
{
	free(condition->glob);
}

char *condition__mistake(const struct condition *condition, const char *where, const char *problem)
{
	char *before = str_format("%.*s", (int)(where - condition->text), condition->text);
	char *shown = text_escape(condition->text), *margin = text_escape(before), *message;
	int column = 1;

	for (const char *byte = margin; *byte; byte++)
		column += (*byte & 0xc0) != 0x80;
	message = str_format("%s: at column %d: %s\n  %s\n  %*s", condition->option, column,
			     problem,
			     shown, column, "^");
	free(before);
	free(shown);
	free(margin);
	return message;
}
