/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user's own ssh, in a process group of its own: Ctrl-C must not end it while the end of the
 * trace has yet to come. It has our standard error, and can be lent the terminal.
 */
#ifndef REMOTE_SSH_H
#define REMOTE_SSH_H

#include <sys/types.h>

#include "remote/link.h"

/* Its exit status if there is no ssh, which has been reported. */
#define SSH_NOT_STARTED 113

/* Runs @command on @host, with @link as its standard input and output. Returns its PID. */
pid_t ssh__start(const char *host, const char *command, struct link *link);

/*
 * Closes @link. @is_done: ssh is about to end by itself. Returns its status, as waitpid() has
 * it.
 */
int ssh__end(pid_t ssh, struct link *link, bool is_done);

#endif
