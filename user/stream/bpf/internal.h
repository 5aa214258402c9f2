/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STREAM_BPF_INTERNAL_H
#define STREAM_BPF_INTERNAL_H

#include <bpf/libbpf.h>

#include "messages.h"
#include "stream/perf.h"

struct uprobe {
	u64 address;		/* in the process */
	const struct hook *hook;
	const struct probe_exit *exit;	/* if the instruction is a return */
	struct bpf_link *links[2];	/* the second is a uretprobe's */
};

struct perf {
	int output_fd;
	struct perf_buffer *buffer;
	size_t page_size;
	struct forward_bpf *forward;
	struct uprobes_bpf *programs;
	struct uprobe *uprobes;	/* by address */
	size_t nr_uprobes;
};

/* Returns "@what: the text of @err", which lasts until the next such call. */
const char *failure_reason(const char *what, int err);

int uprobes__deliver(const struct perf *perf, const struct probe_message *message,
		     struct sink *sink);
void uprobes__detach(struct perf *perf);

#endif
