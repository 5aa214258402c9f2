// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "abi/codec.h"
#include "record/lineage.h"
#include "util/log.h"

/* Past this, 'sledtrace info' is the better place to read them. */
#define MAX_UNTRACED_SHOWN 5

static int add(struct lineage *lineage, const struct process_event *event, enum process_fate fate,
	       bool is_hooked)
{
	static const u8 origins[] = {
		[PROCESS_FORK] = PROCESS_FORKED, [PROCESS_VFORK] = PROCESS_SHARING,
		[PROCESS_EXEC] = PROCESS_EXECUTED, [PROCESS_ATTACH] = PROCESS_RUNNING,
		[PROCESS_DISCOVERY] = PROCESS_FOUND, [PROCESS_SANDBOX] = PROCESS_SANDBOXED,
		[PROCESS_FAILURE] = PROCESS_UNHOOKED,
	};
	struct output *output = lineage->output;
	bool is_first = !output->begun && event->pid == (pid_t)output->info.pid &&
			event->kind != PROCESS_FAILURE;
	struct trace_process record = {
		.pid = event->pid,
		.parent = event->parent,
		.own_pid = event->own_pid,
		.origin = is_first ? PROCESS_FIRST : origins[event->kind],
		.fate = fate,
		.time = clock__read(output->clock),
		.command = event->command,
		.problem = event->problem,
	};

	lineage->nr_traced += fate == PROCESS_TRACED;
	lineage->nr_records++;
	if (!output->window)
		return trace_writer__process(output->writer, &record) ?: !is_hooked ? 0 :
		       trace_writer__thread_of(output->writer, lineage->nr_records, event->own_pid,
					       event->name);
	roster__trim(&lineage->roster, output->window);
	roster__add(&lineage->roster, lineage->nr_records, &record, event->name, is_hooked);
	return 0;
}

int lineage__add(struct lineage *lineage, const struct process_event *event, enum process_fate fate)
{
	if (fate == PROCESS_UNTRACED && lineage->nr_untraced++ < MAX_UNTRACED_SHOWN)
		log_warn("process %d (%.60s) runs untraced: %s", event->pid, event->command,
			 event->problem);
	return add(lineage, event, fate, false);
}

int lineage__add_hooked(struct lineage *lineage, const struct process_event *event, u32 *number)
{
	*number = lineage->nr_records + 1;
	return add(lineage, event, PROCESS_TRACED, true);
}

int lineage__end(struct lineage *lineage, pid_t pid, const struct trace_end *fate, bool *has_events)
{
	struct output *output = lineage->output;

	*has_events = roster__end(&lineage->roster, pid, fate);
	return output->window ? 0 :
	       trace_writer__exit(output->writer, pid, fate->reason, fate->status);
}

int lineage__add_vforks(struct lineage *lineage)
{
	struct process_event event;
	int err = 0;

	while (!err && process_events__take_vfork(&event)) {
		err = lineage__add(lineage, &event, PROCESS_TRACED);
		free(event.command);
	}
	return err;
}

int lineage__add_stream(struct lineage *lineage, u32 number, u32 *stream)
{
	struct output *output = lineage->output;

	*stream = lineage->nr_streams++;
	if (!output->window)
		return trace_writer__stream(output->writer, *stream, number);
	window__add_stream(output->window, *stream, number);
	return 0;
}

/* What the file does not take stays on the list for its end. */
int lineage__close_streams(struct lineage *lineage, u32 first)
{
	struct output *output = lineage->output;

	while (output->end.nr_losses > first) {
		const struct trace_stream_loss *loss = &output->losses[output->end.nr_losses - 1];
		u16 note[MAX_PUT_SIZE];
		size_t size = put_gap_note(note, loss->calls, loss->unreported_exits) - note;
		int err = output__events(output, loss->stream, note, size * sizeof(u16), false);

		if (err)
			return err;
		output->end.nr_losses--;
	}
	return 0;
}

bool lineage__misses_calls(const struct lineage *lineage)
{
	return lineage->nr_untraced || process_events__dropped() || lineage->incomplete;
}

void lineage__sum_up(const struct lineage *lineage)
{
	u32 untraced = lineage->nr_untraced + process_events__dropped();

	if (untraced)
		log_warn("%u process%s ran untraced, so calls are uncounted; 'sledtrace info' says why",
			 untraced, untraced == 1 ? "" : "es");
	else if (!lineage->nr_traced)
		log_warn("no process had anything to hook\n"
			 "with --follow, functions that have no sled need -f");
	if (lineage->incomplete)
		log_warn("some functions were hooked only in some processes, so calls may be uncounted");
}
