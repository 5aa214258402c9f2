// SPDX-License-Identifier: GPL-2.0
/* Switches from a BPF program. They have rings of their own, which events cannot fill. */
#include <bpf/bpf.h>
#include <errno.h>

#include "backend/bpf/internal.h"
#include "backend/switches.h"
#include "util/alloc.h"
#include "util/now.h"

#include "switches.skel.h"

struct bpf_switches {
	struct switches switches;
	struct switches_bpf *programs;
	struct perf_buffer *buffer;
	struct watched_namespace namespaces[MAX_WATCHED_NAMESPACES];
	u32 nr_users[MAX_WATCHED_NAMESPACES];
	struct map keys;		/* by PID: the two halves of its watched_key */
};

static struct bpf_switches *bpf_of(struct switches *switches)
{
	return container_of(switches, struct bpf_switches, switches);
}

static void add(struct switches *switches, const struct absence *absence)
{
	bool preempted = (absence->flags & ABSENCE_PREEMPTED) || !(absence->flags & ABSENCE_WOKEN);

	switches__add(switches, (pid_t)(absence->flags >> ABSENCE_PID_SHIFT), absence->tid,
		      absence->out_ns, absence->in_ns, preempted ? SWITCH_PREEMPTED : 0);
}

static enum bpf_perf_event_ret on_record(void *switches, int cpu __maybe_unused,
					 struct perf_event_header *header)
{
	struct absence absence;

	if (header->type == PERF_RECORD_SAMPLE) {
		memcpy(&absence, (u8 *)header + MESSAGE_OFFSET, sizeof(absence));
		add(switches, &absence);
	}
	return LIBBPF_PERF_EVENT_CONT;
}

/* Its index, or that of a free place; negative if there is neither. */
static int find_namespace(const struct bpf_switches *bpf, const struct watched_namespace *wanted)
{
	int unused = -ENOSPC;

	for (int i = MAX_WATCHED_NAMESPACES - 1; i >= 0; i--) {
		if (!bpf->nr_users[i])
			unused = i;
		else if (!memcmp(&bpf->namespaces[i], wanted, sizeof(*wanted)))
			return i;
	}
	return unused;
}

static int watch(struct switches *switches, const struct process *process)
{
	struct bpf_switches *bpf = bpf_of(switches);
	struct target_identity identity = identity_of_target(process);
	struct watched_namespace space = { identity.namespace_device, identity.namespace_inode, 1 };
	int index = find_namespace(bpf, &space);
	struct watched_key key = { index, identity.pid };

	if (index < 0)
		return index;
	if (bpf_map_update_elem(bpf_map__fd(bpf->programs->maps.namespaces), &index, &space,
				BPF_ANY) ||
	    bpf_map_update_elem(bpf_map__fd(bpf->programs->maps.processes), &key, &process->pid,
				BPF_ANY))
		return -errno;
	bpf->namespaces[index] = space;
	bpf->nr_users[index]++;
	map__get(&bpf->keys, process->pid)->number = (u64)index << 32 | key.pid;
	return 0;
}

static void unwatch(struct switches *switches, pid_t pid)
{
	struct bpf_switches *bpf = bpf_of(switches);
	u64 both = map__get(&bpf->keys, pid)->number;
	struct watched_key key = { both >> 32, both };

	bpf_map_delete_elem(bpf_map__fd(bpf->programs->maps.processes), &key);
	bpf->nr_users[key.namespace_index]--;
	map__remove(&bpf->keys, pid);
}

static void drain(struct switches *switches)
{
	struct bpf_switches *bpf = bpf_of(switches);

	perf_buffer__consume(bpf->buffer);
	switches->lost = read_bpf_counter(bpf->programs->maps.counters, COUNT_LOST);
}

/* A thread that is still away has not been woken yet, so that says nothing of it. */
static void finish(struct switches *switches)
{
	struct switches_bpf *programs = bpf_of(switches)->programs;
	int fd = bpf_map__fd(programs->maps.absences);
	u64 task, now = now_ns();
	struct absence absence;

	switches_bpf__detach(programs);
	drain(switches);
	for (u64 *last = NULL; !bpf_map_get_next_key(fd, last, &task); last = &task) {
		if (bpf_map_lookup_elem(fd, &task, &absence) || !absence.out_ns)
			continue;
		absence.in_ns = max(now, absence.out_ns);
		absence.flags |= ABSENCE_WOKEN;
		add(switches, &absence);
	}
}

static void close_all(struct switches *switches)
{
	struct bpf_switches *bpf = bpf_of(switches);

	perf_buffer__free(bpf->buffer);
	switches_bpf__destroy(bpf->programs);
	map__clear(&bpf->keys);
	free(bpf);
}

static const char *set_up(struct bpf_switches *bpf)
{
	int err;

	libbpf_set_print(NULL);
	bpf->programs = switches_bpf__open();
	if (!bpf->programs)
		return failure_reason("cannot open the BPF program", errno);
	err = switches_bpf__load(bpf->programs);
	if (err)
		return failure_reason("the kernel refuses a BPF tracing program", err);
	bpf->buffer = open_cpu_rings(bpf_map__fd(bpf->programs->maps.output), switch_ring_pages(),
				     NULL, on_record, &bpf->switches);
	if (!bpf->buffer)
		return failure_reason("cannot open perf rings", errno);
	err = switches_bpf__attach(bpf->programs);
	return err ? failure_reason("cannot attach to the scheduler's tracepoints", err) : NULL;
}

const char *switches__open_bpf(struct switches **result)
{
	static const struct switches_ops ops = { watch, unwatch, drain, finish, close_all };
	struct bpf_switches *bpf = zalloc(1, sizeof(*bpf));
	const char *problem = set_up(bpf);

	bpf->switches.ops = &ops;
	if (problem)
		close_all(&bpf->switches);
	else
		*result = &bpf->switches;
	return problem;
}
