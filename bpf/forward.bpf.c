// SPDX-License-Identifier: GPL-2.0
/* Moves the module's batches into this CPU's perf ring, and tells it whether they fitted. */
#include "output.h"
#include "uapi/blocks.h"
#include "uapi/sledtrace.h"

/* Every recording's program sees every batch, and takes those of these sessions. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_SESSIONS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} sessions SEC(".maps");

struct staged_batch {
	struct batch_message message;
	__u8 data[SLEDTRACE_BLOCK_SIZE];
};

/* bpf_perf_event_output() reads only memory that the verifier knows. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct staged_batch));
} staging SEC(".maps");

SEC("raw_tp.w/sledtrace_batch")
int forward(struct bpf_raw_tracepoint_args *context)
{
	struct sledtrace_batch *batch = (void *)context->args[0];
	struct staged_batch *staged;
	__u64 size = batch->size;
	__u32 key = 0, session = batch->session;

	if (!bpf_map_lookup_elem(&sessions, &session) || size > SLEDTRACE_BLOCK_SIZE)
		return 0;
	staged = bpf_map_lookup_elem(&staging, &key);
	if (!staged)
		return 0;
	/* The kernel has a fast copy from user memory, but reads its own a word at a time. */
	if ((!batch->user_data || bpf_probe_read_user(staged->data, size, (void *)batch->user_data)) &&
	    bpf_probe_read_kernel(staged->data, size, (void *)batch->data))
		return 0;

	staged->message = (struct batch_message){
		MESSAGE_BATCH, session, batch->ring, batch->position, size
	};
	batch->taken = !bpf_perf_event_output(context, &output, BPF_F_CURRENT_CPU, staged,
					      sizeof(staged->message) + size);
	return 0;
}
