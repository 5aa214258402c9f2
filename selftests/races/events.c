// SPDX-License-Identifier: GPL-2.0
/*
 * Something happens to the subject, or to the module, in the midst of an attach or a detach.
 *
 * The recorder is held at one of its system calls, a different one each round. In even rounds the
 * event happens while it stands there, and in odd ones as it goes on. RACE_ROUNDS says how many
 * there are, and RACE_SEED moves them.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#include "../kselftest_harness.h"

#define MODULE		"/lib/modules/sledtrace.ko"

/* The recorder may be holding the subject, which then answers only later. */
#define ANSWER_WAIT_MS	(on_board() ? 1000 : 100)

#define PATCHES		"-f work_* -f counted --max-threads 4 --buffer 64K"
#define UPROBES		"-f probed --method uprobe"

struct round {
	const char *options;
	struct subject subject;
	struct recording recording;
	unsigned int hold_at;
	bool overlapping;
	bool had_opened;	/* the recorder had chosen its address space before the event */
	bool recorded;
};

static bool on_board(void)
{
	return strcmp(getenv("SLEDTRACE_TARGET") ?: "host", "host") != 0;
}

static void start_short_recording(struct round *round)
{
	char options[128];

	snprintf(options, sizeof(options), "%s -d 10ms", round->options);
	recording__start(&round->recording, &round->subject, options, true);
}

static unsigned int count_system_calls(const char *options)
{
	struct round round = { .options = options };
	unsigned int count;

	subject__start(&round.subject, "./subject");
	start_short_recording(&round);
	count = recording__run_to(&round.recording, ~0U);
	must(!recording__finish(&round.recording));
	subject__finish(&round.subject);
	return count;
}

static bool has_opened_memory(pid_t pid)
{
	char path[64], link[64];
	struct dirent *entry;
	bool found = false;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	fds = opendir(path);
	must(fds);
	while ((entry = readdir(fds))) {
		ssize_t size = readlinkat(dirfd(fds), entry->d_name, link, sizeof(link));

		found |= size > 4 && !memcmp(link + size - 4, "/mem", 4);
	}
	closedir(fds);
	return found;
}

static void hold_recorder(struct round *round)
{
	start_short_recording(round);
	recording__run_to(&round->recording, round->hold_at);
	round->had_opened = has_opened_memory(round->recording.pid);
}

/* The recorder may fail, but it must say why. */
static void race(struct round *round, const char *order)
{
	int status;

	hold_recorder(round);
	subject__send(&round->subject, order);
	if (!round->overlapping)
		subject__has_answered(&round->subject, ANSWER_WAIT_MS);
	recording__release(&round->recording);
	status = recording__finish(&round->recording);
	must(WIFEXITED(status) && WEXITSTATUS(status) <= 1 && round->recording.length);
	round->recorded = !status;

	/* Only a child or another program has made these calls. */
	if (round->recorded && (round->had_opened || strncmp(order, "exec", 4) != 0))
		must(!reported_calls("counted"));
}

static void exit_round(struct round *round)
{
	subject__ask(&round->subject, "work");
	race(round, "exit");
}

static void exec_by(struct round *round, const char *order)
{
	subject__ask(&round->subject, "work");
	race(round, order);
	subject__answer(&round->subject);
	subject__ask(&round->subject, "count 10");
	must(!round->had_opened || !subject__has_stubs(&round->subject));
	must(subject__is_pristine(&round->subject));
}

static void exec_round(struct round *round)
{
	exec_by(round, "exec ./subject");
}

static void exec_in_thread_round(struct round *round)
{
	exec_by(round, "exec-in-thread ./subject");
}

static void fork_round(struct round *round)
{
	subject__ask(&round->subject, "work");
	race(round, "fork");
	subject__answer(&round->subject);
	must(round->recorded && !subject__ask(&round->subject, "reap"));
	subject__ask(&round->subject, "lap");
	must(subject__is_pristine(&round->subject));
}

/* As it ends, the subject checks the memory that has taken the library's place. */
static void unload_by(struct round *round, const char *order)
{
	subject__ask(&round->subject, "work");
	subject__ask(&round->subject, "load");
	race(round, order);
	subject__answer(&round->subject);
	subject__ask(&round->subject, "lap");
	must(subject__is_pristine(&round->subject));
}

static void dlclose_round(struct round *round)
{
	unload_by(round, "dlclose");
}

static void munmap_library_round(struct round *round)
{
	unload_by(round, "munmap-library");
}

/* A hook whose stub is gone would crash, so this subject calls none until they are removed. */
static void munmap_tracer_round(struct round *round)
{
	subject__ask(&round->subject, "survey");
	race(round, "munmap-tracer");
	subject__answer(&round->subject);
	must(subject__is_pristine(&round->subject));
	subject__ask(&round->subject, "count 10");
}

static void sandbox_round(struct round *round)
{
	race(round, "sandbox");
	subject__answer(&round->subject);
	subject__ask(&round->subject, "count 10");
}

static bool unload_module(void)
{
	if (!syscall(__NR_delete_module, "sledtrace", O_NONBLOCK))
		return true;
	must(errno == EWOULDBLOCK);
	return false;
}

/* The module goes at the first moment that it allows, after a clean end or a kill. */
static void rmmod_round(struct round *round)
{
	bool unloaded;

	subject__ask(&round->subject, "work");
	hold_recorder(round);
	unloaded = unload_module();
	if (round->overlapping && !unloaded)
		kill(round->recording.pid, SIGKILL);
	recording__release(&round->recording);
	while (!unloaded)
		unloaded = unload_module() || usleep(500);
	recording__finish(&round->recording);
	must(!shell("insmod " MODULE));
	subject__ask(&round->subject, "lap");
	must(subject__is_pristine(&round->subject));
}

/* Each round is somewhere in its own share of the recorder's system calls. */
static void run_rounds(const char *options, void (*run)(struct round *round))
{
	unsigned long rounds = setting("RACE_ROUNDS", on_board() ? 2 : 12);
	unsigned int calls = count_system_calls(options);

	for (unsigned long i = 0; i < rounds; i++) {
		struct round round = {
			.options = options,
			.hold_at = 1 + (i * calls + lrand48() % calls) / rounds,
			.overlapping = i % 2,
		};

		snprintf(circumstances, sizeof(circumstances), "round %lu, system call %u of %u", i,
			 round.hold_at, calls);
		subject__start(&round.subject, "./subject");
		run(&round);
		subject__finish(&round.subject);
	}
}

FIXTURE(race) {};
FIXTURE_SETUP(race) {}
FIXTURE_TEARDOWN(race) {}

FIXTURE_VARIANT(race) {
	const char *options;
	void (*run)(struct round *round);
	long seed;
};

FIXTURE_VARIANT_ADD(race, exit) { PATCHES, exit_round, 1 };
FIXTURE_VARIANT_ADD(race, exec) { PATCHES, exec_round, 2 };
FIXTURE_VARIANT_ADD(race, exec_in_thread) { PATCHES, exec_in_thread_round, 3 };
FIXTURE_VARIANT_ADD(race, fork) { PATCHES, fork_round, 4 };
FIXTURE_VARIANT_ADD(race, dlclose) { PATCHES, dlclose_round, 5 };
FIXTURE_VARIANT_ADD(race, munmap_of_a_library) { PATCHES, munmap_library_round, 6 };
FIXTURE_VARIANT_ADD(race, munmap_of_our_mappings) { PATCHES, munmap_tracer_round, 7 };
FIXTURE_VARIANT_ADD(race, rmmod) { PATCHES " --attach module", rmmod_round, 8 };
FIXTURE_VARIANT_ADD(race, exit_under_uprobes) { UPROBES, exit_round, 9 };
FIXTURE_VARIANT_ADD(race, exec_under_uprobes) { UPROBES, exec_round, 10 };
FIXTURE_VARIANT_ADD(race, seccomp) { PATCHES, sandbox_round, 11 };

TEST_F_TIMEOUT(race, harms_nobody, TIME_LIMIT)
{
	if (obstacle(variant->options))
		SKIP(return, "%s", obstacle(variant->options));
	srand48(100 * (long)setting("RACE_SEED", 1) + variant->seed);
	run_rounds(variant->options, variant->run);
}

static void replace_our_mappings(int ending)
{
	struct recording recording;
	struct subject subject;

	subject__start(&subject, "./subject");
	subject__ask(&subject, "survey");
	recording__begin(&recording, &subject, PATCHES);
	subject__ask(&subject, "count 10");
	must(subject__ask(&subject, "replace-tracer"));
	kill(recording.pid, ending);
	recording__finish(&recording);
	must(subject__is_pristine(&subject));
	subject__ask(&subject, "count 10");
	subject__finish(&subject);
}

FIXTURE(detach) {};
FIXTURE_SETUP(detach) {}
FIXTURE_TEARDOWN(detach) {}

TEST_F_TIMEOUT(detach, spares_what_has_replaced_our_mappings, TIME_LIMIT)
{
	replace_our_mappings(SIGTERM);
	if (!access(DEVICE, W_OK))
		replace_our_mappings(SIGKILL);
}

TEST_HARNESS_MAIN
