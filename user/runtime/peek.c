// SPDX-License-Identifier: GPL-2.0
/*
 * Reads memory that the program may have got wrong. No check before a load would do, since another
 * thread can unmap the page in between. So the kernel copies it, with the mapping held. It refuses
 * a device's registers, and answers with an error where a load would raise a signal.
 */
#include <linux/mman.h>

#include "runtime/fetch.h"

/* -EINVAL also comes from a module of an earlier release. */
static long ask_module(const struct runtime *rt, void *to, unsigned long from, size_t size)
{
	if (READ_ONCE(rt->gate->doorbell) != DOORBELL_MODULE)
		return -EINVAL;
	return machine_syscall6(__NR_msync, (long)rt->area + SLEDTRACE_PEEK_OFFSET, 1, MS_SYNC,
				(long)to, (long)from, (long)size);
}

/* By the thread's ID, since the first thread of the process may have ended. */
static long ask_kernel(const struct lane *lane, void *to, unsigned long from, size_t size)
{
	unsigned long local[2], remote[2];

	local[0] = (unsigned long)to;
	local[1] = size;
	remote[0] = from;
	remote[1] = size;
	return machine_syscall6(__NR_process_vm_readv, lane->tid, (long)local, 1, (long)remote, 1,
				0);
}

size_t peek(const struct runtime *rt, const struct lane *lane, void *to, unsigned long from,
	    size_t size)
{
	long copied = ask_module(rt, to, from, size);

	if (copied == -EINVAL && !is_denied(rt, DENIED_PEEK))
		copied = ask_kernel(lane, to, from, size);
	return copied > 0 ? min((size_t)copied, size) : 0;
}
