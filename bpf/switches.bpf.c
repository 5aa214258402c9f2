// SPDX-License-Identifier: GPL-2.0
/*
 * Reports each time for which a thread of the target had no CPU. Without BTF no field of a task
 * can be read, so a thread is identified while it is current, and known by its address afterwards.
 *
 * The tracepoint's "preempt" is false for a thread that is preempted on its way back to user space.
 * What tells a thread that blocked is that it had to be woken.
 */
#include "target.h"

const volatile struct target_identity target;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_SWITCHING_THREADS);
	__type(key, __u64);
	__type(value, struct absence);
} absences SEC(".maps");

/* Counts the absences that met a full ring, or a full table. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} losses SEC(".maps");

static __always_inline void count_loss(void)
{
	__u32 key = 0;
	__u64 *lost = bpf_map_lookup_elem(&losses, &key);

	if (lost)
		__sync_fetch_and_add(lost, 1);
}

static __always_inline void leave(__u64 task, __u32 tid, __u32 flags)
{
	struct absence *known = bpf_map_lookup_elem(&absences, &task);
	struct absence absence = { .out_ns = bpf_ktime_get_ns(), .tid = tid, .flags = flags };

	if (known)
		*known = absence;
	else if (bpf_map_update_elem(&absences, &task, &absence, BPF_NOEXIST))
		count_loss();
}

static __always_inline void report(void *context, struct absence *absence)
{
	absence->in_ns = bpf_ktime_get_ns();
	if (bpf_perf_event_output(context, &output, BPF_F_CURRENT_CPU, absence, sizeof(*absence)))
		count_loss();
	absence->out_ns = 0;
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
	__u32 tid = target_tid(&target);
	struct absence *absence;

	if (tid)
		leave(previous, tid, preempt ? ABSENCE_PREEMPTED : 0);
	absence = bpf_map_lookup_elem(&absences, &next);
	if (absence && absence->out_ns)
		report(context, absence);
	return 0;
}
