// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "arch/native.h"
#include "record/recorder.h"
#include "util/now.h"

int recorder__write_info(struct recorder *recorder)
{
	struct trace_writer *writer = recorder->sink.writer;
	struct trace_info *info = &recorder->info;
	struct utsname system;
	int err;

	uname(&system);
	info->pid = recorder->process->pid;
	info->machine = native.machine;
	info->address_bits = 8 * sizeof(long);
	info->command = recorder->process->command;
	info->kernel = system.release;
	info->attach = recorder->backend ? recorder->backend->ops->name : "none";
	info->transport = recorder->forwarding || !recorder->backend ? "perf" : "direct";
	info->clock = recorder->clock.name;
	info->clock_hz = recorder->clock.hz;
	info->resolution_ps = recorder->clock.resolution_ps;
	info->start = clock__read(&recorder->clock);
	info->start_unix_ns = clock_ns(CLOCK_REALTIME);

	err = trace_writer__info(writer, info) ?: trace_writer__mark(writer, info->start);
	info->kernel = NULL;
	return err;
}

int recorder__write_functions(struct recorder *recorder)
{
	struct trace_writer *writer = recorder->sink.writer;
	const struct process *process = recorder->process;
	int err = 0;

	for (size_t i = 0; i < process->nr_objects && !err; i++)
		err = catalogue__describe_object(&recorder->catalogue, &process->objects[i], writer);
	return err ?: catalogue__describe(&recorder->catalogue, &recorder->plan, writer) ?:
	       trace_writer__mark(writer, recorder->info.start);
}
