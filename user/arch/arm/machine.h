/* SPDX-License-Identifier: GPL-2.0 */
/* What the runtime needs of a 32-bit ARM processor. Assembly includes this too. */
#ifndef ARCH_ARM_MACHINE_H
#define ARCH_ARM_MACHINE_H

/* What a stub pushes and a pad pops: r0-r8, ip and lr. */
#define SAVED_REGISTERS		0x51ff
#define SAVED_BYTES		44

#define PAD_SHIFT		4
#define PAD_SIZE		(1 << PAD_SHIFT)
#define PAD_RETURN		8
#define RETURN_SHIFT		1

/* The stack pointer's DWARF number, where libunwind8 finds pads by a link register. */
#define LINKED_DWARF_SP		13

/* The C library's thread block ends where the thread pointer points. */
#define THREAD_BLOCK_START	(-4)
#define THREAD_BLOCK_STEP	(-4)

/* How far into hook_watch a stub goes that has set r1-r3 itself. */
#define WATCH_FRAMED		12

/* Where hook_watch has a system call's number, in words from the arguments. */
#define WATCHED_NUMBER		7	/* r7 */

/* New code cannot run until this system call has flushed the caches. */
#define FLUSH_SYSCALL		__ARM_NR_cacheflush

/*
 * mcr p15, 0, r0, c7, c10, 5. Later cores deprecate it and an arm64 kernel may
 * trap it, so the tracer rewrites each one to "dmb ish" there.
 */
#define ARMV6_BARRIER		0xee070fba

/* mrrc p15, 1, r2, r3, c14 */
#define ARM_READ_COUNTER	0xec532f1e

/* With any other CLOCK_SOURCE_*, every event goes to the C code. */
#define trampolines_read_clock(clock) true

#if !defined(__ASSEMBLER__) && defined(__arm__)

#include <asm/unistd.h>

#include "util/base.h"

static inline void machine_barrier(void)
{
	asm volatile(".inst %c0" : : "i" (ARMV6_BARRIER) : "memory");
}

static inline unsigned long machine_thread_pointer(void)
{
	unsigned long value;

	asm volatile("mrc p15, 0, %0, c13, c0, 3" : "=r" (value));
	return value;
}

/* CNTVCT. Only where the tracer has found that user space may read it. */
static inline u64 machine_counter(void)
{
	u64 value;

	asm volatile("mrrc p15, 1, %Q0, %R0, c14" : "=r" (value));
	return value;
}

/* Fully ordered. */
static inline bool machine_cas(void *word, unsigned long old, unsigned long new)
{
	unsigned long found, failed;

	machine_barrier();
	asm volatile("1:	ldrex	%0, [%2]\n"
		     "	mov	%1, #0\n"
		     "	teq	%0, %3\n"
		     "	strexeq	%1, %4, [%2]\n"
		     "	teq	%1, #0\n"
		     "	bne	1b\n"
		     : "=&r" (found), "=&r" (failed) : "r" (word), "r" (old), "r" (new)
		     : "cc", "memory");
	machine_barrier();
	return found == old;
}

/* Only for ARM code, where r7 is never the frame pointer. */
static inline long machine_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r0 asm("r0") = a, r1 asm("r1") = b, r2 asm("r2") = c;
	register long r3 asm("r3") = d, r4 asm("r4") = e, r5 asm("r5") = f;
	register long r7 asm("r7") = number;

	asm volatile("svc #0"
		     : "+r" (r0)
		     : "r" (r7), "r" (r1), "r" (r2), "r" (r3), "r" (r4), "r" (r5)
		     : "memory");
	return r0;
}

#define machine_syscall(number, a, b, c)	machine_syscall6(number, a, b, c, 0, 0, 0)
#define machine_syscall4(number, a, b, c, d)	machine_syscall6(number, a, b, c, d, 0, 0)
#define machine_syscall5(number, a, b, c, d, e)	machine_syscall6(number, a, b, c, d, e, 0)
#define machine_mmap(hint, size, prot, flags) \
	((void *)machine_syscall6(__NR_mmap2, hint, size, prot, flags, -1, 0))

/* vmov r0, sN. The tracer asks for it only in a program that passes values there. */
#define machine_float_register(n) ({						\
	register unsigned long r0 asm("r0");					\
										\
	asm volatile(".inst %c1" : "=r" (r0)					\
		     : "i" (0xee100a10 | (n) / 2 << 16 | (n) % 2 << 7));	\
	r0;									\
})

#endif /* __ASSEMBLER__ */
#endif
