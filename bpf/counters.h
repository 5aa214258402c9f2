/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counters with no atomic instruction. The 32-bit ARM JIT refuses a program that has one, and a
 * kernel with CONFIG_BPF_JIT_ALWAYS_ON then cannot load it. The tool adds up the CPUs' values.
 */
#ifndef BPF_COUNTERS_H
#define BPF_COUNTERS_H

#include "output.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NR_COUNTERS);
	__type(key, __u32);
	__type(value, __u64);
} counters SEC(".maps");

/* Exact on a tracepoint, where a program never runs twice at once on one CPU. */
static __always_inline void count(__u32 key)
{
	__u64 *value = bpf_map_lookup_elem(&counters, &key);

	if (value)
		++*value;
}

#endif
