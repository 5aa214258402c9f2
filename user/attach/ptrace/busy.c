// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "attach/ptrace/busy.h"
#include "inside.h"
#include "util/alloc.h"

/* Each takes some tens of microseconds, for which the other threads are held. */
#define MAX_NUDGES 12

static bool has_inner(const struct sledtrace_patch *patches, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		if (patches[i].flags & SLEDTRACE_PATCH_ANY_INNER)
			return true;
	}
	return false;
}

/*
 * Lets the threads that are inside a patch run on while the others wait, so that they
 * need not all be outside by chance. A single step would do, but 32-bit ARM has none,
 * and our death during one would leave the thread a SIGTRAP. Returns how many there were.
 */
static int nudge(struct hold *hold, struct sledtrace_patch *patches, u32 count)
{
	int nudged = 0;

	for_each_thread(thread, hold) {
		struct regs regs;

		if (!thread->gone && !thread->launched && thread->stop == STOP_TRAP &&
		    !tracee__get_regs(thread, &regs) &&
		    mark_inside(patches, count, regs.words[remote.pc], 0))
			nudged += !tracee__resume(thread, PTRACE_CONT, 0);
	}
	if (!nudged)
		return 0;
	usleep(20);
	return hold__retake(hold) ?: nudged;
}

/* A read ends early at a guard region, and so does the stack. */
static void search_stack(const struct process *process, const struct process *layout,
			 struct stack_search *search, u64 sp, void *buffer)
{
	const struct mapping *mapping = process__mapping_at(layout, sp);
	ssize_t size;

	if (!mapping || !(mapping->prot & PROT_WRITE))
		return;
	size = pread(process->mem_fd, buffer, min(mapping->end - sp, (u64)STACK_SEARCH_BYTES),
		     (off_t)sp);
	if (size > 0)
		stack_search_run(search, sp, buffer, size);
}

static int mark_for_threads(const struct hold *hold, struct sledtrace_patch *patches, u32 count)
{
	struct process *layout = zalloc(1, sizeof(*layout));
	void *buffer = zalloc(1, STACK_SEARCH_BYTES);
	int err;

	/* Only now can no thread come, or move to another stack. */
	*layout = (struct process){ .pid = hold->process->pid, .mem_fd = -1 };
	err = process__reload_mappings(layout);
	for_each_thread(thread, hold) {
		struct stack_search search = { patches, count, sizeof(long) == 8, {}, 0 };
		struct regs regs;

		/* A held thread's registers can be read unless it has been killed. */
		if (err || thread->gone || tracee__get_regs(thread, &regs))
			continue;
		mark_inside(patches, count, regs.words[remote.pc], SLEDTRACE_PATCH_BUSY);
		stack_search_add(&search, regs.words[remote.sp]);
		for (u32 i = 0; i < search.nr_starts; i++)
			search_stack(hold->process, layout, &search, search.starts[i], buffer);
	}
	free(buffer);
	process__close(layout);
	return err;
}

int mark_busy_patches(struct hold *hold, struct sledtrace_patch *patches, u32 count)
{
	int nudged = 1;

	if (!has_inner(patches, count))
		return 0;
	for (unsigned int i = 0; i < MAX_NUDGES && nudged > 0; i++)
		nudged = nudge(hold, patches, count);
	return nudged < 0 ? nudged : mark_for_threads(hold, patches, count);
}
