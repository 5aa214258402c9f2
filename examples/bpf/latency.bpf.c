// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the durations of traced calls in the kernel, and sends only the slow ones to user
 * space.
 */
#include "latency.h"

char LICENSE[] SEC("license") = "GPL";

const volatile __u64 limit_ns;
const volatile __u32 only_pid;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SLEDTRACE_SLOTS);
	__type(key, __u32);
	__type(value, struct sledtrace_decoder);
} decoders SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64[NR_COUNTS]);
} counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} slow_calls SEC(".maps");

/* It has no branches, which the verifier would have to follow in each turn of the loop. */
static __always_inline __u64 bucket_of(__u64 ns)
{
	__u64 bucket = 0;

#pragma unroll
	for (__u32 bits = NR_BUCKETS / 2; bits; bits /= 2) {
		__u64 negated = -(ns >> bucket >> bits);

		asm volatile("" : "+r" (negated));
		bucket += (negated >> 63) * bits;
	}
	/* Or the compiler drops the remainder, which an older verifier needs. */
	asm volatile("" : "+r" (bucket));
	return bucket % NR_BUCKETS;
}

SEC("raw_tp/sledtrace_events")
int on_batch(struct sledtrace_events *batch)
{
	struct sledtrace_decoder *decoder = bpf_map_lookup_elem(&decoders, &(__u32){ batch->slot });
	__u64 *count = bpf_map_lookup_elem(&counts, &(__u32){ 0 });

	if (!decoder || !count || (only_pid && batch->pid != only_pid))
		return 0;
	sledtrace_begin(decoder, batch);
#pragma nounroll
	for (int i = 0; i < SLEDTRACE_STEPS; i++) {
		switch (sledtrace_step(decoder)) {
		case SLEDTRACE_STEP_DONE:
			return 0;
		case SLEDTRACE_STEP_RETURNED:
			count[bucket_of(decoder->event.duration_ns)]++;
			if (decoder->event.duration_ns >= limit_ns &&
			    bpf_perf_event_output(batch, &slow_calls, BPF_F_CURRENT_CPU,
						  &decoder->event, sizeof(decoder->event)))
				count[UNSENT]++;
			break;
		case SLEDTRACE_STEP_UNTIMED:
			count[UNTIMED]++;
			break;
		case SLEDTRACE_STEP_GAP:
			count[GAPS]++;
			break;
		default:
			break;
		}
	}
	return 0;
}
