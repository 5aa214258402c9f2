// SPDX-License-Identifier: GPL-2.0
/* Reports entries and returns of functions that have no sled. */
#include "counters.h"
#include "target.h"

#define SIGNAL_KILL 9

const volatile struct probe_settings settings;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NR_PROBE_STATES);
	__type(key, __u32);
	__type(value, __u64);
} state SEC(".maps");

/* The entries that each thread has lost. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_LOSING_THREADS);
	__type(key, __u32);
	__type(value, __u64);
} losses SEC(".maps");

/* A uprobe's program can be preempted, so the CPU's counter serves only when the table is full. */
static __always_inline void count_loss(__u32 tid)
{
	__u64 *lost = bpf_map_lookup_elem(&losses, &tid), one = 1;

	if (lost)
		++*lost;
	else if (bpf_map_update_elem(&losses, &tid, &one, BPF_NOEXIST))
		count(COUNT_LOST);
}

static __always_inline __u64 read_register(void *registers, __u32 offset)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), registers + offset);
	return settings.register_size == sizeof(__u32) ? (__u32)value : value;
}

static __always_inline __u64 *state_of(__u32 key)
{
	return bpf_map_lookup_elem(&state, &key);
}

static __always_inline int report(void *registers, __u32 kind)
{
	__u64 *enabled = state_of(PROBES_ENABLED), *outlived = state_of(PROBES_OUTLIVED);
	struct probe_message message = {
		.kind = kind, .id = settings.id, .tid = target_tid(&settings.target),
	};

	if (!message.tid || !enabled || !*enabled || !outlived || *outlived)
		return 0;

	message.pc = read_register(registers, settings.pc_offset);
	message.sp = read_register(registers, settings.sp_offset);
	if (bpf_perf_event_output(registers, &output, BPF_F_CURRENT_CPU, &message,
				  sizeof(message)) && kind == MESSAGE_ENTRY)
		count_loss(message.tid);
	return 0;
}

SEC("uprobe")
int on_entry(void *registers)
{
	return report(registers, MESSAGE_ENTRY);
}

SEC("uprobe")
int on_exit_site(void *registers)
{
	return report(registers, MESSAGE_EXIT);
}

SEC("uretprobe")
int on_return(void *registers)
{
	return report(registers, MESSAGE_RETURN);
}

/* The kernel keeps a thread's uprobes across an exec, even into a set-user-ID program. */
SEC("raw_tp/sched_process_exec")
int on_exec(void)
{
	__u64 *outlived = state_of(PROBES_OUTLIVED);

	if (outlived && target_tid(&settings.target))
		*outlived = 1;
	return 0;
}

/*
 * Uprobes end with their owner. When a process ends as a whole, all its threads but one get
 * SIGKILL, the owner too unless it is that one. So if more end after it, some have run on.
 */
SEC("raw_tp/sched_process_exit")
int on_thread_exit(void)
{
	__u64 *orphaned = state_of(PROBES_ORPHANED);
	__u32 tid = target_tid(&settings.target);

	if (!tid || !orphaned)
		return 0;
	if (tid == settings.owner)
		*orphaned = 1;
	else if (*orphaned)
		count(COUNT_LATER_EXITS);
	return 0;
}

SEC("raw_tp/signal_deliver")
int on_signal(__u64 *arguments)
{
	if ((int)arguments[0] == SIGNAL_KILL && target_tid(&settings.target))
		count(COUNT_KILLS);
	return 0;
}
