// SPDX-License-Identifier: GPL-2.0
/* Puts real uprobes on a sample function. They need a file, which is one in memory. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/native.h"
#include "backend/uprobes.h"
#include "inject/overhead.h"

/* The two copies of the function. */
#define COPY_BYTES	64
#define MAX_CALLS	64

struct probed_sample {
	struct sample sample;
	struct sink sink;
	struct perf *perf;
	u64 start;
};

static int take_probe(struct sink *sink, const struct trace_probe *probe)
{
	struct probed_sample *self = container_of(sink, struct probed_sample, sink);

	if (probe->function == TRACE_PROBE_RETURN)
		sample__add(&self->sample, self->start, probe->time);
	else
		self->start = probe->time;
	return 0;
}

/* The trace file repeats any error that the events of a target meet with. */
static void drain(struct sample *sample)
{
	perf__drain(container_of(sample, struct probed_sample, sample)->perf);
}

/* The function is at @code, and then again after COPY_BYTES. Its return is @exit into it. */
static struct call_cost measure(const struct hook_shape *shape, struct probed_sample *self, int fd,
				const u8 *code, u64 exit)
{
	static const struct sink_ops ops = { .probe = take_probe };
	struct process process = { .pid = getpid(), .live_tid = (pid_t)syscall(__NR_gettid) };
	struct probing probing = {
		.uretprobe = shape->uretprobe,
		.exits = &(struct probe_exit){ .address = COPY_BYTES + exit },
		.nr_exits = 1,
	};
	char path[32];
	struct object object = { .bias = (unsigned long)code, .open_path = path };
	struct probed_function function = {
		&object, COPY_BYTES, &probing, &(u32){ 0 }, shape->entry_only
	};
	struct call_cost cost = {};
	struct uprobes *uprobes;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	self->sink.ops = &ops;
	self->sample.plain = (void (*)(void))code;
	self->sample.hooked = (void (*)(void))(code + COPY_BYTES);
	if (uprobes__open(self->perf, &process, &self->sink, &uprobes))
		return cost;
	if (!uprobes__add(uprobes, &function)) {
		uprobes__enable(uprobes, true);
		cost = sample__measure(&self->sample);
	}
	uprobes__close(uprobes);
	return cost;
}

struct call_cost measure_uprobe(const struct hook_shape *shape, const struct clock *clock,
				struct perf *perf)
{
	struct probed_sample self = {
		.sample = { .clock = clock, .collect = drain, .max_calls = MAX_CALLS },
		.perf = perf,
	};
	int fd = memfd_create("sledtrace", MFD_CLOEXEC);
	u8 bytes[2 * COPY_BYTES] = {}, *code = MAP_FAILED;
	struct call_cost cost = {};
	struct site site = {};

	if (fd < 0)
		return cost;
	native.sample_function(bytes, &site);
	native.sample_function(bytes + COPY_BYTES, &site);
	if (write(fd, bytes, sizeof(bytes)) == sizeof(bytes))
		code = mmap(NULL, sizeof(bytes), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code != MAP_FAILED) {
		cost = measure(shape, &self, fd, code, site.size);
		munmap(code, sizeof(bytes));
	}
	close(fd);
	return cost;
}
