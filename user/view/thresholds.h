/* SPDX-License-Identifier: GPL-2.0 */
/* report --fail-if: limits on the figures of a trace, or on their growth since an older one. */
#ifndef VIEW_THRESHOLDS_H
#define VIEW_THRESHOLDS_H

#include "util/json.h"
#include "view/tallies.h"

struct thresholds {
	struct threshold *all;
	size_t count;
	struct threshold_finding *findings;	/* what has not passed */
	size_t nr_findings;
};

/* Adds @text, which must last. Returns NULL, or its mistake and the way out. */
const char *thresholds__add(struct thresholds *thresholds, const char *text, bool has_old);
void thresholds__free(struct thresholds *thresholds);

/* For &tallies.wants. */
bool thresholds__name(const void *thresholds, struct traced_function *function);

/* @old may be NULL. Reports a pattern that leaves nothing to judge. */
int thresholds__judge(struct thresholds *thresholds, const struct tallies *old,
		      const struct tallies *new);

/* Both are for while the traces last. The messages follow what is on standard output. */
void thresholds__print_json(const struct thresholds *thresholds, struct json *json);
void thresholds__tell(const struct thresholds *thresholds);

bool thresholds__have_failed(const struct thresholds *thresholds);

#endif
