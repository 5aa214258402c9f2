/* SPDX-License-Identifier: GPL-2.0 */
/* What the runtime needs of a Nios II processor. Assembly includes this too. */
#ifndef ARCH_NIOS2_MACHINE_H
#define ARCH_NIOS2_MACHINE_H

#include "arch/nios2/linkage.h"

/* The ABI has the thread pointer 0x7000 bytes past the end of the C library's thread block. */
#define THREAD_BLOCK_START	(-0x7000 - 4)
#define THREAD_BLOCK_STEP	(-4)

/* Where hook_watch has a system call's number, in words from the arguments. */
#define WATCHED_NUMBER		(-2)	/* r2 */

/* What kernel/nios2-clock.patch serves, for a supervisor-only instruction with this in r2. */
#define USER_CLOCK_READ		0x7c10
#define USER_CLOCK_RATE		0x7c11

/* A test for 0 costs less here than loading the state to add it. */
#define TABLE_HAS_ADDRESSES	1

/* With any other CLOCK_SOURCE_*, every event goes to the C code. */
#define trampolines_read_clock(clock) true

#if !defined(__ASSEMBLER__) && defined(__nios2__)

#include <asm/unistd.h>

#include "util/base.h"

/* The kernel restarts this routine if it is interrupted. It returns 0 if it has stored. */
#define KUSER_CMPXCHG		0x1004

/* Linux runs on one Nios II processor at most. */
static inline void machine_barrier(void)
{
	asm volatile("" : : : "memory");
}

static inline unsigned long machine_thread_pointer(void)
{
	unsigned long value;

	asm volatile("mov %0, r23" : "=r" (value));
	return value;
}

/* Raises SIGILL on any other kernel. */
static inline u64 machine_ask_clock(unsigned long question)
{
	register unsigned long r2 asm("r2") = question, r3 asm("r3");

	asm volatile("rdctl %1, status" : "+r" (r2), "=r" (r3));
	return (u64)r3 << 32 | r2;
}

static inline u64 machine_counter(void)
{
	return machine_ask_clock(USER_CLOCK_READ);
}

/* The address is hidden from the compiler, whose "call" would not reach it from every segment. */
static inline bool machine_cas(void *word, unsigned long old, unsigned long new)
{
	long (*cmpxchg)(void *word, unsigned long old, unsigned long new);

	asm("movui %0, %1" : "=r" (cmpxchg) : "i" (KUSER_CMPXCHG));
	return !cmpxchg(word, old, new);
}

/* The kernel changes only r2 and r7: a positive errno, and whether it is one. */
static inline long machine_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r2 asm("r2") = number, r4 asm("r4") = a, r5 asm("r5") = b, r6 asm("r6") = c;
	register long r7 asm("r7") = d, r8 asm("r8") = e, r9 asm("r9") = f;

	asm volatile("trap"
		     : "+r" (r2), "+r" (r7)
		     : "r" (r4), "r" (r5), "r" (r6), "r" (r8), "r" (r9)
		     : "memory");
	return r7 ? -r2 : r2;
}

#define machine_syscall(number, a, b, c)	machine_syscall6(number, a, b, c, 0, 0, 0)
#define machine_syscall4(number, a, b, c, d)	machine_syscall6(number, a, b, c, d, 0, 0)
#define machine_syscall5(number, a, b, c, d, e)	machine_syscall6(number, a, b, c, d, e, 0)
#define machine_mmap(hint, size, prot, flags) \
	((void *)machine_syscall6(__NR_mmap2, hint, size, prot, flags, -1, 0))

/* Floats travel in the ordinary registers. */
#define machine_float_register(n) 0

#endif /* __ASSEMBLER__ */
#endif
