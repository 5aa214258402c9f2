// SPDX-License-Identifier: GPL-2.0
/* Sets up the perf rings and the forwarding program. */
#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "backend/bpf/internal.h"
#include "forward.skel.h"
#include "util/alloc.h"
#include "util/cpus.h"

#define ALL_RINGS_BYTES		(4U << 20)
#define MIN_RING_BYTES		(512U << 10)
#define MAX_RING_BYTES		(2U << 20)
#define WAKEUP_BYTES		(128U << 10)

/* libbpf insists on a callback, but its reader cannot leave a record for later; ours does. */
static enum bpf_perf_event_ret never_called(void *context __maybe_unused, int cpu __maybe_unused,
					    struct perf_event_header *event __maybe_unused)
{
	return LIBBPF_PERF_EVENT_ERROR;
}

static size_t ring_bytes(void)
{
	size_t size = MAX_RING_BYTES, cpus = nr_online_cpus();

	while (size > MIN_RING_BYTES && size * cpus > ALL_RINGS_BYTES)
		size /= 2;
	return size;
}

struct perf_buffer *open_cpu_rings(int map_fd, size_t pages, const struct clock_map *clock_map,
				   perf_buffer_event_fn take, void *context)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_RAW | (clock_map ? PERF_SAMPLE_TIME : 0),
		.sample_period = 1,
		.watermark = 1,
		.wakeup_watermark = WAKEUP_BYTES,
		.use_clockid = !!clock_map,
		.clockid = clock_map ? clock_map->id : 0,
	};

	return perf_buffer__new_raw(map_fd, pages, &attr, take, context, NULL);
}

u64 read_bpf_counter(const struct bpf_map *counters, u32 key)
{
	int cpus = max(libbpf_num_possible_cpus(), 1);
	u64 *values = zalloc(cpus, sizeof(*values)), sum = 0;

	bpf_map_lookup_elem(bpf_map__fd(counters), &key, values);
	while (cpus--)
		sum += values[cpus];
	free(values);
	return sum;
}

static const char *open_rings(struct perf *perf)
{
	perf->output_fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "output", sizeof(u32),
					 sizeof(u32), libbpf_num_possible_cpus(), NULL);
	if (perf->output_fd < 0)
		return failure_reason("cannot use BPF", errno);
	perf->buffer = open_cpu_rings(perf->output_fd, ring_bytes() / perf->page_size,
				      &perf->clock_map, never_called, NULL);
	return perf->buffer ? NULL : failure_reason("cannot open perf rings", errno);
}

const char *perf__probe_bpf(void)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(u32), sizeof(u32), 1, NULL);

	if (fd < 0)
		return failure_reason("cannot use BPF", errno);
	close(fd);
	return NULL;
}

const char *perf__open(const struct clock *clock, struct perf **result)
{
	struct perf *perf = zalloc(1, sizeof(*perf));
	const char *problem;

	libbpf_set_print(NULL);
	perf->page_size = sysconf(_SC_PAGESIZE);
	/* Uprobe calls must nest with the others, so NTP must not come between the two clocks. */
	clock_map__init(&perf->clock_map, clock, CLOCK_MONOTONIC_RAW);
	problem = open_rings(perf);
	if (problem)
		perf__close(perf);
	else
		*result = perf;
	return problem;
}

const char *perf__forward_batches(struct perf *perf)
{
	int err;

	perf->forward = forward_bpf__open();
	if (!perf->forward)
		return failure_reason("cannot open the BPF program", errno);
	err = bpf_map__reuse_fd(perf->forward->maps.output, perf->output_fd) ?:
	      forward_bpf__load(perf->forward);
	if (err)
		return failure_reason("the kernel refuses a BPF tracing program", err);
	err = forward_bpf__attach(perf->forward);
	return err ? failure_reason("cannot attach to the module's tracepoint", err) : NULL;
}

int perf__add_session(struct perf *perf, u32 session, struct rings *rings, struct sink *sink)
{
	if (bpf_map_update_elem(bpf_map__fd(perf->forward->maps.sessions), &session, &session, BPF_ANY))
		return -errno;
	*array_append(perf->sessions, perf->nr_sessions) = (struct perf_session){ session, rings,
										  sink };
	return 0;
}

void perf__remove_session(struct perf *perf, u32 session)
{
	bpf_map_delete_elem(bpf_map__fd(perf->forward->maps.sessions), &session);
	for (size_t i = 0; i < perf->nr_sessions; i++) {
		if (perf->sessions[i].id == session)
			perf->sessions[i] = perf->sessions[--perf->nr_sessions];
	}
}

void perf__add_poll_fds(const struct perf *perf, struct pollfd **fds, size_t *count)
{
	for (size_t i = 0; i < perf_buffer__buffer_cnt(perf->buffer); i++)
		*array_append(*fds, *count) = (struct pollfd){
			.fd = perf_buffer__buffer_fd(perf->buffer, i), .events = POLLIN
		};
}

void perf__close(struct perf *perf)
{
	forward_bpf__destroy(perf->forward);
	perf_buffer__free(perf->buffer);
	if (perf->output_fd >= 0)
		close(perf->output_fd);
	free(perf->sessions);
	free(perf);
}
