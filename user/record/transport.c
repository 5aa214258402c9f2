// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "record/transport.h"
#include "util/log.h"

int transport__open_pipe(struct transport *transport)
{
	if (pipe2(transport->wake_fds, O_CLOEXEC | O_NONBLOCK))
		return log_error(errno, "cannot make a pipe: %s", strerror(errno));
	return 0;
}

const char *transport__need_perf(struct transport *transport)
{
	return transport->perf ? NULL : perf__open(transport->clock, &transport->perf);
}

void transport__spare_perf(struct transport *transport)
{
	if (!transport->perf || transport->forwarding)
		return;
	perf__close(transport->perf);
	transport->perf = NULL;
}

/* A kernel's configuration does not say what works, so the perf transport is simply tried. */
int transport__choose(struct transport *transport, enum transport_choice choice, bool has_module)
{
	const char *problem;

	if (!has_module && choice == TRANSPORT_PERF)
		return log_error(EOPNOTSUPP, "cannot use the perf transport without the module\n"
				 "use --transport direct, or --attach module");
	if (!has_module || choice == TRANSPORT_DIRECT)
		return 0;
	problem = transport__need_perf(transport) ?: perf__forward_batches(transport->perf);
	transport->forwarding = !problem;
	if (problem && choice == TRANSPORT_PERF)
		return log_error(EOPNOTSUPP, "cannot use the perf transport: %s\n"
				 "use --transport direct, or the kernel options in kernel/perf.config",
				 problem);
	transport__spare_perf(transport);
	return 0;
}

int transport__drain(struct transport *transport)
{
	return transport->perf ? perf__drain(transport->perf) : 0;
}

void transport__close(struct transport *transport)
{
	if (transport->perf)
		perf__close(transport->perf);
	for (size_t i = 0; i < ARRAY_SIZE(transport->wake_fds); i++) {
		if (transport->wake_fds[i] >= 0)
			close(transport->wake_fds[i]);
	}
}
