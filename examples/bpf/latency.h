/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LATENCY_H
#define LATENCY_H

#include <sledtrace-bpf.h>

/*
 * Bucket N counts the calls that took from 2^N ns up to twice that. The last has all longer
 * ones.
 */
#define NR_BUCKETS	32

/* Further counts of the same map. */
#define UNTIMED		NR_BUCKETS
#define GAPS		(NR_BUCKETS + 1)
#define UNSENT		(NR_BUCKETS + 2)
#define NR_COUNTS	(NR_BUCKETS + 3)

#endif
