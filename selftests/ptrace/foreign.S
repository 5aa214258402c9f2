/* SPDX-License-Identifier: GPL-2.0 */
/* An i386 program that pauses for ever. */
	.global	_start
_start:
	mov	$29, %eax
	int	$0x80
	jmp	_start
