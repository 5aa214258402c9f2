// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "arch/arch.h"
#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/unwind/route.h"
#include "proc/procfs.h"

/* From the entry point to the end of its mark. */
#define MAX_START_BYTES 64

static bool has(const struct image *image, const char *name)
{
	return image__function_named(image, name);
}

static bool exports(const struct image *image, const char *name)
{
	size_t count;

	free(image__exports(image, name, &count));
	return count;
}

/* uClibc-ng may be built with these in place of NPTL. Each such thread is a process. */
static bool has_linuxthreads(const struct image *image)
{
	return has(image, "__pthread_manager") ||
	       (exports(image, "pthread_create") && !exports(image, "__pthread_unwind_next"));
}

/* Of each pair of signs, the first is for a shared library and the second for a static program. */
enum libc_kind image__libc(const struct image *image)
{
	if (image->machine != native.machine || !(has(image, "_exit") || has(image, "_Exit")))
		return LIBC_UNKNOWN;
	if (has(image, "__uClibc_main"))
		return has_linuxthreads(image) ? LIBC_UNKNOWN : LIBC_UCLIBC;
	if (!has(image, "__libc_start_main"))
		return LIBC_UNKNOWN;
	if (has(image, "gnu_get_libc_version") || has(image, "__libc_setup_tls"))
		return LIBC_GLIBC;
	return exports(image, "_dl_debug_addr") || has(image, "__init_tls") ? LIBC_MUSL :
	       LIBC_UNKNOWN;
}

static enum libc_kind libc_by_start(const struct image *program)
{
	/* Only bytes are compared, with the marks of every instruction set. */
	struct code code = image__code(program, program->entry, false);

	for (const struct start_mark *start = image__arch(program)->start_marks;
	     code.size && start->libc != LIBC_UNKNOWN; start++) {
		if (memmem(code.bytes, min(code.size, (size_t)MAX_START_BYTES), start->mark.bytes,
			   start->mark.size))
			return start->libc;
	}
	return LIBC_UNKNOWN;
}

bool object__is_c_library(const struct object *object)
{
	return image__libc(object->image) != LIBC_UNKNOWN;
}

enum libc_kind process__libc(const struct process *process)
{
	const struct image *program = process->objects[0].image;
	enum libc_kind libc = LIBC_UNKNOWN;

	for (size_t i = 0; i < process->nr_objects && libc == LIBC_UNKNOWN; i++)
		libc = image__libc(process->objects[i].image);
	if (libc != LIBC_UNKNOWN)
		return libc;
	if (is_static(process))
		return image__is_go(program) ? LIBC_NONE : libc_by_start(program);
	/* Its loader is there, and has yet to load the library. */
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (exports(process->objects[i].image, "_rtld_global_ro"))
			return LIBC_GLIBC;
	}
	return LIBC_UNKNOWN;
}

bool process__has_unknown_loader(const struct process *process)
{
	return !is_static(process) && process__libc(process) == LIBC_UNKNOWN;
}

/*
 * process__has_bare_thread() goes by the robust lists, which musl makes only when they are
 * needed.
 */
bool process__may_hide_twins(const struct process *process)
{
	enum libc_kind libc = process__libc(process);

	if (libc != LIBC_MUSL || procfs_status(process->live_tid, "Threads", 1) == 1)
		return libc == LIBC_UNKNOWN;
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__uses(process->objects[i].image, "clone"))
			return true;
	}
	return false;
}
