// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <zlib.h>

#include "elf/build.h"
#include "elf/file.h"

static bool has_id_in(Elf_Data *notes, const struct build *build)
{
	size_t offset, size = notes__build_id(notes, &offset);

	return size && size == build->id_size &&
	       !memcmp((u8 *)notes->d_buf + offset, build->id, size);
}

/* A debug file keeps its notes, but its program headers may no longer point at them. */
static bool has_id(Elf *elf, const struct build *build)
{
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;

	while ((section = next_section(elf, section, &header))) {
		if (header.sh_type == SHT_NOTE && has_id_in(elf_getdata(section, NULL), build))
			return true;
	}
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE && has_id_in(segment_notes(elf, &segment), build))
			return true;
	}
	return false;
}

static void skip_table(u64 *start, const GElf_Phdr *segment, u64 address, u64 size)
{
	if (size && address >= segment->p_vaddr &&
	    address + size <= segment->p_vaddr + segment->p_filesz)
		*start = max(*start, address + size);
}

static void skip_dynamic_tables(u64 *start, const GElf_Phdr *segment, Elf_Data *dynamic)
{
	static const u8 tables[][2] = {
		{ DT_STRTAB, DT_STRSZ }, { DT_REL, DT_RELSZ }, { DT_RELA, DT_RELASZ },
		{ DT_JMPREL, DT_PLTRELSZ },
	};
	u64 values[DT_JMPREL + 1] = {};
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if ((u64)entry.d_tag < ARRAY_SIZE(values))
			values[entry.d_tag] = entry.d_un.d_val;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		skip_table(start, segment, values[tables[i][0]], values[tables[i][1]]);
}

/*
 * Stripping changes the headers, and build systems change the loader's tables as they install a
 * file. Linkers put all those before the code.
 */
static u64 bytes_before_code(Elf *elf, const GElf_Ehdr *header, const GElf_Phdr *segment)
{
	u64 start = segment->p_vaddr, after_headers;
	GElf_Phdr other;

	if (!segment->p_offset)
		skip_table(&start, segment, start,
			   header->e_phoff + (u64)header->e_phnum * header->e_phentsize);
	after_headers = start;
	for (int i = 0; gelf_getphdr(elf, i, &other); i++) {
		if (other.p_type == PT_NOTE || other.p_type == PT_INTERP)
			skip_table(&start, segment, other.p_vaddr, other.p_filesz);
		else if (other.p_type == PT_DYNAMIC)
			skip_dynamic_tables(&start, segment,
					    elf_getdata_rawchunk(elf, other.p_offset,
								 other.p_filesz, ELF_T_DYN));
	}
	/* A linker script may have it otherwise. */
	if (segment->p_flags & PF_X && (start == segment->p_vaddr + segment->p_filesz ||
					(header->e_entry >= after_headers &&
					 header->e_entry < start)))
		start = after_headers;
	return start - segment->p_vaddr;
}

u64 elf__checksum(Elf *elf)
{
	unsigned long crc = 0, adler = 1;
	size_t size;
	const u8 *data = (const u8 *)elf_rawfile(elf, &size);
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (!data || !gelf_getehdr(elf, &header) || !elf__has_code(elf))
		return 0;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		u64 skipped, address;

		if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_W | PF_X)) == PF_W)
			continue;
		if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
			return 0;
		skipped = bytes_before_code(elf, &header, &segment);
		if (skipped >= segment.p_filesz)
			continue;
		address = segment.p_vaddr + skipped;
		crc = crc32_z(crc, (const u8 *)&address, sizeof(address));
		crc = crc32_z(crc, data + segment.p_offset + skipped, segment.p_filesz - skipped);
		adler = adler32_z(adler, data + segment.p_offset + skipped,
				  segment.p_filesz - skipped);
	}
	return (u64)crc << 32 | adler;
}

struct build image__build(const struct image *image)
{
	struct image_file *file = image->file;

	if (!image->build_id_size && !file->checksum)
		file->checksum = elf__checksum(file->elf);
	return (struct build){ image->build_id, image->build_id_size, file->checksum };
}

bool build__matches(const struct build *build, Elf *elf)
{
	if (build->id_size)
		return has_id(elf, build);
	return build->checksum && elf__checksum(elf) == build->checksum;
}
