// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches to one process again and again, and kills most of the recorders at a random moment.
 * SOAK_ROUNDS and SOAK_SEED vary the run; scripts/soak makes it a long one.
 *
 * An emulated board spends most of a short recording on reading ELF files. So most rounds fork a
 * recorder that has its plan already, and goes through the tool's own layers from there.
 */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/rings.h"
#include "inject/attach.h"
#include "plan/unwind/hazards.h"
#include "proc/procfs.h"
#include "rig.h"
#include "sites/sources.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

#include "../kselftest.h"

#define ROUNDS_PER_CHECK	250
#define ROUNDS_PER_COMMAND	100
#define DRAIN_NS		(4 * NSEC_PER_MSEC)

/* A hook that a kill overtakes touches a page or two of the memory that replaces its ring. */
#define RESIDENT_MARGIN_KIB	128

enum ending { STOPPED, KILLED_ATTACHING, KILLED_RECORDING, KILLED_DETACHING, NR_ENDINGS };

/* A way to start a recorder, and how long it was last seen to take. */
struct way {
	void (*start)(struct recording *recording);
	u64 attach_ns;
	u64 detach_ns;
};

static struct subject subject;
static struct function_ids ids;
static struct plan plan = { .ids = &ids };
static unsigned long rounds_live, rounds_killed;

static void make_plan(void)
{
	static struct filter filter;
	struct process *process;

	filter__include(&filter, "work_*");
	must(!process__open(subject.pid, &process));
	must(!plan__init(&plan, process, &filter, METHOD_AUTO));
	plan__spare_returns(&plan, false);
	must(plan.nr_sleds == 3);
}

static int drop_events(struct sink *sink __maybe_unused, u32 ring __maybe_unused,
		       const u16 *records __maybe_unused, size_t size __maybe_unused)
{
	return 0;
}

static int drain_until_told(struct backend *backend, const sigset_t *signals)
{
	static const struct sink_ops ops = { .events = drop_events };
	struct sink sink = { .ops = &ops, .backend = backend };
	struct rings rings;
	int err = 0;

	rings__init(&rings, backend);
	log_info("tracing %zu functions", plan.nr_sleds);
	while (!err && sigtimedwait(signals, NULL, &(struct timespec){ 0, DRAIN_NS }) < 0) {
		err = rings__drain(&rings, &sink);
		sink__announce(&sink, true);
	}
	return err;
}

static int record_by_plan(void)
{
	struct attach_options options = { .max_threads = 16 };
	struct instance instance = {};
	struct backend *backend;
	sigset_t signals;
	int err;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	err = backend__open(plan.process, BACKEND_AUTO, &backend);
	if (err)
		return err;
	err = attach__install(&instance, backend, &plan, &options, false) ?:
	      attach__start(&instance, backend, &plan, CLOCK_SOURCE_SYSCALL) ?:
	      drain_until_told(backend, &signals);
	backend->ops->close(backend);
	return err;
}

static void start_planned(struct recording *recording)
{
	if (recording__fork(recording))
		_exit(!!record_by_plan());
}

static void start_command(struct recording *recording)
{
	recording__start(recording, &subject, "-f work_* --max-threads 16", false);
}

static void sleep_up_to(u64 ns)
{
	usleep((useconds_t)(drand48() * (double)ns / NSEC_PER_USEC));
}

static void run_round(struct way *way, enum ending ending)
{
	struct recording recording;
	u64 start = now_ns();
	int status;

	way->start(&recording);
	if (ending == KILLED_ATTACHING) {
		sleep_up_to(way->attach_ns);
	} else {
		must(recording__await(&recording, HOOKS_ARE_LIVE));
		way->attach_ns = now_ns() - start;
		sleep_up_to(2 * DRAIN_NS);
	}
	start = now_ns();
	if (ending == STOPPED || ending == KILLED_DETACHING)
		kill(recording.pid, SIGTERM);
	if (ending == KILLED_DETACHING)
		sleep_up_to(way->detach_ns);
	if (ending != STOPPED)
		kill(recording.pid, SIGKILL);

	status = recording__finish(&recording);
	must(!status || (ending != STOPPED && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
	if (ending == STOPPED)
		way->detach_ns = now_ns() - start;
	rounds_live += !!strstr(recording.messages, HOOKS_ARE_LIVE);
	rounds_killed += !!status;
}

static void check_subject(void)
{
	subject__ask(&subject, "lap");
	if (access(DEVICE, W_OK))
		subject__detach(&subject);
	must(subject__is_pristine(&subject));
}

static bool is_counted_exactly(void)
{
	struct recording recording;

	recording__begin(&recording, &subject, "-f counted --max-threads 16");
	subject__ask(&subject, "count 1000");
	return !recording__end(&recording) && reported_calls("counted") == 1000;
}

static u64 mapped_kib(void)
{
	return procfs_status(subject.pid, "VmSize", 0);
}

/* RssAnon lags, since on Linux 6.1 each thread may keep 64 faults to itself. */
static u64 resident_kib(void)
{
	char *path = str_format("/proc/%d/smaps_rollup", subject.pid), line[256];
	FILE *file = fopen(path, "re");
	u64 kib = 0;

	must(file);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "Anonymous:", strlen("Anonymous:")))
			kib = strtoull(line + strlen("Anonymous:"), NULL, 10);
	}
	fclose(file);
	free(path);
	must(kib);
	return kib;
}

int main(void)
{
	struct way ways[] = { { .start = start_planned }, { .start = start_command } };
	unsigned long rounds = setting("SOAK_ROUNDS", 100);
	u64 size, resident;

	ksft_print_header();
	ksft_set_plan(4);
	setvbuf(stdout, NULL, _IOLBF, 0);
	srand48((long)setting("SOAK_SEED", 1));
	subject__start(&subject, "./subject");
	subject__ask(&subject, "work");
	make_plan();
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		run_round(&ways[i], STOPPED);
	must(is_counted_exactly());
	size = mapped_kib();
	resident = resident_kib();

	rounds_live = 0;
	for (unsigned long round = 1; round <= rounds; round++) {
		run_round(&ways[!(round % ROUNDS_PER_COMMAND)], lrand48() % NR_ENDINGS);
		if (round % ROUNDS_PER_CHECK && round < rounds)
			continue;
		check_subject();
		ksft_print_msg("%lu rounds, %lu with live hooks, %lu killed; KiB mapped %+lld, resident %+lld\n",
			       round, rounds_live, rounds_killed, mapped_kib() - size,
			       resident_kib() - resident);
	}
	ksft_test_result_pass("its results and its code are right after %lu rounds by %s\n", rounds,
			      access(DEVICE, W_OK) ? "ptrace" : "the module");
	ksft_test_result(mapped_kib() == size, "its address space has not grown\n");
	ksft_test_result(resident_kib() <= resident + RESIDENT_MARGIN_KIB, "nor has its memory\n");
	ksft_test_result(is_counted_exactly(), "it is still traced exactly\n");
	subject__finish(&subject);
	ksft_finished();
}
