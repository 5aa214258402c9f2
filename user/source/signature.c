// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <strings.h>

#include "source/signature.h"
#include "util/alloc.h"

#define SCALAR(which, bytes)	{ .kind = TYPE_##which, .size = (bytes) }
#define POINTER(bytes, to, how)	{ .kind = TYPE_POINTER, .size = (bytes), .target = (to), .flags = (how) }

static const struct type character = { .kind = TYPE_UNSIGNED, .size = 1, .flags = TYPE_IS_CHAR };

static const struct {
	const char *name;
	struct type narrow, wide;	/* the second is for 64 bits, if it differs */
} types[] = {
	{ "int", .narrow = SCALAR(SIGNED, 4) },
	{ "unsigned", .narrow = SCALAR(UNSIGNED, 4) },
	{ "long", SCALAR(SIGNED, 4), SCALAR(SIGNED, 8) },
	{ "ulong", SCALAR(UNSIGNED, 4), SCALAR(UNSIGNED, 8) },
	{ "s64", .narrow = SCALAR(SIGNED, 8) },
	{ "u64", .narrow = SCALAR(UNSIGNED, 8) },
	{ "ptr", POINTER(4, &unknown_type, 0), POINTER(8, &unknown_type, 0) },
	{ "float", .narrow = SCALAR(FLOAT, 4) },
	{ "double", .narrow = SCALAR(FLOAT, 8) },
	{ "str", POINTER(4, &character, 0), POINTER(8, &character, 0) },
	{ "bytes", POINTER(4, &unknown_type, TYPE_IS_BUFFER),
	  POINTER(8, &unknown_type, TYPE_IS_BUFFER) },
};

size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (isalpha((u8)text[length]) || text[length] == '_' || text[length] == '$' ||
	       (length && isdigit((u8)text[length])))
		length++;
	return length;
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

static bool starts_with_word(const char *text, const char *word)
{
	return identifier_length(text) == strlen(word) && !strncasecmp(text, word, strlen(word));
}

const struct type *named_type(const char *text, u32 word_size)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (starts_with_word(text, types[i].name))
			return word_size == sizeof(u64) && types[i].wide.size ? &types[i].wide :
										&types[i].narrow;
	}
	return NULL;
}

/* Returns what follows the type, any name and their spaces; or NULL. */
static const char *parse_type(const char *text, u32 word_size, struct parameter *parameter)
{
	size_t length;

	text = skip_spaces(text);
	length = identifier_length(text);
	parameter->type = named_type(text, word_size);
	if (!parameter->type)
		return NULL;
	parameter->type_name = str_format("%.*s", (int)length, text);
	text = skip_spaces(text + length);
	length = identifier_length(text);
	/* "long long" is not a long that is called long. */
	if (!length || named_type(text, word_size) || starts_with_word(text, "char") ||
	    starts_with_word(text, "short"))
		return text;
	parameter->name = str_format("%.*s", (int)length, text);
	return skip_spaces(text + length);
}

static const char *parse_result(const char *text, struct signature *signature)
{
	if (!starts_with_word(skip_spaces(text), "errno")) {
		text = parse_type(text, signature->word_size, &signature->result);
		if (!text || signature->result.name ||
		    (signature->result.type->flags & TYPE_IS_BUFFER))
			return NULL;
		if (*text != ',')
			return text;
		text++;
	}
	text = skip_spaces(text);
	signature->has_errno = starts_with_word(text, "errno");
	return signature->has_errno ? skip_spaces(text + strlen("errno")) : NULL;
}

static bool buffers_have_lengths(const struct signature *signature)
{
	for (size_t i = 0; i < signature->nr_arguments; i++) {
		if ((signature->arguments[i].type->flags & TYPE_IS_BUFFER) &&
		    (i + 1 == signature->nr_arguments ||
		     signature->arguments[i + 1].type->kind > TYPE_UNSIGNED))
			return false;
	}
	return true;
}

struct signature *signature__parse(const char *text, u32 word_size)
{
	struct signature *signature = zalloc(1, sizeof(*signature));

	signature->word_size = word_size;
	for (bool more = *text != '='; more; text += more) {
		text = parse_type(text, word_size,
				  array_append(signature->arguments, signature->nr_arguments));
		if (!text)
			break;
		more = *text == ',';
	}
	if (text && *text == '=')
		text = parse_result(text + 1, signature);
	if (text && !*text && buffers_have_lengths(signature))
		return signature;
	signature__free(signature);
	return NULL;
}

void signature__free(struct signature *signature)
{
	if (!signature)
		return;
	for (size_t i = 0; i < signature->nr_arguments; i++) {
		free(signature->arguments[i].name);
		free(signature->arguments[i].type_name);
	}
	free(signature->arguments);
	free(signature->result.name);
	free(signature->result.type_name);
	free(signature);
}
