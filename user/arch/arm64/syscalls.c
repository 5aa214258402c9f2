// SPDX-License-Identifier: GPL-2.0
/* How A64 code makes system calls; see arch/syscalls.h. */
#include "arch/arm64/parts.h"
#include "arch/syscalls.h"

const struct syscall_decoder arm64_syscall_decoder = {
	.encodings = { { { 0x01, 0x00, 0x00, 0xd4 }, 4, 4, false } },
	.number = 8,
	.result = 0,
	.first_argument = 0,
	.second_argument = 1,
	.third_argument = 2,
	.scan_far = arm64_scan_branches,
};
