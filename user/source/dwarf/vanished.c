// SPDX-License-Identifier: GPL-2.0
/*
 * A function that was merely unused looks the same, so the types narrow it down. Under -flto the
 * definitions are in one unit for each source file, and the code is in others.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/clones.h"
#include "elf/file.h"
#include "source/dwarf/file.h"
#include "source/vanished.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/text.h"

#define MAX_NESTING	64
#define MAX_ORIGINS	8
#define MAX_NAMED	4

struct definition {
	u64 key;
	u64 unit;
	u64 shape;
	const char *name;
};

struct vanished {
	const struct image *image;
	struct dwarf_file *file;
	struct map names;		/* of the symbols, hashed */
	struct map units;		/* that have been read */
	struct map with_code;		/* definitions, by their keys */
	struct definition *codeless;	/* those that have none in their own entry */
	size_t nr_codeless;
	struct map origins;		/* by the address of a function's symbol: its definition */
};

/* Offsets repeat among the files of split DWARF, so an entry goes by its place in memory. */
static u64 key_of(const Dwarf_Die *die)
{
	return (unsigned long)die->addr;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (int i = 0; i < MAX_ORIGINS && dwarf_attr(&die, DW_AT_abstract_origin, &attribute); i++)
		dwarf_formref_die(&attribute, &die);
	return die;
}

static u64 add_type(u64 shape, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word size = 0;
	Dwarf_Die type;

	if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type))
		dwarf_aggregate_size(&type, &size);
	return shape * 1000003 + size + 1;
}

/* GCC takes all pointers for one type, so only the sizes of the result and the parameters count. */
static u64 shape_of(Dwarf_Die *function)
{
	u64 shape = add_type(0, function);
	Dwarf_Die child;

	for (int done = dwarf_child(function, &child); !done; done = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			shape = add_type(shape, &child);
	}
	return shape;
}

static void note_code(struct vanished *vanished, Dwarf_Die *die)
{
	Dwarf_Die origin = origin_of(*die);
	Dwarf_Addr base, start, end;

	map__get(&vanished->with_code, key_of(&origin));
	for (ptrdiff_t next = 0; dwarf_tag(die) == DW_TAG_subprogram &&
	     (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		const struct function *function = image__function_at(vanished->image, start);

		if (function)
			map__get(&vanished->origins, function->address)->number = key_of(&origin);
	}
}

static void note_function(struct vanished *vanished, Dwarf_Die *die, u64 unit)
{
	Dwarf_Attribute attribute;
	const char *symbol = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	const char *name = dwarf_diename(die);

	if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
		note_code(vanished, die);
	else if (name && !dwarf_hasattr(die, DW_AT_declaration) && !dwarf_hasattr(die, DW_AT_inline) &&
		 !dwarf_hasattr(die, DW_AT_abstract_origin) &&
		 !map__find(&vanished->names, hash_text(0, symbol ?: name)))
		*array_append(vanished->codeless, vanished->nr_codeless) = (struct definition){
			key_of(die), unit, shape_of(die), name
		};
}

static void read_children(struct vanished *vanished, Dwarf_Die *parent, u64 unit,
			  unsigned int nesting)
{
	Dwarf_Die die;

	for (int done = dwarf_child(parent, &die); !done; done = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			note_function(vanished, &die, unit);
		else if (tag == DW_TAG_inlined_subroutine)
			note_code(vanished, &die);
		if (nesting < MAX_NESTING &&
		    (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		     tag == DW_TAG_lexical_block || tag == DW_TAG_namespace))
			read_children(vanished, &die, unit, nesting + 1);
	}
}

/* Reads the unit that has @address, and returns its key; or all units, if that is 0. */
static u64 read_units(struct vanished *vanished, u64 address)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(dwarf_file__dwarf(vanished->file), cu, &cu, NULL, NULL, &unit,
				NULL)) {
		Dwarf_Attribute attribute;
		const char *producer;

		if ((address && dwarf_haspc(&unit, address) <= 0) ||
		    !dwarf_file__complete(vanished->file, &unit))
			continue;
		producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
		if (!map__get(&vanished->units, key_of(&unit))->number++ && producer &&
		    !strncmp(producer, "GNU ", strlen("GNU ")))
			read_children(vanished, &unit, key_of(&unit), 0);
		if (address)
			return key_of(&unit);
	}
	return 0;
}

static char *add_name(char *names, const char *name, size_t count)
{
	char *longer;

	if (count > MAX_NAMED)
		return names;
	longer = count == MAX_NAMED ? str_format("%s or others", names) :
		 str_format("%s%s%s", names ?: "", names ? " or " : "", name);
	free(names);
	return longer;
}

char *vanished__into(struct vanished *vanished, const struct function *clone)
{
	/* Its DWARF may begin after its sled. */
	u64 unit = vanished ? read_units(vanished, clone->address + (clone->size ?: 1) - 1) : 0;
	const struct map_entry *entry = unit ? map__find(&vanished->origins, clone->address) : NULL;
	Dwarf_Die origin, home;
	char *names = NULL;
	size_t count = 0;
	bool is_linked;
	u64 shape;

	if (!entry || !dwarf_die_addr_die(dwarf_file__dwarf(vanished->file),
					  (void *)(unsigned long)entry->number, &origin) ||
	    !dwarf_diecu(&origin, &home, NULL, NULL))
		return NULL;
	is_linked = key_of(&home) != unit;
	if (is_linked)
		read_units(vanished, 0);
	shape = shape_of(&origin);
	for (size_t i = 0; i < vanished->nr_codeless; i++) {
		const struct definition *other = &vanished->codeless[i];

		if (other->shape == shape && (is_linked || other->unit == unit) &&
		    !map__find(&vanished->with_code, other->key))
			names = add_name(names, other->name, count++);
	}
	return names;
}

static void add_symbol(struct vanished *vanished, const char *symbol)
{
	char *name = symbol__source_name(symbol);

	map__get(&vanished->names, hash_text(0, name));
	free(name);
}

struct vanished *vanished__open(const struct image *image)
{
	struct dwarf_file *file = dwarf_file__open_image(image);
	struct vanished *vanished;

	if (!file)
		return NULL;
	vanished = zalloc(1, sizeof(*vanished));
	*vanished = (struct vanished){ .image = image, .file = file };
	for (size_t i = 0; i < image->nr_functions; i++) {
		add_symbol(vanished, image->functions[i].name);
		for (size_t j = 0; j < image->functions[i].nr_aliases; j++)
			add_symbol(vanished, image->functions[i].aliases[j]);
	}
	return vanished;
}

void vanished__close(struct vanished *vanished)
{
	if (!vanished)
		return;
	dwarf_file__close(vanished->file);
	map__clear(&vanished->names);
	map__clear(&vanished->units);
	map__clear(&vanished->with_code);
	map__clear(&vanished->origins);
	free(vanished->codeless);
	free(vanished);
}
