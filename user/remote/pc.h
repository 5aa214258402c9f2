/* SPDX-License-Identifier: GPL-2.0 */
/* The PC, as a recorder that the agent has started sees it. Every error is reported. */
#ifndef REMOTE_PC_H
#define REMOTE_PC_H

#include "remote/query.h"
#include "sites/hooklist.h"

/* Looks for the link, and hides it from any command. The second undoes that, before an exec. */
void pc__connect(void);
void pc__pass_on(void);

bool pc__is_connected(void);

/* For one of PC_HAS_*. */
bool pc__has(u32 flag);

/* Gives the stripped @image what the PC's sysroot has for it. */
int pc__add_symbols(struct image *image);

/* Reads the file that the PC calls @name. */
int pc__read_hooks(const char *name, struct hook_list **list);

/* The path of a copy of the PC's tool for @machine, to be freed; or NULL. */
char *pc__fetch_tool(u16 machine);

/* What goes to standard output from now on is the snapshot @number, or for 0 the trace itself. */
int pc__choose_output(u32 number);

#endif
