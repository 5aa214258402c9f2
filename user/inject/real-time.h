/* SPDX-License-Identifier: GPL-2.0 */
#ifndef INJECT_REAL_TIME_H
#define INJECT_REAL_TIME_H

#include "proc/process.h"

/* Whether it has a real-time thread, or its program has the means to make one. */
bool may_run_in_real_time(const struct process *process);

#endif
