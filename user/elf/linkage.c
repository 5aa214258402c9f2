// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "elf/file.h"
#include "elf/linkage.h"
#include "util/alloc.h"

const void *image__header(const struct image *image)
{
	return image->file->data;
}

u32 image__flags(const struct image *image)
{
	GElf_Ehdr header;

	return gelf_getehdr(image->file->elf, &header) ? header.e_flags : 0;
}

struct extent image__segment(const struct image *image, u32 type)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type == type)
			return (struct extent){ header.p_vaddr, header.p_memsz };
	}
	return (struct extent){};
}

bool image__is_execute_only(const struct image *image)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type == PT_LOAD && header.p_flags == PF_X)
			return true;
	}
	return false;
}

struct extent image__loaded_extent(const struct image *image)
{
	struct extent extent = image__segment(image, PT_LOAD);
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			extent.size = header.p_vaddr + header.p_memsz - extent.address;
	}
	return extent;
}

u64 image__code_end(const struct image *image)
{
	GElf_Phdr header;
	u64 end = 0;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
			end = header.p_vaddr + header.p_memsz;
	}
	return end;
}

static Elf_Scn *section_of_type(const struct image *image, u32 type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	do {
		section = image__next_section(image, section, header);
	} while (section && header->sh_type != type);
	return section;
}

struct extent image__section_extent(const struct image *image, u32 type)
{
	GElf_Shdr header;

	if (!section_of_type(image, type, &header))
		return (struct extent){};
	return (struct extent){ header.sh_addr, header.sh_size };
}

struct extent image__zeroed_extent(const struct image *image)
{
	struct extent loaded = image__loaded_extent(image);
	u64 start = loaded.address, end = loaded.address + loaded.size;

	for (size_t i = 0; i < image->file->nr_segments; i++)
		start = max(start, image->file->segments[i].address + image->file->segments[i].size);
	start = min(ALIGN(start, image->is_64bit ? 8 : 4), end);
	return (struct extent){ start, end - start };
}

struct extent image__named_extent(const struct image *image, const char *name)
{
	GElf_Shdr header;

	if (!image__next_named(image, NULL, name, &header))
		return (struct extent){};
	return (struct extent){ header.sh_addr, header.sh_size };
}

const struct function *image__function_named(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (function__has_name(&image->functions[i], name))
			return &image->functions[i];
	}
	return NULL;
}

u64 image__dynamic_value_address(const struct image *image, s64 tag)
{
	u64 word = image->is_64bit ? 8 : 4;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(section_of_type(image, SHT_DYNAMIC, &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == tag)
			return header.sh_addr + (2ULL * i + 1) * word;
	}
	return 0;
}

u64 image__word(const struct image *image, u64 address)
{
	struct code data = {};

	data.bytes = image__bytes(image, address, &data.size);
	return image->is_64bit ? code__u64(data, 0) : code__u32(data, 0);
}

u64 image__dynamic_value(const struct image *image, u64 tag)
{
	struct extent dynamic = image__segment(image, PT_DYNAMIC);
	u64 word = image->is_64bit ? 8 : 4, found;

	for (u64 at = 0; at < dynamic.size && (found = image__word(image, dynamic.address + at));
	     at += 2 * word) {
		if (found == tag)
			return image__word(image, dynamic.address + at + word);
	}
	return 0;
}

const char *image__soname(const struct image *image)
{
	u64 offset = image__dynamic_value(image, DT_SONAME);
	size_t size;
	const u8 *name = image__bytes(image, image__dynamic_value(image, DT_STRTAB) + offset,
				      &size);

	return offset && name && memchr(name, 0, size) ? (const char *)name : NULL;
}

/* An attach looks up dozens of names. The file's own hash table leaves out its imports. */
static void hash_dynamic_symbols(struct image_file *file, Elf_Data *data, size_t names)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		*array_append(file->dynamic_hashes, file->nr_dynamic_hashes) =
			elf_gnu_hash(elf_strptr(file->elf, names, symbol.st_name) ?: "");
}

static u32 *dynamic_symbols(const struct image *image, const char *name, bool defined_only,
			    size_t *count)
{
	struct image_file *file = image->file;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(section_of_type(image, SHT_DYNSYM, &header), NULL);
	u32 *indices = NULL, hash = elf_gnu_hash(name);
	GElf_Sym symbol;

	*count = 0;
	if (!data)
		return NULL;
	if (!file->nr_dynamic_hashes)
		hash_dynamic_symbols(file, data, header.sh_link);
	for (size_t i = 1; i < file->nr_dynamic_hashes; i++) {
		if (file->dynamic_hashes[i] == hash && gelf_getsym(data, i, &symbol) &&
		    !strcmp(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", name) &&
		    (!defined_only || symbol.st_shndx != SHN_UNDEF))
			*array_append(indices, *count) = i;
	}
	return indices;
}

u32 *image__exports(const struct image *image, const char *name, size_t *count)
{
	return dynamic_symbols(image, name, true, count);
}

/* Assembly may leave a function's symbol without a type. */
void image__visit_exports(const struct image *image, export_visitor visit, void *context)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(section_of_type(image, SHT_DYNSYM, &header), NULL);
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(image->file->elf, header.sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (name && symbol.st_shndx != SHN_UNDEF &&
		    (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE))
			visit(name, symbol.st_value, type == STT_GNU_IFUNC, context);
	}
}

struct slot_search {
	u32 *symbols;
	size_t nr_symbols;
	u64 *slots;
	size_t nr_slots;
};

static void note_slot(const struct relocation *relocation, void *context)
{
	struct slot_search *search = context;

	for (size_t i = 0; i < search->nr_symbols; i++) {
		if (relocation->symbol == search->symbols[i])
			*array_append(search->slots, search->nr_slots) = relocation->address;
	}
}

u64 *image__import_slots(const struct image *image, const char *name, size_t *count)
{
	struct slot_search search = {};

	search.symbols = dynamic_symbols(image, name, false, &search.nr_symbols);
	if (search.nr_symbols)
		image__visit_relocations(image, note_slot, &search);
	free(search.symbols);
	*count = search.nr_slots;
	return search.slots;
}

bool image__imports(const struct image *image, const char *name)
{
	size_t count;

	free(image__import_slots(image, name, &count));
	return count;
}

/* A C library defines its functions whether or not they are used; a static program, only if they are. */
bool image__uses(const struct image *image, const char *name)
{
	size_t nr_exports;

	free(image__exports(image, name, &nr_exports));
	return image__imports(image, name) || (!nr_exports && image__function_named(image, name));
}

bool image__mentions(const struct image *image, const char *text)
{
	size_t size = image->file->size;
	const u8 *data = image->file->rebuilt ?: image__section(image, ".rodata", &size);

	return data && memmem(data, size, text, strlen(text));
}

static bool find_initialisers(const struct image *image, GElf_Shdr *header)
{
	size_t word = image->is_64bit ? 8 : 4;

	return (section_of_type(image, SHT_PREINIT_ARRAY, header) && header->sh_size >= word) ||
	       (section_of_type(image, SHT_INIT_ARRAY, header) && header->sh_size >= word);
}

u64 image__first_initialiser_slot(const struct image *image)
{
	GElf_Shdr header;

	return find_initialisers(image, &header) ? header.sh_addr : 0;
}

u64 image__first_initialiser(const struct image *image)
{
	size_t word = image->is_64bit ? 8 : 4;
	GElf_Shdr header;
	u64 first = 0;
	u8 *array;

	if (!find_initialisers(image, &header))
		return 0;
	array = image__relocated_copy(image, &header);
	memcpy(&first, array, word);
	free(array);
	return le64toh(first);
}
