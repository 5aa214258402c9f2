// SPDX-License-Identifier: GPL-2.0
/* Reads a function's signature from DWARF. The file may be damaged, so all recursion is bounded. */
#include <dwarf.h>

#include "arch/arch.h"
#include "elf/clones.h"
#include "elf/file.h"
#include "sites/sites.h"
#include "source/dwarf/locations.h"
#include "source/dwarf/types.h"
#include "util/alloc.h"

#define MAX_NESTING	8

struct range {
	Dwarf_Addr start, end;
	Dwarf_Die function;
};

struct signatures {
	const struct calling *calling;
	struct dwarf_file *file;	/* or NULL */
	struct dwarf_types types;
	u32 word_size;
	Dwarf_Die unit;		/* the latest to be searched */
	struct range *ranges;	/* of its functions */
	size_t nr_ranges;
};

/* One function's. A clone lists its parameters in another order, and so has them from its origin. */
struct reading {
	struct signature *signature;
	struct dwarf_types *types;
	Dwarf_Die *clone;
	struct entry_point entry;
};

static void describe(Dwarf_Die *die, const struct reading *reading, struct parameter *parameter)
{
	parameter->type = dwarf_types__of(reading->types, die);
	if (parameter->type)
		parameter->type_name = dwarf_types__name_of(reading->types, die);
}

/* Leaves @die as it is if it has none. */
static Dwarf_Die *first_origin(Dwarf_Die *die, Dwarf_Die *origin)
{
	Dwarf_Attribute attribute;

	*origin = *die;
	for (int i = 0; i < MAX_NESTING && dwarf_attr(origin, DW_AT_abstract_origin, &attribute); i++)
		dwarf_formref_die(&attribute, origin);
	return origin;
}

static Dwarf_Die *instance_in(Dwarf_Die *clone, Dwarf_Die *parameter, Dwarf_Die *instance)
{
	Dwarf_Die origin;

	for_each_child(instance, clone) {
		if (first_origin(instance, &origin)->addr == parameter->addr)
			return instance;
	}
	return NULL;
}

static void add_arguments(Dwarf_Die *die, const struct reading *reading, bool in_pack)
{
	struct signature *signature = reading->signature;
	Dwarf_Die child, instance;

	for_each_child(&child, die) {
		struct parameter *argument;
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			add_arguments(&child, reading, true);
		signature->is_variadic |= tag == DW_TAG_unspecified_parameters;
		if (tag != DW_TAG_formal_parameter)
			continue;
		argument = array_append(signature->arguments, signature->nr_arguments);
		describe(&child, reading, argument);
		argument->type = argument->type ?: &unknown_type;
		argument->name = dwarf_diename(&child) ? str_copy(dwarf_diename(&child)) : NULL;
		argument->location = location_at_entry(reading->clone ?
						       instance_in(reading->clone, &child, &instance) : &child,
						       &reading->entry);
	}
}

static int add_ranges(Dwarf_Die *die, void *context)
{
	struct signatures *signatures = context;
	struct range range = { .function = *die };
	Dwarf_Addr base;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
		*array_append(signatures->ranges, signatures->nr_ranges) = range;
	return DWARF_CB_OK;
}

static Dwarf_Die *find_in_unit(const struct signatures *signatures, u64 address)
{
	for (size_t i = 0; i < signatures->nr_ranges; i++) {
		if (address >= signatures->ranges[i].start && address < signatures->ranges[i].end)
			return &signatures->ranges[i].function;
	}
	return NULL;
}

/* Clang writes no .debug_aranges, so each unit is asked. */
static Dwarf_Die *find_function(struct signatures *signatures, u64 address)
{
	Dwarf_Die *found = find_in_unit(signatures, address), unit;
	Dwarf_CU *cu = NULL;

	while (!found && !dwarf_get_units(dwarf_file__dwarf(signatures->file), cu, &cu, NULL, NULL,
					  &unit, NULL)) {
		if (dwarf_haspc(&unit, address) <= 0 ||
		    !dwarf_file__complete(signatures->file, &unit))
			continue;
		signatures->unit = unit;
		signatures->nr_ranges = 0;
		dwarf_getfuncs(&signatures->unit, add_ranges, signatures, 0);
		found = find_in_unit(signatures, address);
	}
	return found;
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

static const char *problem_with(Dwarf_Die *die, Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	if (!is_c(language) && !is_cxx(language))
		return "it is neither C nor C++";
	/* With -g1 no function has any of these; an old-style one takes its floats as doubles. */
	if (is_c(language) ? !dwarf_hasattr_integrate(die, DW_AT_prototyped) :
			     !dwarf_hasattr_integrate(die, DW_AT_type) && !dwarf_haschildren(die))
		return "its DWARF has no prototype";
	return NULL;
}

static struct entry_point entry_of(Dwarf_Die *die, const struct calling *calling,
				   const struct function *function)
{
	const struct site_info *info = site_info(function);
	struct entry_point entry = {
		.calling = calling,
		.first = function->address,
		.last = function->address,
	};
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (info->nr_sites && info->sites->resume == RESUME_SKIP &&
	    info->sled != SLED_PG)
		entry.last = info->sites->next;
	entry.frame_base_is_cfa = dwarf_attr(die, DW_AT_frame_base, &attribute) &&
				  !dwarf_getlocation(&attribute, &ops, &count) && count == 1 &&
				  ops->atom == DW_OP_call_frame_cfa;
	return entry;
}

/* GCC lists its options, unless it is told not to. */
static bool gcc_has_optimised(const char *producer)
{
	const char *level = NULL;

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level ? *level != '0' : !strstr(producer, " -");
}

static bool gcc_has_option(const char *producer, const char *option)
{
	for (const char *at = producer; (at = strstr(at, option)); at++) {
		if (at[strlen(option)] == ' ' || !at[strlen(option)])
			return true;
	}
	return false;
}

/* In DWARF 2 the frame base is a list, so no place is known to be the caller's. */
static bool gcc_has_tracked(Dwarf_Die *die, const char *producer)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr(die, DW_AT_frame_base, &attribute) && dwarf_whatform(&attribute) == DW_FORM_data4)
		return false;
	return !gcc_has_optimised(producer) || !gcc_has_option(producer, "-fno-var-tracking");
}

/* Without optimisation, Clang keeps every scalar argument in memory, and describes no calls. */
static bool clang_has_optimised(Dwarf_Die *die, const struct signature *signature)
{
	for (size_t i = 0; i < signature->nr_arguments; i++) {
		if (type__is_scalar(signature->arguments[i].type) &&
		    signature->arguments[i].location.kind != LOCATION_MEMORY)
			return true;
	}
	return dwarf_hasattr(die, DW_AT_call_all_calls) || dwarf_hasattr(die, DW_AT_GNU_all_call_sites);
}

/* A compiler that is not GCC is taken to be as bold as Clang. */
static void judge_compiler(struct signature *signature, Dwarf_Die *die, Dwarf_Die *unit,
			   const struct function *function)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";
	bool is_gcc = !strncmp(producer, "GNU ", strlen("GNU "));

	signature->hides_convention = is_gcc;
	signature->omits_unused = !is_gcc && clang_has_optimised(die, signature);
	/* ThinLTO may make a static function global after it has been changed. */
	signature->may_have_changed = signature->omits_unused &&
				      (function->unit || !dwarf_hasattr_integrate(die, DW_AT_external));
	/* Nothing shows that it has stopped returning a value which is unused, or is always the same. */
	if (signature->may_have_changed)
		signature->doubts |= DOUBT_RESULT;
	if (die_number(die, DW_AT_calling_convention) > DW_CC_normal ||
	    symbol__piece(function->name, NULL) != PIECE_WHOLE)
		signature->doubts |= DOUBT_CONVENTION;
	signature->is_untracked = is_gcc && !gcc_has_tracked(die, producer);
	/* That of a "register" parameter is only where the prologue puts it. */
	for (size_t i = 0; i < signature->nr_arguments && is_gcc && !gcc_has_optimised(producer); i++) {
		if (signature->arguments[i].location.kind == LOCATION_REGISTERS)
			signature->arguments[i].location.kind = LOCATION_UNKNOWN;
	}
}

struct signature *signatures__find(struct signatures *signatures, const struct function *function,
				   const char **problem)
{
	/* Its DWARF may begin after its sled. */
	Dwarf_Die *die = signatures->file ?
			 find_function(signatures, function->address + (function->size ?: 1) - 1) : NULL;
	struct reading reading = { .types = &signatures->types };
	Dwarf_Die origin;

	*problem = die ? problem_with(die, &signatures->unit) : "it has no DWARF";
	if (*problem)
		return NULL;
	reading.signature = zalloc(1, sizeof(*reading.signature));
	reading.entry = entry_of(die, signatures->calling, function);
	reading.clone = symbol__piece(function->name, NULL) == PIECE_WHOLE ? NULL : die;
	reading.signature->word_size = signatures->word_size;
	describe(die, &reading, &reading.signature->result);
	add_arguments(reading.clone ? first_origin(die, &origin) : die, &reading, false);
	judge_compiler(reading.signature, die, &signatures->unit, function);
	return reading.signature;
}

struct signatures *signatures__open(const struct image *image)
{
	struct signatures *signatures = zalloc(1, sizeof(*signatures));

	signatures->calling = &image__arch(image)->calling;
	signatures->file = dwarf_file__open_image(image);
	signatures->types.file = signatures->file;
	signatures->word_size = image->is_64bit ? sizeof(u64) : sizeof(u32);
	return signatures;
}

void signatures__close(struct signatures *signatures)
{
	if (!signatures)
		return;
	dwarf_types__free(&signatures->types);
	dwarf_file__close(signatures->file);
	free(signatures->ranges);
	free(signatures);
}
