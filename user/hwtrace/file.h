/* SPDX-License-Identifier: GPL-2.0 */
/* Regular files, for the inputs. Every error is reported. */
#ifndef HWTRACE_FILE_H
#define HWTRACE_FILE_H

#include "util/base.h"

struct mapped_file {
	const u8 *bytes;
	size_t size;
};

/* Returns a descriptor. A pipe or a device could block for ever, so it is refused. */
int open_regular_file(const char *path, u64 *size);

int mapped_file__open(struct mapped_file *file, const char *path);
void mapped_file__close(struct mapped_file *file);

#endif
