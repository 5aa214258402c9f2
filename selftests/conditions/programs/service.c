// SPDX-License-Identifier: GPL-2.0
/*
 * usage: service [MODE]
 *
 * With no mode, it handles 1,000 requests. Each is parsed twice and stored, and every hundredth
 * store fails. Between two requests it idles, and parses once more.
 */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <sys/wait.h>

#include "../../../module/uapi/sledtrace.h"
#include "../../record/programs/program.h"

#define NR_REQUESTS	1000
#define BULK_CALLS	4000000

/* For a ring of 1 MB: so many calls with their values take under half of it. */
#define PACE_CALLS	8192
#define PACE_BYTES	(512 << 10)

enum kind { GET, PUT = 7, DROP = -2 };

struct request {
	int id;
	const char *topic;
	enum kind kind;
	unsigned int flags;
};

static jmp_buf escape;
static volatile unsigned int parsed;
static const volatile struct sledtrace_ring *own_ring;

TRACED unsigned int parse(int field)
{
	parsed += field;
	return parsed;
}

TRACED int store(int id)
{
	if (id % 100 != 99)
		return keep(id);
	errno = id % 200 == 99 ? ENOSPC : EIO;
	return -1;
}

TRACED int handle(const struct request *request, unsigned int length, double share)
{
	if (keep(length) > 100 || share < 0 || !request)
		return keep(!request);
	keep(parse(0));
	keep(parse(1));
	return keep(store(request->id));
}

TRACED int idle(void)
{
	return keep(parse(2));
}

TRACED int descend(int level)
{
	keep(parse(level));
	return level ? keep(descend(level - 1)) + 1 : 0;
}

TRACED int attempt(int number)
{
	keep(parse(number));
	if (number % 3 == 0)
		longjmp(escape, 1);
	return number % 3 == 1 ? -1 : 0;
}

static UNTRACED void find_own_ring(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	require(maps);
	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, " rw-s 00000000 "))
			own_ring = ((struct sledtrace_area *)strtoul(line, NULL, 16))->rings;
	}
	require(own_ring && !fclose(maps));
}

/* A hook gives up on a reader that is kept off its CPU for long. This waits without end. */
static UNTRACED void await_reader(void)
{
	while (own_ring && own_ring->head - own_ring->tail > PACE_BYTES)
		usleep(200);
}

TRACED int bulk(int result)
{
	for (int i = 0; i < BULK_CALLS; i++) {
		keep(parse(i));
		if (!(i % PACE_CALLS))
			await_reader();
	}
	return keep(result);
}

TRACED int nap(int ms)
{
	return keep(usleep(1000 * ms));
}

static UNTRACED void serve(void)
{
	static const char *const topics[] = { "log", "sensor/0", "sensor/1", "a \"b\"\n" };
	static const enum kind kinds[] = { GET, GET, GET, PUT, DROP };

	for (int i = 0; i < NR_REQUESTS; i++) {
		struct request request = { i, topics[i % 4], kinds[i % 5], i };

		keep(handle(&request, i % 10, i / 1000.0));
		keep(idle());
	}
}

static UNTRACED void pass_bad_pointers(void)
{
	static char long_topic[1000];
	struct request requests[] = { { .topic = "log" }, {}, { .topic = (char *)8 },
				      { .topic = memset(long_topic, 'l',
							sizeof(long_topic) - 1) } };

	keep(handle(NULL, 200, 0));
	keep(handle((void *)16, 200, 0));
	for (int i = 0; i < 4; i++)
		keep(handle(&requests[i], 200, 0));
}

static UNTRACED void jump(void)
{
	for (volatile int i = 0; i < 30; i++) {
		if (!setjmp(escape))
			keep(attempt(i));
		keep(idle());
	}
}

static UNTRACED void open_files(void)
{
	for (int i = 0; i < 10; i++)
		close(open(i == 7 ? "/no/such/file" : "/dev/null", O_RDONLY));
}

int main(int argc, char **argv)
{
	wait_for_go();
	if (is_mode(argc, argv, "recursion")) {
		for (int i = 0; i < 10; i++)
			keep(descend(6));
	} else if (is_mode(argc, argv, "jumps")) {
		jump();
	} else if (is_mode(argc, argv, "pointers")) {
		pass_bad_pointers();
	} else if (is_mode(argc, argv, "files")) {
		open_files();
	} else if (is_mode(argc, argv, "bulk") || is_mode(argc, argv, "paced")) {
		if (is_mode(argc, argv, "paced"))
			find_own_ring();
		keep(bulk(0));
		keep(bulk(-1));
		puts("done");
		pause();
	} else if (is_mode(argc, argv, "naps")) {
		keep(nap(0));
		keep(nap(300));
		puts("hanging");
		keep(nap(1000000));
	} else if (is_mode(argc, argv, "fork")) {
		if (fork())
			wait(NULL);
		serve();
	} else {
		serve();
	}
	return 0;
}
