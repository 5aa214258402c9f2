/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the patches that a thread may resume in the middle of. The module and the
 * ptrace back end share this.
 *
 * A signal frame is not parsed to find its program counter: any word on a stack
 * that equals an inner address counts. A frame is recognised only where it leads
 * from an alternate signal stack back to the stack that the handler interrupted.
 */
#ifndef SLEDTRACE_INSIDE_H
#define SLEDTRACE_INSIDE_H

#include "uapi/sledtrace.h"

/* A stack may be part of a heap of any size. Only a stack that is not is searched further. */
#define STACK_SEARCH_BYTES	0x100000
#define STACKS_PER_THREAD	8

/* Words of a struct ucontext. Only x86-64 and 32-bit ARM have patches with inner addresses. */
enum { UC_FLAGS, UC_LINK, UC_STACK_BASE, UC_STACK_FLAGS, UC_STACK_SIZE };
#define UC_SP(wide)		((wide) ? 20 : 21)

/* ARM's frame for a handler without SA_SIGINFO has this mark, and nothing about the stack. */
#define UC_FLAGS_ARM_PLAIN	0x5ac3c35a

/* The first frame lies at the very top of an alternate stack. */
#define LARGEST_SIGNAL_FRAME	0x8000
#define LARGEST_SIGNAL_STACK	0x10000000

/**
 * struct stack_search - one thread's stacks, which come to light as they are searched
 * @patches: by address; those that are found get SLEDTRACE_PATCH_BUSY
 * @nr_patches: how many
 * @wide: words have 64 bits
 * @starts: the thread's stack pointer, then those that signal frames have saved
 * @nr_starts: how many
 */
struct stack_search {
	struct sledtrace_patch *patches;
	__u32 nr_patches;
	bool wide;
	__u64 starts[STACKS_PER_THREAD];
	__u32 nr_starts;
};

static inline bool has_inner(const struct sledtrace_patch *patches, __u32 count)
{
	while (count--) {
		if (patches[count].inner)
			return true;
	}
	return false;
}

/* Whether @address is an inner one of any of @patches. Each of those gets @mark. */
static inline bool mark_inside(struct sledtrace_patch *patches, __u32 count, __u64 address,
			       __u32 mark)
{
	__u32 first = 0, end = count;
	bool inside = false;

	while (first < end) {
		__u32 middle = first + (end - first) / 2;

		if (patches[middle].address <= address)
			first = middle + 1;
		else
			end = middle;
	}
	while (end-- && address - patches[end].address < SLEDTRACE_INNER_BYTES) {
		if (patches[end].inner >> (address - patches[end].address) & 1) {
			patches[end].flags |= mark;
			inside = true;
		}
	}
	return inside;
}

static inline __u64 stack_word(const void *words, bool wide, __u32 index)
{
	return wide ? ((const __u64 *)words)[index] : ((const __u32 *)words)[index];
}

static inline bool may_switch_stacks(const void *context, bool wide, __u64 address)
{
	__u64 flags = stack_word(context, wide, UC_FLAGS), base, size;

	if (flags > 0xff)
		return !wide && flags == UC_FLAGS_ARM_PLAIN;
	base = stack_word(context, wide, UC_STACK_BASE);
	size = stack_word(context, wide, UC_STACK_SIZE);
	return address - base < size && size <= LARGEST_SIGNAL_STACK &&
	       size - (address - base) <= LARGEST_SIGNAL_FRAME && !stack_word(context, wide, UC_LINK);
}

static inline void stack_search_add(struct stack_search *search, __u64 sp)
{
	__u32 i;

	sp &= search->wide ? ~7ULL : ~3ULL;
	for (i = 0; i < search->nr_starts; i++) {
		if (search->starts[i] == sp)
			return;
	}
	if (search->nr_starts < STACKS_PER_THREAD)
		search->starts[search->nr_starts++] = sp;
}

/* Searches the @size bytes that the target has at @start, and we at @stack. */
static inline void stack_search_run(struct stack_search *search, __u64 start, const void *stack,
				    __u32 size)
{
	bool wide = search->wide;
	__u32 step = wide ? 8 : 4, offset;
	__u64 lowest = search->patches[0].address;
	__u64 span = search->patches[search->nr_patches - 1].address - lowest +
		     SLEDTRACE_INNER_BYTES;

	for (offset = 0; offset + step <= size; offset += step) {
		const void *here = (const __u8 *)stack + offset;
		__u64 word = stack_word(here, wide, 0);

		if (word - lowest < span)
			mark_inside(search->patches, search->nr_patches, word, SLEDTRACE_PATCH_BUSY);
		if (offset + UC_SP(wide) * step < size && may_switch_stacks(here, wide, start + offset) &&
		    stack_word(here, wide, UC_SP(wide)) - start >= size)
			stack_search_add(search, stack_word(here, wide, UC_SP(wide)));
	}
}

#endif
