// SPDX-License-Identifier: GPL-2.0
/* Cancels a thread in the midst of a write that an ignored signal has come upon. */
#include <sys/ioctl.h>

#include "../../record/programs/program.h"

#define PIECE_BYTES 65536

static int ends[2];
static char bytes[1 << 22];

static void clean_up(const int *unused __attribute__((__unused__)))
{
	puts("cleaned up");
}

static TRACED void *write_all(void *unused)
{
	int guard __attribute__((__cleanup__(clean_up), __unused__)) = 0;

	printf("wrote %zd\n", write(ends[1], bytes, sizeof(bytes)));
	return unused;
}

static void await_data(void)
{
	int count = 0;

	while (!ioctl(ends[0], FIONREAD, &count) && !count)
		usleep(1000);
}

int main(void)
{
	static char taken[PIECE_BYTES];
	pthread_t thread;

	require(!pipe(ends) && !pthread_create(&thread, NULL, write_all, NULL));
	await_data();
	require(!pthread_kill(thread, SIGWINCH));
	/* What comes after two pipefuls has been written since that signal. */
	for (int i = 0; i < 3; i++) {
		require(read(ends[0], taken, sizeof(taken)) > 0);
		await_data();
	}
	usleep(20000);
	require(!pthread_cancel(thread) && !pthread_join(thread, NULL));
	return 0;
}
