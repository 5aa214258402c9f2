/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ELF_STARTUP_H
#define ELF_STARTUP_H

#include "elf/image.h"

/* How far above the entry point the code of crtbegin may lie. */
#define MAX_BYTES_TO_CRT 1024

/* crtbegin's frame_dummy(), which may register a static program's frames with libgcc; or 0. */
u64 image__crt_initialiser(const struct image *image);

#endif
