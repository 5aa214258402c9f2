/* SPDX-License-Identifier: GPL-2.0 */
/* The builds of sledtrace that the PC has for boards. */
#ifndef REMOTE_TOOLS_H
#define REMOTE_TOOLS_H

#include "arch/arch.h"

/* A zeroed one is closed. */
struct board_tool {
	char *path;
	const u8 *data;
	size_t size;
	bool is_static;
};

/* Finds the best one that has the text @version in it, or reports that there is none. */
int board_tool__open(struct board_tool *tool, const struct arch *arch, const char *version);
void board_tool__close(struct board_tool *tool);

#endif
