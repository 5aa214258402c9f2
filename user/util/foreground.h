/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child in a process group of its own gets none of the terminal's signals, and is stopped if it
 * asks for a password. These lend it the terminal for that, as a shell would.
 */
#ifndef UTIL_FOREGROUND_H
#define UTIL_FOREGROUND_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether the terminal has stopped @child since the last call. */
bool foreground__is_wanted(pid_t child);

/* A background job is itself stopped here, until it has the terminal to lend. */
void foreground__lend(pid_t child);

/* Does nothing unless @child has it. */
void foreground__take_back(pid_t child);

#endif
