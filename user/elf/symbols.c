// SPDX-License-Identifier: GPL-2.0
/* Turns the symbol tables into one function per address. */
#include <stdint.h>

#include "elf/clones.h"
#include "elf/file.h"
#include "elf/machine.h"
#include "util/alloc.h"
#include "util/demangle.h"

struct symbols {
	struct symbol *all;
	size_t count;
	u32 nr_units;
	bool linker_folds;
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

static void add_symbol(const struct image *image, struct symbols *symbols, struct symbol symbol)
{
	const struct map_entry *implementation =
		symbol.ifunc ? map__find(&image->file->implementations, symbol.address) : NULL;
	struct code code;

	if (implementation) {
		symbol.address = implementation->number;
		symbol.size = 0;
		symbol.ifunc = false;
	}
	symbol.thumb = image__thumb_bit(image, symbol.address);
	symbol.address -= symbol.thumb;
	code = image__code(image, symbol.address, symbol.thumb);
	if (image->file->only_symbols)
		code.size = SIZE_MAX;
	symbol.size = min(symbol.size, (u64)code.size);
	if (code.size)
		*array_append(symbols->all, symbols->count) = symbol;
}

/* GNU ld cannot fold functions, and the others sign their work. */
static bool linker_may_fold(const struct image *image)
{
	size_t size;
	const u8 *comment = image__section(image, ".comment", &size);

	return (comment && (memmem(comment, size, "LLD", strlen("LLD")) ||
			    memmem(comment, size, "mold ", strlen("mold ")))) ||
	       image__section(image, ".note.gnu.gold-version", &size);
}

/*
 * Nothing marks a symbol as an alias. But the compiler itself folds only what is static or C++,
 * and a C library's private aliases have reserved names.
 */
static bool is_rival(const struct symbols *symbols, const GElf_Sym *symbol, const char *name, u32 unit)
{
	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC)
		return false;
	if (may_be_mangled(name))
		return true;
	return symbols->linker_folds || (unit && !symbol__is_reserved(name));
}

/* A source file's local symbols follow its name. Those that the linker has made local follow none. */
static u32 unit_after(struct symbols *symbols, const GElf_Sym *file)
{
	return file->st_name ? ++symbols->nr_units : 0;
}

static int read_table(struct image *image, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
		      struct symbols *symbols)
{
	Elf_Data *data = elf_getdata(section, NULL);
	u32 unit = ++symbols->nr_units;
	GElf_Sym symbol;

	if (!data)
		return image__damaged(image, "its symbol table cannot be read");
	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		bool is_private = GELF_ST_BIND(symbol.st_info) == STB_LOCAL &&
				  GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
		const char *name;

		if (type == STT_FILE)
			unit = unit_after(symbols, &symbol);
		if (symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
			continue;
		name = elf_strptr(elf, header->sh_link, symbol.st_name);
		if (!name)
			return image__damaged(image, "a symbol's name is outside its string table");
		if (*name)
			add_symbol(image, symbols, (struct symbol){
				.name = without_version(image, name),
				.address = symbol.st_value,
				.size = symbol.st_size,
				.ifunc = type == STT_GNU_IFUNC,
				.local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
				.is_rival = is_rival(symbols, &symbol, name, is_private ? unit : 0),
				.unit = is_private ? unit : 0,
			});
	}
	return 0;
}

static int read_tables(struct image *image, Elf *elf, struct symbols *symbols)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	int err = 0;

	while (!err && (section = next_section(elf, section, &header))) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			err = read_table(image, elf, section, &header, symbols);
		/* Nothing says that MiniDebugInfo names every function. */
		image->has_symtab |= header.sh_type == SHT_SYMTAB && elf != image->file->mini;
	}
	return err;
}

static void add_go_symbols(const struct image *image, struct symbols *symbols)
{
	size_t count;
	struct symbol *all = image__go_symbols(image, &count);

	for (size_t i = 0; i < count; i++)
		add_symbol(image, symbols, all[i]);
	free(all);
}

static void merge_aliases(struct image *image, const struct symbols *symbols)
{
	const char **next_name = zalloc(symbols->count, 2 * sizeof(*next_name));
	const char **next_rival = next_name + symbols->count;
	struct function *function = NULL;

	image->file->names = next_name;
	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];

		if (!function || function->address != symbol->address) {
			function = array_append(image->functions, image->nr_functions);
			function->name = symbol->name;
			function->aliases = next_name;
			function->rivals = next_rival;
			function->unit = symbol->unit;
			function->address = symbol->address;
			function->thumb = symbol->thumb;
		} else if (strcmp(symbol->name, symbol[-1].name) != 0) {
			*next_name++ = symbol->name;
			function->nr_aliases++;
		}
		if (symbol->is_rival && (!function->nr_rivals || strcmp(symbol->name, next_rival[-1]) != 0)) {
			*next_rival++ = symbol->name;
			function->nr_rivals++;
		}
		if (!symbol->unit)
			function->unit = 0;
		function->listed_doubts |= symbol->doubts;
		function->size = max(function->size, symbol->size);
		function->ifunc |= symbol->ifunc;
		function->listed |= symbol->listed;
		function->listed_entry_only |= symbol->entry_only;
	}
}

void image__forget_functions(struct image *image)
{
	struct image_file *file = image->file;

	if (file->analysis)
		file->analysis->forget_functions(image);
	free(image->functions);
	free(file->names);
	image->functions = NULL;
	image->nr_functions = 0;
	file->names = NULL;
}

int image__read_symbols(struct image *image)
{
	struct image_file *file = image->file;
	struct symbols symbols = { .linker_folds = linker_may_fold(image) };
	int err;

	image__forget_functions(image);
	err = read_tables(image, file->elf, &symbols) ?: read_tables(image, file->debug, &symbols);
	if (!err && !image->has_symtab) {
		err = read_tables(image, image__mini_debug_info(image), &symbols);
		add_go_symbols(image, &symbols);
	}
	for (size_t i = 0; i < file->nr_listed; i++)
		add_symbol(image, &symbols, file->listed[i]);
	if (!err && symbols.count) {
		qsort(symbols.all, symbols.count, sizeof(*symbols.all), compare_symbols);
		merge_aliases(image, &symbols);
	}
	free(symbols.all);
	return err;
}

static void visit_tables(Elf *elf, u32 types, symbol_visitor visit, void *context)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while ((section = next_section(elf, section, &header))) {
		Elf_Data *data = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ?
				 elf_getdata(section, NULL) : NULL;

		for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
			const char *name = types & BIT(GELF_ST_TYPE(symbol.st_info)) ?
					   elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;

			if (name)
				visit(&symbol, name, context);
		}
	}
}

void image__visit_symbols(const struct image *image, u32 types, symbol_visitor visit, void *context)
{
	visit_tables(image->file->elf, types, visit, context);
	visit_tables(image->file->debug, types, visit, context);
}

struct label_visit {
	void (*visit)(u64 address, void *context);
	void *context;
};

/* Mapping symbols start with a dollar, and only say what kind of bytes follow. */
static void visit_label(const GElf_Sym *symbol, const char *name, void *context)
{
	const struct label_visit *labels = context;

	if (*name != '$' && symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS)
		labels->visit(symbol->st_value, labels->context);
}

void image__visit_labels(const struct image *image, void (*visit)(u64 address, void *context),
			 void *context)
{
	visit_tables(image->file->debug ?: image->file->elf, BIT(STT_NOTYPE) | BIT(STT_OBJECT),
		     visit_label, &(struct label_visit){ visit, context });
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return compare(a->address, b->address);
}

void image__name_unnamed(struct image *image, struct function *function)
{
	function->name = image__keep_string(image, str_format("%s+0x%llx", basename(image->path),
							      function->address));
}

void image__add_functions(struct image *image, const struct function *functions, size_t count)
{
	size_t kept = 0;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		struct function *function = array_append(image->functions, image->nr_functions);

		*function = functions[i];
		function->unnamed = true;
		image__name_unnamed(image, function);
	}
	qsort(image->functions, image->nr_functions, sizeof(*image->functions), compare_functions);

	/* A table may list an address twice, as when the linker folds identical code. */
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (!kept || image->functions[i].address != image->functions[kept - 1].address)
			image->functions[kept++] = image->functions[i];
	}
	image->nr_functions = kept;
}

void image__add_unnamed(struct image *image, const u64 *addresses, size_t count)
{
	struct function *functions = zalloc(count, sizeof(*functions));

	for (size_t i = 0; i < count; i++) {
		functions[i].thumb = image__thumb_bit(image, addresses[i]);
		functions[i].address = addresses[i] - functions[i].thumb;
	}
	image__add_functions(image, functions, count);
	free(functions);
}
