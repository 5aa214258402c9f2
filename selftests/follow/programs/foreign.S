/* SPDX-License-Identifier: GPL-2.0 */
/* An i386 program that execs its arguments. */
	.globl	_start
_start:
	mov	(%esp), %eax
	lea	8(%esp, %eax, 4), %edx
	lea	8(%esp), %ecx
	mov	(%ecx), %ebx
	mov	$11, %eax		/* execve */
	int	$0x80
	hlt
	.section .note.GNU-stack, "", @progbits
