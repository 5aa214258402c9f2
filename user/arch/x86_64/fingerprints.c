// SPDX-License-Identifier: GPL-2.0
#include "arch/fingerprints.h"

#define BYTES(...)	INSTRUCTIONS(u8, __VA_ARGS__)

const struct fingerprint x86_64_fingerprints[] = {
	/* mov $__NR_vfork, %eax; syscall */
	{ "vfork", .mark = BYTES(0xb8, 58, 0, 0, 0, 0x0f, 0x05) },
	/* The same, then test %rax, %rax; jl */
	{ "clone", .mark = BYTES(0xb8, 56, 0, 0, 0, 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c) },
	/* mov $CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD, %edi */
	{ "_Fork", .mark = BYTES(0xbf, 0x11, 0x00, 0x20, 0x01) },
	/* mov %rbx, (%rdi); mov %rbp, %rax; xor %fs:0x30, %rax */
	{ "__sigsetjmp", .mark = BYTES(0x48, 0x89, 0x1f, 0x48, 0x89, 0xe8,
				       0x64, 0x48, 0x33, 0x04, 0x25, 0x30) },
	/* lea 0x128(%rdi), %rdx; lea 0x128(%rsi), %rsi: the signal masks of both contexts */
	{ "swapcontext", .mark = BYTES(0x48, 0x8d, 0x97, 0x28, 0x01, 0, 0, 0x48, 0x8d, 0xb6, 0x28, 0x01) },
	/* mov $__NR_prctl, %eax; syscall */
	{ "prctl", .mark = BYTES(0xb8, 157, 0, 0, 0, 0x0f, 0x05) },
	/* mov %r9, %r8; mov 8(%rsp), %r9; syscall */
	{ "syscall", .mark = BYTES(0x4d, 0x89, 0xc8, 0x4c, 0x8b, 0x4c, 0x24, 0x08, 0x0f, 0x05) },
	{}
};
