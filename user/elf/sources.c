// SPDX-License-Identifier: GPL-2.0
#include "elf/file.h"
#include "elf/sources.h"

int image__add_sources(struct image *image, const struct symbol_sources *sources)
{
	int err = 0;

	if (sources->sysroot && !image->has_symtab)
		err = image__find_debug_file(image, sources->sysroot);
	if (!err && sources->hook_list)
		err = hook_list__apply(sources->hook_list, image);
	if (!err && (image->file->debug || image->file->nr_listed))
		err = image__read_symbols(image);
	return err;
}
