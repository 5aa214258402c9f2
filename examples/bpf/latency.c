// SPDX-License-Identifier: GPL-2.0
/*
 * usage: latency LIMIT_US [PID]
 *
 * Beside a "sledtrace record", prints each call that takes LIMIT_US or more, and at Ctrl-C a
 * histogram of all calls.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>

#include "latency.h"
#include "latency.skel.h"

#define RING_PAGES 16

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
	stopping = signal;
}

static void print_call(void *context, int cpu, void *data, __u32 size)
{
	struct sledtrace_event call;

	memcpy(&call, data, sizeof(call));
	printf("function %u took %llu ns in thread %u\n", call.function, call.duration_ns,
	       call.tid);
}

static void print_histogram(const struct bpf_map *map)
{
	int nr_cpus = libbpf_num_possible_cpus();
	__u64 (*counts)[NR_COUNTS] = calloc(nr_cpus, sizeof(*counts));

	if (!counts || bpf_map_lookup_elem(bpf_map__fd(map), &(__u32){ 0 }, counts))
		err(1, "cannot read the histogram");
	for (int i = 0; i < NR_COUNTS; i++) {
		for (int cpu = 1; cpu < nr_cpus; cpu++)
			counts[0][i] += counts[cpu][i];
		if (i < NR_BUCKETS && counts[0][i])
			printf("from %10llu ns: %llu\n", i ? 1ULL << i : 0, counts[0][i]);
	}
	printf("%llu calls were not timed, %llu slow calls not shown, %llu gaps\n",
	       counts[0][UNTIMED],
	       counts[0][UNSENT], counts[0][GAPS]);
	free(counts);
}

int main(int argc, char **argv)
{
	struct latency_bpf *programs = latency_bpf__open();
	struct perf_buffer *ring;

	if (argc < 2)
		errx(2, "usage: latency LIMIT_US [PID]");
	if (!programs)
		err(1, "cannot open the BPF program");
	programs->rodata->limit_ns = strtoull(argv[1], NULL, 10) * 1000;
	programs->rodata->only_pid = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	if (latency_bpf__load(programs))
		err(1, "cannot load the BPF program, which needs root");
	ring = perf_buffer__new(bpf_map__fd(programs->maps.slow_calls), RING_PAGES, print_call,
				NULL,
				NULL, NULL);
	if (!ring || latency_bpf__attach(programs))
		err(1, "cannot attach to sledtrace_events, which needs sledtrace.ko");

	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	while (!stopping)
		perf_buffer__poll(ring, 100);
	perf_buffer__consume(ring);
	print_histogram(programs->maps.counts);
	perf_buffer__free(ring);
	latency_bpf__destroy(programs);
	return 0;
}
