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

struct session {
	u32 id;
	struct rings *rings;
	struct sink *sink;
};

struct perf {
	int output_fd;
	struct perf_buffer *buffer;
	size_t page_size;
	struct forward_bpf *forward;
	struct session *sessions;
	size_t nr_sessions;
	u32 nr_delivered;	/* messages; it may wrap */
	struct sink *probe_sink;
	struct uprobes_bpf *programs;
	struct uprobe *uprobes;	/* by address */
	size_t nr_uprobes;
};

/* Returns "@what: the text of @err", which lasts until the next such call. */
const char *failure_reason(const char *what, int err);

int uprobes__deliver(const struct perf *perf, const struct probe_message *message);
void uprobes__detach(struct perf *perf);

#endif
