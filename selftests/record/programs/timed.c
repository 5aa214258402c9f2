// SPDX-License-Identifier: GPL-2.0
/*
 * Makes one call of ordeal(), which does to the clock what the arguments say, and prints how long
 * that took. Short calls before and after it keep the hooks on their fast path.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "program.h"

#define SHORT_CALLS 100

static UNTRACED long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static UNTRACED void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	require(fd >= 0 && write(fd, text, strlen(text)) > 0);
	close(fd);
}

static UNTRACED void nap(long long ns)
{
	require(!nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL));
}

/* The module's only read-only mapping, or NULL. */
static UNTRACED void *find_counter(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long found = 0;
	char line[256];

	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, " r--s ") && strstr(line, "[sledtrace]"))
			found = strtoul(line, NULL, 16);
	}
	fclose(maps);
	return (void *)found;
}

TRACED int brief(int x)
{
	return keep(x) + 1;
}

static UNTRACED void make_short_calls(void)
{
	for (int i = 0; i < SHORT_CALLS; i++)
		require(brief(i) == i + 1);
}

static UNTRACED void try_to_abuse_counter(void)
{
	void *counter = find_counter();
	int status;

	require(counter);
	require(mprotect(counter, 8192, PROT_READ | PROT_WRITE) && errno == EACCES);
	require(mprotect(counter, 8192, PROT_READ | PROT_EXEC) && errno == EACCES);
	require(madvise(counter, 8192, MADV_DOFORK));
	if (!fork()) {
		make_short_calls();
		_exit(!!find_counter());
	}
	require(wait(&status) > 0 && !status);
}

TRACED void ordeal(const char *what, const char *argument)
{
	if (!strcmp(what, "sleep")) {
		nap(strtoll(argument, NULL, 10));
		return;
	}
	if (!strcmp(what, "suspend")) {
		put("/sys/class/rtc/rtc0/wakealarm", "+3");
		put("/sys/power/state", "freeze");
	} else if (!strcmp(what, "source")) {
		put("/sys/devices/system/clocksource/clocksource0/current_clocksource", argument);
	} else {
		try_to_abuse_counter();
	}
	nap(1000000000);
}

int main(int argc, char **argv)
{
	long long start, took;

	require(argc > 1);
	wait_for_go();
	make_short_calls();
	start = now();
	ordeal(argv[1], argv[2]);
	took = now() - start;
	make_short_calls();
	printf("took %lld\n", took);
	return 0;
}
