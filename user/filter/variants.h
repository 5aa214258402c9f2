/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On 32 bits, glibc's headers turn a call of open() into one of open64(), if the program is built
 * for large files. Nearly all are, so the plain name has to stand for such a variant too.
 */
#ifndef FILTER_VARIANTS_H
#define FILTER_VARIANTS_H

#include "elf/image.h"

/* What the source calls it, if that is a variant; else NULL. The second asks of all its names. */
const char *symbol__plain_name(const char *symbol);
const char *function__plain_name(const struct function *function);

#endif
