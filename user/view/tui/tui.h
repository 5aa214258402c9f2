/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal browser. */
#ifndef VIEW_TUI_TUI_H
#define VIEW_TUI_TUI_H

#include "view/view.h"

/* Runs until the user quits. Of @options it takes the window, @raw and @sysroot. */
int browse_trace(const char *path, const struct view_options *options);

#endif
