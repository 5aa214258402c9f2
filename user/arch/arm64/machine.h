/* SPDX-License-Identifier: GPL-2.0 */
/* What the runtime needs of a 64-bit ARM processor. Assembly includes this too. */
#ifndef ARCH_ARM64_MACHINE_H
#define ARCH_ARM64_MACHINE_H

/* A stub's frame. It saves x0, x1, x16 and x30; the rest is for the trampoline. */
#define SAVED_X16		16
#define SAVED_X30		24
#define SAVED_BYTES		96

/* The two instructions with which a stub restores those. */
#define STUB_RESTORE_BYTES	8

/* A framed stub has its enum site_signing above the ENTRY word. */
#define SIGNING_SHIFT		32
#define SIGNING_BIT_A		0
#define SIGNING_BIT_B		1

#define PAD_SHIFT		4
#define PAD_SIZE		(1 << PAD_SHIFT)
#define PAD_RETURN		8
#define RETURN_SHIFT		2

/* The stack pointer's DWARF number, where libunwind8 finds pads by a link register. */
#define LINKED_DWARF_SP		31

/*
 * mov x8, #__NR_rt_sigreturn; svc #0. Defined where libunwind8's quick way gives other
 * addresses.
 */
#define SIGNAL_RETURN_CODE	0xd4000001d2801168ULL

/* The C library's thread block ends where the thread pointer points. */
#define THREAD_BLOCK_START	(-4)
#define THREAD_BLOCK_STEP	(-4)

/* Where hook_watch has a system call's number, in words from the arguments. */
#define WATCHED_NUMBER		18	/* x8 */

/* The tracer rewrites each of these to clear its register, where the extension is missing. */
#define SME_READ_SVCR		0xd53b4249	/* mrs x9, svcr */
#define SVE_READ_LENGTH		0x04bf502a	/* rdvl x10, #1 */

/* A test for 0 costs less here than loading the state to add it. */
#define TABLE_HAS_ADDRESSES	1

/* With any other CLOCK_SOURCE_*, every event goes to the C code. */
#define trampolines_read_clock(clock) ((clock) == CLOCK_SOURCE_COUNTER)

#ifndef __ASSEMBLER__

#include <asm/unistd.h>

#include "util/base.h"

static inline void machine_barrier(void)
{
	asm volatile("dmb ish" : : : "memory");
}

static inline unsigned long machine_thread_pointer(void)
{
	unsigned long value;

	asm volatile("mrs %0, tpidr_el0" : "=r" (value));
	return value;
}

static inline u64 machine_counter(void)
{
	u64 value;

	asm volatile("mrs %0, cntvct_el0" : "=r" (value));
	return value;
}

#define NR_SIGNING_KEYS		2

/* As a prologue at @sp would: key 1 is A, 2 is B, and 0 is none. Older cores sign nothing. */
#define machine_sign(address, sp, key) ({					\
	unsigned long address_ = (address), sp_ = (sp), key_ = (key);		\
	register unsigned long x17 asm("x17") = address_, x16 asm("x16") = sp_;	\
										\
	if (key_ == 1)								\
		asm("hint #8" : "+r" (x17) : "r" (x16));	/* pacia1716 */	\
	else if (key_ == 2)							\
		asm("hint #10" : "+r" (x17) : "r" (x16));	/* pacib1716 */	\
	x17;									\
})

/* xpaclri, which does nothing on a core that signs nothing. */
#define machine_strip_signature(address) ({				\
	register unsigned long x30 asm("x30") = (address);		\
									\
	asm("hint #7" : "+r" (x30));					\
	x30;								\
})

/* Fully ordered, and as wide as what @word points to. */
#define machine_cas(word, old, new)		__sync_bool_compare_and_swap(word, old, new)

/* In syscall.S, since it has to keep the vector registers from the kernel. */
long arm64_syscall(long a, long b, long c, long d, long e, long f, long number);

#define machine_syscall6(number, a, b, c, d, e, f) arm64_syscall(a, b, c, d, e, f, number)
#define machine_syscall(number, a, b, c)	arm64_syscall(a, b, c, 0, 0, 0, number)
#define machine_syscall4(number, a, b, c, d)	arm64_syscall(a, b, c, d, 0, 0, number)
#define machine_syscall5(number, a, b, c, d, e)	arm64_syscall(a, b, c, d, e, 0, number)
#define machine_mmap(hint, size, prot, flags) \
	((void *)arm64_syscall(hint, size, prot, flags, -1, 0, __NR_mmap))

#define machine_float_register(n) \
	({ unsigned long bits_; asm volatile("fmov %0, d" #n : "=r" (bits_)); bits_; })

#endif /* __ASSEMBLER__ */
#endif
