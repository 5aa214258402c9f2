/* SPDX-License-Identifier: GPL-2.0 */
/* Which code signs the return addresses that it saves, on this very processor. */
#ifndef PLAN_SIGNING_H
#define PLAN_SIGNING_H

#include "proc/process.h"

bool image__signs_returns(const struct image *image);

/* Whether an object from @first on does. */
bool process__signs_returns(const struct process *process, size_t first);

/* Whether any does or, if it @loads libraries, may yet come. */
bool process__may_sign_returns(const struct process *process, bool loads);

/* PAD_KEY() of each that the function which starts at @address uses; 0 if none starts there. */
u8 image__signing_keys_at(const struct image *image, u64 address);

#endif
