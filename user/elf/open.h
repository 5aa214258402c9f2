/* SPDX-License-Identifier: GPL-2.0 */
/* Opens an ELF file of any kind with libelf, and finds its notes and sections. Reports nothing. */
#ifndef ELF_OPEN_H
#define ELF_OPEN_H

#include <gelf.h>

#include "util/base.h"

struct elf_identity {
	u16 machine;		/* EM_NONE if the file cannot be read as ELF */
	bool is_64bit;
};

/* Reads only the header, so it knows every file that the kernel can run. */
struct elf_identity elf__identify(const char *path);

/*
 * NULL on failure, which elf_errmsg() explains. A file that is not ELF does open: see elf_kind().
 * @fd and @data stay the caller's, and must last until elf_end().
 */
Elf *elf__open(int fd);
Elf *elf__open_memory(const void *data, size_t size);

/* Each starts from a @section of NULL. The second passes over sections with no contents. */
Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
Elf_Scn *next_section_named(Elf *elf, Elf_Scn *section, const char *name, GElf_Shdr *header);

bool elf__has_symtab(Elf *elf);

/* False for a debug file, which has only the headers of its code. */
bool elf__has_code(Elf *elf);

/* The contents of a PT_NOTE, or NULL. */
Elf_Data *segment_notes(Elf *elf, const GElf_Phdr *segment);

/* The size of the build ID among @notes, which may be NULL, or 0. Sets its @offset in them. */
size_t notes__build_id(Elf_Data *notes, size_t *offset);

#endif
