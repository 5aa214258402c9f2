/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BACKEND_BPF_INTERNAL_H
#define BACKEND_BPF_INTERNAL_H

#include <bpf/libbpf.h>
#include <linux/perf_event.h>

#include "backend/perf.h"
#include "clock/map.h"
#include "kernel-messages.h"
#include "messages.h"
#include "util/log.h"

#define MESSAGE_OFFSET		(sizeof(struct perf_event_header) + sizeof(u32))
/* Where samples have a time, it comes first. */
#define TIME_OFFSET		sizeof(struct perf_event_header)
#define TIMED_MESSAGE_OFFSET	(MESSAGE_OFFSET + sizeof(u64))

struct perf_session {
	u32 id;
	struct rings *rings;
	struct sink *sink;
};

struct perf {
	int output_fd;
	struct perf_buffer *buffer;
	size_t page_size;
	struct forward_bpf *forward;
	struct perf_session *sessions;
	size_t nr_sessions;
	u32 nr_delivered;	/* messages; it may wrap */
	struct uprobes *uprobes;	/* a list, with those of each process */
	u16 last_uprobes_id;
	struct clock_map clock_map;
};

/* Samples have a time only if there is a @clock_map, and it is of the clock which that converts. */
struct perf_buffer *open_cpu_rings(int map_fd, size_t pages, const struct clock_map *clock_map,
				   perf_buffer_event_fn take, void *context);

/* The total of one counter of bpf/counters.h. */
u64 read_bpf_counter(const struct bpf_map *counters, u32 key);

struct target_identity identity_of_target(const struct process *process);
bool is_in_initial_pid_namespace(void);

/* task-layout.c. The first returns the program's result, or a negative errno. */
int run_bpf_program(const struct bpf_program *program, u64 argument);

/* Its word size is 0 if nothing could be learned. */
struct task_layout find_task_layout(void);

int uprobes__deliver(const struct perf *perf, const struct probe_message *message, u64 reading);

#endif
