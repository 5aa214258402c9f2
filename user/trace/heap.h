/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trace says about the heaps of its processes. It has no single allocations: the
 * recorder has matched those with their frees, and writes what has changed in each period.
 */
#ifndef TRACE_HEAP_H
#define TRACE_HEAP_H

#include "trace/chunks.h"
#include "util/map.h"

struct trace;
struct trace_writer;

/* In the flags of a stack. */
#define HEAP_STACK_IS_CUT	BIT(0)

/* The state of a heap at the end of one period. This and the next are as the file has them. */
struct heap_period {
	struct reading_span span;
	u64 bytes;
	u64 blocks;
	u64 peak_bytes;		/* within the period */
	u64 allocations;	/* these three since the start */
	u64 frees;
	u64 unmatched_frees;	/* of blocks that were not seen to be allocated */
};

/* To the blocks that one stack has allocated in one period, and that are not freed. */
struct heap_change {
	u32 stack;
	u32 period;
	s64 bytes;
	s64 blocks;
};

struct heap_place {
	u32 object;
	u64 address;		/* in the file */
	char *symbol;		/* "" if the recorder had none */
	char *name;		/* filled in by view/leaks.h */
};

struct heap_stack {
	u32 flags;
	u32 depth;
	u32 *places;		/* the innermost first */
};

struct traced_heap {
	u32 pid;
	char *command;
	struct heap_period *periods;
	u32 nr_periods;
	struct map stacks;
	struct map sums;	/* of the changes, by stack and period; none is of no blocks */
};

struct trace_heaps {
	struct traced_heap *all;
	u32 count;
	struct map by_number;	/* their indices */
	struct map places;
	bool are_shown;		/* by the view that is running */
};

/* A heap comes before all that has its @number, and a place or a stack before its first use. */
int trace_writer__heap(struct trace_writer *writer, u32 number, u32 pid, const char *command);
int trace_writer__place(struct trace_writer *writer, u32 place, u32 object, u64 address,
			const char *symbol);
int trace_writer__stack(struct trace_writer *writer, u32 heap, u32 id,
			const struct heap_stack *stack);

/* Periods count from 0. One may be written again, with more changes. */
int trace_writer__period(struct trace_writer *writer, u32 heap, u32 index,
			 const struct heap_period *period, const struct heap_change *changes,
			 size_t count);

/* For a chunk of any of those. False if it makes no sense. */
bool trace__parse_heap(struct trace *trace, u32 type, struct fields *fields);
void trace_heaps__free(struct trace_heaps *heaps);

#endif
