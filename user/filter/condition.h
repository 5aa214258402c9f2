/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The syntax of GLOB:CONDITION. What its names and constants mean depends on the function, and is
 * left to plan/condition-code.c.
 *
 *     condition:	all ("||" all)*
 *     all:	one ("&&" one)*
 *     one:	"!" one | "(" condition ")" | value ["&" mask] [relation constant]
 */
#ifndef FILTER_CONDITION_H
#define FILTER_CONDITION_H

#include "util/base.h"

#define MAX_TERMS	32

enum relation {
	RELATION_NONE,		/* a value by itself: it is not 0 */
	RELATION_EQUAL,
	RELATION_UNEQUAL,
	RELATION_BELOW,
	RELATION_AT_MOST,
	RELATION_ABOVE,
	RELATION_AT_LEAST,
};

/* A part of the condition's text. */
struct token {
	const char *start;
	size_t length;
};

struct condition_term {
	struct token value;
	struct token mask;	/* of length 0 if there is none */
	enum relation relation;
	struct token constant;	/* with its quotes, if it has any */
};

enum node_kind { NODE_TERM, NODE_AND, NODE_OR };

struct condition_node {
	enum node_kind kind;
	bool is_negated;
	u8 left, right;		/* other nodes; for a term, @left is its index */
};

struct condition {
	const char *option;	/* for messages, such as "--when" */
	const char *text;	/* all of it */
	const char *body;	/* after the colon */
	char *glob;
	bool needs_exit;	/* it names ret, errno or duration */
	struct condition_term terms[MAX_TERMS];
	struct condition_node nodes[2 * MAX_TERMS];
	u8 nr_terms, nr_nodes, root;
};

/* Both texts must last. Returns NULL, or a message to be freed. Free @condition in either case. */
char *condition__parse(struct condition *condition, const char *option, const char *text);
void condition__free(struct condition *condition);

/* A message, to be freed, that has @problem and points at @where in the text. */
char *condition__mistake(const struct condition *condition, const char *where, const char *problem);

bool token__is(struct token token, const char *word);

static inline bool token__is_quoted(struct token token)
{
	return token.length && (*token.start == '"' || *token.start == '\'');
}

/* For a term on "duration". Returns NULL, or what is wrong with its constant. */
const char *term__duration(const struct condition_term *term, u64 *ns);

#endif
