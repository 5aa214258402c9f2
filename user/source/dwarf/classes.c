// SPDX-License-Identifier: GPL-2.0
/* What C++ adds to structures: another way to pass them, and the strings of its library. */
#include <dwarf.h>

#include "source/dwarf/types.h"
#include "source/signature.h"
#include "util/alloc.h"

static Dwarf_Die *follow_type(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), die) &&
	       !dwarf_peel_type(die, die) ? die : NULL;
}

/*
 * Further parameters may have defaults, which DWARF does not show. Sets @has_more if there are
 * any.
 */
static bool copies_or_moves(Dwarf_Die *method, const char *class, bool *has_more)
{
	const char *name = dwarf_diename(method) ?: "";
	size_t length = strcspn(class, "<"), count = 0;
	bool takes_own = false;
	Dwarf_Die child, type;

	if (strncmp(name, class, length) != 0 || name[length])
		return false;
	for_each_child(&child, method) {
		type = child;
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    dwarf_hasattr(&child, DW_AT_artificial) || count++ || !follow_type(&type))
			continue;
		takes_own = (dwarf_tag(&type) == DW_TAG_reference_type ||
			     dwarf_tag(&type) == DW_TAG_rvalue_reference_type) && follow_type(&type) &&
			    !strcmp(dwarf_diename(&type) ?: "", class);
	}
	*has_more = count > 1;
	return takes_own;
}

/* Clang says how a class is passed. For GCC, this is the rule of the Itanium C++ ABI. */
u32 class_passing(Dwarf_Die *die)
{
	Dwarf_Word convention = die_number(die, DW_AT_calling_convention);
	bool has_deleted = false, has_defaulted = false, is_doubtful = false;
	Dwarf_Die child;

	if (convention)
		return convention == DW_CC_pass_by_reference ? TYPE_BY_REFERENCE : 0;
	for_each_child(&child, die) {
		bool is_defaulted = die_number(&child, DW_AT_defaulted) == DW_DEFAULTED_in_class;
		bool is_deleted = dwarf_hasattr(&child, DW_AT_deleted), has_more = false;

		if (die_number(&child, DW_AT_virtuality))
			return TYPE_BY_REFERENCE;
		if (dwarf_tag(&child) != DW_TAG_subprogram ||
		    dwarf_hasattr(&child, DW_AT_artificial))
			continue;
		if (copies_or_moves(&child, dwarf_diename(die) ?: "", &has_more)) {
			has_deleted |= is_deleted;
			has_defaulted |= is_defaulted;
			is_doubtful |= has_more;
		} else if (*(dwarf_diename(&child) ?: "") != '~') {
			continue;
		}
		if (!is_defaulted && !is_deleted && !has_more)
			return TYPE_BY_REFERENCE;
	}
	if (has_deleted && !has_defaulted)
		return TYPE_BY_REFERENCE;
	return is_doubtful ? TYPE_IS_ODD : 0;
}

static bool has_prefix(const char *name, const char *prefix)
{
	return !strncmp(name, prefix, strlen(prefix));
}

/* The first of @names, which are separated by spaces. */
static bool find_any(const struct type *type, const char *names, struct type_member *found)
{
	for (size_t length; (length = strcspn(names, " ")); names += length + !!names[length]) {
		if (type__find_member(type, names, length, found))
			return true;
	}
	return false;
}

static bool is_in_namespace(Dwarf_Die *die, const char *name)
{
	Dwarf_Die *scopes = NULL;
	int count = dwarf_getscopes_die(die, &scopes);
	bool is_in = count > 1 && !strcmp(dwarf_diename(&scopes[1]) ?: "", name);

	free(scopes);
	return is_in;
}

static void make_string(struct type *type, u32 word_size, u64 data_bit, const u64 *size_bit)
{
	type__release(type);
	type->flags |= TYPE_IS_STRING;
	*array_append(type->members, type->nr_members) =
		(struct type_member){ str_copy("data"), named_type("str", word_size), data_bit, 0 };
	if (size_bit)
		*array_append(type->members, type->nr_members) =
			(struct type_member){ str_copy("size"), named_type("ulong", word_size),
					      *size_bit, 0 };
}

/*
 * Clang only declares a string, whose definition it leaves to the library. So that is known by its
 * namespace, which changes with its layout. Before __cxx11, the length was kept with the text.
 */
void recognise_string(Dwarf_Die *die, struct type *type, u32 word_size)
{
	const char *name = dwarf_diename(die) ?: "";
	struct type_member data, size;

	if (has_prefix(name, "basic_string_view<char,")) {
		if (find_any(type, "_M_str __data_ __data", &data) &&
		    find_any(type, "_M_len __size_ __size", &size))
			make_string(type, word_size, data.first_bit, &size.first_bit);
		return;
	}
	if (!has_prefix(name, "basic_string<char,") || !strstr(name, "::allocator<char>"))
		return;
	if (strstr(name, "std::__1::")) {
		type__release(type);
		type->flags |= TYPE_IS_SMALL_STRING;
	} else if (find_any(type, "_M_string_length", &size) || is_in_namespace(die, "__cxx11")) {
		make_string(type, word_size, 0, &(u64){ 8ULL * word_size });
	} else if (find_any(type, "_M_dataplus", &data)) {
		make_string(type, word_size, 0, NULL);
	}
	if (type->flags & (TYPE_IS_STRING | TYPE_IS_SMALL_STRING))
		type->flags |= TYPE_BY_REFERENCE;
}
