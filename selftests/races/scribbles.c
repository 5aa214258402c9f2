// SPDX-License-Identifier: GPL-2.0
/*
 * The subject writes over parts of its ring area, and goes on calling hooked functions. It must not
 * be harmed, and the trace must either be exact or own up. RACE_ROUNDS adds random scribbles.
 */
#include <signal.h>
#include <sys/wait.h>

#include "rig.h"
#include "uapi/sledtrace.h"

#include "../kselftest_harness.h"

#define CALLS		1000
#define RANDOM		(-1)

#define AT(member)	offsetof(struct sledtrace_area, member)
#define RING_DATA	SLEDTRACE_HEADER_SIZE(4)

struct scribble {
	size_t offset;
	size_t size;
	int byte;
	bool must_own_up;
};

FIXTURE(scribble) {};
FIXTURE_SETUP(scribble) {}
FIXTURE_TEARDOWN(scribble) {}

FIXTURE_VARIANT(scribble) {
	const char *options;
};

#define SMALL_AREA "-f counted --max-threads 4 --buffer 64K"

FIXTURE_VARIANT_ADD(scribble, direct) { SMALL_AREA " --transport direct" };
FIXTURE_VARIANT_ADD(scribble, perf) { SMALL_AREA " --transport perf" };

static unsigned long reported_number(const char *key)
{
	const char *field = strstr(output, key);

	must(field);
	return strtoul(field + strlen(key), NULL, 10);
}

static void check_trace(bool must_own_up)
{
	int status = shell("$SLEDTRACE report --json -i %s", scratch("trace"));

	must(status <= 1);
	if (status)
		must(strstr(output, "\"end\": \"damaged\""));
	else
		must(!must_own_up &&
		     reported_number("\"calls\":") + reported_number("\"lost\":") == 2 * CALLS);
}

/* The reader is stopped meanwhile, so the first calls are still in the ring when it is hit. */
static void record_scribble(const char *options, struct scribble scribble)
{
	struct recording recording;
	struct subject subject;
	char count[32];
	int status;

	snprintf(count, sizeof(count), "count %d", CALLS);
	snprintf(circumstances, sizeof(circumstances), "scribble %zu %zu %d", scribble.offset,
		 scribble.size, scribble.byte);
	subject__start(&subject, "./subject");
	recording__begin(&recording, &subject, options);
	kill(recording.pid, SIGSTOP);
	must(waitpid(recording.pid, NULL, WUNTRACED) == recording.pid);
	subject__ask(&subject, count);
	must(subject__ask(&subject, circumstances) == scribble.size);
	subject__ask(&subject, count);
	kill(recording.pid, SIGCONT);

	status = recording__end(&recording);
	must(WIFEXITED(status) && WEXITSTATUS(status) <= 1);
	subject__ask(&subject, count);
	subject__finish(&subject);
	check_trace(scribble.must_own_up || status);
}

TEST_F_TIMEOUT(scribble, over_each_part, TIME_LIMIT)
{
	static const struct scribble scribbles[] = {
		{ 0, RING_DATA, 0, true },
		{ 0, sizeof(struct sledtrace_area), RANDOM, true },
		{ AT(rings_used), sizeof(u32), 0, true },
		{ AT(rings[0]), sizeof(struct sledtrace_ring), 0, true },
		{ AT(rings[0].lost_calls), 16, RANDOM, true },
		{ AT(rings[0].tail), sizeof(u32), RANDOM, false },
		{ RING_DATA + 4096, 256, 0xff, true },
		{ RING_DATA + 4096, 256, RANDOM, true },
	};

	if (obstacle(variant->options))
		SKIP(return, "%s", obstacle(variant->options));
	for (size_t i = 0; i < ARRAY_SIZE(scribbles); i++)
		record_scribble(variant->options, scribbles[i]);
}

/* A head that is wrong only for a while may have let stale events into the trace. */
TEST_F_TIMEOUT(scribble, a_head_that_heals, TIME_LIMIT)
{
	struct recording recording;
	struct subject subject;
	char order[64];

	if (obstacle(variant->options))
		SKIP(return, "%s", obstacle(variant->options));
	subject__start(&subject, "./subject");
	recording__begin(&recording, &subject, variant->options);
	subject__ask(&subject, "count 1");
	snprintf(order, sizeof(order), "scribble %zu 4 119", AT(rings[0].head));
	subject__ask(&subject, order);
	subject__ask(&subject, "await-mark");
	subject__ask(&subject, "count 1");
	EXPECT_NE(0, recording__end(&recording));
	subject__finish(&subject);
	check_trace(true);
}

/* Blocks of noise anywhere in the headers that are in use, and in the first calls' events. */
TEST_F_TIMEOUT(scribble, anywhere, TIME_LIMIT)
{
	const size_t headers = AT(rings[1]);

	if (obstacle(variant->options))
		SKIP(return, "%s", obstacle(variant->options));
	srand48((long)setting("RACE_SEED", 1));
	for (unsigned long i = setting("RACE_ROUNDS", 1); i; i--) {
		size_t offset = i % 2 ? lrand48() % headers : RING_DATA + lrand48() % (6 * CALLS - 256);

		record_scribble(variant->options,
				(struct scribble){ offset, 64 + lrand48() % 192, RANDOM, false });
	}
}

TEST_HARNESS_MAIN
