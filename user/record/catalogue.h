/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files and functions that the trace has described. A library that is loaded again,
 * at whatever address, keeps its object and its function IDs.
 */
#ifndef RECORD_CATALOGUE_H
#define RECORD_CATALOGUE_H

#include "plan/plan.h"
#include "trace/writer.h"

struct catalogue {
	struct known_file *files;
	size_t nr_files;
	u32 nr_objects;		/* in the trace */
	bool names_any_code;	/* and not only functions that are hooked */
	struct map caveats;	/* hashes of those that it has */
	struct map dropped;	/* the IDs of the functions that a budget has unhooked anywhere */
};

/* Whether this has been asked about the file of @object before. */
bool catalogue__meet(struct catalogue *catalogue, const struct object *object);

/* Tells the files of the recording apart. */
u32 catalogue__file_number(struct catalogue *catalogue, const struct object *object);

/* Sets @object to the number that such a file has in the trace. False if it has none yet. */
bool catalogue__object_number(const struct catalogue *catalogue, u32 file, u32 *object);

/* Gives the hooks of @plan the IDs that their functions have in the trace, if any. */
void catalogue__recall(struct catalogue *catalogue, struct plan *plan);

/*
 * Whether the trace has a function of the objects from @first on that @plan does not hook.
 * A trace that names a function claims to have all of its calls.
 */
bool catalogue__has_more(struct catalogue *catalogue, const struct plan *plan, size_t first);

/* How many functions the trace has. */
size_t catalogue__count(const struct catalogue *catalogue);

/* Frees the IDs that no function of the trace has, which each process would otherwise add to. */
void catalogue__reclaim_ids(const struct catalogue *catalogue, struct function_ids *ids);

/* Writes @object, unless the trace has it. */
int catalogue__describe_object(struct catalogue *catalogue, const struct object *object,
			       struct trace_writer *writer);

/* Writes the functions of @plan that have an ID and are new to the trace, after their objects. */
int catalogue__describe(struct catalogue *catalogue, const struct plan *plan,
			struct trace_writer *writer);
/* 1 + its index in the trace, or 0 if the trace does not have it. */
u32 catalogue__number_object(struct catalogue *catalogue, const struct object *object);

void catalogue__free(struct catalogue *catalogue);

#endif
