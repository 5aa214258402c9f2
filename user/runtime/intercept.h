/* SPDX-License-Identifier: GPL-2.0 */
/* A hook that may send a call to a wrapper, however its caller has come by the address. */
#ifndef RUNTIME_INTERCEPT_H
#define RUNTIME_INTERCEPT_H

#include "runtime/unwind.h"

/* Called by the trampolines. Returns where the call is to go instead, or 0. */
unsigned long runtime_intercept(const struct runtime *rt, struct entry *entry);

/* unwind.c: whether a lookup with these @arguments is for the tables of our code. */
bool lookup_is_for_us(const struct wrapper *wrapper, const unsigned long *arguments);

/* faults.c: the context of a fault in a moved instruction, if that is what @entry is for. */
void *context_of_moved_fault(const struct guide *guide, const struct entry *entry);

#endif
