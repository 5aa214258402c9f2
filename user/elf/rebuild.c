// SPDX-License-Identifier: GPL-2.0
/*
 * sstrip leaves a file only its program headers. Those still lead to all that the loader and
 * the unwinder need, so section headers are made up from them, and appended to a private
 * mapping of the file. The rest of user/elf/ then reads it like any stripped file.
 */
#include <errno.h>
#include <sys/mman.h>

#include "elf/file.h"
#include "elf/frames.h"
#include "elf/linkage.h"
#include "elf/machine.h"
#include "elf/startup.h"
#include "util/alloc.h"

#define MAX_SECTIONS		32
#define NAME_BYTES		16
#define MAX_INITIALISERS	4096
/* The size of crtbegin's finaliser, which its initialiser follows. */
#define CRT_FINALISER_BYTES	112

/* Others refer to these by number. */
enum { NULL_INDEX, NAMES_INDEX, STRINGS_INDEX, SYMBOLS_INDEX, NR_FIXED };

struct rebuild {
	const struct image *image;
	size_t word;
	GElf_Shdr sections[MAX_SECTIONS];
	char names[MAX_SECTIONS][NAME_BYTES];
	size_t count;
};

/* Zero if the file has no bytes there. */
static u64 number_at(const struct rebuild *rebuild, u64 address, size_t width)
{
	struct code data = {};

	data.bytes = image__bytes(rebuild->image, address, &data.size);
	if (data.size < width)
		return 0;
	return width == sizeof(u64) ? code__u64(data, 0) : code__u32(data, 0);
}

/* What does not lie wholly in the file is left out. */
static bool set_section(struct rebuild *rebuild, size_t index, const char *name, u32 type,
			struct extent extent)
{
	size_t available;
	u64 offset;

	image__bytes(rebuild->image, extent.address, &available);
	if (index == MAX_SECTIONS || !extent.size || extent.size > available ||
	    image__file_offset(rebuild->image, extent.address, &offset))
		return false;
	memcpy(rebuild->names[index], name, strnlen(name, NAME_BYTES - 1));
	rebuild->sections[index] = (GElf_Shdr) {
		.sh_name = index * NAME_BYTES,
		.sh_type = type,
		.sh_flags = SHF_ALLOC,
		.sh_addr = extent.address,
		.sh_offset = offset,
		.sh_size = extent.size,
		.sh_link = type == SHT_REL || type == SHT_RELA ? SYMBOLS_INDEX : STRINGS_INDEX,
	};
	return true;
}

static void add_section(struct rebuild *rebuild, const char *name, u32 type, u64 flags,
			struct extent extent)
{
	if (set_section(rebuild, rebuild->count, name, type, extent))
		rebuild->sections[rebuild->count++].sh_flags |= flags;
}

static struct extent table_of(const struct rebuild *rebuild, u64 address_tag, u64 size_tag)
{
	return (struct extent){ image__dynamic_value(rebuild->image, address_tag),
				image__dynamic_value(rebuild->image, size_tag) };
}

/* Some linkers count the PLT's relocations among the others too. */
static void add_relocations(struct rebuild *rebuild)
{
	bool addends = image__dynamic_value(rebuild->image, DT_RELA) ||
		       image__dynamic_value(rebuild->image, DT_PLTREL) == DT_RELA;
	struct extent plt = table_of(rebuild, DT_JMPREL, DT_PLTRELSZ);
	struct extent others = addends ? table_of(rebuild, DT_RELA, DT_RELASZ) :
					 table_of(rebuild, DT_REL, DT_RELSZ);

	if (plt.size && plt.address - others.address < others.size)
		others.size = plt.address - others.address;
	add_section(rebuild, addends ? ".rela.dyn" : ".rel.dyn", addends ? SHT_RELA : SHT_REL, 0, others);
	add_section(rebuild, addends ? ".rela.plt" : ".rel.plt", addends ? SHT_RELA : SHT_REL, 0, plt);
}

/* The chain that starts last ends at the last symbol, with its lowest bit set. */
static u64 count_gnu_hashed(const struct rebuild *rebuild, u64 table)
{
	u64 nr_buckets = number_at(rebuild, table, 4), first = number_at(rebuild, table + 4, 4);
	u64 buckets = table + 16 + number_at(rebuild, table + 8, 4) * rebuild->word, last = 0, hash;

	for (u64 i = 0; i < min(nr_buckets, (u64)rebuild->image->file->size / 4); i++)
		last = max(last, number_at(rebuild, buckets + 4 * i, 4));
	if (last < first)
		return first;
	do {
		hash = number_at(rebuild, buckets + 4 * (nr_buckets + last++ - first), 4);
	} while (hash && !(hash & 1));
	return last;
}

/* If a file exports nothing, only its relocations tell how many symbols it imports. */
static u64 count_symbols(const struct rebuild *rebuild)
{
	u64 hash = image__dynamic_value(rebuild->image, DT_HASH),
		   gnu_hash = image__dynamic_value(rebuild->image, DT_GNU_HASH);
	u64 count = hash ? number_at(rebuild, hash + 4, 4) :
		    gnu_hash ? count_gnu_hashed(rebuild, gnu_hash) : 0;
	size_t word = rebuild->word;

	for (size_t i = NR_FIXED; i < rebuild->count; i++) {
		const GElf_Shdr *table = &rebuild->sections[i];
		size_t step = (table->sh_type == SHT_RELA ? 3 : 2) * word;

		for (u64 at = word; table->sh_link == SYMBOLS_INDEX && at < table->sh_size; at += step)
			count = max(count, (number_at(rebuild, table->sh_addr + at, word) >>
					    (word == sizeof(u64) ? 32 : 8)) + 1);
	}
	return count;
}

static void add_dynamic(struct rebuild *rebuild)
{
	size_t size = rebuild->image->is_64bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	u64 symbols = image__dynamic_value(rebuild->image, DT_SYMTAB);

	add_section(rebuild, ".dynamic", SHT_DYNAMIC, SHF_WRITE, image__segment(rebuild->image, PT_DYNAMIC));
	add_section(rebuild, ".preinit_array", SHT_PREINIT_ARRAY, SHF_WRITE,
		    table_of(rebuild, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ));
	add_section(rebuild, ".init_array", SHT_INIT_ARRAY, SHF_WRITE,
		    table_of(rebuild, DT_INIT_ARRAY, DT_INIT_ARRAYSZ));
	add_relocations(rebuild);
	if (symbols && set_section(rebuild, STRINGS_INDEX, ".dynstr", SHT_STRTAB,
				   table_of(rebuild, DT_STRTAB, DT_STRSZ)))
		set_section(rebuild, SYMBOLS_INDEX, ".dynsym", SHT_DYNSYM,
			    (struct extent){ symbols, count_symbols(rebuild) * size });
}

/*
 * No header names a static program's initialisers. GNU ld puts them right after the thread-local
 * data. Other linkers put the finalisers there, of which crtbegin's gives them away.
 */
static void add_first_initialiser(struct rebuild *rebuild)
{
	struct extent relro = image__segment(rebuild->image, PT_GNU_RELRO);
	u64 slot = relro.address, first, next;
	size_t word = rebuild->word;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(rebuild->image->file->elf, i, &header); i++) {
		if (header.p_type == PT_TLS && header.p_vaddr == relro.address)
			slot = ALIGN(header.p_vaddr + header.p_filesz, word);
	}
	first = number_at(rebuild, slot, word);
	if (!relro.size || !image__code(rebuild->image, first, false).size)
		return;
	for (size_t i = 1; i < MAX_INITIALISERS; i++) {
		next = number_at(rebuild, slot + i * word, word);
		if (!image__code(rebuild->image, next, false).size)
			break;
		if (first - rebuild->image->entry <= MAX_BYTES_TO_CRT &&
		    next - first <= CRT_FINALISER_BYTES)
			return;
	}
	add_section(rebuild, ".init_array", SHT_INIT_ARRAY, SHF_WRITE, (struct extent){ slot, word });
}

/* The loader's tables come before the code of a segment, and the unwinder's after it. */
static struct extent between_tables(const struct rebuild *rebuild, const GElf_Phdr *segment)
{
	u64 start = segment->p_vaddr, end = start + segment->p_filesz;

	for (size_t i = STRINGS_INDEX; i < rebuild->count; i++) {
		const GElf_Shdr *table = &rebuild->sections[i];

		if (table->sh_addr < start || table->sh_addr >= end || !table->sh_size)
			continue;
		if (table->sh_type != SHT_PROGBITS && table->sh_type != SHT_ARM_EXIDX &&
		    table->sh_addr - segment->p_vaddr < segment->p_filesz / 2)
			start = min(ALIGN(table->sh_addr + table->sh_size, 4), end);
		else if (table->sh_type == SHT_ARM_EXIDX)
			end = table->sh_addr;
	}
	return (struct extent){ start, end - start };
}

static void add_segments(struct rebuild *rebuild)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(rebuild->image->file->elf, i, &header); i++) {
		struct extent extent = { header.p_vaddr, header.p_filesz };

		if (header.p_type != PT_LOAD)
			continue;
		if (header.p_flags & PF_X)
			add_section(rebuild, ".text", SHT_PROGBITS, SHF_EXECINSTR,
				    between_tables(rebuild, &header));
		else if (header.p_flags & PF_W)
			add_section(rebuild, ".data", SHT_PROGBITS, SHF_WRITE, extent);
		else
			add_section(rebuild, ".rodata", SHT_PROGBITS, 0, extent);
	}
}

static void write_headers(const struct rebuild *rebuild, u8 *data, u64 offset)
{
	Elf64_Ehdr *wide = (Elf64_Ehdr *)data;
	Elf32_Ehdr *narrow = (Elf32_Ehdr *)data;

	if (rebuild->image->is_64bit) {
		wide->e_shoff = offset;
		wide->e_shentsize = sizeof(Elf64_Shdr);
		wide->e_shnum = rebuild->count;
		wide->e_shstrndx = NAMES_INDEX;
		memcpy(data + offset, rebuild->sections, sizeof(rebuild->sections));
		return;
	}
	narrow->e_shoff = offset;
	narrow->e_shentsize = sizeof(Elf32_Shdr);
	narrow->e_shnum = rebuild->count;
	narrow->e_shstrndx = NAMES_INDEX;
	for (size_t i = 0; i < rebuild->count; i++) {
		const GElf_Shdr *from = &rebuild->sections[i];

		((Elf32_Shdr *)(data + offset))[i] = (Elf32_Shdr){
			from->sh_name, from->sh_type, from->sh_flags, from->sh_addr, from->sh_offset,
			from->sh_size, from->sh_link, 0, 0, 0,
		};
	}
}

/* Only the first page and the last are copied. */
static int reopen(struct image *image, struct rebuild *rebuild)
{
	struct image_file *file = image->file;
	size_t names = ALIGN(file->size, sizeof(u64)), headers = names + sizeof(rebuild->names);
	size_t size = headers + sizeof(rebuild->sections);
	u8 *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (data == MAP_FAILED)
		return image__damaged(image, strerror(errno));
	file->rebuilt = data;
	file->rebuilt_size = size;
	if (mmap(data, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file->fd, 0) != data)
		memcpy(data, file->data, file->size);

	rebuild->sections[NAMES_INDEX] = (GElf_Shdr) {
		.sh_type = SHT_STRTAB, .sh_offset = names, .sh_size = sizeof(rebuild->names),
	};
	memcpy(data + names, rebuild->names, sizeof(rebuild->names));
	write_headers(rebuild, data, headers);
	if (image->build_id)
		image->build_id = data + (image->build_id - file->data);
	elf_end(file->elf);
	file->data = data;
	file->elf = elf__open_memory(data, size);
	return file->elf ? 0 : image__damaged(image, elf_errmsg(-1));
}

int image__rebuild_sections(struct image *image)
{
	struct rebuild rebuild = { .image = image, .word = image->is_64bit ? 8 : 4, .count = NR_FIXED };
	size_t count;

	if (!elf_getshdrnum(image->file->elf, &count) && count > 1)
		return 0;
	if (image__segment(image, PT_DYNAMIC).size)
		add_dynamic(&rebuild);
	else
		add_first_initialiser(&rebuild);
	add_section(&rebuild, ".eh_frame", SHT_PROGBITS, 0, frames__locate(image));
	if (image__uses_exidx(image))
		add_section(&rebuild, ".ARM.exidx", SHT_ARM_EXIDX, 0, image__exidx(image));
	add_segments(&rebuild);
	return reopen(image, &rebuild);
}
