// SPDX-License-Identifier: GPL-2.0
/* Uprobes on the entry and the returns of functions that have no sled. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/stat.h>

#include "abi/events.h"
#include "arch/native.h"
#include "backend/bpf/internal.h"
#include "backend/uprobes.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/limit.h"

#include "uprobes.skel.h"

/* The kernel's PROC_PID_INIT_INO, fixed since namespaces have had inodes. */
#define INITIAL_PID_NAMESPACE	0xeffffffcU

struct uprobe {
	u64 address;			/* in the process */
	struct probed_function function;
	const struct probe_exit *exit;	/* if the instruction is a return */
	struct bpf_link *links[2];	/* the second is a uretprobe's */
};

struct uprobes {
	struct perf *perf;
	struct uprobes *next;
	u16 id;
	pid_t tid;			/* the thread that has them */
	struct sink *sink;
	struct uprobes_bpf *programs;
	struct uprobe *all;		/* by address, once they are enabled */
	size_t count;
};

struct target_identity identity_of_target(const struct process *process)
{
	struct target_identity identity = { .pid = procfs_status(process->pid, "NStgid", process->pid) };
	struct stat namespace;

	if (!procfs_file_status(process->live_tid, &namespace, "ns/pid") &&
	    namespace.st_ino != INITIAL_PID_NAMESPACE) {
		identity.namespace_device = namespace.st_dev;
		identity.namespace_inode = namespace.st_ino;
	}
	return identity;
}

bool is_in_initial_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE;
}

static struct probe_settings settings_for(const struct process *process, u16 id)
{
	return (struct probe_settings){
		.target = identity_of_target(process),
		.owner = procfs_status(process->live_tid, "NSpid", process->live_tid),
		.register_size = sizeof(long),
		.pc_offset = native.regs_pc,
		.sp_offset = native.regs_sp,
		.id = id,
	};
}

static int attach_link(struct bpf_link **link, const struct bpf_program *program, bool uretprobe,
		       const struct uprobe *uprobe, pid_t tid)
{
	const struct object *object = uprobe->function.object;
	u64 offset = uprobe->address - object->bias;
	int err = object->image ? image__file_offset(object->image, offset, &offset) : 0;

	if (err)
		return err;
	*link = bpf_program__attach_uprobe(program, uretprobe, tid, object->open_path, offset);
	return *link ? 0 : -errno;
}

static struct uprobe *add_uprobe(struct uprobes *uprobes, const struct probed_function *function,
				 u64 address)
{
	struct uprobe *uprobe = array_append(uprobes->all, uprobes->count);

	uprobe->address = address + function->object->bias;
	uprobe->function = *function;
	return uprobe;
}

static int attach_function(struct uprobes *uprobes, const struct probed_function *function)
{
	const struct probing *probing = function->probing;
	const struct uprobes_bpf *bpf = uprobes->programs;
	struct uprobe *uprobe = add_uprobe(uprobes, function,
					   function->address + probing->entry_offset);
	pid_t tid = uprobes->tid;
	int err = attach_link(&uprobe->links[0], bpf->progs.on_entry, false, uprobe, tid);

	if (err || function->entry_only)
		return err;
	if (probing->uretprobe)
		return attach_link(&uprobe->links[1], bpf->progs.on_return, true, uprobe, tid);

	for (size_t i = 0; i < probing->nr_exits && !err; i++) {
		const struct probe_exit *exit = &probing->exits[i];

		/* Two probes on one instruction fire in no set order, so there one serves both. */
		if (exit->address != function->address) {
			uprobe = add_uprobe(uprobes, function, exit->address);
			err = attach_link(&uprobe->links[0], bpf->progs.on_exit_site, false, uprobe,
					  tid);
		}
		uprobe->exit = exit;
	}
	return err;
}

static void detach_links(struct uprobe *uprobe)
{
	for (size_t i = 0; i < ARRAY_SIZE(uprobe->links); i++) {
		bpf_link__destroy(uprobe->links[i]);
		uprobe->links[i] = NULL;
	}
}

static void keep_only(struct uprobes *uprobes, size_t count)
{
	while (uprobes->count > count)
		detach_links(&uprobes->all[--uprobes->count]);
}

/* The entry comes first, so open calls have time to end. Hits may still be on their way here. */
void uprobes__remove(struct uprobes *uprobes, u32 id)
{
	for (size_t i = 0; i < uprobes->count; i++) {
		if (*uprobes->all[i].function.id == id)
			detach_links(&uprobes->all[i]);
	}
}

const char *uprobes__add(struct uprobes *uprobes, const struct probed_function *function)
{
	size_t before = uprobes->count;
	int err = attach_function(uprobes, function);

	if (!err)
		return NULL;
	keep_only(uprobes, before);
	return failure_reason("the kernel refuses a uprobe", err);
}

static const char *load_programs(struct uprobes *uprobes, const struct process *process)
{
	struct uprobes_bpf *bpf = uprobes_bpf__open();
	int err;

	if (!bpf)
		return failure_reason("cannot open the BPF program", errno);
	uprobes->programs = bpf;
	bpf->rodata->settings = settings_for(process, uprobes->id);
	err = bpf_map__reuse_fd(bpf->maps.output, uprobes->perf->output_fd) ?:
	      uprobes_bpf__load(bpf);
	if (err)
		return failure_reason("the kernel refuses a BPF uprobe program", err);

	bpf->links.on_exec = bpf_program__attach(bpf->progs.on_exec);
	if (!bpf->links.on_exec)
		return failure_reason("cannot watch for an exec", errno);
	bpf->links.on_signal = bpf_program__attach(bpf->progs.on_signal);
	bpf->links.on_thread_exit = bpf_program__attach(bpf->progs.on_thread_exit);
	if (!bpf->links.on_signal || !bpf->links.on_thread_exit)
		return failure_reason("cannot watch for the end of a thread", errno);
	return NULL;
}

static struct uprobes *find_uprobes(const struct perf *perf, u16 id)
{
	struct uprobes *uprobes = perf->uprobes;

	while (uprobes && uprobes->id != id)
		uprobes = uprobes->next;
	return uprobes;
}

const char *uprobes__open(struct perf *perf, const struct process *process, struct sink *sink,
			  struct uprobes **result)
{
	struct uprobes *uprobes;
	const char *problem;

	if (native.uprobes_warn && procfs_number("/proc/sys/kernel/panic_on_warn", 1))
		return "a uprobe can make this kernel warn, and kernel.panic_on_warn is not 0";
	uprobes = zalloc(1, sizeof(*uprobes));
	while (find_uprobes(perf, ++perf->last_uprobes_id))
		;
	*uprobes = (struct uprobes){
		.perf = perf, .next = perf->uprobes, .id = perf->last_uprobes_id,
		.tid = process->live_tid, .sink = sink,
	};
	perf->uprobes = uprobes;
	/* Each probe takes two descriptors. */
	raise_file_limit();
	problem = load_programs(uprobes, process);
	if (problem)
		uprobes__close(uprobes);
	else
		*result = uprobes;
	return problem;
}

static int compare_uprobes(const void *a, const void *b)
{
	return compare(((const struct uprobe *)a)->address, ((const struct uprobe *)b)->address);
}

void uprobes__enable(struct uprobes *uprobes, bool enable)
{
	u32 key = PROBES_ENABLED;
	u64 value = enable;

	if (enable && uprobes->count)
		qsort(uprobes->all, uprobes->count, sizeof(*uprobes->all), compare_uprobes);
	bpf_map_update_elem(bpf_map__fd(uprobes->programs->maps.state), &key, &value, BPF_ANY);
}

static u64 state_of(const struct uprobes *uprobes, u32 key)
{
	u64 value = 0;

	if (uprobes->count)
		bpf_map_lookup_elem(bpf_map__fd(uprobes->programs->maps.state), &key, &value);
	return value;
}

u64 uprobes__lost(const struct uprobes *uprobes)
{
	u64 sum = read_bpf_counter(uprobes->programs->maps.counters, COUNT_LOST), lost;
	int fd = bpf_map__fd(uprobes->programs->maps.losses);
	u32 tid;

	for (u32 *last = NULL; !bpf_map_get_next_key(fd, last, &tid); last = &tid) {
		if (!bpf_map_lookup_elem(fd, &tid, &lost))
			sum += lost;
	}
	return sum;
}

bool uprobes__ended_early(const struct uprobes *uprobes)
{
	const struct bpf_map *counters = uprobes->programs->maps.counters;

	return uprobes->count && !state_of(uprobes, PROBES_OUTLIVED) &&
	       read_bpf_counter(counters, COUNT_LATER_EXITS) > read_bpf_counter(counters, COUNT_KILLS);
}

int uprobes__deliver(const struct perf *perf, const struct probe_message *message, u64 reading)
{
	const struct uprobes *uprobes = find_uprobes(perf, message->id);
	struct trace_probe probe = {
		.time = reading,
		.stack = message->sp,
		.tid = message->tid,
		.function = TRACE_PROBE_RETURN,
	};
	const struct uprobe *uprobe;
	struct uprobe key;
	int err = 0;

	if (!uprobes)
		return 0;
	if (message->kind == MESSAGE_RETURN) {
		probe.stack -= native.return_pops;
		return sink__probe(uprobes->sink, &probe);
	}

	/* A second mapping of the same file is not the function that was asked for. */
	key.address = message->pc;
	uprobe = bsearch(&key, uprobes->all, uprobes->count, sizeof(key), compare_uprobes);
	if (!uprobe)
		return 0;
	if (message->kind == MESSAGE_ENTRY) {
		const struct probed_function *function = &uprobe->function;
		struct trace_probe entry = probe;

		entry.function = *function->id | (function->entry_only ? ENTRY_NO_EXIT : 0);
		err = sink__probe(uprobes->sink, &entry);
	}
	if (err || !uprobe->exit)
		return err;
	probe.stack += uprobe->exit->popped;
	return sink__probe(uprobes->sink, &probe);
}

void uprobes__close(struct uprobes *uprobes)
{
	struct uprobes **link = &uprobes->perf->uprobes;

	while (*link != uprobes)
		link = &(*link)->next;
	*link = uprobes->next;
	keep_only(uprobes, 0);
	free(uprobes->all);
	uprobes_bpf__destroy(uprobes->programs);
	free(uprobes);
}
