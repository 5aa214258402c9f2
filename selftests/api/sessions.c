// SPDX-License-Identifier: GPL-2.0
/* Sessions of the library, and what they promise their caller. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include "../kselftest_harness.h"
#include "rig.h"

static struct sledtrace_record_opts attach_to(const struct subject *subject)
{
	return (struct sledtrace_record_opts){
		.size = sizeof(struct sledtrace_record_opts), .pids = &subject->pid, .nr_pids = 1,
	};
}

static int read_file(const char *path, struct heard *heard)
{
	struct sledtrace_read_opts opts = { .size = sizeof(opts), .input = path };

	return sledtrace_read(&opts, listen_with(heard, true));
}

/* All of a process that the recorder would change. */
struct belongings {
	sighandler_t handlers[NSIG];
	bool blocked[NSIG];
	struct rlimit files;
	uint64_t descriptors;
};

static void take_stock(struct belongings *stock)
{
	struct sigaction action;
	sigset_t mask;

	memset(stock, 0, sizeof(*stock));
	sigprocmask(SIG_BLOCK, NULL, &mask);
	for (int number = 1; number < NSIG; number++) {
		stock->handlers[number] = sigaction(number, NULL, &action) ? NULL :
					  action.sa_handler;
		stock->blocked[number] = sigismember(&mask, number) == 1;
	}
	getrlimit(RLIMIT_NOFILE, &stock->files);
	for (int fd = 0; fd < 64; fd++)
		stock->descriptors |= (uint64_t)(fcntl(fd, F_GETFD) >= 0) << fd;
}

static void must_not_run(void)
{
	if (write(STDERR_FILENO, "a handler ran\n", strlen("a handler ran\n")) < 0)
		abort();
}

static void on_signal(int number __attribute__((__unused__)))
{
	must_not_run();
}

/* Returns a child that has exited with 3, and is yet to be reaped. */
static pid_t become_particular(void)
{
	pid_t child = fork();
	struct rlimit files;
	sigset_t mask;

	if (!child)
		_exit(3);
	waitid(P_PID, child, &(siginfo_t){}, WEXITED | WNOWAIT);
	signal(SIGINT, on_signal);
	signal(SIGTERM, SIG_IGN);
	sigemptyset(&mask);
	sigaddset(&mask, SIGTERM);
	sigaddset(&mask, SIGUSR1);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = 200;
	setrlimit(RLIMIT_NOFILE, &files);
	return child;
}

TEST(a_command_is_heard_and_kept_and_the_caller_is_left_alone)
{
	struct sledtrace_record_opts opts = {
		.size = sizeof(opts), .command = STRINGS("./subject", "1000"),
		.args = STRINGS("leaf@int,double=int"), .output = scratch("kept"),
	};
	int saved = dup(STDERR_FILENO), out = creat(scratch("streams"), 0600), result, status;
	pid_t child = become_particular();
	struct belongings before, after;
	struct heard live, kept;

	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	atexit(must_not_run);
	fputs("not flushed", stdout);
	take_stock(&before);
	result = sledtrace_record(&opts, listen_with(&live, true));
	EXPECT_EQ(0, read_file(opts.output, &kept));
	take_stock(&after);
	dup2(saved, STDERR_FILENO);

	ASSERT_EQ(0, result)
		TH_LOG("%s", live.messages);
	EXPECT_STREQ("done\n", contents(scratch("streams")));
	for (int number = 1; number < NSIG; number++) {
		EXPECT_TRUE(before.handlers[number] == after.handlers[number]);
		EXPECT_EQ(before.blocked[number], after.blocked[number]);
	}
	EXPECT_EQ(before.files.rlim_cur, after.files.rlim_cur);
	EXPECT_EQ(before.descriptors, after.descriptors);
	EXPECT_EQ(child, wait(&status));
	EXPECT_EQ(3, WEXITSTATUS(status));
	EXPECT_EQ(-1, waitpid(-1, NULL, WNOHANG));

	EXPECT_NE(NULL, strstr(live.messages, "tracing 2 functions"));
	EXPECT_STREQ("", live.errors);
	for (const struct heard *heard = &live; heard; heard = heard == &live ? &kept : NULL) {
		EXPECT_EQ(1000, heard->steps);
		EXPECT_EQ(1000, heard->with_values);
		EXPECT_EQ(0, heard->wrong);
		EXPECT_EQ(1, heard->summaries);
		EXPECT_EQ(2000U, heard->summary.calls);
		EXPECT_EQ(7, heard->summary.exit_status);
	}
	EXPECT_EQ(live.leaf_end, kept.leaf_end);
}

TEST(two_sessions_hear_calls_as_they_come)
{
	struct sledtrace_session *sessions[2];
	struct subject subjects[2];
	struct heard heard[2];

	for (int i = 0; i < 2; i++)
		ASSERT_TRUE(subject__start(&subjects[i]));
	for (int i = 0; i < 2; i++) {
		struct sledtrace_record_opts opts = attach_to(&subjects[i]);

		ASSERT_EQ(0, sledtrace_session__start(&opts, listen_with(&heard[i], true),
						      &sessions[i]))
			TH_LOG("%s", heard[i].messages);
	}
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(subject__step(&subjects[i], 3 + i));
		while (heard[i].steps < 3 + i)
			ASSERT_TRUE(sledtrace_session__poll(sessions[i], -1));
	}

	/*
	 * One is stopped. The other's target ends, since no process of the library holds its
	 * input.
	 */
	sledtrace_session__stop(sessions[0]);
	EXPECT_EQ(0, sledtrace_session__wait(sessions[0]));
	EXPECT_TRUE(subject__step(&subjects[0], 1));
	for (int i = 0; i < 2; i++) {
		EXPECT_TRUE(subject__finish(&subjects[i]));
		EXPECT_EQ(0, sledtrace_session__wait(sessions[i]));
		EXPECT_FALSE(sledtrace_session__poll(sessions[i], -1));
		sledtrace_session__stop(sessions[i]);
		sledtrace_session__free(sessions[i]);
		EXPECT_EQ(3 + i, heard[i].leaves);
		EXPECT_EQ(0, heard[i].wrong);
		EXPECT_EQ(subjects[i].pid, heard[i].pid);
	}
}

/* The steps make more than all buffers hold, and nothing is polled meanwhile. */
TEST(a_loss_is_told_three_ways)
{
	const int steps = 200000;
	struct sledtrace_record_opts opts;
	struct sledtrace_session *session;
	struct subject subject;
	struct heard heard;

	ASSERT_TRUE(subject__start(&subject));
	opts = attach_to(&subject);
	opts.no_wait = true;
	opts.buffer = SLEDTRACE_BUFFER_MIN;
	opts.transport = SLEDTRACE_TRANSPORT_DIRECT;
	ASSERT_EQ(0, sledtrace_session__start(&opts, listen_with(&heard, true), &session));
	ASSERT_TRUE(subject__step(&subject, steps));
	sledtrace_session__stop(session);
	EXPECT_EQ(SLEDTRACE_INCOMPLETE, sledtrace_session__wait(session));
	sledtrace_session__free(session);
	EXPECT_GT(heard.lost, 0U);
	EXPECT_EQ(heard.lost, heard.summary.lost);
	EXPECT_EQ(2U * steps, heard.steps + heard.leaves + heard.lost);
	EXPECT_TRUE(subject__finish(&subject));
}

TEST(a_flight_recorder_takes_a_snapshot_and_a_second_session_follows)
{
	struct sledtrace_record_opts opts;
	struct sledtrace_session *session;
	struct heard heard, kept;
	struct subject subject;

	ASSERT_TRUE(subject__start(&subject));
	opts = attach_to(&subject);
	opts.flight = SLEDTRACE_FLIGHT_MIN;
	opts.output = scratch("flight");
	ASSERT_EQ(0, sledtrace_session__start(&opts, listen_with(&heard, false), &session));
	ASSERT_TRUE(subject__step(&subject, 5));
	sledtrace_session__snapshot(session);
	while (!strstr(heard.messages, "flight.1"))
		ASSERT_TRUE(sledtrace_session__poll(session, -1));
	ASSERT_TRUE(subject__step(&subject, 6));
	sledtrace_session__free(session);
	EXPECT_EQ(0, read_file(scratch("flight.1"), &kept));
	EXPECT_EQ(5, kept.steps);
	EXPECT_EQ(0, read_file(opts.output, &kept));
	EXPECT_EQ(11, kept.steps);

	/* No worker can be waited for now, and a callback ends this one. */
	signal(SIGCHLD, SIG_IGN);
	opts = attach_to(&subject);
	listen_with(&heard, true);
	heard.cancel_at = 2;
	ASSERT_EQ(0, sledtrace_session__start(&opts, &heard.io, &session));
	ASSERT_TRUE(subject__step(&subject, 9));
	EXPECT_EQ(-ECANCELED, sledtrace_session__wait(session));
	sledtrace_session__free(session);
	EXPECT_EQ(2, heard.leaves);
	signal(SIGCHLD, SIG_DFL);
	EXPECT_TRUE(subject__finish(&subject));
}

/* Its fork, which lives until the subject's input ends, holds all its pipes. */
static void start_and_die(const struct sledtrace_record_opts *opts, const struct subject *subject)
{
	struct sledtrace_session *session;

	if (sledtrace_session__start(opts, NULL, &session) || !subject__step(subject, 4))
		_exit(1);
	if (!fork()) {
		close(subject->in);
		poll(&(struct pollfd){ .fd = subject->out }, 1, -1);
		_exit(0);
	}
	raise(SIGKILL);
}

TEST(a_session_ends_with_its_caller)
{
	struct sledtrace_detach_opts detach = { .size = sizeof(detach) };
	struct sledtrace_record_opts opts;
	struct subject subject;
	struct heard heard;
	pid_t caller;
	int status;

	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	ASSERT_TRUE(subject__start(&subject));
	opts = attach_to(&subject);
	opts.output = scratch("orphan");
	caller = fork();
	if (!caller)
		start_and_die(&opts, &subject);
	ASSERT_EQ(caller, waitpid(caller, &status, 0));
	ASSERT_TRUE(WIFSIGNALED(status));
	ASSERT_NE(subject.pid, wait(&status));
	EXPECT_EQ(0, status);

	EXPECT_EQ(0, read_file(opts.output, &heard));
	EXPECT_EQ(4, heard.steps);
	detach.pid = subject.pid;
	EXPECT_EQ(0, sledtrace_detach(&detach, listen_with(&heard, false)));
	EXPECT_NE(NULL, strstr(heard.messages, "has no hooks"));
	EXPECT_TRUE(subject__finish(&subject));
	wait(NULL);
}

static __attribute__((__noipa__, __patchable_function_entry__(5))) int own_function(int number)
{
	return number + 1;
}

TEST(a_program_records_itself)
{
	pid_t self = getpid();
	struct sledtrace_record_opts opts = { .size = sizeof(opts), .pids = &self, .nr_pids = 1 };
	struct sledtrace_session *session;
	struct heard heard;

	prctl(PR_SET_PTRACER, self);
	ASSERT_EQ(0, sledtrace_session__start(&opts, listen_with(&heard, true), &session))
		TH_LOG("%s", heard.messages);
	for (int i = 0; i < 100;)
		i = own_function(i);
	sledtrace_session__stop(session);
	EXPECT_EQ(0, sledtrace_session__wait(session));
	sledtrace_session__free(session);
	EXPECT_EQ(100U, heard.summary.calls);
	EXPECT_EQ(self, heard.pid);
	EXPECT_EQ(NULL, strstr(heard.messages, "wrote"));
}

/* A copy of this program, whose path no other process has, asks for all that run it. */
static void __attribute__((__constructor__(101))) record_namesakes(void)
{
	const char *path = getenv("NAMESAKES");
	struct sledtrace_record_opts opts = {
		.size = sizeof(opts), .names = STRINGS(path), .duration_ns = 1,
	};
	struct heard heard;

	if (path)
		_exit(sledtrace_record(&opts, listen_with(&heard, true)) != -ESRCH);
}

TEST(a_name_selects_no_process_of_the_library)
{
	const char *copy = scratch("namesake");
	int in = open("/proc/self/exe", O_RDONLY), out = creat(copy, 0700), status;
	pid_t child;

	while (sendfile(out, in, NULL, 1 << 20) > 0)
		;
	close(out);
	child = fork();
	if (!child) {
		setenv("NAMESAKES", copy, 1);
		execl(copy, copy, NULL);
		_exit(2);
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
}

TEST(a_session_that_cannot_start_says_why)
{
	struct sledtrace_record_opts opts = {
		.size = sizeof(opts), .command = STRINGS("./no-such"), .output = scratch("never"),
	};
	struct sledtrace_session *session;
	struct heard heard;

	EXPECT_GT(0, sledtrace_session__start(&opts, listen_with(&heard, true), &session));
	EXPECT_EQ(NULL, session);
	EXPECT_STREQ("cannot run './no-such': No such file or directory\n", heard.errors);
	EXPECT_NE(0, access(opts.output, F_OK));

	opts.buffer = 5;
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_record(&opts, listen_with(&heard, true)));
	EXPECT_STREQ("--buffer: 5 is not from 65536 to 16777216\n", heard.errors);
	opts.buffer = 0;
	opts.depth = 2;
	opts.entry_only = true;
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_record(&opts, listen_with(&heard, false)));
	EXPECT_NE(NULL, strstr(heard.errors, "leave out --entry-only"));
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_record(NULL, NULL));
	EXPECT_EQ(-1, waitpid(-1, NULL, WNOHANG));
}

static int count_right_texts(void *count, const struct sledtrace_call *call)
{
	const struct sledtrace_value *path = call->args, *bytes = call->args + 1;

	if (!strcmp(call->name, "getenv"))
		*(int *)count += call->nr_fields == 1 && !strcmp(call->fields->name, "ret[1]") &&
				 call->fields->u == 'e' &&
				 !strcmp(call->result->text->bytes, "red");
	else if (!strcmp(call->name, "write"))
		*(int *)count += bytes->type == SLEDTRACE_TYPE_BYTES && bytes->text->size == 3 &&
				 !strcmp(bytes->text->bytes, "abc") && !call->error;
	else if (path->type == SLEDTRACE_TYPE_TEXT && !strcmp(path->text->bytes, "/no/such/file"))
		*(int *)count += !path->text->is_cut && call->result->i == -1 && call->error == ENOENT;
	return 0;
}

TEST(texts_errno_and_fields_reach_the_caller)
{
	struct sledtrace_record_opts opts = {
		.size = sizeof(opts), .command = STRINGS("./subject", "fail"),
		.functions = STRINGS("chdir", "write", "getenv"),
		.args = STRINGS("chdir", "write", "getenv@name,ret[1]"),
	};
	int count = 0;
	struct sledtrace_io io = { .size = sizeof(io), .context = &count, .on_call = count_right_texts };

	ASSERT_EQ(0, setenv("COLOUR", "red", 1));
	ASSERT_EQ(0, sledtrace_record(&opts, &io));
	EXPECT_EQ(3, count);
}

TEST_HARNESS_MAIN
