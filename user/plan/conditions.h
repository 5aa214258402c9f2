/* SPDX-License-Identifier: GPL-2.0 */
/* Gives functions the conditions of --when and --trigger, and the values that those name. */
#ifndef PLAN_CONDITIONS_H
#define PLAN_CONDITIONS_H

#include "plan/selection.h"

/* @text must last. Returns NULL, or a mistake to be freed. */
char *condition_request__parse(struct condition_request *request, enum condition_use use,
			       const char *text);
void condition_request__free(struct condition_request *request);

/* After those of --args. Reports a condition that suits none of the functions that it names. */
int plan__choose_conditions(struct plan *plan, struct selection_options *options);

/* Once it is known which functions have exits. The same goes here. */
int plan__settle_conditions(struct plan *plan, struct selection_options *options);

#endif
