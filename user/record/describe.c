// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "arch/native.h"
#include "record/recorder.h"
#include "util/log.h"
#include "util/now.h"

/* The process, its command and the back end have been filled in. */
int recorder__write_info(struct recorder *recorder)
{
	struct trace_info *info = &recorder->info;

	uname(&recorder->system);
	info->machine = native.machine;
	info->address_bits = 8 * sizeof(long);
	info->kernel = recorder->system.release;
	info->transport = recorder->forwarding || !strcmp(info->attach, "none") ? "perf" : "direct";
	info->clock = recorder->clock.name;
	info->clock_hz = recorder->clock.hz;
	info->resolution_ps = recorder->clock.resolution_ps;
	info->start = clock__read(&recorder->clock);
	info->start_unix_ns = clock_ns(CLOCK_REALTIME);

	return trace_writer__info(recorder->writer, info) ?:
	       trace_writer__mark(recorder->writer, info->start);
}

void recorder__commit(struct recorder *recorder, const struct plan *plan)
{
	char skipped[48] = "";

	recorder->begun = true;
	trace_writer__commit(recorder->writer);
	/* The next write repeats any error. */
	if (recorder->options->nr_selection)
		trace_writer__selection(recorder->writer, recorder->options->selection,
					recorder->options->nr_selection);
	if (plan->nr_skipped)
		snprintf(skipped, sizeof(skipped), ", %zu skipped", plan->nr_skipped);
	log_info("tracing %zu functions in process %u%s (attach %s, transport %s, clock %s%s)",
		 plan->nr_sleds + plan->nr_uprobes, recorder->info.pid,
		 recorder->options->follow ? ", and following its children" : "",
		 recorder->info.attach, recorder->info.transport, recorder->clock.name, skipped);
}

int target__write_functions(struct target *target)
{
	struct recorder *recorder = target->recorder;
	const struct process *process = target->process;
	int err = 0;

	flight__arm(recorder, &target->plan);
	for (size_t i = 0; i < process->nr_objects && !err; i++)
		err = catalogue__describe_object(&recorder->catalogue, &process->objects[i],
						 recorder->writer);
	return err ?: catalogue__describe(&recorder->catalogue, &target->plan, recorder->writer);
}
