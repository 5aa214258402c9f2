/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the types of source/type.h from DWARF. */
#ifndef SOURCE_DWARF_TYPES_H
#define SOURCE_DWARF_TYPES_H

#include "source/dwarf/file.h"
#include "source/type.h"
#include "util/map.h"

#define for_each_child(child, die) \
	for (int done_ = dwarf_child(die, child); !done_; done_ = dwarf_siblingof(child, child))

/* Those of one file. Set @file, and zero the rest. */
struct dwarf_types {
	struct dwarf_file *file;
	struct map by_die;
	struct dwarf_type **all;
	size_t count;
	struct type_definition *definitions;	/* of structures, by name; made when one is first missed */
	size_t nr_definitions;
	bool has_definitions;
};

/* That of the variable or function @die, or NULL for void. It lasts as long as @types. */
const struct type *dwarf_types__of(struct dwarf_types *types, Dwarf_Die *die);
void dwarf_types__free(struct dwarf_types *types);

/* As the source spells it, to be freed. */
char *dwarf_types__name_of(const struct dwarf_types *types, Dwarf_Die *die);

/* 0 if it has no such attribute. */
Dwarf_Word die_number(Dwarf_Die *die, unsigned int name);

/* classes.c: TYPE_BY_REFERENCE, TYPE_IS_ODD or 0, for the class @die without its members. */
u32 class_passing(Dwarf_Die *die);

/* classes.c: if @die is a string of the C++ library, gives @type its flag and its members. */
void recognise_string(Dwarf_Die *die, struct type *type, u32 word_size);

#endif
