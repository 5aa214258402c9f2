// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base.h"
#include "view/interrupt.h"

static void on_interrupt(int number __maybe_unused)
{
	static const char message[] = "sledtrace: reading to the end of the pipe; Ctrl-C again quits\n";
	int saved = errno;

	if (write(STDERR_FILENO, message, sizeof(message) - 1) < 0)
		errno = saved;
}

static bool is_handled_by(sighandler_t handler)
{
	struct sigaction action;

	return !sigaction(SIGINT, NULL, &action) && action.sa_handler == handler;
}

void interrupt__spare_once(void)
{
	struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART | SA_RESETHAND };
	struct stat status;

	if (!fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) && is_handled_by(SIG_DFL))
		sigaction(SIGINT, &action, NULL);
}

void interrupt__restore(void)
{
	if (is_handled_by(on_interrupt))
		signal(SIGINT, SIG_DFL);
}
