// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "backend/ptrace/busy.h"
#include "backend/signal-frames.h"
#include "elf/linkage.h"
#include "inside.h"
#include "proc/procfs.h"
#include "util/alloc.h"

/* Each takes some tens of microseconds, for which the other threads are held. */
#define MAX_NUDGES 12
#define DESCRIPTOR_BYTES 4096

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
static void search_stack(const struct process *layout, struct stack_search *search, u64 sp,
			 void *buffer)
{
	const struct mapping *mapping = process__mapping_at(layout, sp);

	while (mapping && (mapping->prot & PROT_WRITE)) {
		ssize_t size = pread(layout->mem_fd, buffer,
				     min(mapping->end - sp, (u64)STACK_SEARCH_BYTES), (off_t)sp);

		if (size > 0)
			stack_search_run(search, sp, buffer, size);
		if (size < STACK_SEARCH_BYTES || !is_whole_stack(layout, mapping))
			return;
		/* A frame may lie across the border. */
		sp += size - LARGEST_SIGNAL_FRAME;
	}
}

/*
 * glibc keeps the stack of a thread that has ended. Its last page has the thread's
 * descriptor, with the stack's bounds, and with an ID that the kernel has cleared.
 */
static bool is_ended_threads_stack(const struct hold *hold, const struct process *layout, u64 address)
{
	const struct mapping *mapping = process__mapping_at(layout, address);
	unsigned long words[DESCRIPTOR_BYTES / sizeof(long)];
	bool has_bounds = false;

	if (!mapping || !is_whole_stack(layout, mapping) ||
	    process__read(layout, mapping->end - sizeof(words), words, sizeof(words)))
		return false;
	for (size_t i = 1; i < ARRAY_SIZE(words); i++)
		has_bounds |= words[i - 1] + words[i] == mapping->end &&
			      process__mapping_at(layout, words[i - 1]) == mapping - 1;
	for_each_thread(thread, hold) {
		u32 id = has_bounds && !thread->gone ? procfs_status(thread->tid, "NSpid", thread->tid) : 0;

		if (id && memmem(words, sizeof(words), &id, sizeof(id)))
			return false;
	}
	return has_bounds;
}

struct marking {
	const struct hold *hold;
	const struct process *layout;
	struct sledtrace_patch *patches;
	u32 count;
	struct extent *dead;	/* parts of threads' stacks */
	size_t nr_dead;
};

static void mark_for_frame(u64 frame, u64 pc, void *argument)
{
	const struct marking *marking = argument;

	for (size_t i = 0; i < marking->nr_dead; i++) {
		if (frame - marking->dead[i].address < marking->dead[i].size)
			return;
	}
	if (mark_inside(marking->patches, marking->count, pc, 0) &&
	    !is_ended_threads_stack(marking->hold, marking->layout, frame))
		mark_inside(marking->patches, marking->count, pc, SLEDTRACE_PATCH_BUSY);
}

static void mark_for_thread(const struct regs *regs, struct marking *marking, void *buffer)
{
	const struct process *layout = marking->layout;
	struct stack_search search = { marking->patches, marking->count, sizeof(long) == 8, {}, 0 };
	const struct mapping *stack = process__mapping_at(layout, regs->words[remote.sp]);

	mark_inside(marking->patches, marking->count, regs->words[remote.pc], SLEDTRACE_PATCH_BUSY);
	stack_search_add(&search, regs->words[remote.sp]);
	for (u32 i = 0; i < search.nr_starts; i++)
		search_stack(layout, &search, search.starts[i], buffer);
	if (stack && is_whole_stack(layout, stack))
		*array_append(marking->dead, marking->nr_dead) =
			(struct extent){ stack->start, regs->words[remote.sp] - stack->start };
}

static int mark_for_threads(const struct hold *hold, struct sledtrace_patch *patches, u32 count)
{
	struct process *layout = zalloc(1, sizeof(*layout));
	struct marking marking = { hold, layout, patches, count, NULL, 0 };
	void *buffer = zalloc(1, STACK_SEARCH_BYTES);
	int err;

	/* Only now can no thread come, or move to another stack. */
	*layout = (struct process){ .pid = hold->process->pid, .mem_fd = -1 };
	err = process__refresh(layout) ? 0 : -ESRCH;
	layout->mem_fd = hold->process->mem_fd;
	for_each_thread(thread, hold) {
		struct regs regs;

		/* A held thread's registers can be read unless it has been killed. */
		if (!err && !thread->gone && !tracee__get_regs(thread, &regs))
			mark_for_thread(&regs, &marking, buffer);
	}
	if (!err)
		signal_frames__for_each(layout, mark_for_frame, &marking);
	layout->mem_fd = -1;
	free(marking.dead);
	free(buffer);
	process__close(layout);
	return err;
}

void prepare_to_mark_busy(const struct process *process, const struct sledtrace_patch *patches,
			  u32 count)
{
	if (has_inner(patches, count))
		signal_frames__survey(process);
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
