// SPDX-License-Identifier: GPL-2.0
/* Shows a thread of the tool a piece of its own struct task_struct. It is run, and not attached. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "kernel-messages.h"

char LICENSE[] SEC("license") = "GPL";

__u64 task, ids;
__u32 piece[TASK_SAMPLE_SIZE / sizeof(__u32)];

SEC("raw_tp")
int sample(struct bpf_raw_tracepoint_args *context)
{
	task = bpf_get_current_task();
	ids = bpf_get_current_pid_tgid();
	return !!bpf_probe_read_kernel(piece, sizeof(piece), (void *)(task + context->args[0]));
}
