// SPDX-License-Identifier: GPL-2.0
/* How Nios II code makes system calls; see arch/syscalls.h. */
#include "arch/nios2/parts.h"
#include "arch/syscalls.h"

const struct syscall_decoder nios2_syscall_decoder = {
	.encodings = { { { 0x3a, 0x68, 0x3b, 0x00 }, 4, 4, false } },
	.number = 2,
	.result = 2,
	.first_argument = 4,
	.second_argument = 5,
	.third_argument = 6,
	.scan_far = nios2_scan_branches,
};
