// SPDX-License-Identifier: GPL-2.0
#include "source/value.h"
#include "util/alloc.h"

/* A structure with more parts is recorded only when it is named. */
#define MAX_UNASKED_PARTS	8
#define MAX_GATHERED_BYTES	64

#define OUT_OF_REACH		"nothing shows where '%.*s' is"

static char *copy_or_null(const char *text)
{
	return text ? str_copy(text) : NULL;
}

static void copy_value(struct call_value *to, const struct call_value *from)
{
	*to = *from;
	to->name = copy_or_null(from->name);
	to->type = copy_or_null(from->type);
	to->enumerators = enumerators__copy(from->enumerators, from->nr_enumerators);
	to->steps = memcpy(zalloc(from->nr_steps, sizeof(u32)), from->steps,
			   from->nr_steps * sizeof(u32));
}

void value__free(struct call_value *value)
{
	free(value->name);
	free(value->type);
	enumerators__free(value->enumerators, value->nr_enumerators);
	free(value->steps);
	*value = (struct call_value){};
}

/* Puts the steps that set the length before those of @data. */
static void give_length(struct spot *data, struct spot length)
{
	spot__add_step(&length, FETCH_LENGTH, spot__load(&length));
	for (u32 i = 0; i < data->nr_steps; i++)
		spot__add_step(&length, step_op(data->steps[i]), step_operand(data->steps[i]));
	memcpy(data->steps, length.steps, sizeof(data->steps));
	data->nr_steps = length.nr_steps;
	data->is_out_of_reach |= length.is_out_of_reach;
}

/* Each end_*() adds the last steps of a fetch, and returns the kind of its value. */
static u32 end_text(struct spot *spot, enum fetch_op op, bool is_text)
{
	spot__take_address(spot);
	spot__add_step(spot, op, MAX_TEXT);
	spot->reads_memory = true;
	return is_text ? TRACE_VALUE_TEXT : TRACE_VALUE_BYTES;
}

/* An array in a structure that is passed by value has no address. */
static u32 end_gathered(struct spot *spot, bool is_text)
{
	u32 size = spot->type->size, unit = spot->place->unit ?: 1;

	spot->is_out_of_reach |= size > MAX_GATHERED_BYTES;
	for (u32 bytes; size && !spot->is_out_of_reach; size -= bytes) {
		bytes = min(size, unit - (u32)(spot->first_bit / 8 % unit));
		spot->width = 8 * bytes;
		spot__add_step(spot, FETCH_GATHER, spot__load(spot));
		spot->first_bit += spot->width;
	}
	spot__add_step(spot, FETCH_GATHERED, is_text);
	return is_text ? TRACE_VALUE_TEXT : TRACE_VALUE_BYTES;
}

static u32 end_array(struct spot *spot)
{
	const struct type *type = spot->type;
	bool is_text = type->target->flags & TYPE_IS_CHAR;

	if (type->target->kind > TYPE_UNSIGNED || type->target->size != 1 ||
	    !(type->size || is_text))
		return TRACE_VALUE_UNREAD;
	if (spot->place)
		return end_gathered(spot, is_text);
	if (type->size)
		spot__add_step(spot, FETCH_LIMIT, min(type->size, (u32)FETCH_OPERAND_MAX));
	return end_text(spot, is_text ? FETCH_TEXT : FETCH_BYTES, is_text);
}

static u32 end_string(struct spot *spot)
{
	const struct type *type = spot->type;
	struct spot length = *spot;

	if (type->flags & TYPE_IS_SMALL_STRING) {
		spot__take_address(spot);
		spot__add_step(spot, FETCH_SMALL_STRING, 0);
		return end_text(spot, FETCH_BYTES, true);
	}
	if (!type->nr_members || type->members->type->kind != TYPE_POINTER)
		return TRACE_VALUE_UNREAD;
	spot__enter_member(spot, type->members);
	spot__follow(spot);
	if (type->nr_members == 1)
		return end_text(spot, FETCH_TEXT, true);
	spot__enter_member(&length, &type->members[1]);
	give_length(spot, length);
	return end_text(spot, FETCH_BYTES, true);
}

static bool is_string(const struct type *type)
{
	return type__complete(type)->flags & (TYPE_IS_STRING | TYPE_IS_SMALL_STRING);
}

static u32 end_fetch(struct spot *spot)
{
	const struct type *type = spot->type;

	if (type->kind == TYPE_POINTER && !(type->flags & TYPE_IS_REFERENCE) &&
	    (type->target->flags & TYPE_IS_CHAR)) {
		spot__follow(spot);
		return end_text(spot, FETCH_TEXT, true);
	}
	if (type->kind == TYPE_POINTER && is_string(type->target))
		spot__follow(spot);
	if (is_string(spot->type))
		return end_string(spot);
	if (type->kind == TYPE_ARRAY)
		return end_array(spot);
	if (!type__is_scalar(type))
		return TRACE_VALUE_UNREAD;
	spot__add_step(spot, FETCH_NUMBER, spot__load(spot));
	return type->kind;
}

/* The length counts bytes, whatever the type. */
static u32 end_buffer(struct spot *spot, const struct spot *length, u32 fixed_length)
{
	bool is_text = spot->type->target->flags & TYPE_IS_CHAR;

	if (spot->type->kind == TYPE_POINTER)
		spot__follow(spot);
	if (length)
		give_length(spot, *length);
	else
		spot__add_step(spot, FETCH_LIMIT, fixed_length);
	return end_text(spot, FETCH_BYTES, is_text);
}

/* It borrows from @spot, and has no name yet. One that is unread has a fetch all the same. */
static struct call_value value_at(struct spot *spot, u32 kind)
{
	struct call_value value = {
		.kind = kind, .size = spot->type->size, .steps = spot->steps,
		.at_exit = spot->is_of_result, .is_result_field = spot->is_of_result,
	};

	if (spot->is_out_of_reach || kind == TRACE_VALUE_UNREAD) {
		value.kind = TRACE_VALUE_UNREAD;
		spot->steps[value.nr_steps++] = fetch_step(FETCH_NUMBER, 0);
		return value;
	}
	value.nr_steps = spot->nr_steps;
	value.reads_memory = spot->reads_memory;
	if (value__is_text(&value)) {
		value.size = 0;
	} else {
		value.enumerators = spot->type->enumerators;
		value.nr_enumerators = spot->type->nr_enumerators;
	}
	return value;
}

static struct call_value result_of(const struct signature *signature, struct spot *spot)
{
	struct parameter none = { .type = &unknown_type };
	struct call_value value;

	spot__init(spot, signature->result.type ? &signature->result : &none);
	value = value_at(spot, end_fetch(spot));
	value.kind = signature->result.type ? value.kind : TRACE_VALUE_NONE;
	value.type = signature->result.type_name;
	value.at_exit = true;
	return value;
}

/* It is unread if the result cannot tell of a failure. */
static struct call_value errno_of(const struct signature *signature, struct spot *spot)
{
	static const u32 failures[TYPE_STRUCT + 1] = {
		[TYPE_SIGNED] = FAILS_IF_NEGATIVE,
		[TYPE_UNSIGNED] = FAILS_IF_ALL_ONES,
		[TYPE_POINTER] = FAILS_IF_ZERO | FAILS_IF_ALL_ONES,
		[TYPE_BOOL] = FAILS_IF_ZERO,
	};
	const struct type *type = signature->result.type;
	struct call_value value;

	if (!type || !failures[type->kind])
		return (struct call_value){ .kind = TRACE_VALUE_UNREAD };
	spot__init(spot, &signature->result);
	spot__add_step(spot, FETCH_ERRNO, spot__load(spot) | failures[type->kind]);
	spot->type = named_type("int", signature->word_size);
	spot->reads_memory = true;
	value = value_at(spot, TRACE_VALUE_SIGNED);
	value.name = "errno";
	value.at_exit = true;
	return value;
}

/* Moves @text past the brackets, or to the problem. */
static char *follow_buffer(const struct signature *signature, const char **text, struct spot *spot,
			   u32 *kind)
{
	struct spot length;
	char *problem;

	if (!spot->type->target && !spot->is_out_of_reach)
		return str_copy("only a pointer or an array can be given a length");
	*kind = TRACE_VALUE_UNREAD;
	*text += strlen("[:");
	if (spot->is_out_of_reach)
		return NULL;
	if (!expression__length(*text)) {
		*kind = end_buffer(spot, NULL, strtoul(*text, NULL, 10));
		return NULL;
	}
	problem = expression__follow(signature, text, &length);
	if (!problem && length.type->kind > TYPE_UNSIGNED && !length.is_out_of_reach)
		problem = str_copy("a length must be an integer");
	if (!problem && length.is_of_result != spot->is_of_result)
		problem = str_copy("a buffer and its length must both come from the arguments, or both from the result");
	if (!problem)
		*kind = end_buffer(spot, &length, 0);
	return problem;
}

/* A buffer of a type list has its length beside it. */
static u32 end_argument(const struct signature *signature, struct spot *spot)
{
	struct spot length;

	for (size_t i = 0; i + 1 < signature->nr_arguments; i++) {
		if (spot->place == &signature->arguments[i].place &&
		    (spot->type->flags & TYPE_IS_BUFFER)) {
			spot__init(&length, &signature->arguments[i + 1]);
			return end_buffer(spot, &length, 0);
		}
	}
	return end_fetch(spot);
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && !strncmp(text, word, length);
}

/* @whole is left at what the expression names. The value borrows from @spot. */
static char *compile(const struct signature *signature, const char **text, size_t length,
		     struct spot *whole, struct spot *spot, struct call_value *value)
{
	const char *start = *text;
	char *problem;
	u32 kind;

	*whole = (struct spot){ .type = &unknown_type };
	if (is_word(start, length, "ret")) {
		*value = result_of(signature, spot);
		if (value->kind == TRACE_VALUE_NONE)
			return str_copy("it has no result that is known");
		return value->kind == TRACE_VALUE_UNREAD ? str_copy("its result cannot be read") :
		       NULL;
	}
	if (is_word(start, length, "errno")) {
		*value = errno_of(signature, spot);
		return value->kind == TRACE_VALUE_UNREAD ?
		       str_copy("errno needs a result that tells of a failure") : NULL;
	}
	problem = expression__follow(signature, text, spot);
	if (problem)
		return problem;
	if (*text < start + length) {
		problem = follow_buffer(signature, text, spot, &kind);
	} else {
		*whole = *spot;
		kind = end_argument(signature, spot);
	}
	if (problem)
		return problem;
	*text = start;
	*value = value_at(spot, kind);
	return spot->is_out_of_reach ? str_format(OUT_OF_REACH, (int)length, start) : NULL;
}

char *value__compile(struct call_value *value, const struct signature *signature, const char *text,
		     size_t length, size_t *position)
{
	const char *next = text;
	struct spot whole, spot;
	struct call_value found;
	char *problem = compile(signature, &next, length, &whole, &spot, &found);

	*position = next - text;
	*value = (struct call_value){};
	if (problem)
		return problem;
	if (found.kind == TRACE_VALUE_UNREAD)
		return str_format("'%.*s' is neither a number nor a text", (int)length, text);
	copy_value(value, &found);
	if (!found.at_exit || found.is_result_field)
		value->name = str_format("%.*s", (int)length, text);
	return NULL;
}

static u32 *count_of(struct value_set *set, bool at_exit)
{
	return at_exit ? &set->nr_results : &set->nr_arguments;
}

static struct call_value *values_of(struct value_set *set, bool at_exit)
{
	return at_exit ? set->results : set->arguments;
}

/* Of an argument, or a field of the result. */
static int append(struct value_set *set, const struct call_value *value)
{
	u32 *count = count_of(set, value->at_exit);

	if (*count == NOTE_MAX_ARGUMENTS)
		return -E2BIG;
	if (value->at_exit)
		*count = max(*count, (u32)FIRST_RESULT_FIELD) + 1;
	else
		array_append(set->arguments, set->nr_arguments);
	copy_value(&values_of(set, value->at_exit)[*count - 1], value);
	return (int)*count - 1;
}

int value_set__add(struct value_set *set, const struct call_value *value)
{
	u32 index = value->name ? ERRNO_INDEX : 0;

	if (value->at_exit && !value->is_result_field) {
		if (!set->results[index].steps)
			copy_value(&set->results[index], value);
		set->nr_results = max(set->nr_results, index + 1);
		return (int)index;
	}
	/* Under another name, such as arg2, the same steps still give the same value. */
	for (u32 i = value->at_exit ? FIRST_RESULT_FIELD : 0; i < *count_of(set, value->at_exit);
	     i++) {
		const struct call_value *other = &values_of(set, value->at_exit)[i];

		if (other->nr_steps == value->nr_steps && other->kind == value->kind &&
		    (!other->name || !value->name || !strcmp(other->name, value->name)) &&
		    !memcmp(other->steps, value->steps, value->nr_steps * sizeof(u32)))
			return (int)i;
	}
	return append(set, value);
}

/* The parts of one structure or array. */
struct part_walk {
	struct value_set *set;
	u32 limit;		/* for the values of @set */
	unsigned int visits;
};

/* False if some part cannot be read, or has no room. A part of @name follows @selector. */
static bool add_parts(struct part_walk *walk, const struct spot *whole, const char *name,
		      const char *selector)
{
	const struct type *type = whole->type;
	struct spot *spot = zalloc(1, sizeof(*spot));
	u32 count = type->kind == TYPE_ARRAY ? type->size / (type->target->size ?: 1) :
					       type->nr_members;
	bool done = ++walk->visits < MAX_TYPE_NESTING * MAX_TYPE_NESTING && type->kind > TYPE_OTHER;

	for (u32 i = 0; i < count && done; i++) {
		const char *field = type->kind == TYPE_ARRAY ? NULL : type->members[i].name;
		struct spot part = *whole;
		struct call_value value;

		if (type->kind == TYPE_ARRAY)
			spot__enter_element(&part, i);
		else
			spot__enter_member(&part, &type->members[i]);
		*spot = part;
		value = value_at(spot, end_fetch(spot));
		value.name = type->kind == TYPE_ARRAY ? str_format("%s[%u]", name, i) :
			     str_format("%s%s%s", name, field ? selector : "", field ?: "");
		if (value.kind == TRACE_VALUE_UNREAD)
			done = add_parts(walk, &part, value.name,
					 field || type->kind == TYPE_ARRAY ? "." : selector);
		else
			done = *count_of(walk->set, value.at_exit) < walk->limit &&
			       append(walk->set, &value) >= 0;
		free(value.name);
	}
	free(spot);
	return done;
}

/* All or none. */
static bool add_whole(struct value_set *set, const struct spot *whole, const char *name, u32 limit)
{
	struct part_walk walk = { set, limit, 0 };
	bool is_followed = *name == '*' && whole->type->kind == TYPE_STRUCT;
	u32 *count = count_of(set, whole->is_of_result), before = *count;

	if (add_parts(&walk, whole, name + is_followed, is_followed ? "->" : ".") &&
	    *count > before)
		return true;
	while (*count > before)
		value__free(&values_of(set, whole->is_of_result)[--*count]);
	return false;
}

char *value_set__add_named(struct value_set *set, const struct signature *signature,
			   const char *text,
			   size_t length)
{
	const char *next = text;
	struct spot whole, spot;
	struct call_value value;
	char *problem = compile(signature, &next, length, &whole, &spot, &value), *name;

	if (problem)
		return problem;
	name = str_format("%.*s", (int)length, text);
	if (!value.at_exit || value.is_result_field)
		value.name = name;
	if (value.kind == TRACE_VALUE_UNREAD && !add_whole(set, &whole, name, NOTE_MAX_ARGUMENTS))
		problem = str_format("'%s' has too many parts, or one of a type that cannot be shown; name its fields",
				     name);
	else if (value.kind != TRACE_VALUE_UNREAD && value_set__add(set, &value) < 0)
		problem = str_format("a %s may have %u values, and '%s' is one more",
				     value.at_exit ? "result, with errno," : "call",
				     NOTE_MAX_ARGUMENTS, name);
	free(name);
	return problem;
}

void value_set__add_arguments(struct value_set *set, const struct signature *signature)
{
	size_t count = min(signature->nr_arguments, (size_t)NOTE_MAX_ARGUMENTS);

	for (size_t i = 0; i < count; i++) {
		const struct parameter *argument = &signature->arguments[i];
		u32 limit = min(set->nr_arguments + MAX_UNASKED_PARTS,
				(u32)(NOTE_MAX_ARGUMENTS - (count - 1 - i)));
		char *name = argument->name ? str_copy(argument->name) :
			     str_format("arg%zu", i + 1);
		struct spot whole, spot;
		struct call_value value;

		spot__init(&whole, argument);
		/* The last stands for all those that have no room. */
		whole.is_out_of_reach |= i + 1 == count && count < signature->nr_arguments;
		spot = whole;
		value = value_at(&spot, end_argument(signature, &spot));
		value.name = argument->name;
		value.type = argument->type_name;
		if (value.kind != TRACE_VALUE_UNREAD || !add_whole(set, &whole, name, limit))
			append(set, &value);
		free(name);
	}
}

void value_set__add_results(struct value_set *set, const struct signature *signature)
{
	struct spot spot;
	struct call_value value = result_of(signature, &spot);

	if (value.kind == TRACE_VALUE_NONE || value.kind == TRACE_VALUE_UNREAD) {
		set->results->kind = value.kind;
		return;
	}
	value_set__add(set, &value);
	value = errno_of(signature, &spot);
	if (signature->has_errno && value.kind != TRACE_VALUE_UNREAD)
		value_set__add(set, &value);
}

void value_set__free(struct value_set *set)
{
	if (!set)
		return;
	for (u32 i = 0; i < set->nr_arguments; i++)
		value__free(&set->arguments[i]);
	free(set->arguments);
	for (u32 i = 0; i < set->nr_results; i++)
		value__free(&set->results[i]);
	free(set);
}
