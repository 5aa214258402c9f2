/* SPDX-License-Identifier: GPL-2.0 */
/* Which unwinders a file has, and whether they are known to pass a pad. */
#ifndef PLAN_UNWIND_UNWINDERS_H
#define PLAN_UNWIND_UNWINDERS_H

#include "abi/guide.h"
#include "proc/process.h"

#define UNWINDER_UNKNOWN NR_UNWINDERS

/* A function that finds tables, walks a stack, or tells of a frame. */
struct unwind_function {
	const char *name;
	enum wrapper_kind kind;
	enum unwinder unwinder;
	const char *beside;	/* it is that function only in a file that has this one too */
};

static inline bool unwind_function__walks(const struct unwind_function *function)
{
	return function->kind >= WRAP_BACKTRACE && function->kind <= WRAP_STEP;
}

/* Of those that share a name, the first that fits a file counts. Ends with no name. */
extern const struct unwind_function unwind_functions[];

/* A bit for each enum unwinder that @image has, and for UNWINDER_UNKNOWN. */
u32 unwinders_in(struct image *image);

/* The one called @name, by its symbol or by its looks; or NULL. */
const struct function *unwind_function_in(struct image *image, const char *name);

/* Whether @image has @function, given its @unwinders. */
bool has_unwind_function(struct image *image, u32 unwinders, const struct unwind_function *function);

/* Whether @image has libunwind8's support for exceptions. */
bool has_nongnu_exceptions(const struct image *image);

/* The direct calls of @function that are to get its wrapper, to be freed. Sets @count. */
struct code *find_outside_calls(struct image *image, const struct unwind_function *function,
				size_t *count);

/* Spans the code of @object from which the unwinder itself calls @function. */
struct guide_region unwinder_inside(const struct process *process, const struct object *object,
				    const struct unwind_function *function);

/* Why no return may be diverted because of the objects from @first on, to be freed; or NULL. */
char *unwinder_problem(const struct process *process, size_t first);

#endif
