// SPDX-License-Identifier: GPL-2.0
/* Does nothing but read the clock. Each SIGUSR1 has it print its longest pause since the last. */
#include <signal.h>
#include <stdio.h>
#include <time.h>

static volatile sig_atomic_t asked;

static void on_signal(int signal)
{
	asked = signal;
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(void)
{
	signal(SIGUSR1, on_signal);
	puts("ready");
	while (!fflush(stdout)) {
		long long last = now(), longest = 0;

		for (int done = 0; !done;) {
			long long time;

			done = asked;
			time = now();
			if (time - last > longest)
				longest = time - last;
			last = time;
		}
		asked = 0;
		printf("%lld\n", longest);
	}
	return 1;
}
