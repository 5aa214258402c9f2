// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "arch/native.h"
#include "inject/heap-tables.h"
#include "inject/limits.h"
#include "plan/space.h"
#include "ptrace/memory.h"
#include "util/alloc.h"
#include "util/log.h"

#define MAX_ATTEMPTS	8

struct table_copy {
	const struct unwind_table *table;
	unsigned long start;		/* of the code */
	bool is_loaded;
};

static int write_word(int fd, const void *address, unsigned long word)
{
	/* Hooks must see the words in the order of their writing. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return memory__write(fd, (unsigned long)address, &word, sizeof(word));
}

static struct heap_object *object_of(const struct heap_tables *tables,
				     const struct table_copy *copy)
{
	return &((struct heap_directory *)tables->directory)->objects[copy - tables->copies];
}

/* The process runs on, and may map something where we were about to. */
static int map_anywhere(struct backend *backend, struct sledtrace_mapping *mapping)
{
	int err = -EEXIST;

	for (unsigned int attempt = 0; attempt < MAX_ATTEMPTS && err == -EEXIST; attempt++) {
		struct space space;

		err = process__reload_mappings(backend->process);
		if (err)
			return err;
		space__init(&space, backend->process);
		mapping->address = space__find_far(&space, mapping->size, SLEDTRACE_AREA_ALIGN);
		space__free(&space);
		err = mapping->address ? backend->ops->map(backend, mapping, 1) : -EEXIST;
	}
	return err != -EEXIST ? err :
	       log_error(ENOMEM,
			 "process %d has no %llu KiB of free addresses for the unwind tables",
			 backend->pid, (u64)mapping->size >> 10);
}

/* Each mapping is at least half as large as all before it, so that a few will do. */
static int map_more(struct heap_tables *tables, int fd, u64 bytes)
{
	struct backend *backend = tables->backend;
	const struct span *record = &backend->runtime.state->heap_memory[tables->nr_mappings];
	struct sledtrace_mapping mapping = {
		.size = ALIGN(max(bytes, tables->mapped_bytes / 2), (u64)SLEDTRACE_AREA_ALIGN),
		.kind = SLEDTRACE_MAP_UNSHARED_DATA,
	};
	int err;

	if (tables->nr_mappings == MAX_HEAP_MAPPINGS)
		return log_error(ENOMEM, "process %d has too many unwind tables", backend->pid);
	err = limits__check_more(backend, mapping.size, "unwind tables") ?:
	      map_anywhere(backend, &mapping);
	if (err)
		return err;
	tables->spare = (struct span){ mapping.address, mapping.address + mapping.size };
	tables->mapped_bytes += mapping.size;
	tables->nr_mappings++;
	return write_word(fd, &record->end, tables->spare.end) ?:
	       write_word(fd, &record->start, tables->spare.start);
}

static unsigned long main_stack_end(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		if (!strcmp(process->mappings[i].path, "[stack]"))
			return process->mappings[i].end;
	}
	return 0;
}

/* What an earlier recording could not give back is forgotten, and stays. */
static int make_directory(struct heap_tables *tables, int fd, u64 bytes)
{
	static const struct span none[MAX_HEAP_MAPPINGS];
	struct backend *backend = tables->backend;
	struct heap_directory *directory;
	int err;

	err = memory__write(fd, (unsigned long)backend->runtime.state->heap_memory, none,
			    sizeof(none)) ?:
	      map_more(tables, fd, sizeof(*directory) + bytes);
	if (err)
		return err;
	tables->directory = tables->spare.start;
	tables->spare.start += sizeof(*directory);
	directory = (struct heap_directory *)tables->directory;
	return write_word(fd, &directory->main_stack_end, main_stack_end(backend->process)) ?:
	       write_word(fd, &directory->return_pops, native.return_pops);
}

/* The copy that is in use for @loaded, else a spare one of its table, else NULL. */
static struct table_copy *find_copy(const struct heap_tables *tables,
				    const struct loaded_table *loaded)
{
	struct table_copy *spare = NULL;

	for (struct table_copy *copy = tables->copies; copy < tables->copies + tables->nr_copies;
	     copy++) {
		if (copy->table == loaded->table && copy->is_loaded && copy->start == loaded->start)
			return copy;
		if (copy->table == loaded->table && !copy->is_loaded)
			spare = copy;
	}
	return spare;
}

static int drop_unloaded(struct heap_tables *tables, int fd, const struct loaded_table *loaded,
			 size_t count)
{
	int err = 0;

	for (struct table_copy *copy = tables->copies; copy < tables->copies + tables->nr_copies;
	     copy++) {
		size_t i = 0;

		while (i < count &&
		       (loaded[i].table != copy->table || loaded[i].start != copy->start))
			i++;
		if (i < count || !copy->is_loaded)
			continue;
		copy->is_loaded = false;
		err = err ?: write_word(fd, &object_of(tables, copy)->size, 0);
	}
	return err;
}

/* One that has no room is left out, and a stack is then cut short at its code. */
static int add_loaded(struct heap_tables *tables, int fd, const struct loaded_table *loaded)
{
	struct table_copy *copy = find_copy(tables, loaded);
	unsigned long address = tables->spare.start;
	int err = 0;

	if (copy ? copy->is_loaded :
		   tables->nr_copies == MAX_HEAP_OBJECTS ||
		   loaded->size > tables->spare.end - address)
		return 0;
	if (!copy) {
		copy = array_append(tables->copies, tables->nr_copies);
		tables->spare.start += loaded->size;
		err = memory__write(fd, address, loaded->table, loaded->size) ?:
		      write_word(fd, &object_of(tables, copy)->table, address);
	}
	*copy = (struct table_copy){ loaded->table, loaded->start, true };
	return err ?: write_word(fd, &object_of(tables, copy)->start, loaded->start) ?:
	       write_word(fd, &object_of(tables, copy)->size, loaded->table->size);
}

static int update(struct heap_tables *tables, int fd, const struct loaded_table *loaded,
		  size_t count, bool may_map)
{
	int err = drop_unloaded(tables, fd, loaded, count);
	u64 bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += find_copy(tables, &loaded[i]) ? 0 : loaded[i].size;
	if (!tables->directory)
		err = make_directory(tables, fd, bytes);
	else if (!err && may_map && bytes > tables->spare.end - tables->spare.start)
		err = map_more(tables, fd, bytes);
	for (size_t i = 0; i < count && !err; i++)
		err = add_loaded(tables, fd, &loaded[i]);
	return err;
}

int heap_tables__update(struct heap_tables *tables, const struct loaded_table *loaded, size_t count,
			bool may_map)
{
	const struct process *process = tables->backend->process;
	int fd = memory__open(process), err = fd < 0 ? fd :
		 update(tables, fd, loaded, count, may_map);

	if (fd >= 0)
		close(fd);
	return err;
}

void heap_tables__free(struct heap_tables *tables)
{
	free(tables->copies);
}
