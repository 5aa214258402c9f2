/* SPDX-License-Identifier: GPL-2.0 */
/* Sites for the function that a loader calls only so that a debugger can stop there. */
#ifndef SITES_NOTIFIER_H
#define SITES_NOTIFIER_H

#include "sites/sites.h"

#define LOADER_NOTIFIER "_dl_debug_state"

/* At the entry of @notifier, for a hook that takes its place. False if no branch fits. */
bool image__notifier_site(const struct image *image, const struct function *notifier,
			  struct site *site);

/* In the place of each call that @caller makes of it, to be freed. Sets @count. */
struct site *image__notifier_calls(const struct image *image, const struct function *notifier,
				   const struct function *caller, size_t *count);

bool image__only_returns(const struct image *image, u64 address, bool thumb);

/* debug-state.c: describes that of a static glibc which has no symbols. False if it cannot be told. */
bool image__find_notifier(struct image *image, struct function *notifier);

#endif
