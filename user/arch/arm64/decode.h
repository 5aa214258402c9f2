/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the arm64 sled decoder share. */
#ifndef ARCH_ARM64_DECODE_H
#define ARCH_ARM64_DECODE_H

#include "arch/arm64/flow.h"
#include "arch/prologue.h"

#define ARM64_FP	29
#define ARM64_SP	31

#endif
