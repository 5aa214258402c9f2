/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the patches that a held thread, or one of its signal frames, may resume inside. */
#ifndef ATTACH_PTRACE_BUSY_H
#define ATTACH_PTRACE_BUSY_H

#include "attach/ptrace/hold.h"
#include "uapi/sledtrace.h"

/* With all threads held: gives those @patches SLEDTRACE_PATCH_BUSY. Errors are unreported. */
int mark_busy_patches(struct hold *hold, struct sledtrace_patch *patches, u32 count);

#endif
