/* SPDX-License-Identifier: GPL-2.0 */
/* What the first read of the whole trace gathers. Every page has it at hand. */
#ifndef VIEW_TUI_OVERVIEW_H
#define VIEW_TUI_OVERVIEW_H

#include "view/tui/task.h"
#include "view/tui/tree.h"

struct overview {
	struct tui_task task;
	struct merged_tree tree;
	struct call_set **functions;	/* by index; NULL for those that were not called */
	struct call_set **pairs;	/* of a function and its caller */
	u32 nr_functions, nr_pairs;

	/* Private. */
	struct map by_pair;
	u32 nr_called, nr_labelled;
};

void overview__start(struct overview *overview, const struct tui_input *input,
		     const struct view_options *options);
void overview__free(struct overview *overview);

/* Before anything is shown: the functions that have been called since need their labels. */
void overview__catch_up(struct overview *overview);

/* As report has it. @function may be of any read. */
const char *overview__label(const struct overview *overview, struct traced_function *function);

/* "step <- run <- main in thread 812", to be freed. */
char *overview__name_scope(const struct overview *overview, const struct call_scope *scope);

#endif
