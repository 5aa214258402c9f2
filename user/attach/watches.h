/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks that the runtime needs for itself, to follow children, jumps and sandboxes. */
#ifndef ATTACH_WATCHES_H
#define ATTACH_WATCHES_H

#include "attach/plan.h"

/* Call this once the plan is otherwise final. runtime/watch.c says what a watch does. */
void plan__add_watches(struct plan *plan, bool checks_seccomp);

#endif
