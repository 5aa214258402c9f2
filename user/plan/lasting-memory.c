// SPDX-License-Identifier: GPL-2.0
/*
 * The C library and its loader unmap parts of the heap, libraries and the stacks of threads. They
 * leave the program's own segments and its first stack alone, and the kernel lets nobody truncate a
 * file that is running. So those stay readable, unless some other file can make one of a few calls.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "elf/linkage.h"
#include "plan/lasting-memory.h"
#include "plan/libc.h"
#include "plan/watches.h"
#include "sites/syscalls.h"

static const char means[] =
	"mmap\0mmap64\0munmap\0mremap\0mprotect\0pkey_mprotect\0madvise\0process_madvise\0shmat\0"
	"brk\0sbrk\0syscall\0dlopen\0dlmopen\0dlsym\0dlvsym\0";

static bool has_means(const struct object *object)
{
	for (const char *name = means; *name; name += strlen(name) + 1) {
		if (image__imports(object->image, name))
			return true;
	}
	return image__is_go(object->image) ||
	       image__may_call_kernel(object->image, watched_kind_of);
}

bool process__may_remap(const struct process *process, size_t first)
{
	for (size_t i = first; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		bool is_trusted = i && (object__is_c_library(object) ||
					image__function_named(object->image, "_dl_debug_state"));

		if (!is_trusted && has_means(object))
			return true;
	}
	return process->nr_unusable;
}

/* The heap may follow the program's zeroed data in one mapping. */
static struct span lasting_part(const struct object *program, const struct mapping *mapping)
{
	struct extent extent = image__loaded_extent(program->image);
	u64 page = sysconf(_SC_PAGESIZE);
	u64 start = ALIGN_DOWN(extent.address + program->bias, page);
	u64 end = ALIGN(extent.address + program->bias + extent.size, page);

	if (mapping->shared || !(mapping->prot & PROT_READ) ||
	    (mapping->inode && (mapping->inode != program->placement.inode ||
				mapping->device != program->placement.device)))
		return (struct span){};
	if (!strcmp(mapping->path, "[stack]"))
		return (struct span){ mapping->start, mapping->end };
	return (struct span){ max(mapping->start, start), min(mapping->end, end) };
}

size_t process__lasting_memory(const struct process *process, struct span *spans)
{
	size_t count = 0;

	if (process__may_remap(process, 0))
		return 0;
	for (size_t i = 0; i < process->nr_mappings; i++) {
		struct span span = lasting_part(process->objects, &process->mappings[i]);

		if (span.start >= span.end)
			continue;
		if (count && spans[count - 1].end == span.start)
			spans[count - 1].end = span.end;
		else if (count < MAX_LASTING_SPANS)
			spans[count++] = span;
	}
	return count;
}
