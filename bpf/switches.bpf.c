// SPDX-License-Identifier: GPL-2.0
/*
 * Reports each time for which a thread of a watched process had no CPU. Without BTF no field of a
 * task can be read, so a thread is identified while it is current, and by its address afterwards.
 *
 * The tracepoint's "preempt" is false for a thread that is preempted on its way back to user space.
 * What tells a thread that blocked is that it had to be woken.
 */
#include "counters.h"
#include "target.h"

/* A thread's IDs can be asked for only in a given namespace, so each that matters is tried. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_WATCHED_NAMESPACES);
	__type(key, __u32);
	__type(value, struct watched_namespace);
} namespaces SEC(".maps");

/* The values are the PIDs by which the tool knows them. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_WATCHED_PROCESSES);
	__type(key, struct watched_key);
	__type(value, __u32);
} processes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_SWITCHING_THREADS);
	__type(key, __u64);
	__type(value, struct absence);
} absences SEC(".maps");

static __always_inline void leave(__u64 task, __u32 tid, __u32 flags)
{
	struct absence *known = bpf_map_lookup_elem(&absences, &task);
	struct absence absence = { .out_ns = bpf_ktime_get_ns(), .tid = tid, .flags = flags };

	if (known)
		*known = absence;
	else if (bpf_map_update_elem(&absences, &task, &absence, BPF_NOEXIST))
		count(COUNT_LOST);
}

static __always_inline void report(void *context, struct absence *absence)
{
	absence->in_ns = bpf_ktime_get_ns();
	if (bpf_perf_event_output(context, &output, BPF_F_CURRENT_CPU, absence, sizeof(*absence)))
		count(COUNT_LOST);
	absence->out_ns = 0;
}

/* Returns the value that @processes has for the current thread, or 0. */
static __always_inline __u32 find_process(__u32 *tid)
{
#pragma unroll
	for (__u32 i = 0; i < MAX_WATCHED_NAMESPACES; i++) {
		struct watched_key key = { .namespace_index = i };
		struct watched_namespace *space = bpf_map_lookup_elem(&namespaces,
								      &key.namespace_index);
		struct bpf_pidns_info ids;
		__u32 *pid;

		if (!space || !space->is_set)
			return 0;
		ids = current_ids(space->device, space->inode);
		key.pid = ids.tgid;
		*tid = ids.pid;
		pid = bpf_map_lookup_elem(&processes, &key);
		if (pid)
			return *pid;
	}
	return 0;
}

/* The next task at this address may be anybody's. */
SEC("raw_tp/sched_process_free")
int on_free(struct bpf_raw_tracepoint_args *context)
{
	__u64 task = context->args[0];

	bpf_map_delete_elem(&absences, &task);
	return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *context)
{
	__u64 task = context->args[0];
	struct absence *absence = bpf_map_lookup_elem(&absences, &task);

	if (absence && absence->out_ns)
		absence->flags |= ABSENCE_WOKEN;
	return 0;
}

SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *context)
{
	__u64 preempt = context->args[0], previous = context->args[1], next = context->args[2];
	__u32 tid = 0, pid = find_process(&tid);
	struct absence *absence;

	if (pid)
		leave(previous, tid, pid << ABSENCE_PID_SHIFT | (preempt ? ABSENCE_PREEMPTED : 0));
	absence = bpf_map_lookup_elem(&absences, &next);
	if (absence && absence->out_ns)
		report(context, absence);
	return 0;
}
