// SPDX-License-Identifier: GPL-2.0
#include "arch/native.h"
#include "record/heap/places.h"
#include "sites/unwind-table.h"
#include "trace/heap.h"
#include "util/alloc.h"
#include "util/search.h"

/* From the entry point to its call of the C library. */
#define MAX_ENTRY_BYTES	128

/* By offsets in the code. */
struct code_symbol {
	u32 start;
	u32 size;
	char *name;
};

struct code_file {
	u32 first_place;
	u32 number;		/* in the catalogue */
	u64 address;		/* in the file, of its first place */
	struct unwind_table *table;
	size_t table_size;
	struct code_symbol *symbols;
	size_t nr_symbols;
};

/* The assembly of an entry point often gives it no size. */
static u64 size_of(const struct image *image, const struct function *function)
{
	bool is_entry = image->has_symtab && function->address == image->entry;

	return function->size ?: is_entry ? MAX_ENTRY_BYTES : 0;
}

static void copy_symbols(struct code_file *file, const struct image *image, struct extent code)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		const struct function *function = &image->functions[i];

		if (!function->unnamed && extent__holds(code, function->address))
			*array_append(file->symbols, file->nr_symbols) = (struct code_symbol){
				function->address - code.address,
				min(size_of(image, function), code.size), str_copy(function->name)
			};
	}
}

static struct code_file *add_file(struct places *places, const struct image *image, u32 number)
{
	struct extent code = image__unwound_extent(image);
	struct code_file *file;

	if (image->machine != native.machine || !code.size ||
	    code.size >= PLACE_TRACED - 1 - places->used)
		return NULL;
	file = array_append(places->files, places->nr_files);
	file->first_place = PLACE_UNKNOWN + 1 + places->used;
	file->number = number;
	file->address = code.address;
	file->table = image__unwind_table(image, file->first_place, &file->table_size);
	copy_symbols(file, image, code);
	places->used += code.size;
	return file;
}

struct loaded_table places__table_of(struct places *places, struct catalogue *catalogue,
				     const struct object *object)
{
	u32 number = catalogue__file_number(catalogue, object);
	const struct code_file *file = NULL;

	for (size_t i = 0; i < places->nr_files && !file; i++)
		file = places->files[i].number == number ? &places->files[i] : NULL;
	file = file ?: add_file(places, object->image, number);
	if (!file)
		return (struct loaded_table){};
	return (struct loaded_table){ file->table, file->table_size, file->address + object->bias };
}

int places__describe(const struct places *places, const struct catalogue *catalogue, u32 place,
		     struct map *told, struct trace_writer *writer)
{
	size_t count = count_up_to(places->files, places->nr_files, first_place, place);
	const struct code_file *file = count ? &places->files[count - 1] : NULL;
	u32 offset = file ? place - file->first_place : 0, object;
	const struct code_symbol *symbol;

	if (!file || offset >= file->table->size ||
	    !catalogue__object_number(catalogue, file->number, &object) ||
	    map__get(told, place)->number++)
		return 0;
	count = count_up_to(file->symbols, file->nr_symbols, start, offset);
	symbol = count ? &file->symbols[count - 1] : NULL;
	return trace_writer__place(writer, place, object, file->address + offset,
				   symbol && offset - symbol->start < symbol->size ? symbol->name :
				   "");
}

void places__free(struct places *places)
{
	for (struct code_file *file = places->files; file < places->files + places->nr_files;
	     file++) {
		while (file->nr_symbols)
			free(file->symbols[--file->nr_symbols].name);
		free(file->symbols);
		free(file->table);
	}
	free(places->files);
}
