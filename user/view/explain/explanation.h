/* SPDX-License-Identifier: GPL-2.0 */
/* All that has been found out about a call, and its two forms. */
#ifndef VIEW_EXPLAIN_EXPLANATION_H
#define VIEW_EXPLAIN_EXPLANATION_H

#include "util/json.h"
#include "view/explain/causes.h"
#include "view/explain/deadlock.h"
#include "view/explain/usual.h"

/* In a long trace, the usual calls may be only those this near. */
#define NEARBY_SECONDS	2

/* If the scene has no call, only @stuck is filled in. */
struct explanation {
	struct scene scene;
	struct kernel_task task;	/* the thread of the call */
	char *window;			/* its time, as --time takes it */
	struct cause *causes;
	struct stuck_threads stuck;
	struct usual_calls usual;
	bool is_nearby;
};

void explanation__print(const struct explanation *explanation, FILE *out);

/* As members of a JSON object. */
void explanation__print_json(const struct explanation *explanation, struct json *json);

#endif
