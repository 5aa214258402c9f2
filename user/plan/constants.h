/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that a hook may read without asking the kernel, which takes twenty times as long. */
#ifndef PLAN_CONSTANTS_H
#define PLAN_CONSTANTS_H

#include "abi/layout.h"
#include "proc/process.h"

/* Whether no object from @first on has the means to unmap or protect the program's constants. */
bool process__leaves_constants(const struct process *process, size_t first);

/* The program's code and string literals, if that holds; else an empty span. */
struct span process__constants(const struct process *process);

#endif
