// SPDX-License-Identifier: GPL-2.0
/* A uprobe and a uretprobe on each function of the plan that has no sled. */
#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "arch/native.h"
#include "attach/procfs.h"
#include "stream/bpf/internal.h"
#include "stream/clock.h"
#include "trace/events.h"
#include "util/alloc.h"

#include "uprobes.skel.h"

/* The kernel's PROC_PID_INIT_INO, fixed since namespaces have had inodes. */
#define INITIAL_PID_NAMESPACE	0xeffffffcU

static struct probe_settings settings_for(const struct process *process)
{
	struct probe_settings settings = {
		.pid = procfs_status(process->pid, "NStgid", process->pid),
		.register_size = sizeof(long),
		.pc_offset = native.regs_pc,
		.sp_offset = native.regs_sp,
	};
	struct stat namespace;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", process->live_tid);
	if (!stat(path, &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE) {
		settings.namespace_device = namespace.st_dev;
		settings.namespace_inode = namespace.st_ino;
	}
	return settings;
}

/* Each function takes four descriptors. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int attach_one(struct perf *perf, const struct hook *hook, pid_t tid)
{
	const struct bpf_program *programs[] = {
		perf->programs->progs.on_entry, perf->programs->progs.on_return
	};
	struct uprobe uprobe = { hook->function->address + hook->object->bias, hook, {} };
	u64 offset;
	int err = image__file_offset(hook->object->image, hook->function->address, &offset);

	for (size_t i = 0; i < (hook->entry_only ? 1 : ARRAY_SIZE(programs)) && !err; i++) {
		uprobe.links[i] = bpf_program__attach_uprobe(programs[i], i, tid,
							     hook->object->open_path, offset);
		err = uprobe.links[i] ? 0 : -errno;
	}
	if (err)
		bpf_link__destroy(uprobe.links[0]);
	else
		*array_append(perf->uprobes, perf->nr_uprobes) = uprobe;
	return err;
}

static int compare_uprobes(const void *a, const void *b)
{
	return compare(((const struct uprobe *)a)->address, ((const struct uprobe *)b)->address);
}

const char *perf__attach_uprobes(struct perf *perf, struct plan *plan)
{
	int err;

	perf->programs = uprobes_bpf__open();
	if (!perf->programs)
		return failure_reason("cannot open the BPF program", errno);
	perf->programs->rodata->settings = settings_for(plan->process);
	err = bpf_map__reuse_fd(perf->programs->maps.output, perf->output_fd) ?:
	      uprobes_bpf__load(perf->programs);
	if (err)
		return failure_reason("the kernel refuses a BPF uprobe program", err);

	raise_file_limit();
	for_each_hook(hook, plan) {
		err = hook->uprobe ? attach_one(perf, hook, plan->process->live_tid) : 0;
		if (err)
			plan__skip(plan, hook, failure_reason("the kernel refuses a uprobe", err));
	}
	if (perf->nr_uprobes)
		qsort(perf->uprobes, perf->nr_uprobes, sizeof(*perf->uprobes), compare_uprobes);
	return NULL;
}

void perf__enable_uprobes(struct perf *perf, bool enable)
{
	u32 key = PROBES_ENABLED;
	u64 value = enable;

	if (perf->nr_uprobes)
		bpf_map_update_elem(bpf_map__fd(perf->programs->maps.state), &key, &value, BPF_ANY);
}

u64 perf__lost_uprobes(const struct perf *perf)
{
	u32 key = PROBES_LOST;
	u64 lost = 0;

	if (perf->nr_uprobes)
		bpf_map_lookup_elem(bpf_map__fd(perf->programs->maps.state), &key, &lost);
	return lost;
}

int uprobes__deliver(const struct perf *perf, const struct probe_message *message,
		     struct sink *sink)
{
	struct trace_probe probe = {
		.time = reading_from_ns(message->time_ns),
		.stack = message->sp - native.return_pops,
		.tid = message->tid,
		.function = TRACE_PROBE_RETURN,
	};

	if (message->kind == MESSAGE_ENTRY) {
		struct uprobe key = { .address = message->pc };
		const struct uprobe *uprobe = bsearch(&key, perf->uprobes, perf->nr_uprobes,
						      sizeof(key), compare_uprobes);

		/* A second mapping of the same file is not the function that was asked for. */
		if (!uprobe)
			return 0;
		probe.stack = message->sp;
		probe.function = uprobe->hook->id | (uprobe->hook->entry_only ? ENTRY_NO_EXIT : 0);
	}
	return sink__probe(sink, &probe);
}

void uprobes__detach(struct perf *perf)
{
	for (size_t i = 0; i < perf->nr_uprobes; i++) {
		bpf_link__destroy(perf->uprobes[i].links[0]);
		bpf_link__destroy(perf->uprobes[i].links[1]);
	}
	free(perf->uprobes);
	uprobes_bpf__destroy(perf->programs);
}
