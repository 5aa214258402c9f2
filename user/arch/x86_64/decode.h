/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the x86-64 sled decoder share. */
#ifndef ARCH_X86_64_DECODE_H
#define ARCH_X86_64_DECODE_H

#include "arch/prologue.h"
#include "arch/x86_64/flow.h"

#define X86_64_DWARF_RBP	6
#define X86_64_DWARF_RSP	7
#define X86_64_ENDBR64		0xfa1e0ff3

#endif
