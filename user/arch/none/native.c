// SPDX-License-Identifier: GPL-2.0
/* For hosts that only read traces and ELF files. */
#include <elf.h>

#include "arch/native.h"

const struct native native = {
	.machine = EM_NONE,
};
