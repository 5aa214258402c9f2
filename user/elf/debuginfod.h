/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the servers that DEBUGINFOD_URLS names for debug files. */
#ifndef ELF_DEBUGINFOD_H
#define ELF_DEBUGINFOD_H

#include "util/base.h"

bool debuginfod__is_wanted(void);

/*
 * The path of the copy in the cache, to be freed; or NULL. @build_id is in hexadecimal.
 * The first gets the symbols and the DWARF, and the second the code.
 */
char *debuginfod__debug_file(const char *build_id);
char *debuginfod__executable(const char *build_id);

#endif
