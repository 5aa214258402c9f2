// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "source/expression.h"
#include "util/alloc.h"

#define DIGITS		"0123456789"
#define MAX_DIGITS	7
#define MAX_NAMES_SHOWN	40

void spot__add_step(struct spot *spot, enum fetch_op op, u32 operand)
{
	spot->is_out_of_reach |= spot->nr_steps == MAX_VALUE_STEPS;
	if (!spot->is_out_of_reach)
		spot->steps[spot->nr_steps++] = fetch_step(op, operand);
}

void spot__init(struct spot *spot, const struct parameter *parameter)
{
	*spot = (struct spot){
		.type = type__complete(parameter->type),
		.place = &parameter->place,
		.is_out_of_reach = !parameter__is_placed(parameter),
	};
	if (!parameter->place.by_reference)
		return;
	spot__add_step(spot, FETCH_PLACE, parameter->place.words[0]);
	spot->place = NULL;
}

static u8 source_of_word(const struct place *place, u64 index)
{
	u8 last = place->words[PLACE_WORDS - 1];
	u64 source = last + index - (PLACE_WORDS - 1);

	if (index < PLACE_WORDS)
		return place->words[index];
	return last >= SOURCE_STACK && source <= SOURCE_LAST ? source : SOURCE_NONE;
}

/* Returns where the @width bits begin in the accumulator. */
static u32 load_from_place(struct spot *spot, u32 width)
{
	u32 bits = 8 * (spot->place->unit ?: 1), first = spot->first_bit % bits;
	u8 low = source_of_word(spot->place, spot->first_bit / bits), high = SOURCE_NONE;

	if (first + width > bits) {
		high = source_of_word(spot->place, spot->first_bit / bits + 1);
		spot->is_out_of_reach |= !high;
	}
	spot->is_out_of_reach |= !low;
	spot__add_step(spot, FETCH_PLACE, high << 8 | low);
	return first;
}

static u32 load_from_memory(struct spot *spot, u32 width)
{
	u32 first = spot->first_bit % 8;

	if (spot->first_bit / 8 > FETCH_OFFSET_MAX)
		spot__take_address(spot);
	spot__add_step(spot, FETCH_LOAD,
		       load_operand(spot->first_bit / 8, (first + width + 7) / 8));
	spot->reads_memory = true;
	return first;
}

u32 spot__load(struct spot *spot)
{
	u32 width = spot->width ?: 8 * spot->type->size;
	u32 first = spot->place ? load_from_place(spot, width) : load_from_memory(spot, width);

	spot->is_out_of_reach |= !width || width > 64 - first;
	return bit_range(first, width, spot->type->kind == TYPE_SIGNED);
}

void spot__take_address(struct spot *spot)
{
	spot->is_out_of_reach |= !!spot->place;
	while (spot->first_bit >= 8 && !spot->is_out_of_reach) {
		u64 bytes = min(spot->first_bit / 8, (u64)FETCH_OPERAND_MAX);

		spot__add_step(spot, FETCH_ADD, bytes);
		spot->first_bit -= 8 * bytes;
	}
}

void spot__follow(struct spot *spot)
{
	spot->is_out_of_reach |= spot__load(spot) != bit_range(0, 8 * spot->type->size, false);
	spot->type = type__complete(spot->type->target);
	spot->place = NULL;
	spot->first_bit = 0;
	spot->width = 0;
}

void spot__enter_member(struct spot *spot, const struct type_member *member)
{
	spot->type = type__complete(member->type);
	spot->first_bit += member->first_bit;
	spot->width = member->width;
}

void spot__enter_element(struct spot *spot, u64 index)
{
	if (spot->type->kind == TYPE_POINTER)
		spot__follow(spot);
	else
		spot->type = type__complete(spot->type->target);
	spot->first_bit += 8 * index * spot->type->size;
}

/* Of "->" or ".", if a name follows. */
static size_t selector_length(const char *text)
{
	size_t length = *text == '.' ? 1 : !strncmp(text, "->", 2) ? 2 : 0;

	return identifier_length(text + length) ? length : 0;
}

/* Of a number and the bracket after it. */
static size_t index_length(const char *text)
{
	size_t length = strspn(text, DIGITS);

	return length && length <= MAX_DIGITS && text[length] == ']' ? length + 1 : 0;
}

static size_t path_length(const char *text)
{
	size_t length = *text == '*', more = identifier_length(text + length);

	if (!more)
		return 0;
	while (more) {
		const char *next = text + (length += more);

		more = selector_length(next);
		if (more)
			more += identifier_length(next + more);
		else if (*next == '[' && index_length(next + 1))
			more = 1 + index_length(next + 1);
	}
	return length;
}

size_t expression__length(const char *text)
{
	size_t length = path_length(text), more;

	if (!length || strncmp(text + length, "[:", 2) != 0)
		return length;
	text += length + 2;
	more = path_length(text);
	more = more && text[more] == ']' ? more + 1 : index_length(text);
	return more ? length + 2 + more : length;
}

const struct parameter *signature__argument(const struct signature *signature, const char *name,
					    size_t length)
{
	size_t prefix = strlen("arg"), number;

	for (size_t i = 0; i < signature->nr_arguments; i++) {
		const char *own = signature->arguments[i].name;

		if (own && !strncmp(own, name, length) && !own[length])
			return &signature->arguments[i];
	}
	if (strncmp(name, "arg", prefix) != 0 || prefix + strspn(name + prefix, DIGITS) != length)
		return NULL;
	number = strtoul(name + prefix, NULL, 10);
	return number - 1 < signature->nr_arguments ? &signature->arguments[number - 1] : NULL;
}

/* Takes @list over. */
static char *add_name(char *list, const char *name, unsigned int *count)
{
	char *longer;

	if (++*count > MAX_NAMES_SHOWN + 1)
		return list;
	longer = str_format("%s%s %s", list, *count > 1 ? "," : "; there are:",
			    *count > MAX_NAMES_SHOWN ? "..." : name);
	free(list);
	return longer;
}

static char *add_fields(char *list, const struct type *type, unsigned int *count,
			unsigned int *visits)
{
	type__complete(type);
	for (u32 i = 0; i < type->nr_members && ++*visits < MAX_TYPE_NESTING * MAX_TYPE_NESTING;
	     i++)
		list = type->members[i].name ? add_name(list, type->members[i].name, count) :
					       add_fields(list, type->members[i].type, count,
							  visits);
	return list;
}

static char *no_such_argument(const struct signature *signature, const char *name, size_t length)
{
	char *problem = str_format("there is no argument '%.*s'", (int)length, name);
	unsigned int count = 0;

	for (size_t i = 0; i < signature->nr_arguments; i++) {
		char number[32];

		snprintf(number, sizeof(number), "arg%zu", i + 1);
		problem = add_name(problem, signature->arguments[i].name ?: number, &count);
	}
	return problem;
}

/* Either selector goes through a pointer. @start to @end is the expression so far. */
static char *follow_field(struct spot *spot, const char *start, const char *end, const char *name)
{
	size_t length = identifier_length(name);
	struct type_member member;

	while (spot->type->kind == TYPE_POINTER && !spot->is_out_of_reach)
		spot__follow(spot);
	if (spot->is_out_of_reach)
		return NULL;
	if (spot->type->kind != TYPE_STRUCT)
		return str_format("'%.*s' has no fields that are known", (int)(end - start), start);
	if (!type__find_member(spot->type, name, length, &member))
		return add_fields(str_format("'%.*s' has no field '%.*s'", (int)(end - start),
					     start,
					     (int)length, name),
				  spot->type, &(unsigned int){ 0 }, &(unsigned int){ 0 });
	spot__enter_member(spot, &member);
	return NULL;
}

static char *follow_index(struct spot *spot, const char *start, const char *end, u64 index)
{
	const struct type *type = spot->type;

	if (spot->is_out_of_reach)
		return NULL;
	if (!type->target || type__complete(type->target)->kind == TYPE_OTHER)
		return str_format("'%.*s' is no array, and no pointer to a type that is known",
				  (int)(end - start), start);
	if (type->kind == TYPE_ARRAY && type->size && index * type->target->size >= type->size)
		return str_format("'%.*s' has no element %llu", (int)(end - start), start, index);
	spot__enter_element(spot, index);
	return NULL;
}

static char *follow_name(const struct signature *signature, const char *name, struct spot *spot)
{
	size_t length = identifier_length(name);
	const struct parameter *argument = signature__argument(signature, name, length);
	const struct parameter *this = signature__argument(signature, "this", strlen("this"));
	char *problem;

	if (length == strlen("ret") && !strncmp(name, "ret", length)) {
		if (!signature->result.type)
			return str_copy("it has no result that is known");
		spot__init(spot, &signature->result);
		spot->is_of_result = true;
		return NULL;
	}
	if (!argument && !this)
		return no_such_argument(signature, name, length);
	spot__init(spot, argument ?: this);
	problem = argument ? NULL : follow_field(spot, name, name, name);
	if (!problem)
		return NULL;
	free(problem);
	return no_such_argument(signature, name, length);
}

char *expression__follow(const struct signature *signature, const char **text, struct spot *spot)
{
	const char *whole = *text, *end = whole + path_length(whole),
			    *start = whole + (*whole == '*');
	char *problem = follow_name(signature, start, spot);
	const char *next = start + identifier_length(start);

	*text = start;
	while (!problem && next < end) {
		const char *name = next + selector_length(next);

		*text = name;
		problem = *next == '[' ?
			  follow_index(spot, start, next, strtoul(next + 1, NULL, 10)) :
					 follow_field(spot, start, next, name);
		next = *next == '[' ? next + 1 + index_length(next + 1) :
		       name + identifier_length(name);
	}
	if (!problem && start > whole)
		problem = follow_index(spot, start, end, 0);
	if (!problem)
		*text = end;
	return problem;
}
