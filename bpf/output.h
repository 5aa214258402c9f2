/* SPDX-License-Identifier: GPL-2.0 */
/* The per-CPU perf rings. The tool makes one such map and gives it to every program. */
#ifndef BPF_OUTPUT_H
#define BPF_OUTPUT_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "messages.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} output SEC(".maps");

char LICENSE[] SEC("license") = "GPL";

#endif
