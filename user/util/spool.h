/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts records of one size into numbered lanes, to be read back lane by
 * lane. What does not fit in a few megabytes goes to an unnamed file in $TMPDIR.
 */
#ifndef UTIL_SPOOL_H
#define UTIL_SPOOL_H

#include "util/base.h"

/* The descriptor of such a file, or an error. The second reports one for a later use of it. */
int create_temporary_file(void);
int temporary_file_error(int err);

struct spool;

struct spool *spool__new(size_t record_size);
void spool__free(struct spool *spool);

/* A failure is reported here, once, and returned by the next two. */
void spool__add(struct spool *spool, u32 lane, const void *record);

int spool__error(const struct spool *spool);

/* The next record of @lane, which lasts until the next call, or NULL. Add no more after this. */
const void *spool__next(struct spool *spool, u32 lane);

/* Forgets the records of @lane. */
void spool__empty(struct spool *spool, u32 lane);

/* Calls @visit with each record of @lane, in order. */
int spool__read(struct spool *spool, u32 lane, void (*visit)(void *context, const void *record),
		void *context);

#endif
