/* SPDX-License-Identifier: GPL-2.0 */
/* From a login on the board to a running agent. */
#ifndef REMOTE_BOOTSTRAP_H
#define REMOTE_BOOTSTRAP_H

#include "remote/link.h"
#include "remote/tools.h"

struct bootstrap {
	const char *host;
	const char *version;
	struct board_tool tool;
};

/* For ssh, to be freed. It holds nothing that the user has typed. */
char *bootstrap__command(const struct bootstrap *bootstrap);

/* Answers a frame from the shell. Errors are reported. */
int bootstrap__take(struct bootstrap *bootstrap, struct link *link, const struct link_frame *frame);

#endif
