/* SPDX-License-Identifier: GPL-2.0 */
/* The signatures of one file's functions, with their places, from whatever knows them. */
#ifndef PLAN_PROTOTYPES_H
#define PLAN_PROTOTYPES_H

#include "sites/hooklist.h"
#include "source/signature.h"

struct prototypes;

/* @list may be NULL. */
struct prototypes *prototypes__open(const struct image *image, const struct hook_list *list);
void prototypes__close(struct prototypes *prototypes);

/*
 * Both return NULL, and set @problem, if there is none. A signature must be freed before
 * @prototypes is closed. This one asks the table of the C library, DWARF, and the hook list.
 */
struct signature *prototypes__find(struct prototypes *prototypes, const struct function *function,
				   const char **problem);

/* This one is for a list of @types that signature__parse() accepts. */
struct signature *prototypes__from_types(struct prototypes *prototypes,
					 const struct function *function, const char *types,
					 const char **problem);

/* Those of a shared C library, which every build of sledtrace knows. */
struct signature *prototypes__find_built_in(struct prototypes *prototypes,
					    const struct function *function);

/* See calling__doubts(). */
u32 prototypes__doubts(struct prototypes *prototypes, const struct function *function);

#endif
