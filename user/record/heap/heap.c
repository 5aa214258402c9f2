// SPDX-License-Identifier: GPL-2.0
#include "plan/allocators.h"
#include "record/heap/notes.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/now.h"
#include "util/text.h"

/* A period is this part of the time so far, so that hours take little more room than minutes. */
#define PERIODS_PER_AGE		64
#define MAX_PERIOD_NS		(10 * NSEC_PER_SEC)

struct heap {
	u32 number;
	struct heap_tables tables;
	struct ledger ledger;
	struct heap_notes *notes;
	u64 since;			/* the reading at which this period began */
	u64 since_ns;
	struct heap_period *periods;	/* only a flight recorder keeps them */
	u32 nr_periods;
	bool is_described;
};

/* Where stacks and their places are being written. */
struct heap_output {
	struct recorder *recorder;
	struct trace_writer *writer;
	struct map *told_places;
	u32 number;
};

static int update_tables(struct target *target, bool may_map)
{
	struct recorder *recorder = target->recorder;
	const struct process *process = target->process;
	struct loaded_table *loaded = zalloc(process->nr_objects, sizeof(*loaded));
	size_t count = 0;
	int err;

	for (size_t i = 0; i < process->nr_objects; i++) {
		loaded[count] = places__table_of(&recorder->heaps.places,
						 &recorder->output.catalogue,
						 &process->objects[i]);
		count += !!loaded[count].table;
	}
	err = heap_tables__update(&target->heap->tables, loaded, count, may_map);
	free(loaded);
	return err;
}

int heap__open(struct target *target)
{
	struct recorder *recorder = target->recorder;
	struct heap *heap;
	int err;

	if (!recorder->options->heap)
		return 0;
	heap = zalloc(1, sizeof(*heap));
	heap->number = recorder->heaps.count++;
	heap->tables.backend = target->backend;
	heap->notes = heap_notes__new(&heap->ledger, target->backend->nr_rings);
	target->heap = heap;
	target->intake.heap_notes = heap->notes;
	target->backend->gate_flags |= GATE_HEAP;
	recorder->output.catalogue.names_any_code = true;
	err = plan__check_allocators(&target->plan) ?: update_tables(target, true);
	heap->since = clock__read(&recorder->clock);
	if (err && process__is_gone(target->process))
		return log_error(ESRCH, "process %d exited or called exec during the attach",
				 target->process->pid);
	return err;
}

void heap__follow_libraries(struct target *target, bool may_map)
{
	update_tables(target, may_map);
}

static int note_caveat(struct output *output, const char *file, const char *symbol,
		       const char *reason)
{
	struct trace_caveat caveat = { CAVEAT_ALLOCATOR, file, reason, &symbol, !!symbol };
	char *readable, *name;

	if (map__get(&output->catalogue.caveats,
		     hash_text(hash_text(hash_text(CAVEAT_ALLOCATOR, file), symbol ?: ""),
			       reason))->number++)
		return 0;
	readable = symbol ? demangle(symbol, true) : NULL;
	name = text_escape(readable ?: symbol ?: "");
	if (symbol)
		log_warn("the leaks will be an estimate, since '%s' in %s cannot be hooked: %s",
			 name,
			 file, reason);
	else
		log_warn("the leaks will be an estimate, since %s", reason);
	free(readable);
	free(name);
	return trace_writer__caveat(output->writer, &caveat);
}

int heap__describe(struct target *target, const struct plan *plan)
{
	struct output *output = &target->recorder->output;
	const struct process *process = target->process;
	struct heap *heap = target->heap;
	int err;

	if (!heap)
		return 0;
	err = output__describe_objects(output, process);
	if (!err && !heap->is_described && !target->recorder->options->flight_size)
		err = trace_writer__heap(output->writer, heap->number, process->pid,
					 process->command);
	heap->is_described = true;
	if (!err && plan__may_lack_allocators(plan))
		err = note_caveat(output, "", NULL,
				  "the hook list may not name every allocator of the program");
	for_each_allocator(hook, plan) {
		heap_notes__add_allocator(heap->notes, plan__code_of_allocator(plan, hook));
		if (hook->skipped && !err)
			err = note_caveat(output, basename(hook->object->image->path), hook->name,
					  hook->reason);
	}
	return err;
}

static int describe_stack(const struct ledger_stack *stack, void *context)
{
	const struct heap_output *to = context;
	struct heap_stack record = { stack->flags, stack->depth, (u32 *)stack->places };
	int err = 0;

	for (u32 i = 0; i < stack->depth && !err; i++)
		err = places__describe(&to->recorder->heaps.places, &to->recorder->output.catalogue,
				       stack->places[i], to->told_places, to->writer);
	return err ?: trace_writer__stack(to->writer, to->number, stack->id, &record);
}

static struct heap_period period_until(const struct heap *heap, u64 time)
{
	struct heap_period period = heap->ledger.now;

	period.span = (struct reading_span){ heap->since, max(time, heap->since) };
	return period;
}

static int write_period(struct heap *heap, struct heap_output *to, u64 time, bool afresh)
{
	struct heap_period period = period_until(heap, time);
	struct heap_change *changes;
	size_t count;
	int err = ledger__list_changes(&heap->ledger, afresh, describe_stack, to, &changes, &count);

	err = err ?: trace_writer__period(to->writer, heap->number, heap->ledger.period, &period,
					  changes, count);
	free(changes);
	return err;
}

static int end_period(struct target *target, u64 time)
{
	struct recorder *recorder = target->recorder;
	struct heap *heap = target->heap;
	struct heap_output to = {
		recorder, recorder->output.writer, &recorder->heaps.told_places, heap->number
	};
	int err = 0;

	if (heap_notes__are_spoilt(heap->notes))
		err = note_caveat(&recorder->output, "", NULL,
				  "some events of the allocator made no sense");
	if (recorder->options->flight_size)
		*array_append(heap->periods, heap->nr_periods) = period_until(heap, time);
	else
		err = err ?: write_period(heap, &to, time, false);
	ledger__next_period(&heap->ledger);
	return err;
}

int heap__mark(struct target *target, u64 time)
{
	struct heap *heap = target->heap;
	u64 now = now_ns();
	int err = 0;

	if (!heap || !heap->is_described)
		return 0;
	heap_notes__flushed(heap->notes);
	if (heap->ledger.has_changed) {
		if (now - heap->since_ns < min((now - target->live_ns) / PERIODS_PER_AGE,
					       MAX_PERIOD_NS))
			return 0;
		err = end_period(target, time);
	}
	heap->since = max(time, heap->since);
	heap->since_ns = now;
	return err;
}

int heap__finish(struct target *target)
{
	if (!target->heap || !target->heap->is_described)
		return 0;
	heap_notes__finish(target->heap->notes);
	return end_period(target, clock__read(&target->recorder->clock));
}

int heaps__write(struct recorder *recorder, struct trace_writer *writer)
{
	struct map told_places = {};
	int err = 0;

	for_each_target(target, recorder) {
		struct heap *heap = target->heap;

		if (!heap || err)
			continue;
		err = trace_writer__heap(writer, heap->number, target->process->pid,
					 target->process->command);
		for (u32 i = 0; i < heap->nr_periods && !err; i++)
			err = trace_writer__period(writer, heap->number, i, &heap->periods[i], NULL,
						   0);
		err = err ?: write_period(heap,
					  &(struct heap_output){ recorder, writer, &told_places,
								 heap->number },
					  clock__read(&recorder->clock), true);
	}
	map__clear(&told_places);
	return err;
}

void heap__close(struct target *target)
{
	struct heap *heap = target->heap;

	if (!heap)
		return;
	heap_notes__free(heap->notes);
	ledger__clear(&heap->ledger);
	heap_tables__free(&heap->tables);
	free(heap->periods);
	free(heap);
}

void heaps__free(struct heaps *heaps)
{
	places__free(&heaps->places);
	map__clear(&heaps->told_places);
}
