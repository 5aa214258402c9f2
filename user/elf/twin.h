/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the symbols of a file that a trace names. The file that ran need not be at hand. */
#ifndef ELF_TWIN_H
#define ELF_TWIN_H

#include "elf/build.h"

/*
 * Looks under @sysroot, which may be NULL, and asks debuginfod. Sets @twin to NULL if there are no
 * symbols, and returns -ESTALE, reported, if there are only those of another build.
 * A twin that is only a debug file has no code.
 */
int image__open_twin(const char *path, const struct build *build, const char *sysroot,
		     struct image **twin);

#endif
