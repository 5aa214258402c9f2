// SPDX-License-Identifier: GPL-2.0
#include "trace/heap.h"
#include "trace/trace.h"
#include "trace/writer.h"
#include "util/alloc.h"

#define MAX_CHANGES	(CHUNK_MAX_SIZE / 2 / sizeof(struct heap_change))
#define MAX_TEXT_BYTES	(CHUNK_MAX_SIZE / 16)

int trace_writer__heap(struct trace_writer *writer, u32 number, u32 pid, const char *command)
{
	u32 head[] = { number, pid };

	return trace_writer__chunk(writer, CHUNK_HEAP, head, sizeof(head), command,
				   strnlen(command, MAX_TEXT_BYTES));
}

int trace_writer__place(struct trace_writer *writer, u32 place, u32 object, u64 address,
			const char *symbol)
{
	u32 head[] = { place, object, address, address >> 32 };

	return trace_writer__chunk(writer, CHUNK_HEAP_PLACE, head, sizeof(head), symbol,
				   strnlen(symbol, MAX_TEXT_BYTES));
}

int trace_writer__stack(struct trace_writer *writer, u32 heap, u32 id,
			const struct heap_stack *stack)
{
	u32 head[] = { heap, id, stack->flags };

	return trace_writer__chunk(writer, CHUNK_HEAP_STACK, head, sizeof(head), stack->places,
				   stack->depth * sizeof(u32));
}

int trace_writer__period(struct trace_writer *writer, u32 heap, u32 index,
			 const struct heap_period *period, const struct heap_change *changes,
			 size_t count)
{
	struct {
		u32 heap, index;
		struct heap_period period;
	} head = { heap, index, *period };
	size_t done = 0;
	int err;

	do {
		size_t part = min(count - done, MAX_CHANGES);

		err = trace_writer__chunk(writer, CHUNK_HEAP_PERIOD, &head, sizeof(head),
					  part ? changes + done : NULL, part * sizeof(*changes));
		done += part;
	} while (!err && done < count);
	return err;
}

static bool parse_heap(struct trace_heaps *heaps, struct fields *fields)
{
	struct traced_heap *heap = array_append(heaps->all, heaps->count);

	map__get(&heaps->by_number, fields__u32(fields))->number = heaps->count - 1;
	heap->pid = fields__u32(fields);
	heap->command = fields__string(fields, NULL);
	return true;
}

static bool parse_place(struct trace *trace, struct fields *fields)
{
	u32 number = fields__u32(fields), object = fields__u32(fields);
	struct heap_place *place;

	if (object >= trace->nr_objects || map__find(&trace->heaps->places, number))
		return false;
	place = zalloc(1, sizeof(*place));
	map__insert(&trace->heaps->places, number)->pointer = place;
	place->object = object;
	place->address = fields__u64(fields);
	place->symbol = fields__string(fields, NULL);
	return true;
}

/* The ID of a stack that has no blocks left is used again. */
static bool parse_stack(struct traced_heap *heap, struct fields *fields)
{
	struct map_entry *entry = map__get(&heap->stacks, fields__u32(fields));
	struct heap_stack *stack = entry->pointer ?: zalloc(1, sizeof(*stack));

	entry->pointer = stack;
	free(stack->places);
	stack->flags = fields__u32(fields);
	stack->places = (u32 *)fields__string(fields, &stack->depth);
	stack->depth /= sizeof(u32);
	return true;
}

static bool add_change(struct traced_heap *heap, struct fields *fields)
{
	u32 stack = fields__u32(fields), period = fields__u32(fields);
	u64 key = (u64)stack << 32 | period;
	struct heap_change *sum;
	struct map_entry *entry;
	bool is_sound;

	if (!map__find(&heap->stacks, stack) || period >= heap->nr_periods)
		return false;
	entry = map__get(&heap->sums, key);
	sum = entry->pointer ?: zalloc(1, sizeof(*sum));
	entry->pointer = sum;
	sum->stack = stack;
	sum->period = period;
	sum->bytes = (s64)(sum->bytes + fields__u64(fields));
	sum->blocks = (s64)(sum->blocks + fields__u64(fields));
	is_sound = sum->bytes >= 0 && sum->blocks >= 0 && !fields->overrun;
	if (!is_sound || !sum->blocks) {
		free(sum);
		map__remove(&heap->sums, key);
	}
	return is_sound;
}

static bool parse_period(struct traced_heap *heap, struct fields *fields)
{
	u32 index = fields__u32(fields);
	struct fields period = fields__take(fields, sizeof(struct heap_period));
	struct fields changes = fields__take(fields, fields__u32(fields));

	if (fields->overrun || index > heap->nr_periods)
		return false;
	if (index == heap->nr_periods)
		array_append(heap->periods, heap->nr_periods);
	memcpy(&heap->periods[index], period.next, period.left);
	while (changes.left) {
		if (!add_change(heap, &changes))
			return false;
	}
	return true;
}

bool trace__parse_heap(struct trace *trace, u32 type, struct fields *fields)
{
	const struct map_entry *entry;

	trace->heaps = trace->heaps ?: zalloc(1, sizeof(*trace->heaps));
	if (type == CHUNK_HEAP)
		return parse_heap(trace->heaps, fields);
	if (type == CHUNK_HEAP_PLACE)
		return parse_place(trace, fields);
	entry = map__find(&trace->heaps->by_number, fields__u32(fields));
	return entry && (type == CHUNK_HEAP_STACK ? parse_stack : parse_period)
			(&trace->heaps->all[entry->number], fields);
}

static void heap__free(struct traced_heap *heap)
{
	map__for_each(&heap->stacks, entry) {
		free(((struct heap_stack *)entry->pointer)->places);
		free(entry->pointer);
	}
	map__for_each(&heap->sums, entry)
		free(entry->pointer);
	map__clear(&heap->stacks);
	map__clear(&heap->sums);
	free(heap->periods);
	free(heap->command);
}

void trace_heaps__free(struct trace_heaps *heaps)
{
	if (!heaps)
		return;
	for (u32 i = 0; i < heaps->count; i++)
		heap__free(&heaps->all[i]);
	map__for_each(&heaps->places, entry) {
		struct heap_place *place = entry->pointer;

		free(place->symbol);
		free(place->name);
		free(place);
	}
	map__clear(&heaps->places);
	map__clear(&heaps->by_number);
	free(heaps->all);
	free(heaps);
}
