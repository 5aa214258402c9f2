/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that the processes of a recording have loaded, numbered as abi/heap.h says. A
 * library may be gone before a stack in it is written, so all that is needed of a file is kept
 * here.
 */
#ifndef RECORD_HEAP_PLACES_H
#define RECORD_HEAP_PLACES_H

#include "inject/heap-tables.h"
#include "record/catalogue.h"

struct code_file;

/* A zeroed one is empty. */
struct places {
	struct code_file *files;	/* by place */
	size_t nr_files;
	u32 used;
};

/* Its table is NULL if the file cannot have one. The first call for a file takes some time. */
struct loaded_table places__table_of(struct places *places, struct catalogue *catalogue,
				     const struct object *object);

/* Writes @place, unless @told has it or it is in no file. The trace must have all the objects. */
int places__describe(const struct places *places, const struct catalogue *catalogue, u32 place,
		     struct map *told, struct trace_writer *writer);
void places__free(struct places *places);

#endif
