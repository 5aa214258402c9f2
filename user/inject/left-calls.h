/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hook notices a jump that no watch has seen, unless it runs deeper in the stack than the calls
 * that were left. Those would pass for open ones, were it not for what has become of their stack.
 */
#ifndef INJECT_LEFT_CALLS_H
#define INJECT_LEFT_CALLS_H

#include "abi/layout.h"
#include "proc/process.h"

bool has_left_calls(const struct process *process, const struct runtime *runtime, u32 session);

#endif
