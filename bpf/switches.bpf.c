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

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct switch_losses);
} losses SEC(".maps");

static __always_inline struct switch_losses *get_losses(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&losses, &key);
}

static __always_inline void leave(__u64 task, __u32 tid, __u32 flags, struct switch_losses *lost)
{
	struct absence *known = bpf_map_lookup_elem(&absences, &task);
	struct absence absence = { .out_ns = bpf_ktime_get_ns(), .tid = tid, .flags = flags };

	if (known) {
		absence.flags |= known->flags & ABSENCE_AFTER_LOSS;
		*known = absence;
		return;
	}
	if (lost->unplaced)
		absence.flags |= ABSENCE_AFTER_LOSS;
	if (bpf_map_update_elem(&absences, &task, &absence, BPF_NOEXIST))
		__sync_fetch_and_add(&lost->unplaced, 1);
}

static __always_inline void report(void *context, struct absence *absence, struct switch_losses *lost)
{
	absence->in_ns = bpf_ktime_get_ns();
	if (bpf_perf_event_output(context, &output, BPF_F_CURRENT_CPU, absence, sizeof(*absence))) {
		__sync_fetch_and_add(&lost->unsent, 1);
		absence->flags = ABSENCE_AFTER_LOSS;
	} else {
		absence->flags = 0;
	}
	absence->out_ns = 0;
}

SEC("raw_tp/sched_process_free")
int on_free(struct bpf_raw_tracepoint_args *context)
{
	__u64 task = context->args[0];
	struct absence *absence = bpf_map_lookup_elem(&absences, &task);
	struct switch_losses *lost = get_losses();

	if (!absence || !lost)
		return 0;
	if (absence->flags & ABSENCE_AFTER_LOSS) {
		absence->out_ns = 0;
		report(context, absence, lost);
	}
	/* The next task at this address may be anybody's. */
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
	struct switch_losses *lost = get_losses();
	__u32 tid = target_tid(&target);
	struct absence *absence;

	if (!lost)
		return 0;
	if (tid)
		leave(previous, tid, preempt ? ABSENCE_PREEMPTED : 0, lost);
	absence = bpf_map_lookup_elem(&absences, &next);
	if (absence && absence->out_ns)
		report(context, absence, lost);
	return 0;
}
