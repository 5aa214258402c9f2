// SPDX-License-Identifier: GPL-2.0
/* Reading and printing through the library, when all goes well and when it does not. */
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <wchar.h>

#include "../kselftest_harness.h"
#include "rig.h"

#define STEPS 20000

static bool memory_is_short;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
	return memory_is_short && count * size > 100000 ? NULL : __real_calloc(count, size);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The first test that needs it records it. */
static const char *trace(void)
{
	struct sledtrace_record_opts opts = { .size = sizeof(opts), .output = scratch("trace") };
	struct sledtrace_session *session;
	struct subject subject;

	if (!access(opts.output, F_OK) || !subject__start(&subject))
		return opts.output;
	opts.pids = &subject.pid;
	opts.nr_pids = 1;
	if (!sledtrace_session__start(&opts, NULL, &session))
		subject__step(&subject, STEPS);
	sledtrace_session__free(session);
	subject__finish(&subject);
	return opts.output;
}

/* Opens a copy of the trace, and sets @size. */
static int copy_trace(off_t *size)
{
	int in = open(trace(), O_RDONLY),
		 out = open(scratch("copy"), O_RDWR | O_CREAT | O_TRUNC, 0600);
	char bytes[4096];
	ssize_t got;

	for (*size = 0; (got = read(in, bytes, sizeof(bytes))) > 0;)
		*size += write(out, bytes, got);
	close(in);
	return out;
}

static int read_file(const char *path, struct heard *heard)
{
	struct sledtrace_read_opts opts = { .size = sizeof(opts), .input = path };

	return sledtrace_read(&opts, listen_with(heard, true));
}

TEST(a_descriptor_is_read_even_with_no_standard_streams)
{
	struct sledtrace_read_opts opts = { .size = sizeof(opts), .input = "-" };
	struct heard heard;

	listen_with(&heard, true)->in_fd = open(trace(), O_RDONLY);
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	EXPECT_EQ(0, sledtrace_read(&opts, &heard.io));
	EXPECT_EQ(STEPS, heard.steps);
	EXPECT_EQ(0, heard.wrong);
	EXPECT_EQ(-1, heard.summary.exit_status);
	EXPECT_FALSE(heard.summary.uncounted);
}

TEST(a_callback_ends_the_reading)
{
	struct sledtrace_read_opts opts = { .size = sizeof(opts), .input = trace() };
	struct heard heard;

	listen_with(&heard, true);
	heard.cancel_at = 3;
	EXPECT_EQ(-ECANCELED, sledtrace_read(&opts, &heard.io));
	EXPECT_EQ(3, heard.leaves);
	EXPECT_STREQ("", heard.messages);
}

TEST(a_damaged_trace_is_an_error)
{
	struct heard heard;
	off_t size;
	int fd = copy_trace(&size);

	ASSERT_EQ(7, pwrite(fd, "damaged", 7, size / 2));
	EXPECT_EQ(-EBADMSG, read_file(scratch("copy"), &heard));
	EXPECT_TRUE(heard.summary.damaged);
	EXPECT_LT(heard.steps, STEPS);
	EXPECT_NE(NULL, strstr(heard.messages, "is damaged after byte"));

	EXPECT_EQ(-EINVAL, read_file("./subject", &heard));
	EXPECT_NE(NULL, strstr(heard.errors, "'./subject' is not a trace"));
	EXPECT_EQ(-ENOENT, read_file("no\033such", &heard));
	EXPECT_NE(NULL, strstr(heard.errors, "cannot open 'no\\x1bsuch'"));
}

TEST(a_trace_that_is_cut_off_is_incomplete)
{
	struct heard heard;
	off_t size;
	int fd = copy_trace(&size);

	ASSERT_EQ(0, ftruncate(fd, size - 4));
	EXPECT_EQ(SLEDTRACE_INCOMPLETE, read_file(scratch("copy"), &heard));
	EXPECT_TRUE(heard.summary.cut_off);
	EXPECT_EQ(STEPS, heard.steps);
}

static int keep_call(void *context, const struct sledtrace_call *call)
{
	struct sledtrace_call *kept = context;

	kept[!call->depth] = *call;
	return 0;
}

TEST(a_window_is_read_and_cut_out)
{
	struct sledtrace_read_opts opts = { .size = sizeof(opts), .input = trace() };
	struct sledtrace_cut_opts cut = { .size = sizeof(cut), .input = trace() };
	struct sledtrace_call last[2], outer;
	struct sledtrace_io io = { .size = sizeof(io), .context = last, .on_call = keep_call };

	ASSERT_EQ(0, sledtrace_read(&opts, &io));
	outer = last[1];
	ASSERT_GT(outer.duration_ns, 2);
	opts.time = (struct sledtrace_window){ outer.start_ns + 1, 1000000000 };
	cut.time = opts.time;
	cut.output = scratch("part");
	ASSERT_EQ(0, sledtrace_cut(&cut, NULL));
	for (int i = 0; i < 2; i++) {
		memset(last, 0, sizeof(last));
		EXPECT_EQ(0, sledtrace_read(&opts, &io));
		EXPECT_EQ(SLEDTRACE_CALL_CLIPPED, last[1].outcome);
		EXPECT_EQ(outer.start_ns, last[1].start_ns);
		EXPECT_TRUE(last[1].began_earlier && !last[1].ends_later);
		opts = (struct sledtrace_read_opts){ .size = sizeof(opts),
						     .input = scratch("part") };
	}
	opts.time.start_ns = 1;
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_read(&opts, &io));
}

TEST(running_out_of_memory_is_an_error)
{
	const char *path = trace();
	struct heard heard;

	memory_is_short = true;
	EXPECT_EQ(-ENOMEM, read_file(path, &heard));
	EXPECT_STREQ("out of memory\n", heard.errors);
	memory_is_short = false;
	EXPECT_EQ(0, read_file(path, &heard));
}

TEST(a_view_prints_where_it_is_told)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts), .input = trace(), .json = true };
	struct heard heard;
	int ends[2];

	fputs("not flushed", stdout);
	listen_with(&heard, false)->out_fd = creat(scratch("report"), 0600);
	EXPECT_EQ(0, sledtrace_view(&opts, &heard.io));
	EXPECT_EQ('{', *contents(scratch("report")));
	EXPECT_NE(NULL, strstr(contents(scratch("report")), "\"calls\": 20000"));

	EXPECT_EQ(-EBADF, sledtrace_view(&opts, listen_with(&heard, false)));
	EXPECT_NE(NULL, strstr(heard.errors, "set out_fd"));

	/* SIGPIPE would end this test. */
	ASSERT_EQ(0, pipe(ends));
	close(ends[0]);
	listen_with(&heard, false)->out_fd = ends[1];
	EXPECT_EQ(-EPIPE, sledtrace_view(&opts, &heard.io));
}

TEST(a_call_is_explained)
{
	struct sledtrace_view_opts opts = {
		.size = sizeof(opts), .input = trace(), .format = SLEDTRACE_FORMAT_EXPLAIN,
		.json = true,
	};
	struct sledtrace_io io = { .size = sizeof(io), .out_fd = creat(scratch("why"), 0600) };

	EXPECT_EQ(0, sledtrace_view(&opts, &io));
	EXPECT_NE(NULL, strstr(contents(scratch("why")), "{\"kind\": \"unknown\""));
	opts.function = "no such function";
	EXPECT_EQ(-ENOENT, sledtrace_view(&opts, &io));
}

TEST(a_view_does_not_need_the_callers_stdout)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts), .input = trace(), .json = true };
	struct sledtrace_io io = { .size = sizeof(io), .out_fd = creat(scratch("wide"), 0600) };

	ASSERT_NE(NULL, freopen("/dev/null", "w", stdout));
	ASSERT_GT(fwide(stdout, 1), 0);
	EXPECT_EQ(0, sledtrace_view(&opts, &io));
	EXPECT_NE(NULL, strstr(contents(scratch("wide")), "\"calls\": 20000"));
}

TEST(options_may_be_older_or_newer)
{
	struct {
		struct sledtrace_read_opts opts;
		long newer;
	} later = { { .size = sizeof(later), .input = trace() }, 0 };
	struct sledtrace_view_opts earlier = {
		.size = offsetof(struct sledtrace_view_opts, compare), .input = trace(),
		.compare = "past the size",
	};
	struct heard heard;

	EXPECT_EQ(0, sledtrace_read(&later.opts, NULL));
	later.newer = 1;
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_read(&later.opts, listen_with(&heard, false)));
	EXPECT_NE(NULL, strstr(heard.errors, "use a newer library"));

	listen_with(&heard, false)->out_fd = creat(scratch("report"), 0600);
	EXPECT_EQ(0, sledtrace_view(&earlier, &heard.io));
	heard.io.size = 0;
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_view(&earlier, &heard.io));
	earlier.size = 0;
	EXPECT_EQ(-SLEDTRACE_EOPTION, sledtrace_view(&earlier, NULL));
}

TEST_HARNESS_MAIN
