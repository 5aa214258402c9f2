// SPDX-License-Identifier: GPL-2.0
/* What a build without BPF has in place of user/backend/bpf/. Nothing follows a failed open. */
#include "backend/kernel/source.h"
#include "backend/perf.h"
#include "backend/uprobes.h"

static const char reason[] = "this build has no BPF support";

const char *perf__probe_bpf(void)
{
	return reason;
}

const char *perf__open(const struct clock *clock __maybe_unused, struct perf **perf __maybe_unused)
{
	return reason;
}

const char *perf__forward_batches(struct perf *perf __maybe_unused)
{
	return reason;
}

int perf__add_session(struct perf *perf __maybe_unused, u32 session __maybe_unused,
		      struct rings *rings __maybe_unused, struct sink *sink __maybe_unused)
{
	return -EOPNOTSUPP;
}

void perf__remove_session(struct perf *perf __maybe_unused, u32 session __maybe_unused)
{
}

void perf__add_poll_fds(const struct perf *perf __maybe_unused, struct pollfd **fds __maybe_unused,
			size_t *count __maybe_unused)
{
}

int perf__drain(struct perf *perf __maybe_unused)
{
	return -EOPNOTSUPP;
}

void perf__close(struct perf *perf __maybe_unused)
{
}

const char *kernel_watch__open_bpf(const struct kernel_request *request __maybe_unused,
				   struct kernel_watch **watch __maybe_unused)
{
	return reason;
}

const char *uprobes__open(struct perf *perf __maybe_unused,
			  const struct process *process __maybe_unused,
			  struct sink *sink __maybe_unused, struct uprobes **uprobes __maybe_unused)
{
	return reason;
}

const char *uprobes__add(struct uprobes *uprobes __maybe_unused,
			 const struct probed_function *function __maybe_unused)
{
	return reason;
}

void uprobes__remove(struct uprobes *uprobes __maybe_unused, u32 id __maybe_unused)
{
}

void uprobes__enable(struct uprobes *uprobes __maybe_unused, bool enable __maybe_unused)
{
}

u64 uprobes__lost(const struct uprobes *uprobes __maybe_unused)
{
	return 0;
}

bool uprobes__ended_early(const struct uprobes *uprobes __maybe_unused)
{
	return false;
}

void uprobes__close(struct uprobes *uprobes __maybe_unused)
{
}
