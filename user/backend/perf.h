/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The per-CPU perf rings, and the BPF programs that write to them: one forwards
 * the module's batches, and two serve uprobes. A build with BPF=0 has none of it.
 *
 * Whether a kernel can do this shows only by trying, and the caller may have
 * another way. So the functions that set it up return NULL or a reason, unreported.
 */
#ifndef BACKEND_PERF_H
#define BACKEND_PERF_H

#include <poll.h>

#include "backend/rings.h"
#include "clock/clock.h"

struct perf;

const char *perf__probe_bpf(void);
const char *perf__open(const struct clock *clock, struct perf **perf);
const char *perf__forward_batches(struct perf *perf);

/* Has the batches of a back end's session drained to these, until it is removed. Unreported. */
int perf__add_session(struct perf *perf, u32 session, struct rings *rings, struct sink *sink);
void perf__remove_session(struct perf *perf, u32 session);

/* Appends the descriptors that become readable when a ring is filling. */
void perf__add_poll_fds(const struct perf *perf, struct pollfd **fds, size_t *count);
int perf__drain(struct perf *perf);
void perf__close(struct perf *perf);

#endif
