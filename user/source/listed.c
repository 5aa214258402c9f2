// SPDX-License-Identifier: GPL-2.0
/*
 * Each source file has its own copy of a type in DWARF, and two may differ under one name. So a
 * list tells types apart by their contents alone. It follows only so many pointers, which makes
 * those contents finite: a type refers only to earlier ones, and the number 0 is an unknown one.
 */
#include <stdint.h>

#include "arch/arch.h"
#include "source/convention.h"
#include "source/listed.h"
#include "util/alloc.h"
#include "util/text.h"

#define MAX_POINTERS	4U
#define NO_RESULT	0xffffffff

struct listed_types {
	const struct image *image;
	struct type **types;
	size_t nr_types;
	struct map signatures;	/* by address: the index of the line */
	struct hook_list_line *lines;	/* with the numbers of types made indices */
	size_t nr_lines;
};

static u32 write_type(struct type_writer *writer, const struct type *type, u32 pointers,
		      unsigned int nesting);

static u32 write_target(struct type_writer *writer, const struct type *type, u32 pointers,
			unsigned int nesting)
{
	const struct type *target = type->target;

	if (!target)
		return 0;
	if (type->kind == TYPE_ARRAY || (target->flags & TYPE_IS_CHAR))
		return write_type(writer, target, pointers, nesting);
	return pointers ? write_type(writer, target, pointers - 1, nesting) : 0;
}

static u64 hash_line(u64 hash, const struct hook_list_line *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(line->numbers); i++) {
		hash = (hash ^ line->numbers[i]) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash_text(hash + line->kind, line->name ?: "");
}

/* Writes a type's @lines, unless they repeat those of another. Returns its number. */
static u32 write_lines(struct type_writer *writer, struct hook_list_line *lines, size_t count)
{
	struct map_entry *entry;
	u64 hash = 0;

	for (size_t i = 0; i < count; i++)
		hash = hash_line(hash, &lines[i]);
	entry = map__get(&writer->by_contents, hash);
	if (entry->number)
		return entry->number;
	entry->number = ++writer->nr_types;
	lines->numbers[0] = entry->number;
	for (size_t i = 0; i < count; i++)
		hook_list__print_line(writer->out, &lines[i]);
	writer->nr_lines += count;
	return entry->number;
}

static u32 write_type(struct type_writer *writer, const struct type *type, u32 pointers,
		      unsigned int nesting)
{
	u64 key = (u64)(uintptr_t)type * (MAX_POINTERS + 1) + pointers;
	const struct map_entry *entry = map__find(&writer->numbers, key);
	struct hook_list_line *lines, *next;
	u32 number;

	if (entry || nesting > MAX_POINTERS * MAX_TYPE_NESTING ||
	    type__complete(type)->kind == TYPE_OTHER)
		return entry ? entry->number : 0;
	map__get(&writer->numbers, key);
	lines = zalloc(1 + type->nr_members + type->nr_enumerators, sizeof(*lines));
	next = lines;
	*next++ = (struct hook_list_line){ LISTED_TYPE, NULL, {
		0, type->kind, type->size, type->flags,
		write_target(writer, type, pointers, nesting + 1)
	} };
	for (u32 i = 0; i < type->nr_members; i++) {
		const struct type_member *member = &type->members[i];

		*next++ = (struct hook_list_line){ LISTED_MEMBER, member->name, {
			write_type(writer, member->type, pointers, nesting + 1), member->first_bit,
			member->width
		} };
	}
	for (u32 i = 0; i < type->nr_enumerators; i++)
		*next++ = (struct hook_list_line){
			LISTED_CONSTANT, type->enumerators[i].name, { type->enumerators[i].value }
		};
	number = write_lines(writer, lines, next - lines);
	map__get(&writer->numbers, key)->number = number;
	free(lines);
	return number;
}

static struct hook_list_line line_of(struct type_writer *writer, const struct parameter *parameter)
{
	const struct place *place = &parameter->place;
	u64 words = 0;

	for (size_t i = 0; i < PLACE_WORDS; i++)
		words |= (u64)place->words[i] << 8 * i;
	return (struct hook_list_line){ LISTED_PARAMETER, parameter->name, {
		parameter->type ? write_type(writer, parameter->type, MAX_POINTERS, 0) : NO_RESULT,
		words, place->unit, place->by_reference
	} };
}

void type_writer__signature(struct type_writer *writer, const struct function *function,
			    const struct signature *signature)
{
	size_t count = 2 + signature->nr_arguments;
	struct hook_list_line *lines = zalloc(count, sizeof(*lines));

	lines[0] = (struct hook_list_line){
		LISTED_SIGNATURE, NULL,
		{ function->address, signature->doubts, signature->has_errno }
	};
	lines[1] = line_of(writer, &signature->result);
	for (size_t i = 2; i < count; i++)
		lines[i] = line_of(writer, &signature->arguments[i - 2]);
	for (size_t i = 0; i < count; i++)
		hook_list__print_line(writer->out, &lines[i]);
	writer->nr_lines += count;
	free(lines);
}

void type_writer__free(struct type_writer *writer)
{
	map__clear(&writer->numbers);
	map__clear(&writer->by_contents);
}

static const struct type *type_at(const struct listed_types *types, u64 index)
{
	return index < types->nr_types ? types->types[index] : &unknown_type;
}

/* A list may have been edited, and what makes no sense is not known. */
static struct type *read_type(const struct listed_types *types, const u64 *numbers, u64 target)
{
	struct type *type = zalloc(1, sizeof(*type));
	u64 kind = numbers[1], size = numbers[2];
	bool is_sound = kind >= TYPE_SIGNED && kind <= TYPE_STRUCT && size <= ~0U;

	if (kind == TYPE_POINTER)
		is_sound = size == (types->image->is_64bit ? sizeof(u64) : sizeof(u32));
	else if (kind < TYPE_OTHER)
		is_sound &= size && size <= sizeof(u64);
	*type = is_sound ? (struct type){ .kind = kind, .size = size, .flags = numbers[3] } :
			   unknown_type;
	if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
		type->target = type_at(types, target);
	else
		type->flags &= ~TYPE_IS_BUFFER;
	return type;
}

/* Numbers start again after each "file" line, and @indices has those that stand for a type now. */
static void take_line(struct listed_types *types, struct map *indices, struct hook_list_line line)
{
	struct type *last = types->nr_types ? types->types[types->nr_types - 1] : NULL;
	const struct map_entry *entry = map__find(indices,
						  line.numbers[line.kind == LISTED_TYPE ? 4 : 0]);
	u64 index = entry ? entry->number : ~0ULL;

	if (line.kind == LISTED_TYPE) {
		last = read_type(types, line.numbers, index);
		map__get(indices, line.numbers[0])->number = types->nr_types;
		*array_append(types->types, types->nr_types) = last;
	} else if (line.kind == LISTED_MEMBER && last && last->kind == TYPE_STRUCT) {
		*array_append(last->members, last->nr_members) = (struct type_member){
			line.name ? str_copy(line.name) : NULL, type_at(types, index),
			line.numbers[1], line.numbers[2],
		};
	} else if (line.kind == LISTED_CONSTANT && last && line.name) {
		*array_append(last->enumerators, last->nr_enumerators) =
			(struct enumerator){ str_copy(line.name), line.numbers[0] };
	} else if (line.kind == LISTED_SIGNATURE) {
		map__get(&types->signatures, line.numbers[0])->number = types->nr_lines;
		*array_append(types->lines, types->nr_lines) = line;
	} else if (line.kind == LISTED_PARAMETER) {
		line.numbers[4] = index;
		*array_append(types->lines, types->nr_lines) = line;
	}
}

struct listed_types *listed_types__open(const struct hook_list *list, const struct image *image)
{
	struct listed_types *types;
	struct map indices = {};
	size_t count;
	struct hook_list_line *lines = hook_list__lines(list, image, &count);

	if (!count)
		return NULL;
	types = zalloc(1, sizeof(*types));
	types->image = image;
	for (size_t i = 0; i < count; i++)
		take_line(types, &indices, lines[i]);
	map__clear(&indices);
	free(lines);
	return types;
}

void listed_types__close(struct listed_types *types)
{
	if (!types)
		return;
	for (size_t i = 0; i < types->nr_types; i++) {
		type__release(types->types[i]);
		free(types->types[i]);
	}
	free(types->types);
	free(types->lines);
	map__clear(&types->signatures);
	free(types);
}

/* The read of a register that the processor lacks would kill the program. */
static bool is_source(const struct image *image, const struct signature *signature, u8 source)
{
	const struct calling *calling = &image__arch(image)->calling;

	if (source < SOURCE_FLOAT)
		return source < SOURCE_REGISTER + calling->nr_registers;
	return source >= SOURCE_STACK || (source < SOURCE_FLOAT + calling->nr_floats &&
					  convention__has_floats(image, signature));
}

static void read_parameter(const struct listed_types *types, const struct signature *signature,
			   const struct hook_list_line *line, struct parameter *parameter)
{
	struct place place = { .unit = line->numbers[2], .by_reference = line->numbers[3] };
	bool is_sound = place.unit == sizeof(u32) || place.unit == signature->word_size;

	for (size_t i = 0; i < PLACE_WORDS; i++) {
		place.words[i] = line->numbers[1] >> 8 * i;
		is_sound &= is_source(types->image, signature, place.words[i]);
	}
	parameter->type = type_at(types, line->numbers[4]);
	parameter->name = line->name ? str_copy(line->name) : NULL;
	if (is_sound)
		parameter->place = place;
}

struct signature *listed_types__find(const struct listed_types *types,
				     const struct function *function)
{
	const struct map_entry *entry = types ? map__find(&types->signatures, function->address) :
					NULL;
	const struct hook_list_line *first, *line;
	struct signature *signature;

	if (!entry)
		return NULL;
	first = &types->lines[entry->number];
	signature = zalloc(1, sizeof(*signature));
	signature->word_size = types->image->is_64bit ? sizeof(u64) : sizeof(u32);
	signature->doubts = first->numbers[1];
	signature->has_errno = first->numbers[2];
	for (line = first + 1; line < types->lines + types->nr_lines &&
	     line->kind == LISTED_PARAMETER;
	     line++) {
		if (line > first + 1)
			read_parameter(types, signature, line,
				       array_append(signature->arguments, signature->nr_arguments));
		else if (line->numbers[0] != NO_RESULT)
			read_parameter(types, signature, line, &signature->result);
	}
	return signature;
}
