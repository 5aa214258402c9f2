// SPDX-License-Identifier: GPL-2.0
/*
 * A recording never follows an exec, least of all into a set-user-ID program, and does not cost that
 * program its privileges. Here it is the very same file, so every address and every uprobe fits.
 */
#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#include "../kselftest_harness.h"

#define SOMEBODY	65533

FIXTURE(exec) {};
FIXTURE_SETUP(exec) {}
FIXTURE_TEARDOWN(exec) {}

FIXTURE_VARIANT(exec) {
	const char *options;
	const char *function;
	uid_t recorder_user;
};

FIXTURE_VARIANT_ADD(exec, module) { "-f counted --attach module", "counted", 0 };
FIXTURE_VARIANT_ADD(exec, ptrace) { "-f counted --attach ptrace", "counted", 0 };
FIXTURE_VARIANT_ADD(exec, ptrace_by_its_user) { "-f counted", "counted", SOMEBODY };
FIXTURE_VARIANT_ADD(exec, uprobes) { "-f probed --method uprobe", "probed", 0 };

static const char *why_not(const char *options, uid_t user)
{
	struct statvfs folder;

	if (geteuid())
		return "it takes root to act as other users";
	if (statvfs(scratch(""), &folder) || (folder.f_flag & ST_NOSUID))
		return "/tmp is mounted nosuid";
	if (user && !shell("grep -s '[1-3]' /proc/sys/kernel/yama/ptrace_scope"))
		return "Yama lets only root attach";
	return obstacle(options);
}

TEST_F_TIMEOUT(exec, is_not_followed, TIME_LIMIT)
{
	const char *problem = why_not(variant->options, variant->recorder_user);
	struct recording recording;
	struct subject subject;
	char order[128];

	if (problem)
		SKIP(return, "%s", problem);
	/* The build may be in a folder that is closed to other users. */
	must(!shell("rm -f %s && cp subject \"$(command -v \"$SLEDTRACE\")\" %s", scratch("*"),
		    scratch("")));
	must(!setenv("SLEDTRACE", scratch("sledtrace"), 1) && !chmod(scratch("sledtrace"), 0755));
	must(!chown(scratch("subject"), NOBODY, SOMEBODY) && !chmod(scratch("subject"), 0750));
	subject_user = SOMEBODY;
	recorder_user = variant->recorder_user;
	subject__start(&subject, scratch("subject"));
	recording__begin(&recording, &subject, variant->options);
	subject__ask(&subject, "count 7");

	/* Whatever keeps the recording out must not depend on the recorder's being quick. */
	kill(recording.pid, SIGSTOP);
	must(waitpid(recording.pid, NULL, WUNTRACED) == recording.pid);
	must(!chmod(scratch("subject"), S_ISUID | 0750));
	snprintf(order, sizeof(order), "exec %s", scratch("subject"));
	EXPECT_EQ(NOBODY, subject__ask(&subject, order));
	kill(recording.pid, SIGCONT);

	EXPECT_EQ(0, recording__finish(&recording));
	EXPECT_EQ(7, reported_calls(variant->function));
	EXPECT_NE(NULL, strstr(output, "target_gone"));
	EXPECT_FALSE(subject__has_stubs(&subject));
	EXPECT_TRUE(subject__is_pristine(&subject));

	/* Nor can its user start another. */
	recorder_user = SOMEBODY;
	recording__start(&recording, &subject, "-f counted", false);
	EXPECT_TRUE(recording__await(&recording, "no permission"));
	EXPECT_NE(0, recording__finish(&recording));
	subject__finish(&subject);
}

TEST_HARNESS_MAIN
