/* SPDX-License-Identifier: GPL-2.0 */
/* The file that an export writes. Errors are reported. */
#ifndef VIEW_OUTPUT_H
#define VIEW_OUTPUT_H

#include <stdio.h>

/* "-" is standard output. */
int output__open(const char *path, FILE **out);
int output__close(const char *path, FILE *out);

#endif
