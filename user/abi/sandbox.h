/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread that is about to enter a seccomp filter shows it to the reader first, with a
 * notice. The reader answers if the filter allows what hooks do, and otherwise ends the
 * recording. With no answer, the thread switches the hooks off itself.
 *
 * Until the gate opens there is no reader to ask, so the thread only counts its filter as early.
 * The tracer reads that count, checks the process for the last time, and puts the count in the
 * gate. If another has come in between, the two differ, and hooks do nothing.
 */
#ifndef ABI_SANDBOX_H
#define ABI_SANDBOX_H

#include "abi/doorbell.h"

#define SANDBOX_STRICT	1
/* Not seccomp, but just as deadly: reading the counter is going to fault. */
#define SANDBOX_NO_COUNTER 2
/* Nor these: a child is going to have a hook to finish, and no watch to give it the memory. */
#define SANDBOX_LONE_CHILD 3
/* From the reader: a new library could enter a filter where no watch sees it. */
#define SANDBOX_UNWATCHED 4
/* From a thread: so could the code that it is about to generate. */
#define SANDBOX_NEW_CODE 5
/* No danger yet: a thread asks that &runtime_state.shown_code be read before it can run. */
#define SANDBOX_SHOWN_CODE 6
/* From the reader, in place of that: the code has a call that may enter a filter. */
#define SANDBOX_NEW_SYSCALL 7
/* From a thread: it is about to unmap or protect memory that hooks need. */
#define SANDBOX_EVICTION 8
/* From the reader: it cannot watch a handler that a thread is about to install. */
#define SANDBOX_FAULT_HANDLER 9
/* Not what a stray write is likely to leave. */
#define SANDBOX_ENTERED	0x5ecc0a91

/**
 * struct sandbox - what that thread and the reader tell each other
 * @filter: the address of its struct sock_fprog, or one of the small numbers above; or 0
 * @removing: the reader is taking the hooks out by ptrace, and the thread should wait for that
 * @entered: SANDBOX_ENTERED once a thread has given up waiting; its filter may be in force
 */
struct sandbox {
	unsigned long filter;
	u32 removing;
	u32 entered;
};

/* In the area's spare words, before the bell. */
#define SANDBOX_OFFSET (BELL_OFFSET - 16)

_Static_assert(offsetof(struct sledtrace_area, __pad) <= SANDBOX_OFFSET, "it overlaps a field");

static inline struct sandbox *sandbox_of(struct sledtrace_area *area)
{
	return (struct sandbox *)((char *)area + SANDBOX_OFFSET);
}

static inline bool sandbox_was_entered(struct sledtrace_area *area)
{
	return READ_ONCE(sandbox_of(area)->entered) == SANDBOX_ENTERED;
}

#endif
