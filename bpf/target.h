/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_TARGET_H
#define BPF_TARGET_H

#include "output.h"

/* The current thread's ID as the target knows it, like those in the rings; 0 in any other process. */
static __always_inline __u32 target_tid(const volatile struct target_identity *target)
{
	struct bpf_pidns_info ids = {};

	if (target->namespace_inode) {
		bpf_get_ns_current_pid_tgid(target->namespace_device, target->namespace_inode,
					    &ids, sizeof(ids));
	} else {
		__u64 both = bpf_get_current_pid_tgid();

		ids.pid = both;
		ids.tgid = both >> 32;
	}
	return ids.tgid == target->pid ? ids.pid : 0;
}

#endif
