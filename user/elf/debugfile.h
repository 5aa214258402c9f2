/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the file that has the symbols of a stripped one, which need not be on this machine. */
#ifndef ELF_DEBUGFILE_H
#define ELF_DEBUGFILE_H

#include "elf/build.h"

struct stripped_file {
	const char *path;
	struct build build;
	const char *link;	/* its .gnu_debuglink, or NULL */
	u32 link_crc;
};

/* The caller frees, ends and closes these. */
struct debug_file {
	char *path;
	Elf *elf;		/* NULL if there is none */
	int fd;
};

/* @folder is that of @file on its own machine. -ESTALE, reported, for one of another build. */
int debug_file__find(const struct stripped_file *file, const char *folder, const char *sysroot,
		     struct debug_file *found);

/* Takes over @fd, whose symbols are known to be those of @image. */
void image__adopt_symbols(struct image *image, const char *path, int fd);

#endif
