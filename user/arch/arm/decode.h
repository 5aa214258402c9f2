/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the ARM and Thumb sled decoder share. */
#ifndef ARCH_ARM_DECODE_H
#define ARCH_ARM_DECODE_H

#include "arch/sleds.h"

/* attributes.c */
const char *arm_thumb_problem(const struct image *image);

/* sleds.c */
bool arm_call_target(struct code code, u64 *target);

#endif
