/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF sections of a file, uncompressed and in memory, to be changed and made a file again. */
#ifndef SOURCE_DWARF_SECTIONS_H
#define SOURCE_DWARF_SECTIONS_H

#include <libelf.h>

#include "util/base.h"

struct debug_section {
	char *name;
	u8 *data;
	size_t size;
};

struct debug_sections {
	struct debug_section *all;
	size_t count;
};

/* Whether @elf has a section that is compressed in a way that libelf may not know. */
bool elf__has_zstd_sections(Elf *elf);

/* Appends a copy to the section @name, which it makes if there is none. */
void debug_sections__add(struct debug_sections *sections, const char *name, const u8 *data,
			 size_t size);

/* Damaged sections are left out, and those of one name are joined. */
void debug_sections__read(struct debug_sections *sections, Elf *elf);
void debug_sections__free(struct debug_sections *sections);

/* An empty one if there is none of that @name. */
struct debug_section *debug_sections__find(const struct debug_sections *sections, const char *name);

/* The bytes of an ELF file that has just these sections, to be freed. Sets @size. */
u8 *debug_sections__to_elf(const struct debug_sections *sections, size_t *size);

#endif
