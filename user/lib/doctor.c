// SPDX-License-Identifier: GPL-2.0
/*
 * Tries each facility as a recording would, since a kernel's configuration does not say what
 * works.
 */
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "arch/native.h"
#include "backend/backend.h"
#include "backend/ptrace/area.h"
#include "backend/uprobes.h"
#include "clock/clock.h"
#include "hwtrace/coresight.h"
#include "lib/job.h"
#include "ptrace/policy.h"
#include "util/alloc.h"
#include "util/perf-ring.h"

#define PMUS "/sys/bus/event_source/devices/"

static bool row(const char *name, bool works, const char *finding, const char *advice)
{
	printf("%-10s %-4s", name, works ? "yes" : "no");
	for (; *finding; finding++) {
		putchar(*finding);
		if (*finding == '\n')
			printf("%15s", "");
	}
	putchar('\n');
	if (advice)
		printf("%15s%s\n", "", advice);
	return works;
}

static const char *kernel_advice(void)
{
	return geteuid() ? "run as root" :
	       "build the kernel with the options in kernel/perf.config";
}

static int check_module(void)
{
	int err = module__probe();

	if (!err)
		row("module", true, "/dev/sledtrace answers", NULL);
	else if (err == -ENODEV)
		row("module", false, module__problem(err),
		    "build it with 'make KDIR=KERNEL-TREE', and run 'insmod sledtrace.ko'");
	else if (err == -EPERM)
		row("module", false, module__problem(err), module__advice(err));
	else
		row("module", false, err == -EPROTO ? "it has another ABI version" : strerror(-err),
		    "run 'rmmod sledtrace', and load the sledtrace.ko built with this tool");
	return err;
}

static bool check_bpf(void)
{
	const char *problem = perf__probe_bpf();

	return row("BPF", !problem, problem ?: "maps can be created",
		   problem ? kernel_advice() : NULL);
}

static bool check_perf(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
	};
	int fd = perf_event__open(&attr, -1, max(sched_getcpu(), 0));

	if (fd < 0)
		return row("perf", false, errno == ENOSYS ? "the kernel has no perf events" :
			   strerror(errno), kernel_advice());
	close(fd);
	return row("perf", true, "per-CPU rings can be opened", NULL);
}

static void check_uprobes(struct perf *perf)
{
	struct process self = { .pid = getpid(), .live_tid = getpid() };
	const char *problem = "they need BPF and perf";
	struct uprobes *uprobes = NULL;

	if (access(PMUS "uprobe", F_OK))
		problem = "the kernel has no uprobe events, or /sys is not mounted";
	else if (perf)
		problem = uprobes__open(perf, &self, NULL, &uprobes);
	if (uprobes)
		uprobes__close(uprobes);
	row("uprobes", !problem, problem ?: "they serve the functions that cannot be patched",
	    problem ? kernel_advice() : NULL);
}

static bool check_ptrace(void)
{
	char *obstacle = ptrace_obstacle(NULL);
	bool works = !obstacle;

	if (obstacle)
		row("ptrace", false, obstacle, NULL);
	else if (yama_scope())
		row("ptrace", true, yama_advice(yama_scope()), NULL);
	else
		row("ptrace", true, geteuid() ? "of your own processes" : "of any process",
		    kernel_wipes_on_fork() ? NULL :
		    "each event costs two system calls; Linux 4.14 or the module avoids them");
	free(obstacle);
	return works;
}

/* Leaves it with no name if there is none. */
static void check_clock(struct clock *clock)
{
	const char *problem = clock__init_fast(clock, true);
	char *finding;

	if (problem && clock__init_syscall(clock)) {
		row("clock", false, "there is neither a counter nor clock_gettime", NULL);
		return;
	}
	if (problem)
		finding = str_format("clock_gettime, a system call for each event\nno counter: %s",
				     problem);
	else
		finding = str_format("%s, %.*f MHz", clock->name, clock->hz < 1000000 ? 3 : 1,
				     (double)clock->hz / 1e6);
	row("clock", true, finding, NULL);
	free(finding);
}

static void check_coresight(void)
{
	glob_t sinks;

	if (glob("/sys/bus/coresight/devices/*/enable_sink", 0, NULL, &sinks))
		row("CoreSight", false, "the kernel has found no trace sink", CORESIGHT_ADVICE);
	else
		row("CoreSight", true, access(PMUS "cs_etm", F_OK) ? "through sysfs" :
		    "through perf",
		    NULL);
	globfree(&sinks);
}

/* As backend__open() and the recorder choose. */
static bool show_path(int module, bool ptrace, struct perf *perf, const char *clock)
{
	const char *problem = native.problem ? native.problem() : NULL, *no_forwarding = NULL;

	if (!native.machine)
		problem = "this build only reads traces";
	else if (yama_scope() == 3)
		problem = "Yama lets nobody read another process";
	else if (module && module != -ENODEV && module != -EPERM)
		problem = "the module is unusable; mend it, or use --attach ptrace";
	else if (module && !ptrace)
		problem = "there is neither the module nor ptrace";
	else if (!clock)
		problem = "there is no clock";
	if (problem) {
		printf("\nrecord will not work: %s\n", problem);
		return false;
	}

	if (!module && perf)
		no_forwarding = perf__forward_batches(perf);
	printf("\nrecord will use: attach %s, transport %s, clock %s\n", module ? "ptrace" :
	       "module",
	       !module && perf && !no_forwarding ? "perf" : "direct", clock);
	if (no_forwarding)
		printf("not the perf transport: %s\n%s\n", no_forwarding, kernel_advice());
	return true;
}

static int examine(const void *opts __maybe_unused, const struct sledtrace_io *io __maybe_unused)
{
	struct clock clock = {};
	struct perf *perf = NULL;
	bool bpf, ptrace, works;
	int module;

	module = check_module();
	bpf = check_bpf();
	if (check_perf() && bpf)
		perf__open(&clock, &perf);
	check_uprobes(perf);
	ptrace = check_ptrace();
	check_clock(&clock);
	check_coresight();
	works = show_path(module, ptrace, perf, clock.name);
	if (perf)
		perf__close(perf);
	clock__close(&clock);
	return works ? 0 : -EOPNOTSUPP;
}

int sledtrace_doctor(const struct sledtrace_io *io)
{
	static const struct library_job job = { .run = examine };

	return job__run(&job, NULL, io);
}
