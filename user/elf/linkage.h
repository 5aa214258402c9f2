/* SPDX-License-Identifier: GPL-2.0 */
/* What the loader sees of an image: its segments, its exports and the slots of its imports. */
#ifndef ELF_LINKAGE_H
#define ELF_LINKAGE_H

#include <string.h>

#include "elf/image.h"

/* Addresses here are those of the file. */
struct extent {
	u64 address;
	u64 size;
};

static inline bool extent__holds(struct extent extent, u64 address)
{
	return address - extent.address < extent.size;
}

/* The ELF header, in the file's own class. */
const void *image__header(const struct image *image);

/* Its e_flags. */
u32 image__flags(const struct image *image);

/* The first program header of this PT_* @type; of size 0 if there is none. */
struct extent image__segment(const struct image *image, u32 type);

/* Whether some of its code may be run, but not read. */
bool image__is_execute_only(const struct image *image);

/* From the start of the first PT_LOAD to the end of the last. */
struct extent image__loaded_extent(const struct image *image);

/* Where its last executable segment ends. */
u64 image__code_end(const struct image *image);

/* What follows the last byte that is loaded from the file, from a whole word on. */
struct extent image__zeroed_extent(const struct image *image);

/* The section of this SHT_* @type, likewise. */
struct extent image__section_extent(const struct image *image, u32 type);

static inline bool function__has_name(const struct function *function, const char *name)
{
	for (size_t i = 0; i < function->nr_aliases; i++) {
		if (!strcmp(function->aliases[i], name))
			return true;
	}
	return function->name[0] == name[0] && !strcmp(function->name, name);
}

/* The section called @name, likewise. */
struct extent image__named_extent(const struct image *image, const char *name);

/* The function that has @name, if only as an alias; or NULL. */
const struct function *image__function_named(const struct image *image, const char *name);

/* The pointer-sized word of the file at @address; zero if it has none there. */
u64 image__word(const struct image *image, u64 address);

/* The value of @tag in the dynamic section, or 0. */
u64 image__dynamic_value(const struct image *image, u64 tag);

/* The name by which programs ask for it, or NULL. */
const char *image__soname(const struct image *image);

/* Where the dynamic section has the value of @tag, or 0. */
u64 image__dynamic_value_address(const struct image *image, s64 tag);

/* The indices in .dynsym that define @name, one for each version, to be freed. Sets @count. */
u32 *image__exports(const struct image *image, const char *name, size_t *count);

/* Visits each function that it exports, with any Thumb bit. */
typedef void (*export_visitor)(const char *name, u64 address, bool is_ifunc, void *context);

void image__visit_exports(const struct image *image, export_visitor visit, void *context);

/* The words that the loader points at @name, to be freed. Sets @count. */
u64 *image__import_slots(const struct image *image, const char *name, size_t *count);

bool image__imports(const struct image *image, const char *name);

/* Whether it may call the C library's function @name. */
bool image__uses(const struct image *image, const char *name);

/* Whether .rodata holds @text: the last resort for telling what a stripped file is made of. */
bool image__mentions(const struct image *image, const char *text);

/* The first function that the C library's start-up code calls in the program, or 0. */
u64 image__first_initialiser(const struct image *image);

/* Where it finds that function's address, if there is one. */
u64 image__first_initialiser_slot(const struct image *image);

#endif
