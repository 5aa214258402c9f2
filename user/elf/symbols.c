// SPDX-License-Identifier: GPL-2.0
/* Turns the symbol tables into one function per address. */
#include "elf/file.h"
#include "util/alloc.h"

struct symbol {
	const char *name;
	u64 address;
	u64 size;
	bool thumb;
	bool ifunc;
	bool local;
};

struct symbols {
	struct symbol *all;
	size_t count;
};

/* By address, then the name that a programmer would use first: write before __libc_write. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->address, b->address) ?:
	       compare(a->ifunc, b->ifunc) ?:
	       compare(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       compare(a->local, b->local) ?:
	       compare(strlen(a->name), strlen(b->name)) ?:
	       strcmp(a->name, b->name);
}

static const char *without_version(struct image *image, const char *name)
{
	const char *at = strchr(name + 1, '@');

	return at ? image__keep_string(image, str_format("%.*s", (int)(at - name), name)) : name;
}

static void note_mcount(struct image *image, const GElf_Sym *symbol, const char *name)
{
	struct image_file *file = image->file;
	enum mcount_abi abi = mcount_abi_of(name);

	if (abi == MCOUNT_NONE)
		return;
	if (symbol->st_shndx == SHN_UNDEF)
		file->imports_mcount = true;
	else if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		 GELF_ST_BIND(symbol->st_info) != STB_LOCAL)
		*array_append(file->mcounts, file->nr_mcounts) =
			(struct mcount){ .address = symbol->st_value, .abi = abi };
}

static void add_symbol(struct image *image, struct symbols *symbols, const GElf_Sym *symbol,
		       const char *name)
{
	bool thumb = image->machine == EM_ARM && (symbol->st_value & 1);
	struct code code = image__code(image, symbol->st_value - thumb, thumb);

	if (!code.size)
		return;
	*array_append(symbols->all, symbols->count) = (struct symbol){
		.name = without_version(image, name),
		.address = code.address,
		.size = min((u64)symbol->st_size, (u64)code.size),
		.thumb = thumb,
		.ifunc = GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC,
		.local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
	};
}

static int read_table(struct image *image, Elf_Scn *section, const GElf_Shdr *header,
		      struct symbols *symbols)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	if (!data)
		return image__damaged(image, "its symbol table cannot be read");
	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		bool defined = symbol.st_shndx != SHN_UNDEF;
		const char *name;

		if (defined && type != STT_FUNC && type != STT_GNU_IFUNC)
			continue;
		name = elf_strptr(image->file->elf, header->sh_link, symbol.st_name);
		if (!name)
			return image__damaged(image, "a symbol's name is outside its string table");
		note_mcount(image, &symbol, name);
		if (defined && *name)
			add_symbol(image, symbols, &symbol, name);
	}
	return 0;
}

static void merge_aliases(struct image *image, const struct symbols *symbols)
{
	const char **next_name = zalloc(symbols->count, sizeof(*next_name));
	struct function *function = NULL;

	image->file->names = next_name;
	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];

		if (!function || function->address != symbol->address) {
			function = array_append(image->functions, image->nr_functions);
			function->name = symbol->name;
			function->aliases = next_name;
			function->address = symbol->address;
			function->thumb = symbol->thumb;
		} else if (strcmp(symbol->name, symbol[-1].name) != 0) {
			*next_name++ = symbol->name;
			function->nr_aliases++;
		}
		function->size = max(function->size, symbol->size);
		function->ifunc |= symbol->ifunc;
	}
}

int image__read_symbols(struct image *image)
{
	struct symbols symbols = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	int err = 0;

	while (!err && (section = image__next_section(image, section, &header))) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			err = read_table(image, section, &header, &symbols);
		image->has_symtab |= header.sh_type == SHT_SYMTAB;
	}
	if (!err && symbols.count) {
		qsort(symbols.all, symbols.count, sizeof(*symbols.all), compare_symbols);
		merge_aliases(image, &symbols);
	}
	free(symbols.all);
	return err;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return compare(a->address, b->address);
}

void image__add_unnamed(struct image *image, const u64 *addresses, size_t count)
{
	size_t kept = 0;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		struct function *function = array_append(image->functions, image->nr_functions);

		function->thumb = image->machine == EM_ARM && (addresses[i] & 1);
		function->address = addresses[i] - function->thumb;
		function->unnamed = true;
		function->name = image__keep_string(image, str_format("%s+0x%llx",
								      basename(image->path),
								      function->address));
	}
	qsort(image->functions, image->nr_functions, sizeof(*image->functions), compare_functions);

	/* A table may list an address twice, as when the linker folds identical code. */
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (!kept || image->functions[i].address != image->functions[kept - 1].address)
			image->functions[kept++] = image->functions[i];
	}
	image->nr_functions = kept;
}
