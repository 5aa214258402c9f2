/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the functions that were recorded as addresses, as the reader comes to them. Every view then
 * sees the trace that a recording with symbols would have made.
 */
#ifndef VIEW_NAMING_H
#define VIEW_NAMING_H

#include "trace/trace.h"

struct image;

/* For a trace that is yet to be read. Does nothing with neither a @sysroot nor debuginfod. */
void naming__begin(struct trace *trace, const char *sysroot);

/* The unstripped file of object number @index; NULL if there is none, or if none was asked for. */
const struct image *naming__twin(const struct trace *trace, u32 index);

/*
 * Warns of the files that have stayed nameless. -ESTALE, reported before, if one was of another
 * build.
 */
int naming__end(struct trace *trace);

#endif
