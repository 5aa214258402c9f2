/* SPDX-License-Identifier: GPL-2.0 */
/* Leads a process's unwinders to a guide, by the route that was found for them. */
#ifndef INJECT_UNWIND_LINK_H
#define INJECT_UNWIND_LINK_H

#include "inject/edits.h"
#include "plan/space.h"
#include "plan/unwind/route.h"

/* bind.c. A walker's wrapper cannot be unwound before every lookup knows the guide. */
int wrappers__bind_lookups(const struct route *route, struct backend *backend);
int wrappers__bind_all(const struct route *route, struct backend *backend);

/* registry.c. @frames is a copy of the guide's, and @index goes right after their end. */
void registry__index(const struct route *route, const struct guide *guide, const u8 *frames,
		     struct bytes *index);
int registry__link(const struct route *route, struct backend *backend, const struct guide *guide,
		   struct space *space);

/* tree.c: leads libgcc from all the code that @guide describes to our @record. */
int tree__link(const struct route *route, struct backend *backend, struct guide guide,
	       unsigned long record);

/* records.c. @regions is a copy of @guide's, whose @bytes it appends to. */
void records__compose(const struct route *route, struct guide *guide,
		      const struct guide_region *regions, struct bytes *bytes);
int records__link(const struct route *route, struct backend *backend, const struct guide *guide);

/* static.c */
int static__link(const struct route *route, struct backend *backend, const struct guide *guide);

#endif
