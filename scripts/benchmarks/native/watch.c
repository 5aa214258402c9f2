// SPDX-License-Identifier: GPL-2.0
/* Does nothing but read the clock. Each SIGUSR1 has it print its longest pause since the last. */
#include <signal.h>
#include <stdio.h>

#include "util/now.h"

static volatile sig_atomic_t asked;

static void on_signal(int signal)
{
	asked = signal;
}

int main(void)
{
	signal(SIGUSR1, on_signal);
	puts("ready");
	while (!fflush(stdout)) {
		u64 last = now_ns(), longest = 0;

		for (int done = 0; !done;) {
			u64 time;

			done = asked;
			time = now_ns();
			if (time - last > longest)
				longest = time - last;
			last = time;
		}
		asked = 0;
		printf("%llu\n", longest);
	}
	return 1;
}
