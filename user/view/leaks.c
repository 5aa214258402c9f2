// SPDX-License-Identifier: GPL-2.0
#include "abi/heap.h"
#include "elf/clones.h"
#include "trace/window.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/text.h"
#include "view/leaks.h"
#include "view/names.h"
#include "view/naming.h"
#include "view/summary.h"

#define UNKNOWN_NAME	"[unknown]"
#define CUT_NAME	"[cut short]"

u64 reading_to_elapsed(const struct trace *trace, u64 reading)
{
	return trace__elapsed(trace, trace__time(trace, reading));
}

static const char *symbol_of(struct trace *trace, const struct heap_place *place)
{
	const struct image *twin = *place->symbol ? NULL : naming__twin(trace, place->object);
	const struct function *function = twin ? image__function_at(twin, place->address) : NULL;

	return function && !function->unnamed ? function->name : place->symbol;
}

static const char *place_name(struct leaks *leaks, struct trace *trace, struct heap_place *place)
{
	const char *symbol = place->name ? NULL : symbol_of(trace, place);
	char *source;

	if (symbol && !*symbol) {
		place->name = str_format("%s+%#llx", object_name(&trace->objects[place->object]),
					 place->address);
		leaks->lacks_names = true;
	} else if (symbol) {
		source = symbol__source_name(symbol);
		place->name = demangle(source, false) ?: str_copy(source);
		free(source);
	}
	return place->name;
}

static const char *name_of(struct leaks *leaks, struct trace *trace, u32 place)
{
	const struct map_entry *entry = map__find(&trace->heaps->places, place);
	struct traced_function *function = place & PLACE_TRACED ?
					   trace__function(trace, place & ENTRY_ID_MASK) : NULL;

	if (function)
		return function__name(function);
	return entry ? place_name(leaks, trace, entry->pointer) : UNKNOWN_NAME;
}

/* The first traced call may be the very function in which the walk has ended. */
static void name_stack(struct leaks *leaks, struct trace *trace, const struct heap_stack *stack,
		       struct leak *leak)
{
	leak->is_cut = stack->flags & HEAP_STACK_IS_CUT;
	leak->names = zalloc(stack->depth, sizeof(char *));
	for (u32 i = 0; i < stack->depth; i++) {
		const char *name = name_of(leaks, trace, stack->places[i]);

		if (!i || !((stack->places[i] ^ stack->places[i - 1]) & PLACE_TRACED) ||
		    strcmp(name, leak->names[leak->depth - 1]) != 0)
			leak->names[leak->depth++] = name;
	}
}

/* Nothing says when in its period a block was allocated. */
static u32 part_of(const struct leaks *leaks, const struct trace *trace, struct reading_span span)
{
	u64 middle = reading_to_elapsed(trace, span.from) / 2 + reading_to_elapsed(trace,
										   span.until) / 2;

	return leaks__part(leaks, middle);
}

static void add_heap(struct leaks *leaks, struct trace *trace, const struct traced_heap *heap)
{
	struct map by_stack = {};

	map__for_each(&heap->sums, entry) {
		const struct heap_change *sum = entry->pointer;
		struct reading_span span = heap->periods[sum->period].span;
		struct map_entry *index;
		struct leak *leak;

		if (!trace__overlaps(trace, span.from, span.until))
			continue;
		index = map__get(&by_stack, sum->stack);
		if (!index->number) {
			leak = array_append(leaks->all, leaks->count);
			leak->heap = heap;
			name_stack(leaks, trace, map__find(&heap->stacks, sum->stack)->pointer,
				   leak);
			index->number = leaks->count;
		}
		leak = &leaks->all[index->number - 1];
		/* NOLINTNEXTLINE(*.NullDereference): an index has its leak */
		leak->bytes += sum->bytes;
		leak->blocks += sum->blocks;
		leaks->bytes += sum->bytes;
		leaks->blocks += sum->blocks;
		leak->growth[part_of(leaks, trace, span)] += sum->bytes;
	}
	map__clear(&by_stack);
}

/* From the outermost, at level 0. That of a stack that is cut short says so. */
static const char *name_at(const struct leak *leak, u32 level)
{
	if (level >= leak->depth + leak->is_cut)
		return NULL;
	return leak->is_cut && !level ? CUT_NAME :
	       leak->names[leak->depth + leak->is_cut - 1 - level];
}

/* How many levels they share. */
static u32 common_levels(const struct leak *a, const struct leak *b)
{
	u32 level = 0;

	while (name_at(a, level) && name_at(b, level) &&
	       !strcmp(name_at(a, level), name_at(b, level)))
		level++;
	return level;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct leak *a = left, *b = right;
	u32 level = common_levels(a, b);

	return strcmp(name_at(a, level) ?: "", name_at(b, level) ?: "") ?:
	       compare(a->heap, b->heap);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct leak *a = left, *b = right;

	return compare(b->bytes, a->bytes) ?: compare(b->blocks, a->blocks) ?: compare_stacks(a, b);
}

static void sort(struct leaks *leaks, int (*order)(const void *left, const void *right))
{
	if (leaks->count)
		qsort(leaks->all, leaks->count, sizeof(*leaks->all), order);
}

/* The compiler may have made several calls of what is one in the source. */
static void merge_namesakes(struct leaks *leaks)
{
	size_t kept = 0;

	sort(leaks, compare_stacks);
	for (struct leak *leak = leaks->all; leak < leaks->all + leaks->count; leak++) {
		struct leak *last = kept ? &leaks->all[kept - 1] : NULL;

		if (!last || compare_stacks(last, leak)) {
			leaks->all[kept++] = *leak;
			continue;
		}
		last->bytes += leak->bytes;
		last->blocks += leak->blocks;
		for (u32 part = 0; part < NR_GROWTH_PARTS; part++)
			last->growth[part] += leak->growth[part];
		free(leak->names);
	}
	leaks->count = kept;
}

static void find_time(struct leaks *leaks, const struct trace *trace)
{
	leaks->from_ns = ~0ULL;
	for (const struct traced_heap *heap = trace->heaps->all;
	     heap < trace->heaps->all + trace->heaps->count; heap++) {
		for (u32 i = 0; i < heap->nr_periods; i++) {
			struct reading_span span = heap->periods[i].span;

			if (!trace__overlaps(trace, span.from, span.until))
				continue;
			leaks->from_ns = min(leaks->from_ns, reading_to_elapsed(trace, span.from));
			leaks->until_ns = max(leaks->until_ns,
					      reading_to_elapsed(trace, span.until));
		}
	}
	leaks->from_ns = trace->window.given ? min(leaks->from_ns, leaks->until_ns) : 0;
}

int leaks__gather(struct leaks *leaks, struct trace *trace)
{
	*leaks = (struct leaks){};
	if (!trace->heaps)
		return log_error(ENODATA, "the trace has no allocations\nrecord it with --heap");
	trace->heaps->are_shown = true;
	find_time(leaks, trace);
	for (u32 i = 0; i < trace->heaps->count; i++)
		add_heap(leaks, trace, &trace->heaps->all[i]);
	merge_namesakes(leaks);
	sort(leaks, compare_sizes);
	return 0;
}

void leaks__free(struct leaks *leaks)
{
	for (size_t i = 0; i < leaks->count; i++)
		free(leaks->all[i].names);
	free(leaks->all);
}

char *heap_doubt(const struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_caveats; i++) {
		const struct trace_caveat *caveat = &trace->caveats[i];

		if (caveat->kind == CAVEAT_ALLOCATOR && !caveat->nr_names)
			return str_copy(caveat->reason);
		if (caveat->kind == CAVEAT_ALLOCATOR)
			return str_copy("some functions of the allocator were not hooked; 'sledtrace info' says which");
	}
	if (trace->lost)
		return str_format("%llu call%s lost, so blocks may be missing or may have been freed",
				  trace->lost, trace->lost == 1 ? " was" : "s were");
	if (trace->end.uncounted)
		return str_copy("some code may have run unhooked; 'sledtrace info' says why");
	if (!summary_is_complete(trace) || trace->end.reason == TRACE_END_MAX_SIZE ||
	    trace->end.reason == TRACE_END_ERROR)
		return str_copy("the last allocations and frees may be missing from the trace");
	return NULL;
}

void heap_remarks(const struct trace *trace,
		  void (*print)(void *context, const char *key, const char *text), void *context)
{
	char *doubt = trace__shows_heap(trace) ? heap_doubt(trace) : NULL;
	char *text = doubt ? str_format("bytes and blocks are estimates: %s", doubt) : NULL;

	if (text)
		print(context, "heap", text);
	else if (trace->heaps && !trace__shows_heap(trace))
		print(context, "heap",
		      "the heap was recorded too; 'sledtrace report --leaks' shows it");
	free(text);
	free(doubt);
}

/* In the order of their stacks, each leak begins the paths that it does not share with the last. */
static struct path *paths_of(struct leaks *leaks, u32 *count)
{
	u32 open[PATHS_MAX_DEPTH + 1] = {};
	struct path *paths = NULL;

	*count = 0;
	array_append(paths, *count);
	sort(leaks, compare_stacks);
	for (const struct leak *leak = leaks->all; leak < leaks->all + leaks->count; leak++) {
		u32 depth = min(leak->depth + leak->is_cut, (u32)PATHS_MAX_DEPTH);

		for (u32 level = leak > leaks->all ? common_levels(leak - 1, leak) : 0;
		     level < depth;
		     level++) {
			open[level + 1] = *count;
			*array_append(paths, *count) = (struct path){ name_at(leak, level),
								      .depth = level + 1 };
		}
		paths[open[depth]].self += leak->bytes;
		for (u32 level = 0; level <= depth; level++) {
			paths[open[level]].total += leak->bytes;
			paths[open[level]].calls += leak->blocks;
		}
	}
	return paths;
}

int paths__read_any(struct trace_reader *reader, struct trace *trace, bool wants_leaks,
		    struct path **paths, u32 *count)
{
	struct leaks leaks;
	int err;

	*paths = paths__read(reader, trace, count);
	if (!wants_leaks && (!trace->heaps || trace__nr_calls(trace)))
		return 0;
	free(*paths);
	err = leaks__gather(&leaks, trace);
	*paths = err ? NULL : paths_of(&leaks, count);
	leaks__free(&leaks);
	return err;
}
