// SPDX-License-Identifier: GPL-2.0
/*
 * A watch is a hook on a function of the C library, or on a system call, that does something
 * which the other hooks must know of. plan/watches.c says which.
 *
 * setjmp() and swapcontext() save their return address, and we give them a landing for
 * it. A longjmp() then arrives there, and the calls that it left are closed at that moment.
 */
#include <linux/mman.h>

#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "runtime/unwind.h"

/* Most system calls take their fourth argument where a function does. */
#ifndef WATCHED_FOURTH
#define WATCHED_FOURTH 3
#endif

/* If the address is taken, the tracer has seen to this: see inject/shelter.h. */
static void map_scratch(const void *address, unsigned long size)
{
	void *given = machine_mmap((long)address, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);

	if (given != address && !syscall_failed(given))
		machine_syscall(__NR_munmap, (long)given, (long)size, 0);
}

/*
 * A child of fork() has no rings. If a signal handler made it, it may yet return to a
 * hook that is half way through an event, and that needs somewhere to write.
 */
void shelter_suspended_hooks(const struct runtime *rt)
{
	struct runtime_state *state = rt->state;
	bool has_header = false;

	if (!READ_ONCE(state->has_suspended) || *rt->rings_mapped)
		return;
	state->has_suspended = false;
	for_each_lane(lane, state) {
		if (!lane->busy || !lane->suspended)
			continue;
		if (!has_header)
			map_scratch(rt->area, SLEDTRACE_HEADER_SIZE(rt->nr_lanes));
		has_header = true;
		if (lane->data)
			map_scratch(lane->data, rt->ring_size);
	}
}

/* Any thread's will do: a coroutine that was suspended in a hook may resume on this one. */
static bool has_suspended_hook(const struct runtime *rt)
{
	if (!READ_ONCE(rt->state->has_suspended))
		return false;
	for_each_lane(lane, rt->state) {
		if (READ_ONCE(lane->busy) && READ_ONCE(lane->suspended))
			return true;
	}
	return false;
}

/* False if the return address is left as it is. */
static bool divert(const struct runtime *rt, const struct entry *entry, unsigned long watch)
{
	unsigned long address = *entry->return_slot, pad;

	if (!(watch & WATCH_MAY_DIVERT) || !READ_ONCE(rt->gate->session) ||
	    (pad_destination(rt, address) && (watch & WATCH_KIND) != WATCH_SWAPCONTEXT))
		return false;
	pad = (watch & WATCH_KIND) == WATCH_SETJMP || (watch & WATCH_KIND) == WATCH_SWAPCONTEXT ?
	      landing_for(rt, address) : pad_for(rt, address);
	if (pad)
		*entry->return_slot = pad;
	return pad;
}

/*
 * A traced function has jumped to one that minds its return address. With that put back, no exit
 * will be seen, so the calls that were waiting for one end here, as left by a jump.
 */
static void take_pad_back(const struct runtime *rt, const struct entry *entry)
{
	while (rt && !pad_ends_call(rt, *entry->return_slot))
		rt = READ_ONCE(rt->state->older);
	if (!rt)
		return;
	*entry->return_slot = pad_destination(rt, *entry->return_slot);
	runtime_unwound(rt, entry->sp);
}

/* The C library counts a call for gmon.out only if it comes from the program's own code. */
static void show_true_caller(const struct runtime *rt, unsigned long *caller)
{
	for (; rt; rt = READ_ONCE(rt->state->older))
		*caller = pad_destination(rt, *caller) ?: *caller;
}

/* A landing will do if the pads have run out, or are sealed. */
static bool child_runs_hook(const struct runtime *rt, const struct entry *entry,
			    unsigned long watch)
{
	unsigned long landing;

	/* The child of clone() starts on a stack of its own, and never returns to the handler. */
	if ((watch & WATCH_KIND) == WATCH_BEFORE_FORKED || (watch & WATCH_KIND) == WATCH_CLONE)
		return true;
	if (!(watch & WATCH_MAY_DIVERT))
		return false;
	if (pad_destination(rt, *entry->return_slot) || divert(rt, entry, watch))
		return true;
	landing = landing_for(rt, *entry->return_slot);
	if (landing)
		*entry->return_slot = landing;
	return landing;
}

static void make_private(const void *address, unsigned long size)
{
	(void)machine_mmap((long)address, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED);
}

/* The last resort ends the recording: a child inherits only memory that no reader shares. */
static void bequeath_rings(const struct runtime *rt)
{
	before_sandbox(rt, SANDBOX_LONE_CHILD);
	for_each_lane(lane, rt->state) {
		if (READ_ONCE(lane->busy) && READ_ONCE(lane->suspended) && lane->data)
			make_private(lane->data, rt->ring_size);
	}
	make_private(rt->area, SLEDTRACE_HEADER_SIZE(rt->nr_lanes));
}

/* Nobody watches what a child loads or jumps to, so it is not to keep the pads of its parent. */
static void prepare_recall(const struct runtime *rt, const struct entry *entry, unsigned long watch)
{
	struct lane *lane = READ_ONCE(rt->state->pads_used) ? lane_with_open_calls(rt) : NULL;

	if (lane && (watch & WATCH_KIND) != WATCH_CLONE && child_runs_hook(rt, entry, watch))
		lane->fork_sp = max(lane->fork_sp, entry->sp);
}

/* The return of a fork matters only as a hook that the child is sure to run. */
static void watch_syscall(const struct runtime *rt, const struct entry *entry, unsigned long watch,
			  u32 number, const unsigned long *arguments)
{
	if (!before_syscall(rt, number, arguments, watch & WATCH_CHECKS_SECCOMP))
		return;
	prepare_recall(rt, entry, watch);
	if (has_suspended_hook(rt) && has_reader(rt) && !child_runs_hook(rt, entry, watch))
		bequeath_rings(rt);
}

/* With 32 bits, a function has only four arguments in registers. */
static const unsigned long *fifth_argument(const struct entry *entry)
{
	return WORD == 4 ? (const unsigned long *)entry->sp : entry->arguments + 4;
}

/* Most calls need not have passed a @fourth or a @fifth argument. */
static void watch_any_syscall(const struct runtime *rt, const struct entry *entry,
			      unsigned long watch, u32 number, const unsigned long *arguments,
			      const unsigned long *fourth, const unsigned long *fifth)
{
#ifdef FLUSH_SYSCALL
	if (number == FLUSH_SYSCALL)
		before_flush(rt);
#endif
	if (number == NR_MAP)
		before_mmap(rt, arguments, *fourth);
	else if (number == __NR_mremap)
		before_mremap(rt, arguments, *fourth, fifth);
	else
		watch_syscall(rt, entry, watch, number, arguments);
}

#define HASH_FACTOR 0x9e3779b1

static bool *jump_buffer_mark(const struct runtime *rt, const struct entry *entry)
{
	return &rt->gate->jump_buffers[(u32)entry->arguments[0] * HASH_FACTOR >> (32 - JUMP_BUFFER_BITS)];
}

void runtime_watch(const struct runtime *rt, struct entry *entry)
{
	unsigned long watch = entry->call & (WATCH_KIND | WATCH_MAY_DIVERT | WATCH_CHECKS_SECCOMP);
	const unsigned long *arguments = entry->arguments;
	unsigned long no_flags = 0;

	entry->call &= ~watch;
	if (!(entry->call & CALL_SILENT))
		record_entry(rt, entry, arguments);
	if (watch == WATCH_NOTHING)
		return;

	if (watch == WATCH_READER)
		take_pad_back(rt, entry);
	else if (watch == WATCH_PROFILER)
		show_true_caller(rt, (unsigned long *)entry->arguments);
	else if (watch == WATCH_LOADER)
		runtime_loader(rt);
	else if (watch == WATCH_MPROTECT)
		before_mprotect(rt, arguments);
	else if (watch == WATCH_MMAP)
		before_mmap(rt, arguments, arguments[3]);
	switch (watch & WATCH_KIND) {
	case WATCH_SPAWN:
		lanes_expect_child(rt);
		break;
	case WATCH_FORK:
		watch_syscall(rt, entry, watch, __NR_clone, &no_flags);
		break;
	case WATCH_FORKED:
		shelter_suspended_hooks(rt);
		recall_after_fork(rt);
		break;
	case WATCH_SETJMP:
		lanes_suspend(rt);
		if (!READ_ONCE(*jump_buffer_mark(rt, entry)))
			WRITE_ONCE(*jump_buffer_mark(rt, entry), true);
		if (divert(rt, entry, watch))
			runtime_setjmp(rt, entry->sp);
		break;
	case WATCH_LONGJMP:
		if (!READ_ONCE(*jump_buffer_mark(rt, entry)))
			runtime_leave_all(rt, entry->sp);
		break;
	case WATCH_SWAPCONTEXT:
		lanes_suspend(rt);
		if (divert(rt, entry, watch))
			runtime_switch(rt, entry->sp);
		break;
	case WATCH_CLONE:
		watch_syscall(rt, entry, watch, __NR_clone, arguments + 2);
		break;
	case WATCH_PRCTL:
		if (watch & WATCH_MAY_DIVERT)
			before_mremap(rt, arguments, arguments[3], fifth_argument(entry));
		else
			watch_syscall(rt, entry, watch, __NR_prctl, arguments);
		break;
	case WATCH_MADVISE:
		watch_syscall(rt, entry, watch, watch & WATCH_MAY_DIVERT ? __NR_munmap : __NR_madvise,
			      arguments);
		break;
	case WATCH_EXIT:
		watch_syscall(rt, entry, watch,
			      watch & WATCH_MAY_DIVERT ? __NR_rt_sigaction : __NR_exit_group, arguments);
		break;
	case WATCH_EXEC:
		watch_syscall(rt, entry, watch, watch & WATCH_MAY_DIVERT ? __NR_ptrace : __NR_execve,
			      arguments);
		break;
	case WATCH_SYSCALL:
		watch_any_syscall(rt, entry, watch, arguments[0], arguments + 1,
				  fifth_argument(entry), fifth_argument(entry) + 1);
		break;
	case WATCH_INSTRUCTION:
	case WATCH_BEFORE_FORKED:
		watch_any_syscall(rt, entry, watch, arguments[WATCHED_NUMBER], arguments,
				  arguments + WATCHED_FOURTH, arguments + 4);
	}
}
