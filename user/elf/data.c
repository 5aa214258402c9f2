// SPDX-License-Identifier: GPL-2.0
#include "elf/data.h"
#include "elf/file.h"

struct data_search {
	u64 address;
	struct data_symbol best;
};

bool image__has_data_at(const struct image *image, u64 address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    address - segment.p_vaddr < segment.p_memsz)
			return true;
	}
	return false;
}

/* A compiler may merge variables under one more symbol, so the smallest is the best. */
static void consider(const GElf_Sym *symbol, const char *name, void *context)
{
	struct data_search *search = context;

	if (*name && symbol->st_shndx != SHN_UNDEF &&
	    search->address - symbol->st_value < symbol->st_size &&
	    (!search->best.name || symbol->st_size < search->best.size))
		search->best = (struct data_symbol){ name, symbol->st_value, symbol->st_size };
}

struct data_symbol image__data_symbol(const struct image *image, u64 address)
{
	struct data_search search = { .address = address };

	image__visit_symbols(image, BIT(STT_OBJECT), consider, &search);
	return search.best;
}
