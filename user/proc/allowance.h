/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROC_ALLOWANCE_H
#define PROC_ALLOWANCE_H

#include "util/base.h"

/*
 * The bytes that this process may take for a buffer without starving others: an eighth of the
 * machine's memory, of its cgroup's limit or of its own limits, and half of what is available.
 */
u64 memory_allowance(void);

#endif
