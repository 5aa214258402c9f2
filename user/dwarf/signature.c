// SPDX-License-Identifier: GPL-2.0
/* Reads a function's signature from DWARF. The file may be damaged, so all recursion is bounded. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/file.h"
#include "elf/signature.h"
#include "util/alloc.h"

#define MAX_NESTING	8
#define MAX_MEMBERS	4096

#define for_each_child(child, die) \
	for (int done_ = dwarf_child(die, child); !done_; done_ = dwarf_siblingof(child, child))

struct search {
	u64 address;
	Dwarf_Die found;
};

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
	return value;
}

/* NULL for void. */
static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static char *name_type(Dwarf_Die *type, unsigned int nesting)
{
	const char *format;
	char *inner, *name;
	Dwarf_Die target;

	if (!type)
		return str_copy("void");
	if (dwarf_diename(type))
		return str_copy(dwarf_diename(type));
	switch (nesting < MAX_NESTING ? dwarf_tag(type) : 0) {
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
	inner = name_type(type_of(type, &target), nesting + 1);
	name = str_format("%s%s", inner, format);
	free(inner);
	return name;
}

static enum trace_value_kind kind_of_encoding(Dwarf_Word encoding, u32 size)
{
	switch (size <= sizeof(u64) ? encoding : 0) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return TRACE_VALUE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return TRACE_VALUE_UNSIGNED;
	case DW_ATE_boolean:
		return TRACE_VALUE_BOOL;
	case DW_ATE_float:
		return size >= sizeof(float) ? TRACE_VALUE_FLOAT : TRACE_VALUE_UNREAD;
	default:
		return TRACE_VALUE_UNREAD;
	}
}

/* Sets only the kind and the size, and leaves @type without its qualifiers and typedefs. */
static void classify(Dwarf_Die *type, struct parameter *parameter)
{
	Dwarf_Word size = 0;
	Dwarf_Die base;

	parameter->kind = TRACE_VALUE_UNREAD;
	if (dwarf_peel_type(type, type) > 0) {
		parameter->kind = TRACE_VALUE_NONE;
		return;
	}
	dwarf_aggregate_size(type, &size);
	parameter->size = min(size, (Dwarf_Word)~0U);
	switch (dwarf_tag(type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		parameter->kind = TRACE_VALUE_POINTER;
		parameter->size = sizeof(void *);
		break;
	case DW_TAG_enumeration_type:
		if (type_of(type, &base) && !dwarf_peel_type(&base, &base))
			parameter->kind = kind_of_encoding(number_of(&base, DW_AT_encoding), size);
		else
			parameter->kind = kind_of_encoding(DW_ATE_signed, size);
		break;
	case DW_TAG_base_type:
		parameter->kind = kind_of_encoding(number_of(type, DW_AT_encoding), size);
	}
}

static bool has_only_integers(Dwarf_Die *type, Dwarf_Word offset, unsigned int nesting,
			      unsigned int *budget)
{
	struct parameter scalar = {};
	Dwarf_Die member, inner;
	int tag;

	if (!type || nesting > MAX_NESTING || !*budget)
		return false;
	--*budget;
	classify(type, &scalar);
	if (scalar.kind != TRACE_VALUE_UNREAD)
		return scalar.kind != TRACE_VALUE_FLOAT && scalar.size && !(offset % scalar.size);

	tag = dwarf_tag(type);
	if (tag == DW_TAG_array_type && !dwarf_hasattr(type, DW_AT_GNU_vector))
		return has_only_integers(type_of(type, &inner), offset, nesting + 1, budget);
	for_each_child(&member, type) {
		if ((dwarf_tag(&member) == DW_TAG_member || dwarf_tag(&member) == DW_TAG_inheritance) &&
		    !dwarf_hasattr(&member, DW_AT_declaration) &&
		    !has_only_integers(type_of(&member, &inner),
				       offset + number_of(&member, DW_AT_data_member_location),
				       nesting + 1, budget))
			return false;
	}
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void describe(Dwarf_Die *die, struct parameter *parameter)
{
	unsigned int budget = MAX_MEMBERS;
	Dwarf_Die type;

	if (!type_of(die, &type))
		return;
	parameter->type = name_type(&type, 0);
	classify(&type, parameter);
	parameter->only_integers = has_only_integers(&type, 0, 0, &budget);
}

static void add_arguments(Dwarf_Die *die, struct signature *signature, bool in_pack)
{
	Dwarf_Die child;

	for_each_child(&child, die) {
		struct parameter *argument;
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			add_arguments(&child, signature, true);
		signature->is_variadic |= tag == DW_TAG_unspecified_parameters;
		if (tag != DW_TAG_formal_parameter)
			continue;
		argument = array_append(signature->arguments, signature->nr_arguments);
		describe(&child, argument);
		argument->kind = argument->kind ?: TRACE_VALUE_UNREAD;
		argument->name = dwarf_diename(&child) ? str_copy(dwarf_diename(&child)) : NULL;
	}
}

static int stop_if_it_holds(Dwarf_Die *die, void *context)
{
	struct search *search = context;

	if (dwarf_haspc(die, search->address) <= 0)
		return DWARF_CB_OK;
	search->found = *die;
	return DWARF_CB_ABORT;
}

/* Clang writes no .debug_aranges, so each unit is asked. */
static bool find_function(Dwarf *dwarf, struct search *search, Dwarf_Die *unit)
{
	Dwarf_CU *cu = NULL;

	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL)) {
		/* Its result is a pointer in disguise, which may be negative. */
		if (dwarf_haspc(unit, search->address) > 0)
			dwarf_getfuncs(unit, stop_if_it_holds, search, 0);
		if (search->found.addr)
			return true;
	}
	return false;
}

static bool is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static const char *problem_with(Dwarf_Die *die, Dwarf_Die *unit, const struct function *function)
{
	int language = dwarf_srclang(unit);

	if (!is_c(language) && !is_cxx(language))
		return "it is neither C nor C++";
	/* GCC names its clones "f.isra.0" and so on. */
	if (strchr(function->name, '.') || number_of(die, DW_AT_calling_convention) > DW_CC_normal)
		return "the compiler has changed how it is called";
	/* With -g1 no function has any of these; an old-style one takes its floats as doubles. */
	if (is_c(language) ? !dwarf_hasattr_integrate(die, DW_AT_prototyped) :
			     !dwarf_hasattr_integrate(die, DW_AT_type) && !dwarf_haschildren(die))
		return "its DWARF has no prototype";
	return NULL;
}

struct signature *image__signature(const struct image *image, const struct function *function,
				   const char **problem)
{
	/* Its DWARF may begin after its sled. */
	struct search search = { .address = function->address + (function->size ?: 1) - 1 };
	Dwarf *dwarf = dwarf_begin_elf(image->file->debug ?: image->file->elf, DWARF_C_READ, NULL);
	struct signature *signature = NULL;
	Dwarf_Die unit;

	*problem = dwarf && find_function(dwarf, &search, &unit) ?
		   problem_with(&search.found, &unit, function) : "it has no DWARF";
	if (!*problem) {
		signature = zalloc(1, sizeof(*signature));
		describe(&search.found, &signature->result);
		signature->result.is_plain = is_c(dwarf_srclang(&unit));
		add_arguments(&search.found, signature, false);
	}
	dwarf_end(dwarf);
	return signature;
}
