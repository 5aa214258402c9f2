/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function's arguments and result are, by its calling convention and by its DWARF. */
#ifndef SOURCE_CALLING_H
#define SOURCE_CALLING_H

#include "source/signature.h"

/* Sets the places in @signature, and adds the DOUBT_* that it has met. No place is a guess. */
void calling__place(const struct image *image, const struct function *function,
		    struct signature *signature);

/* Why types alone do not say where its values are. With no DWARF, little is known of that. */
u32 calling__doubts(struct signatures *signatures, const struct image *image,
		    const struct function *function);

#endif
