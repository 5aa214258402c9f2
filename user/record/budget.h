/* SPDX-License-Identifier: GPL-2.0 */
/* --max-overhead: unhooks the functions that cost a process most, until it is slowed by no more. */
#ifndef RECORD_BUDGET_H
#define RECORD_BUDGET_H

#include "inject/unhook.h"
#include "record/sampler.h"

struct recorder;
struct target;

/* What the hooks have cost one process, since it was last found to be within its budget. */
struct account {
	u32 budget_ppm;		/* 0 for none */
	struct live_sites sites;
	struct map unhooked;	/* the IDs of those that are no longer among them */
	struct sampler sampler;
	u64 since_ns;
	u64 cpu_ns;		/* the process's CPU time then */
	u64 lost;		/* and its lost calls */
	u64 reader_ns;		/* its share of our own CPU time since */
	u64 bytes;		/* drained by the last look */
	u64 retry_at_ns;	/* after unhooking has failed */
	bool has_looked;
};

struct budget {
	u64 cpu_ns;		/* our own, at the last look */
	bool has_told_excess;
	bool has_told_failure;
};

/* Before it is hooked. */
void account__open(struct target *target);
void account__close(struct account *account);

/* At each tick, once all is drained. The errors are those of the trace file. */
int budget__look(struct recorder *recorder);

/* For a process that has been stopped and drained: spares later ones what has cost it most. */
int budget__look_back(struct target *target);
void budget__sum_up(const struct recorder *recorder);

#endif
