/* SPDX-License-Identifier: GPL-2.0 */
/* What each key does. */
#ifndef VIEW_TUI_KEYS_H
#define VIEW_TUI_KEYS_H

#include "view/tui/draw.h"

struct tui_browser {
	struct overview overview;
	struct tui_page *tabs[NR_TABS];
	struct tui_frame frame;
	char search[128];
	bool has_quit;
};

void tui_browser__press(struct tui_browser *browser, int key);

/* Closes the pages that were opened from the current tab. */
void tui_browser__turn_to(struct tui_browser *browser, u32 tab);

#endif
