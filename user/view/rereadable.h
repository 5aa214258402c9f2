/* SPDX-License-Identifier: GPL-2.0 */
/* For a view that reads its trace more than once. */
#ifndef VIEW_REREADABLE_H
#define VIEW_REREADABLE_H

#include "trace/reader.h"

/* Copies a pipe to an unnamed file, which becomes standard input. @path is then "-". */
int make_rereadable(const char **path);

/* As trace_reader__open(), for such a @path. One reader at a time may be open. */
int rereadable__open(const char *path, struct trace_reader **reader);

#endif
