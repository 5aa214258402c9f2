/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BACKEND_BPF_KERNEL_H
#define BACKEND_BPF_KERNEL_H

#include "backend/bpf/internal.h"
#include "backend/kernel/source.h"

#include "kernel.skel.h"

struct bpf_watch {
	struct kernel_watch watch;
	struct kernel_bpf *programs;
	struct perf_buffer *buffer;
	int *links;		/* descriptors, each of which keeps a program attached */
	size_t nr_links;
	struct watched_namespace namespaces[MAX_WATCHED_NAMESPACES];
	u32 nr_users[MAX_WATCHED_NAMESPACES];
};

/* kernel-setup.c. The first returns NULL or a reason; the second leaves the first @kept links. */
const char *bpf_watch__set_up(struct bpf_watch *bpf);
void bpf_watch__detach(struct bpf_watch *bpf, size_t kept);

/* kernel.c: a perf_buffer_event_fn. */
enum bpf_perf_event_ret bpf_watch__take(void *bpf, int cpu, struct perf_event_header *header);

#endif
