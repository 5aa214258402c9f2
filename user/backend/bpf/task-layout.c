// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the fields of struct task_struct without BTF. A thread of ours gives itself a name and a
 * nice value that nothing else there has, and looks for those and for its IDs. The fields that are
 * expected side by side have been so since Linux 2.6, unless CONFIG_RANDSTRUCT has shuffled them.
 */
#include <bpf/bpf.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "backend/bpf/internal.h"
#include "util/thread.h"

#include "task-sample.skel.h"

#define MAX_TASK_SIZE	16384
#define PATTERN_SIZE	16
#define STACK_SIZE	(256 << 10)

/* The first is better on a busy system, but needs CAP_SYS_NICE. */
#define EAGER_NICE	(-13)
#define MEEK_NICE	19

static const char name[PATTERN_SIZE] = "sledtrace-probe";

struct task_search {
	struct task_sample_bpf *sampler;
	struct task_layout layout;
};

int run_bpf_program(const struct bpf_program *program, u64 argument)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof(argument));

	return bpf_prog_test_run_opts(bpf_program__fd(program), &run) ?: (int)run.retval;
}

static void find(const u32 *piece, u32 start, const void *pattern, size_t size, u32 *offset)
{
	for (u32 at = 0; !*offset && at + size <= TASK_SAMPLE_SIZE; at += sizeof(*piece)) {
		if (!memcmp(piece + at / sizeof(*piece), pattern, size))
			*offset = start + at;
	}
}

/* Returns the priority that it now has, or 0. */
static u32 mark_self(void)
{
	prctl(PR_SET_NAME, name);
	if (pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){}))
		return 0;
	if (!setpriority(PRIO_PROCESS, 0, EAGER_NICE))
		return PRIORITY_OF_NICE_0 + EAGER_NICE;
	return setpriority(PRIO_PROCESS, 0, MEEK_NICE) ? 0 : PRIORITY_OF_NICE_0 + MEEK_NICE;
}

static void *search(void *context)
{
	struct task_search *search = context;
	const struct task_sample_bpf__bss *sample = search->sampler->bss;
	struct task_layout *layout = &search->layout;
	u32 priority = mark_self(), priorities[] = { priority, priority, priority, 0 };

	for (u32 start = 0; start < MAX_TASK_SIZE && !(layout->ids && layout->name);
	     start += TASK_SAMPLE_SIZE - PATTERN_SIZE) {
		if (run_bpf_program(search->sampler->progs.sample, start))
			break;
		/* No task of a 64-bit kernel lies in the first or the last 4 GiB. */
		layout->word_size = (u32)((sample->task >> 32) + 1) > 1 ? sizeof(u64) : sizeof(u32);
		layout->own_pid = sample->ids >> 32;
		find(sample->piece, start, &sample->ids, sizeof(sample->ids), &layout->ids);
		find(sample->piece, start, name, sizeof(name), &layout->name);
		if (priority)
			find(sample->piece, start, priorities, sizeof(priorities),
			     &layout->priority);
	}
	if (!layout->name)
		layout->ids = 0;
	return NULL;
}

struct task_layout find_task_layout(void)
{
	struct task_search result = { task_sample_bpf__open_and_load(), {} };
	pthread_t thread;

	if (result.sampler && !start_thread(&thread, STACK_SIZE, search, &result))
		pthread_join(thread, NULL);
	task_sample_bpf__destroy(result.sampler);
	return result.layout;
}
