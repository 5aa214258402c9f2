/* SPDX-License-Identifier: GPL-2.0 */
/* The PC's end of the link; link.h has the whole picture. */
#ifndef REMOTE_CLIENT_H
#define REMOTE_CLIENT_H

#include "remote/answers.h"

struct client_options {
	const char *host;
	const char *version;		/* that the board's tool must have */
	const char *const *words;	/* its command line, from the subcommand on */
	const char *output;		/* for a trace; NULL if it prints text */
	u64 patience_ns;
	struct pc_files files;
};

/* Returns the exit status of the board's tool, or an error that has been reported. */
int client__run(const struct client_options *options);

#endif
