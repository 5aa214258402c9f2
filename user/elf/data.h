/* SPDX-License-Identifier: GPL-2.0 */
/* The variables of an ELF file. Addresses are the file's own. */
#ifndef ELF_DATA_H
#define ELF_DATA_H

#include "elf/image.h"

struct data_symbol {
	const char *name;	/* it lasts as long as the image; NULL if there is no symbol */
	u64 address, size;
};

/* Whether the loader makes writable memory of @address, from the file or from zeros. */
bool image__has_data_at(const struct image *image, u64 address);

/* The variable that @address lies in. This goes through all the symbols. */
struct data_symbol image__data_symbol(const struct image *image, u64 address);

#endif
