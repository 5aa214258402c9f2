/* SPDX-License-Identifier: GPL-2.0 */
/* Where a calling convention puts arguments and results of given types. */
#ifndef SOURCE_CONVENTION_H
#define SOURCE_CONVENTION_H

#include "arch/calling.h"
#include "source/signature.h"

/* Whether floats have registers of their own, for this function. */
bool convention__has_floats(const struct image *image, const struct signature *signature);

/* Sets the places. Returns how many arguments have one: none can past one of an unknown kind. */
size_t convention__place(const struct image *image, struct signature *signature);

/* For the register with the DWARF @number; SOURCE_NONE unless arguments are passed in it. */
u8 convention__source_of(const struct calling *calling, int number);

#endif
