/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that no file holds, such as a JIT compiler's. It can change at any moment, so it gets no
 * watches. Compilers of that kind leave system calls to the C library, and this finds the
 * exceptions.
 */
#ifndef PLAN_GENERATED_H
#define PLAN_GENERATED_H

#include "proc/process.h"

/* False if all of its memory can be run, so that no mapping stands out as code. */
bool process__sets_code_apart(const struct process *process);

/* Whether some generated code can be changed with no call of mprotect(). */
bool process__has_writable_code(const struct process *process);

/* Whether the first megabyte of its generated code has a system call. */
bool process__has_generated_syscall(const struct process *process);

#endif
