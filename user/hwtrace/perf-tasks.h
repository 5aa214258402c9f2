/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a perf.data that describe threads, mappings and files. */
#ifndef HWTRACE_PERF_TASKS_H
#define HWTRACE_PERF_TASKS_H

#include "hwtrace/input.h"
#include "hwtrace/perf-file.h"

void perf_tasks__read_build_id(struct hwtrace *hwtrace, struct perf_record *record);

/*
 * Rings of different CPUs are not in order, so trace can come before the
 * mapping that it needs. A first pass, @early, therefore enters every mapping
 * where none has been. The second replaces them as it meets them.
 */
void perf_tasks__read(struct hwtrace *hwtrace, struct perf_record *record, bool early);

#endif
