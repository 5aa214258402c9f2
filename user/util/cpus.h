/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine's CPUs. sysconf() will not do: musl counts only those that the caller may run on,
 * which leaves out the isolated ones.
 */
#ifndef UTIL_CPUS_H
#define UTIL_CPUS_H

#include <sched.h>

void get_online_cpus(cpu_set_t *cpus);
unsigned int nr_online_cpus(void);

/* One more than the highest number that a CPU can have. */
unsigned int nr_cpu_ids(void);

#endif
