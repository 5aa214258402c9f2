/* SPDX-License-Identifier: GPL-2.0 */
/* A way to change a running process. Each operation reports its own errors, except as noted. */
#ifndef ATTACH_BACKEND_H
#define ATTACH_BACKEND_H

#include "elf/process.h"
#include "uapi/sledtrace.h"

struct backend;

/**
 * struct backend_ops - the operations, in the order of a recording
 * @name: for the trace
 * @doorbell: the DOORBELL_* that the runtime is to ring
 * @map: makes all the mappings or none; -EEXIST, unreported, if an address is taken
 * @share_rings: maps the ring area into the target, and here at &backend.area
 * @patch: writes the patches, to be undone by @stop
 * @start: opens the gate
 * @progress: says that the reader has made room
 * @flush: has the rings forwarded to BPF; -ENOSPC, unreported, if some is left
 * @status: fills in @status
 * @stop: closes the gate and restores the text; the rings can still be read
 * @close: stops, and frees everything
 */
struct backend_ops {
	const char *name;
	u32 doorbell;
	int (*map)(struct backend *backend, const struct sledtrace_mapping *mappings, u32 count);
	int (*share_rings)(struct backend *backend, const struct sledtrace_rings *rings);
	int (*patch)(struct backend *backend, const struct sledtrace_patch *patches, u32 count);
	int (*start)(struct backend *backend, const struct sledtrace_start *start);
	void (*progress)(struct backend *backend);
	int (*flush)(struct backend *backend);
	int (*status)(struct backend *backend, struct sledtrace_status *status);
	void (*stop)(struct backend *backend);
	void (*close)(struct backend *backend);
};

struct backend {
	const struct backend_ops *ops;
	pid_t pid;
	u32 session;
	int event_fd;		/* readable when a ring wants draining or the target is gone */
	struct sledtrace_area *area;
	u32 nr_rings;
	u32 ring_size;
};

int module_backend__open(const struct process *process, struct backend **backend);

#endif
