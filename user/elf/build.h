/* SPDX-License-Identifier: GPL-2.0 */
/* Tells whether two files are of one build, though either may be stripped. */
#ifndef ELF_BUILD_H
#define ELF_BUILD_H

#include <libelf.h>

#include "elf/image.h"

struct build {
	const u8 *id;
	size_t id_size;
	u64 checksum;		/* counts only if there is no ID; 0 if that is unknown too */
};

/* This reads all the code of a file that has no build ID, the first time. */
struct build image__build(const struct image *image);

/* Of what is loaded read-only. It is the same however the file is stripped, and 0 with no code. */
u64 elf__checksum(Elf *elf);

bool build__matches(const struct build *build, Elf *elf);

#endif
