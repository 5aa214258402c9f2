// SPDX-License-Identifier: GPL-2.0
/* Symbols name their sections by number, so all the headers stay. */
#include "elf/excerpt.h"
#include "elf/open.h"
#include "util/alloc.h"

struct symbol_excerpt {
	u8 *bytes;
	size_t size;
	bool is_64bit;
};

/* Sets a member of the Ehdr or Shdr at @offset. */
#define SET(excerpt, type, offset, member, value) do {				\
	void *header_ = (excerpt)->bytes + (offset);				\
										\
	if ((excerpt)->is_64bit)						\
		((Elf64_##type *)header_)->member = (value);			\
	else									\
		((Elf32_##type *)header_)->member = (value);			\
} while (0)

/* Returns its offset. */
static size_t append(struct symbol_excerpt *excerpt, const void *data, size_t size)
{
	size_t offset = excerpt->size;

	excerpt->size += ALIGN(size, sizeof(u64));
	excerpt->bytes = resize(excerpt->bytes, excerpt->size, 1);
	memset(mempcpy(excerpt->bytes + offset, data, size), 0, excerpt->size - offset - size);
	return offset;
}

u8 *elf__excerpt_symbols(struct Elf *elf, size_t *size)
{
	struct symbol_excerpt excerpt = { .is_64bit = gelf_getclass(elf) == ELFCLASS64 };
	size_t file_size, count, headers, each = gelf_fsize(elf, ELF_T_SHDR, 1, EV_CURRENT);
	const char *raw = elf_rawfile(elf, &file_size);
	struct Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Ehdr file;

	if (!raw || !gelf_getehdr(elf, &file) || file.e_ident[EI_DATA] != ELFDATA2LSB ||
	    elf_getshdrnum(elf, &count) || file.e_shoff > file_size ||
	    count > (file_size - file.e_shoff) / each)
		return NULL;
	append(&excerpt, raw, gelf_fsize(elf, ELF_T_EHDR, 1, EV_CURRENT));
	headers = append(&excerpt, raw + file.e_shoff, count * each);
	SET(&excerpt, Ehdr, 0, e_shoff, headers);
	SET(&excerpt, Ehdr, 0, e_phoff, 0);
	SET(&excerpt, Ehdr, 0, e_phnum, 0);

	while ((section = next_section(elf, section, &header))) {
		bool is_table = header.sh_type == SHT_SYMTAB ||
				(header.sh_type == SHT_STRTAB && !(header.sh_flags & SHF_ALLOC));
		const Elf_Data *data = is_table ? elf_rawdata(section, NULL) : NULL;
		size_t at = headers + elf_ndxscn(section) * each, offset = 0;

		if (data && data->d_buf)
			offset = append(&excerpt, data->d_buf, data->d_size);
		else
			SET(&excerpt, Shdr, at, sh_type, SHT_NOBITS);
		SET(&excerpt, Shdr, at, sh_offset, offset);
	}
	*size = excerpt.size;
	return excerpt.bytes;
}
