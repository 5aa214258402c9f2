/* SPDX-License-Identifier: GPL-2.0 */
/* Where the symbols of a stripped file can come from. */
#ifndef ELF_SOURCES_H
#define ELF_SOURCES_H

#include "elf/hooklist.h"

/* Each may be NULL. */
struct symbol_sources {
	const char *sysroot;
	struct hook_list *hook_list;
	struct image_cache *cache;	/* of images that have had both applied */
};

/* Comes before image__find_sleds(). Returns -ESTALE, reported, for a source of another build. */
int image__add_sources(struct image *image, const struct symbol_sources *sources);

#endif
