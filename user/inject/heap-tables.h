/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a process's copies of the unwind tables in step with the files that it has loaded. */
#ifndef INJECT_HEAP_TABLES_H
#define INJECT_HEAP_TABLES_H

#include "abi/heap.h"
#include "backend/backend.h"

struct table_copy;

/* Set @backend, and zero the rest. */
struct heap_tables {
	struct backend *backend;
	unsigned long directory;
	struct span spare;	/* of the last mapping */
	u32 nr_mappings;
	u64 mapped_bytes;
	struct table_copy *copies;	/* one for each of &heap_directory.objects */
	size_t nr_copies;
};

/* A file that is loaded with its code at @start. @table lasts as long as the recording. */
struct loaded_table {
	const struct unwind_table *table;
	size_t size;
	unsigned long start;
};

/*
 * The process now has these files, and no others. Unless it @may_map, those that do not fit into
 * the memory that it has are left out. The first call must come before the gate opens.
 */
int heap_tables__update(struct heap_tables *tables, const struct loaded_table *loaded, size_t count,
			bool may_map);

/* The memory in the process goes with the rings; see release.c. */
void heap_tables__free(struct heap_tables *tables);

#endif
