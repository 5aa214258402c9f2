/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines of a trace's functions. */
#ifndef VIEW_SOURCES_H
#define VIEW_SOURCES_H

#include "trace/trace.h"

/* Sets the file and line of each function that was called, where they can be found. */
int trace__find_sources(struct trace *trace, const char *sysroot);

#endif
