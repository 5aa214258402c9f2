/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_ANY_TRACE_H
#define LIB_ANY_TRACE_H

#include "lib/job.h"
#include "view/view.h"

/* view__show() for any input: hardware trace is decoded on the way. */
int show_any_trace(view_fn view, const char *path, const struct view_options *options);

/* The same for browse_trace(). */
int browse_any_trace(const char *path, const struct view_options *options);

/* Puts @window in @options, or refuses it. */
int take_window(struct view_options *options, struct sledtrace_window window);

#endif
