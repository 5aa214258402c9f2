/* SPDX-License-Identifier: GPL-2.0 */
/* What the <elf.h> of musl or uClibc-ng lacks. It is included as util/libc.h is. */
#ifndef ARCH_ELF_NAMES_H
#define ARCH_ELF_NAMES_H

#include <elf.h>

#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE		1032
#endif
#ifndef R_ARM_IRELATIVE
#define R_ARM_IRELATIVE			160
#endif
#ifndef R_X86_64_IRELATIVE
#define R_X86_64_IRELATIVE		37
#endif
#ifndef EF_ARM_ABI_FLOAT_HARD
#define EF_ARM_ABI_FLOAT_HARD		0x400
#endif

#endif
