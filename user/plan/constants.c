// SPDX-License-Identifier: GPL-2.0
/*
 * The C library and its loader never touch the program's read-only segments of their own accord,
 * and the kernel lets nobody truncate a file that is running. So those stay readable, unless some
 * other file can make one of a few system calls.
 */
#include <sys/mman.h>

#include "elf/linkage.h"
#include "plan/constants.h"
#include "plan/libc.h"
#include "plan/watches.h"
#include "sites/syscalls.h"

static const char means[] =
	"mmap\0mmap64\0munmap\0mremap\0mprotect\0pkey_mprotect\0madvise\0process_madvise\0shmat\0"
	"syscall\0dlopen\0dlmopen\0dlsym\0dlvsym\0";

static bool has_means(const struct object *object)
{
	for (const char *name = means; *name; name += strlen(name) + 1) {
		if (image__imports(object->image, name))
			return true;
	}
	return image__is_go(object->image) ||
	       image__may_call_kernel(object->image, watched_kind_of);
}

bool process__leaves_constants(const struct process *process, size_t first)
{
	for (size_t i = first; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		bool is_trusted = i && (object__is_c_library(object) ||
					image__function_named(object->image, "_dl_debug_state"));

		if (!is_trusted && has_means(object))
			return false;
	}
	return !process->nr_unusable;
}

struct span process__constants(const struct process *process)
{
	const struct placement *program = &process->objects->placement;
	const struct mapping *next = process__mapping_at(process, program->start);
	struct span span = { program->start, program->start };

	if (!next || !process__leaves_constants(process, 0))
		return (struct span){};
	for (; next < process->mappings + process->nr_mappings && next->start == span.end &&
	     next->inode == program->inode && next->device == program->device && !next->shared &&
	     (next->prot & (PROT_READ | PROT_WRITE)) == PROT_READ; next++)
		span.end = next->end;
	return span;
}
