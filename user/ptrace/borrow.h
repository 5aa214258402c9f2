/* SPDX-License-Identifier: GPL-2.0 */
/* Makes system calls in a thread of the target. Errors are unreported. */
#ifndef PTRACE_BORROW_H
#define PTRACE_BORROW_H

#include <sys/syscall.h>
#include <sys/uio.h>

#include "ptrace/code-cave.h"
#include "ptrace/tracee.h"

#ifdef __NR_mmap2
#define NR_MMAP __NR_mmap2
#else
#define NR_MMAP __NR_mmap
#endif

struct borrow {
	struct tracee *thread;
	int mem_fd;
	int err;			/* once set, no more calls are made */
	bool entered;
	bool owes_undo;
	unsigned long list;		/* of struct remote_call, on the thread's stack */
	unsigned long routine;
	unsigned int nr_resumed;	/* count_resumed_calls() when it was placed */
	u8 displaced[ROUTINE_BYTES];
	struct iovec fragile;
};

/* Whatever this returns, borrow__end() follows. */
int borrow__begin(struct borrow *borrow, struct tracee *thread, int mem_fd);
int borrow__end(struct borrow *borrow);

/*
 * Yields the call's result or negative errno. If we die, the call may still be
 * made, and none after it: each must leave the target sound.
 */
#define borrow__call(borrow, nr, ...) \
	borrow__run(borrow, &(struct remote_call){ .args = { __VA_ARGS__ }, .number = (nr) })
long borrow__run(struct borrow *borrow, struct remote_call *call);

/* Room on the thread's stack for a few words that a call stores. */
static inline unsigned long borrow__scratch(const struct borrow *borrow)
{
	return borrow->list - sizeof(struct remote_call);
}

/* The thread closes this descriptor when it is given back, or when we die. */
int borrow__create_memfd(struct borrow *borrow);

/* Maps private memory, which the thread likewise unmaps, unless borrow__keep() comes first. */
long borrow__map(struct borrow *borrow, unsigned long address, size_t size, int protection);
int borrow__keep(struct borrow *borrow);

/* Lets @thread go, to make @call as its own. If that returns, the thread goes on as it was. */
int borrow__send_off(struct tracee *thread, int mem_fd, struct remote_call *call);

static inline int call_error(long result)
{
	return (unsigned long)result > -4096UL ? (int)result : 0;
}

bool can_use_memfd(void);

#endif
