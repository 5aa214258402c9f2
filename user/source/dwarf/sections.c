// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <zstd.h>

#include "elf/open.h"
#include "source/dwarf/sections.h"
#include "util/alloc.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Real DWARF shrinks far less. This keeps a damaged header from taking all memory. */
#define MAX_COMPRESSION_RATIO 1024

static bool is_zstd(Elf_Scn *section, const GElf_Shdr *header, GElf_Chdr *compression)
{
	return header->sh_flags & SHF_COMPRESSED && gelf_getchdr(section, compression) &&
	       compression->ch_type == ELFCOMPRESS_ZSTD;
}

bool elf__has_zstd_sections(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Chdr compression;
	GElf_Shdr header;

	while ((section = next_section(elf, section, &header))) {
		if (is_zstd(section, &header, &compression))
			return true;
	}
	return false;
}

static u8 *unpack_zstd(Elf *elf, Elf_Scn *section, const GElf_Chdr *compression)
{
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *packed = elf_rawdata(section, NULL);
	u8 *data;

	if (!packed || packed->d_size < skipped || compression->ch_size >= SIZE_MAX ||
	    compression->ch_size / MAX_COMPRESSION_RATIO > packed->d_size)
		return NULL;
	data = zalloc(compression->ch_size + 1, 1);
	if (ZSTD_decompress(data, compression->ch_size, (const u8 *)packed->d_buf + skipped,
			    packed->d_size - skipped) == compression->ch_size)
		return data;
	free(data);
	return NULL;
}

static u8 *contents_of(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, size_t *size)
{
	GElf_Chdr compression;
	const Elf_Data *data;

	if (is_zstd(section, header, &compression)) {
		*size = compression.ch_size;
		return unpack_zstd(elf, section, &compression);
	}
	if (header->sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
		return NULL;
	data = elf_getdata(section, NULL);
	if (!data || !data->d_buf)
		return NULL;
	*size = data->d_size;
	return memcpy(zalloc(*size + 1, 1), data->d_buf, *size);
}

void debug_sections__add(struct debug_sections *sections, const char *name, const u8 *data,
			 size_t size)
{
	struct debug_section *section = debug_sections__find(sections, name);

	if (!section->name) {
		section = array_append(sections->all, sections->count);
		section->name = str_copy(name);
	}
	section->data = resize(section->data, section->size + size + 1, 1);
	memcpy(section->data + section->size, data, size);
	section->size += size;
	section->data[section->size] = 0;
}

/* A .dwo file has a section for each type unit, all of one name, and libdw reads only the first. */
void debug_sections__read(struct debug_sections *sections, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names, size;

	*sections = (struct debug_sections){};
	while (!elf_getshdrstrndx(elf, &names) && (section = next_section(elf, section, &header))) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		u8 *data = strstr(name, "debug") ? contents_of(elf, section, &header, &size) : NULL;

		if (data)
			debug_sections__add(sections, name, data, size);
		free(data);
	}
}

void debug_sections__free(struct debug_sections *sections)
{
	for (size_t i = 0; i < sections->count; i++) {
		free(sections->all[i].name);
		free(sections->all[i].data);
	}
	free(sections->all);
	*sections = (struct debug_sections){};
}

struct debug_section *debug_sections__find(const struct debug_sections *sections, const char *name)
{
	static struct debug_section none;

	for (size_t i = 0; i < sections->count; i++) {
		if (!strcmp(sections->all[i].name, name))
			return &sections->all[i];
	}
	return &none;
}

/* Each unit of DWARF gives its own size of an address, so the class of the file makes no odds. */
u8 *debug_sections__to_elf(const struct debug_sections *sections, size_t *size)
{
	size_t count = sections->count + 2, names = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
	size_t next_name = 1, next = names + 1;
	Elf64_Shdr *headers;
	u8 *file;

	*size = 0;
	for (size_t i = 0; i < sections->count; i++) {
		next += strlen(sections->all[i].name) + 1;
		*size += sections->all[i].size;
	}
	*size += next;
	file = zalloc(*size, 1);
	*(Elf64_Ehdr *)file = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN, .e_version = EV_CURRENT, .e_ehsize = sizeof(Elf64_Ehdr),
		.e_shoff = sizeof(Elf64_Ehdr), .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = count,
		.e_shstrndx = 1,
	};
	headers = (Elf64_Shdr *)(file + sizeof(Elf64_Ehdr));
	headers[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = names,
				   .sh_size = next - names };
	for (size_t i = 0; i < sections->count; i++) {
		const struct debug_section *section = &sections->all[i];

		headers[2 + i] = (Elf64_Shdr){
			.sh_name = next_name, .sh_type = SHT_PROGBITS, .sh_offset = next,
			.sh_size = section->size,
		};
		memcpy(file + names + next_name, section->name, strlen(section->name) + 1);
		memcpy(file + next, section->data, section->size);
		next_name += strlen(section->name) + 1;
		next += section->size;
	}
	return file;
}
