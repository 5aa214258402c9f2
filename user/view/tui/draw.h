/* SPDX-License-Identifier: GPL-2.0 */
/* What goes where on the screen. */
#ifndef VIEW_TUI_DRAW_H
#define VIEW_TUI_DRAW_H

#include "view/tui/page.h"

#define NR_TABS	4

struct tui_frame {
	struct tui_page *page;
	struct tui_page *const *tabs;
	const char *search;	/* while it is being typed */
	const char *message;	/* in place of the keys, or NULL */
	bool is_whole;		/* something else may have written to the terminal */
};

void draw_frame(const struct tui_frame *frame);

/* How many rows of @page fit. */
u32 rows_that_fit(const struct tui_page *page);

#endif
