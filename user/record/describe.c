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

static int write_objects(struct trace_writer *writer, const struct process *process)
{
	int err = 0;

	for (size_t i = 0; i < process->nr_objects && !err; i++) {
		const struct image *image = process->objects[i].image;
		struct trace_object object = {
			.path = image->path,
			.bias = process->objects[i].bias,
			.build_id = image->build_id,
			.build_id_size = image->build_id_size,
			.entry = image->entry,
		};

		err = trace_writer__object(writer, &object);
	}
	return err;
}

int recorder__write_functions(struct recorder *recorder)
{
	struct trace_writer *writer = recorder->sink.writer;
	int err = write_objects(writer, recorder->process);

	for_each_hook(hook, &recorder->plan) {
		const struct function *function = hook->function;
		struct trace_function record = {
			.id = hook->id,
			.object = hook->object - recorder->process->objects,
			.address = function->address,
			.size = function->size,
			.name = hook->name,
			.method = hook->uprobe ? "uprobe" : function__site_name(function),
		};

		err = err ?: trace_writer__function(writer, &record);
	}
	return err ?: trace_writer__mark(writer, recorder->info.start);
}
