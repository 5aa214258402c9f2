/* SPDX-License-Identifier: GPL-2.0 */
/* What the runtime needs of an x86-64 processor. Assembly includes this too. */
#ifndef ARCH_X86_64_MACHINE_H
#define ARCH_X86_64_MACHINE_H

/* Below the stack pointer, and the program's to use. */
#define RED_ZONE		128

/* How far ahead of its head a ring is fetched. */
#define PREFETCH_BYTES		512

#define PAD_SHIFT		5
#define PAD_SIZE		(1 << PAD_SHIFT)
#define PAD_RETURN		14
#define RETURN_SHIFT		2
#define RETURN_IS_PUSHED	1

/* The stub of a SITE_ENTRY points %rsi at its second half, which has these. */
#define STUB_HOOK		0
#define STUB_CALL		8
#define STUB_UNDIVERTED		12	/* code that leaves the stub as it was entered */
#define STUB_END		26	/* that ends in a jump to where the function goes on */

/* The C library's thread block starts where the thread pointer points. */
#define THREAD_BLOCK_START	0
#define THREAD_BLOCK_STEP	4

/* Where hook_watch has a system call's number, in words from the arguments. */
#define WATCHED_NUMBER		9	/* %rax */
/* Likewise its fourth argument, which a function would have in %rcx. */
#define WATCHED_FOURTH		(-6)	/* %r10 */

/* With any other CLOCK_SOURCE_*, every event goes to the C code. */
#define trampolines_read_clock(clock) ((clock) != CLOCK_SOURCE_DERIVED)

#if !defined(__ASSEMBLER__) && defined(__x86_64__)

#include <asm/prctl.h>
#include <asm/unistd.h>

#include "util/base.h"

/* The processor lets only a load pass an earlier store, which the runtime never minds. */
static inline void machine_barrier(void)
{
	asm volatile("" : : : "memory");
}

/* Only where the tracer has found that it can be trusted. */
static inline u64 machine_counter(void)
{
	return __builtin_ia32_rdtsc();
}

/* Fully ordered, and as wide as *@word. */
#define machine_cas(word, old, new)	__sync_bool_compare_and_swap(word, old, new)

/* Atomic only for this thread's signal handlers. A lock would wait for every store to the ring. */
#define machine_local_cas(word, old, new) ({						\
	unsigned long found_ = (old);							\
	bool done_;									\
											\
	asm volatile("cmpxchg %3, %1" : "=@ccz" (done_), "+m" (*(word)), "+a" (found_)	\
		     : "r" ((unsigned long)(new)) : "memory");				\
	done_;										\
})

/* The reader's CPU has had the ring's lines, and a store that waits for one holds up all others. */
#define machine_prefetch_ring(place) \
	({ asm volatile("prefetchw %c1(%0)" : : "r" (place), "i" (PREFETCH_BYTES)); })

static inline long machine_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 asm("r10") = d, r8 asm("r8") = e, r9 asm("r9") = f;

	asm volatile("syscall"
		     : "+a" (number)
		     : "D" (a), "S" (b), "d" (c), "r" (r10), "r" (r8), "r" (r9)
		     : "rcx", "r11", "cc", "memory");
	return number;
}

#define machine_syscall(number, a, b, c)	machine_syscall6(number, a, b, c, 0, 0, 0)
#define machine_syscall4(number, a, b, c, d)	machine_syscall6(number, a, b, c, d, 0, 0)
#define machine_syscall5(number, a, b, c, d, e)	machine_syscall6(number, a, b, c, d, e, 0)
#define machine_mmap(hint, size, prot, flags) \
	((void *)machine_syscall6(__NR_mmap, hint, size, prot, flags, -1, 0))

/* Not %fs:0, which faults until the program has set up its first thread. */
static inline unsigned long machine_thread_pointer(void)
{
	unsigned long value = 0;
	u32 has_rdfsbase;

	asm("mov has_rdfsbase(%%rip), %0" : "=r" (has_rdfsbase));
	if (has_rdfsbase)
		asm volatile("rdfsbase %0" : "=r" (value));
	else
		machine_syscall(__NR_arch_prctl, ARCH_GET_FS, (long)&value, 0);
	return value;
}

/* Far faster, for when &runtime_state.tid_offset shows that threads have their blocks. */
#define machine_known_thread_pointer() \
	({ unsigned long value_; asm volatile("mov %%fs:0, %0" : "=r" (value_)); value_; })

#define machine_float_register(n) \
	({ unsigned long bits_; asm volatile("movq %%xmm" #n ", %0" : "=r" (bits_)); bits_; })

#endif /* __ASSEMBLER__ */
#endif
