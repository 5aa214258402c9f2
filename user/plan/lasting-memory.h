/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that a hook may read without asking the kernel, which takes far longer. */
#ifndef PLAN_LASTING_MEMORY_H
#define PLAN_LASTING_MEMORY_H

#include "abi/selection.h"
#include "proc/process.h"

/* Whether some object from @first on has the means to unmap or to protect memory. */
bool process__may_remap(const struct process *process, size_t first);

/*
 * Finds up to MAX_LASTING_SPANS: the program's own segments and its first stack. Returns how
 * many.
 */
size_t process__lasting_memory(const struct process *process, struct span *spans);

#endif
