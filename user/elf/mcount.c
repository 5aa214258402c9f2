// SPDX-License-Identifier: GPL-2.0
/* -pg leaves no table: a function has a sled if it starts by calling a profiling routine. */
#include "elf/file.h"
#include "util/alloc.h"

enum mcount_abi mcount_abi_of(const char *name)
{
	static const struct {
		const char *name;
		enum mcount_abi abi;
	} routines[] = {
		{ "mcount", MCOUNT_PLAIN },
		{ "_mcount", MCOUNT_PLAIN },
		{ "__gnu_mcount_nc", MCOUNT_GNU_NC },
		{ "__fentry__", MCOUNT_FENTRY },
	};

	if (name[0] != '_' && name[0] != 'm')
		return MCOUNT_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(routines); i++) {
		if (!strcmp(name, routines[i].name))
			return routines[i].abi;
	}
	return MCOUNT_NONE;
}

static void note_slot(const struct relocation *relocation, void *context)
{
	struct image_file *file = context;
	Elf_Scn *symbols;
	GElf_Shdr header;
	const char *name;
	GElf_Sym symbol;

	if (!relocation->symbol)
		return;
	symbols = elf_getscn(file->elf, relocation->symbol_section);
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), relocation->symbol, &symbol))
		return;
	name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
	if (name && mcount_abi_of(name) != MCOUNT_NONE)
		*array_append(file->mcounts.addresses, file->mcounts.count) =
			(struct mcount_address){ relocation->address, mcount_abi_of(name), true };
}

static void find_call(const struct image *image, struct function *function)
{
	struct code code = image__code(image, function->address, function->thumb);
	struct site site = image__site_at(image, function->address, function->thumb);
	const char *problem = NULL;

	code.size = function->size;
	if (image->file->decoder->mcount_site(&image->file->mcounts, code, &site, &problem))
		image__offer_sled(image, function, SLED_PG, &site, site.size ? 1 : 0, problem);
}

void image__find_mcount_calls(struct image *image)
{
	struct image_file *file = image->file;

	/* The C library defines the routines and calls none. A static program does both. */
	if (!file->decoder->mcount_site ||
	    !(file->imports_mcount || (file->mcounts.count && !image__is_library(image))))
		return;
	image__for_each_relocation(image, note_slot, file);
	for (size_t i = 0; i < image->nr_functions; i++)
		find_call(image, &image->functions[i]);
}
