/* SPDX-License-Identifier: GPL-2.0 */
/* The places where the debug information of a file may lie, as gdb and build systems have them. */
#ifndef ELF_DEBUGPLACES_H
#define ELF_DEBUGPLACES_H

#include <libelf.h>

#include "util/base.h"

struct debug_candidate {
	const char *path;
	Elf *elf;		/* NULL if the file is not ELF */
	int fd;
	bool namesake;		/* only named like the file: nothing says that it is of that build */
};

struct debug_places {
	const char *folder;	/* of the file on its own machine: empty, or with a last slash */
	const char *name;	/* of the file */
	const char *build_id;	/* in hexadecimal, or empty */
	/* Gets each file that exists. True ends the search, and takes over its ELF and descriptor. */
	bool (*accept)(struct debug_places *places, const struct debug_candidate *candidate);
};

/* Each looks under @root, which is empty for this machine's own files. */
bool debug_places__by_build_id(struct debug_places *places, const char *root);
bool debug_places__by_link(struct debug_places *places, const char *root, const char *link);
bool debug_places__by_copy(struct debug_places *places, const char *root);

/* Offers every file right in @root, whatever its name. */
bool debug_places__by_contents(struct debug_places *places, const char *root);

/* Offers the one at @path, which it takes over, and which may be NULL. */
bool debug_places__at(struct debug_places *places, char *path);

#endif
