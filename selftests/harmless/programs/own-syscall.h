/* SPDX-License-Identifier: GPL-2.0 */
/* System calls that no function of the C library sees. */
#ifndef OWN_SYSCALL_H
#define OWN_SYSCALL_H

#include <sched.h>
#include <signal.h>
#include <sys/cdefs.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define JUMP_ON		"jmp 9f\n9: "
#elif defined(__aarch64__) || defined(__arm__)
#define JUMP_ON		"b 9f\n9: "
#else
#define JUMP_ON		"br 9f\n9: "
#endif

/* A branch just before the instruction leaves no room for a watch. */
#ifdef CRAMPED
#define BEFORE JUMP_ON
#else
#define BEFORE ""
#endif

/* Its number is a constant, if the caller's is. */
static __always_inline long own_syscall5(long number, long a, long b, long c, long d, long e)
{
#if defined(__x86_64__)
	register long r10 asm("r10") = d, r8 asm("r8") = e;

	asm volatile(BEFORE "syscall" : "+a" (number) : "D" (a), "S" (b), "d" (c), "r" (r10),
		     "r" (r8)
		     : "rcx", "r11", "memory");
	return number;
#elif defined(__aarch64__)
	register long x0 asm("x0") = a, x1 asm("x1") = b, x2 asm("x2") = c, x3 asm("x3") = d;
	register long x4 asm("x4") = e, x8 asm("x8") = number;

	asm volatile(BEFORE "svc #0" : "+r" (x0) : "r" (x1), "r" (x2), "r" (x3), "r" (x4),
		     "r" (x8) : "memory");
	return x0;
#elif defined(__arm__)
	register long r0 asm("r0") = a, r1 asm("r1") = b, r2 asm("r2") = c, r3 asm("r3") = d;
	register long r4 asm("r4") = e;

	/* r7 may be the frame pointer. */
	asm volatile("mov ip, r7\n mov r7, %5\n" BEFORE "svc #0\n mov r7, ip"
		     : "+r" (r0) : "r" (r1), "r" (r2), "r" (r3), "r" (r4), "r" (number) : "ip", "memory");
	return r0;
#else
	register long r2 asm("r2") = number, r4 asm("r4") = a, r5 asm("r5") = b, r6 asm("r6") = c;
	register long r7 asm("r7") = d, r8 asm("r8") = e;

	asm volatile(BEFORE "trap" : "+r" (r2), "+r" (r7) : "r" (r4), "r" (r5), "r" (r6), "r" (r8) :
		     "memory");
	return r7 ? -r2 : r2;
#endif
}

static __always_inline long own_syscall(long number, long a, long b, long c)
{
	return own_syscall5(number, a, b, c, 0, 0);
}

static __attribute__((__noinline__, __unused__)) long syscall_wrapper(long number, long a, long b, long c)
{
	return own_syscall(number, a, b, c);
}

/* Its number cannot be shown. */
static __always_inline long wrapped_syscall(long number, long a, long b, long c)
{
	asm volatile("" : "+r" (number), "+r" (a), "+r" (b), "+r" (c));
	return syscall_wrapper(number, a, b, c);
}

static __always_inline long own_vfork(void)
{
	return own_syscall(__NR_clone, CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0);
}

#endif
