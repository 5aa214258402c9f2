// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "source/dwarf/types.h"
#include "util/alloc.h"
#include "util/search.h"
#include "util/text.h"

#define MAX_DIMENSIONS	8
#define MAX_QUALIFIERS	64

struct dwarf_type {
	struct type type;
	struct dwarf_types *types;
	Dwarf_Die die;
};

struct type_definition {
	u64 hash;		/* of its name */
	Dwarf_Die die;
};

Dwarf_Word die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
	return value;
}

/* NULL for void. A type that has a unit to itself may have a stand-in where it is used. */
static Dwarf_Die *type_of(const struct dwarf_types *types, Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	if (!dwarf_file__follow(types->file, dwarf_attr_integrate(die, DW_AT_type, &attribute),
				type))
		return NULL;
	if (dwarf_attr(type, DW_AT_signature, &attribute))
		dwarf_file__follow(types->file, &attribute, type);
	return type;
}

static bool only_qualifies(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/*
 * The type of @user without typedefs and qualifiers. Returns 0, 1 for void, or -1. libdw's own
 * dwarf_peel_type() would stop at a type in another part of a .dwp file.
 */
static int bare_type_of(const struct dwarf_types *types, Dwarf_Die *user, Dwarf_Die *type)
{
	*type = *user;
	for (int i = 0; i < MAX_QUALIFIERS; i++) {
		if (!dwarf_hasattr_integrate(type, DW_AT_type))
			return 1;
		if (!type_of(types, type, type))
			break;
		if (!only_qualifies(type))
			return 0;
	}
	return -1;
}

static char *name_type(const struct dwarf_types *types, Dwarf_Die *type, unsigned int nesting)
{
	const char *format;
	char *inner, *name;
	Dwarf_Die target;

	if (!type)
		return str_copy("void");
	if (dwarf_diename(type))
		return str_copy(dwarf_diename(type));
	switch (nesting < MAX_TYPE_NESTING ? dwarf_tag(type) : 0) {
	case DW_TAG_pointer_type:
		format = " *";
		break;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		format = " &";
		break;
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
		format = "";
		break;
	default:
		return str_copy("?");
	}
	inner = name_type(types, type_of(types, type, &target), nesting + 1);
	name = str_format("%s%s", inner, format);
	free(inner);
	return name;
}

char *dwarf_types__name_of(const struct dwarf_types *types, Dwarf_Die *die)
{
	Dwarf_Die type;

	return name_type(types, type_of(types, die, &type), 0);
}

static u32 word_size_of(Dwarf_Die *die)
{
	u8 size = 0;
	Dwarf_Die unit;

	dwarf_diecu(die, &unit, &size, NULL);
	return size == sizeof(u64) ? size : sizeof(u32);
}

static u32 size_of(Dwarf_Die *die)
{
	Dwarf_Word size = 0;

	return dwarf_aggregate_size(die, &size) ? 0 : min(size, (Dwarf_Word)~0U);
}

static enum type_kind kind_of_encoding(Dwarf_Word encoding, u32 size)
{
	switch (size && size <= sizeof(u64) ? encoding : 0) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return TYPE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return TYPE_UNSIGNED;
	case DW_ATE_boolean:
		return TYPE_BOOL;
	case DW_ATE_float:
		return size == sizeof(float) || size == sizeof(double) ? TYPE_FLOAT : TYPE_OTHER;
	default:
		return TYPE_OTHER;
	}
}

static bool is_structure(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static struct dwarf_type *new_type(struct dwarf_types *types)
{
	struct dwarf_type *type = zalloc(1, sizeof(*type));

	type->type.kind = TYPE_OTHER;
	type->types = types;
	*array_append(types->all, types->count) = type;
	return type;
}

static void read_enumerators(struct type *type)
{
	Dwarf_Die child;

	for_each_child(&child, &container_of(type, struct dwarf_type, type)->die) {
		u64 value = die_number(&child, DW_AT_const_value);

		if (dwarf_tag(&child) == DW_TAG_enumerator && dwarf_diename(&child))
			*array_append(type->enumerators,
				      type->nr_enumerators) = (struct enumerator){
				str_copy(dwarf_diename(&child)),
				extend_value(type->kind, type->size, value),
			};
	}
}

static void add_definitions(struct dwarf_types *types, Dwarf_Die *scope, unsigned int nesting)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		if (dwarf_tag(&child) == DW_TAG_namespace && nesting < MAX_TYPE_NESTING)
			add_definitions(types, &child, nesting + 1);
		else if (is_structure(&child) && !dwarf_hasattr(&child, DW_AT_declaration) &&
			 !dwarf_hasattr(&child, DW_AT_signature) && dwarf_diename(&child))
			*array_append(types->definitions, types->nr_definitions) =
				(struct type_definition){ hash_text(0, dwarf_diename(&child)),
							  child };
	}
}

static int compare_definitions(const void *a, const void *b)
{
	return compare(((const struct type_definition *)a)->hash,
		       ((const struct type_definition *)b)->hash);
}

/* A .dwo file may have type units beside its compilation unit. */
static void add_split_definitions(struct dwarf_types *types, Dwarf *dwarf)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL))
		add_definitions(types, &unit, 0);
}

static void index_definitions(struct dwarf_types *types)
{
	Dwarf *dwarf = dwarf_file__dwarf(types->file);
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	types->has_definitions = true;
	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL)) {
		if (!dwarf_file__complete(types->file, &unit))
			continue;
		if (dwarf_cu_getdwarf(unit.cu) == dwarf)
			add_definitions(types, &unit, 0);
		else
			add_split_definitions(types, dwarf_cu_getdwarf(unit.cu));
	}
	if (types->nr_definitions)
		qsort(types->definitions, types->nr_definitions, sizeof(*types->definitions),
		      compare_definitions);
}

static u64 hash_members(Dwarf_Die *die)
{
	u64 hash = size_of(die);
	Dwarf_Die child;

	for_each_child(&child, die) {
		if (dwarf_tag(&child) == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))
			hash = hash_text(hash + die_number(&child, DW_AT_data_member_location),
					 dwarf_diename(&child) ?: "");
	}
	return hash;
}

/* Replaces a declaration by what other source files define, as long as they all agree. */
static bool find_definition(struct dwarf_types *types, Dwarf_Die *die)
{
	u64 hash = hash_text(0, dwarf_diename(die) ?: ""), members = 0;
	Dwarf_Die *found = NULL;

	if (!types->has_definitions)
		index_definitions(types);
	for (size_t i = count_up_to(types->definitions, types->nr_definitions, hash, hash);
	     i && types->definitions[i - 1].hash == hash; i--) {
		u64 own = hash_members(&types->definitions[i - 1].die);

		if (found && own != members)
			return false;
		found = &types->definitions[i - 1].die;
		members = own;
	}
	if (found)
		*die = *found;
	return found;
}

/* False if that is known only as the program runs, as for a virtual base class. */
static bool place_member(Dwarf_Die *die, struct type_member *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Sword from_top;
	Dwarf_Op *ops;
	size_t count;

	member->width = die_number(die, DW_AT_bit_size);
	member->first_bit = die_number(die, DW_AT_data_bit_offset);
	if (dwarf_attr(die, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &ops, &count) || count != 1 ||
		    ops->atom != DW_OP_plus_uconst)
			return false;
		member->first_bit += 8 * ops->number;
	}
	/* The older form counts from the highest bit of a unit. */
	if (dwarf_hasattr(die, DW_AT_bit_offset)) {
		from_top = (Dwarf_Sword)die_number(die, DW_AT_bit_offset);
		member->first_bit += 8 * (die_number(die, DW_AT_byte_size) ?: member->type->size) -
				     from_top - member->width;
	}
	return true;
}

static void add_member(struct dwarf_type *owner, Dwarf_Die *die)
{
	struct type_member member = { .type = dwarf_types__of(owner->types, die) ?: &unknown_type };
	struct type *type = &owner->type;

	if (dwarf_hasattr(die, DW_AT_alignment))
		type->flags |= TYPE_IS_ODD;
	if (!place_member(die, &member)) {
		type->flags |= TYPE_IS_ODD;
		return;
	}
	if (dwarf_tag(die) == DW_TAG_member && dwarf_diename(die))
		member.name = str_copy(dwarf_diename(die));
	*array_append(type->members, type->nr_members) = member;
}

static void read_structure(struct type *type)
{
	struct dwarf_type *self = container_of(type, struct dwarf_type, type);
	Dwarf_Die *die = &self->die, child;

	if (dwarf_hasattr(die, DW_AT_declaration)) {
		recognise_string(die, type, word_size_of(die));
		if (type->flags)
			return;
		if (!find_definition(self->types, die)) {
			type->kind = TYPE_OTHER;
			return;
		}
	}
	type->size = size_of(die);
	type->flags = class_passing(die) | (dwarf_hasattr(die, DW_AT_alignment) ? TYPE_IS_ODD : 0);
	for_each_child(&child, die) {
		if ((dwarf_tag(&child) == DW_TAG_member ||
		     dwarf_tag(&child) == DW_TAG_inheritance) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			add_member(self, &child);
	}
	recognise_string(die, type, word_size_of(die));
}

static const struct type *type_from(struct dwarf_types *types, Dwarf_Die *user,
				    unsigned int nesting);

/* Each dimension but the first gets a type that DWARF does not have. */
static void read_array(struct dwarf_type *array, unsigned int nesting)
{
	const struct type *element = type_from(array->types, &array->die, nesting) ?: &unknown_type;
	u64 counts[MAX_DIMENSIONS], size = element->size;
	unsigned int count = 0;
	Dwarf_Die child;

	for_each_child(&child, &array->die) {
		if (count == MAX_DIMENSIONS)
			return;
		counts[count++] = dwarf_hasattr(&child, DW_AT_upper_bound) ?
				  (u32)(die_number(&child, DW_AT_upper_bound) + 1) :
				  (u32)die_number(&child, DW_AT_count);
	}
	while (count--) {
		struct type *type = count ? &new_type(array->types)->type : &array->type;

		size = min(size * counts[count], (u64)~0U);
		*type = (struct type){ .kind = TYPE_ARRAY, .size = size, .target = element };
		element = type;
	}
}

static void read_type(struct dwarf_type *self, unsigned int nesting)
{
	struct type *type = &self->type;
	Dwarf_Die *die = &self->die, base;
	const char *name = dwarf_diename(die) ?: "";
	int tag = dwarf_tag(die);

	type->size = size_of(die);
	if (is_structure(die)) {
		type->kind = TYPE_STRUCT;
		type->complete = read_structure;
	} else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		   tag == DW_TAG_rvalue_reference_type) {
		type->target = type_from(self->types, die, nesting) ?: &unknown_type;
		type->kind = TYPE_POINTER;
		type->size = word_size_of(die);
		type->flags = tag == DW_TAG_pointer_type ? 0 : TYPE_IS_REFERENCE;
	} else if (tag == DW_TAG_enumeration_type) {
		type->kind = kind_of_encoding(!bare_type_of(self->types, die, &base) ?
					      die_number(&base, DW_AT_encoding) : DW_ATE_signed,
					      type->size);
		type->complete = type__is_scalar(type) ? read_enumerators : NULL;
	} else if (tag == DW_TAG_base_type) {
		type->kind = kind_of_encoding(die_number(die, DW_AT_encoding), type->size);
		type->flags = !strcmp(name, "char") || !strcmp(name, "char8_t") ? TYPE_IS_CHAR : 0;
	} else if (tag == DW_TAG_array_type && !dwarf_hasattr(die, DW_AT_GNU_vector)) {
		read_array(self, nesting);
	}
}

static const struct type *type_from(struct dwarf_types *types, Dwarf_Die *user,
				    unsigned int nesting)
{
	struct dwarf_type *type;
	struct map_entry *entry;
	Dwarf_Die die;
	int peeled = bare_type_of(types, user, &die);

	if (peeled || nesting > MAX_TYPE_NESTING)
		return peeled > 0 ? NULL : &unknown_type;
	entry = map__get(&types->by_die, (uintptr_t)die.addr);
	if (entry->pointer)
		return entry->pointer;
	type = new_type(types);
	type->die = die;
	entry->pointer = &type->type;
	read_type(type, nesting + 1);
	return &type->type;
}

const struct type *dwarf_types__of(struct dwarf_types *types, Dwarf_Die *die)
{
	return type_from(types, die, 0);
}

void dwarf_types__free(struct dwarf_types *types)
{
	for (size_t i = 0; i < types->count; i++) {
		type__release(&types->all[i]->type);
		free(types->all[i]);
	}
	free(types->all);
	free(types->definitions);
	map__clear(&types->by_die);
}
