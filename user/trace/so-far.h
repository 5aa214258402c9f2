/* SPDX-License-Identifier: GPL-2.0 */
/* For a view that shows its figures while the trace is still being read. */
#ifndef TRACE_SO_FAR_H
#define TRACE_SO_FAR_H

#include "trace/trace.h"

/*
 * Between two chunks: shows the visitor's leave() each open call as if the trace ended here. The
 * calls stay open, so the visitor will see them again.
 */
void trace__leave_so_far(const struct trace *trace);

#endif
