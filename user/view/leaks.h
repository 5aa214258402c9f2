/* SPDX-License-Identifier: GPL-2.0 */
/* The blocks that were allocated and not freed, by the names of their stacks. */
#ifndef VIEW_LEAKS_H
#define VIEW_LEAKS_H

#include "trace/heap.h"
#include "trace/trace.h"
#include "view/paths.h"

/* The time that is shown is divided into this many parts. */
#define NR_GROWTH_PARTS 10

struct leak {
	const struct traced_heap *heap;
	const char **names;		/* the innermost first; they last as long as the trace */
	u32 depth;
	bool is_cut;			/* the stack goes on, and may have gaps */
	u64 bytes;
	u64 blocks;
	u64 growth[NR_GROWTH_PARTS];	/* of @bytes, by when they were allocated */
};

struct leaks {
	struct leak *all;		/* the greatest first */
	size_t count;
	u64 bytes;
	u64 blocks;
	u64 from_ns, until_ns;		/* the time that is shown */
	bool lacks_names;
};

/*
 * Of a trace that has been read. With a window, only of the blocks that were allocated in it.
 * Fails if the trace has no heap.
 */
int leaks__gather(struct leaks *leaks, struct trace *trace);
void leaks__free(struct leaks *leaks);

/* The part of the time that @ns is in. */
static inline u32 leaks__part(const struct leaks *leaks, u64 ns)
{
	u64 width = (leaks->until_ns - leaks->from_ns) / NR_GROWTH_PARTS + 1;

	return min((ns - min(ns, leaks->from_ns)) / width, (u64)NR_GROWTH_PARTS - 1);
}

/* How long after the start of the trace @reading is. */
u64 reading_to_elapsed(const struct trace *trace, u64 reading);

/* Why all figures of the heap are estimates, to be freed; or NULL. */
char *heap_doubt(const struct trace *trace);

/* As summary_remarks(). */
void heap_remarks(const struct trace *trace,
		  void (*print)(void *context, const char *key, const char *text), void *context);

static inline bool trace__shows_heap(const struct trace *trace)
{
	return trace->heaps && trace->heaps->are_shown;
}

/*
 * As paths__read(), but if @wants_leaks, or if the trace has a heap and no calls, they are the
 * leaks' stacks. Their times are then bytes, and their calls blocks. Then
 * trace__shows_heap().
 */
int paths__read_any(struct trace_reader *reader, struct trace *trace, bool wants_leaks,
		    struct path **paths, u32 *count);

#endif
