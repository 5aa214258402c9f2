/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The DWARF of one file, with all that it refers to: the file that dwz has made it share with
 * others, and the .dwo or .dwp files of split DWARF. Any of these may be compressed with zstd.
 */
#ifndef SOURCE_DWARF_FILE_H
#define SOURCE_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "elf/image.h"

struct dwarf_file;

/*
 * NULL if @elf has no DWARF. It lies at @path, and is of the program or library at @owner.
 * @sysroot may be NULL. All must outlast the result.
 */
struct dwarf_file *dwarf_file__open(Elf *elf, const char *path, const char *owner,
				    const char *sysroot);
struct dwarf_file *dwarf_file__open_image(const struct image *image);
void dwarf_file__close(struct dwarf_file *file);

/* Of the file itself, whose units may be only skeletons. */
Dwarf *dwarf_file__dwarf(const struct dwarf_file *file);

/* Replaces a skeleton by its unit. If that cannot be found, says so once, and returns false. */
bool dwarf_file__complete(struct dwarf_file *file, Dwarf_Die *unit);

/* dwarf_formref_die(), which also finds a type that a .dwp file keeps with another unit. */
Dwarf_Die *dwarf_file__follow(struct dwarf_file *file, Dwarf_Attribute *reference, Dwarf_Die *die);

#endif
