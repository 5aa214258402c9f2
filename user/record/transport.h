/* SPDX-License-Identifier: GPL-2.0 */
/* What all processes of a recording share on the way from their rings to the reader. */
#ifndef RECORD_TRANSPORT_H
#define RECORD_TRANSPORT_H

#include "backend/perf.h"
#include "record/options.h"

struct transport {
	const struct clock *clock;
	struct perf *perf;	/* NULL if nothing goes through perf rings */
	bool forwarding;	/* sled events may */
	int wake_fds[2];	/* a pipe that says when to look again; -1 for only one process */
};

#define TRANSPORT_INIT { .wake_fds = { -1, -1 } }

/* For several processes, on all of which the reader must sleep at once. Errors are reported. */
int transport__open_pipe(struct transport *transport);
int transport__choose(struct transport *transport, enum transport_choice choice, bool has_module);

/* For uprobes. Returns NULL or a reason, unreported. */
const char *transport__need_perf(struct transport *transport);

/* There are no uprobes: gives the perf rings back, unless sled events go through them. */
void transport__spare_perf(struct transport *transport);
int transport__drain(struct transport *transport);
void transport__close(struct transport *transport);

#endif
