// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "elf/open.h"
#include "util/file.h"

struct elf_identity elf__identify(const char *path)
{
	struct elf_identity identity = { .machine = EM_NONE };
	int fd = open_if_regular(path);
	Elf32_Ehdr header;

	if (fd < 0)
		return identity;
	if (read(fd, &header, sizeof(header)) == sizeof(header) &&
	    !memcmp(header.e_ident, ELFMAG, SELFMAG)) {
		identity.machine = header.e_machine;
		identity.is_64bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	}
	close(fd);
	return identity;
}

/* libelf reads what it cannot map, such as a kernel's core on a 32-bit machine. */
Elf *elf__open(int fd)
{
	elf_version(EV_CURRENT);
	return elf_begin(fd, ELF_C_READ_MMAP, NULL);
}

Elf *elf__open_memory(const void *data, size_t size)
{
	elf_version(EV_CURRENT);
	return elf_memory((char *)data, size);
}

Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header))
			break;
	}
	return section;
}

Elf_Scn *next_section_named(Elf *elf, Elf_Scn *section, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = next_section(elf, section, header))) {
		const char *found = elf_strptr(elf, names, header->sh_name);

		if (found && header->sh_type != SHT_NOBITS && !strcmp(found, name))
			break;
	}
	return section;
}

bool elf__has_symtab(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = next_section(elf, section, &header))) {
		if (header.sh_type == SHT_SYMTAB)
			return elf_getdata(section, NULL);
	}
	return false;
}

bool elf__has_code(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = next_section(elf, section, &header))) {
		if (header.sh_flags & SHF_EXECINSTR)
			return header.sh_type != SHT_NOBITS;
	}
	return true;
}

Elf_Data *segment_notes(Elf *elf, const GElf_Phdr *segment)
{
	return elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz,
				    segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
}

size_t notes__build_id(Elf_Data *notes, size_t *offset)
{
	size_t next = 0, size = 0, name, value;
	GElf_Nhdr note;

	while (notes && (next = gelf_getnote(notes, next, &note, &name, &value))) {
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp((const u8 *)notes->d_buf + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			*offset = value;
			size = note.n_descsz;
		}
	}
	return size;
}
