// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/console.h"
#include "util/stop.h"
#include "view/top/terminal.h"

#define HOME		"\033[H"
#define ERASE_LINE	"\033[K"
#define ERASE_BELOW	"\033[J"

/* A terminal that polls as writable has room for this much. */
#define PIECE		256U

/* Output that Ctrl-S has stopped must not keep us from ending. */
#define FLUSH_PATIENCE_MS	5000

void terminal__take(struct terminal *terminal)
{
	struct termios single_keys;

	*terminal = (struct terminal){ .is_screen = understands_escapes(STDOUT_FILENO) };
	if (!terminal->is_screen || tcgetattr(STDIN_FILENO, &terminal->saved))
		return;
	single_keys = terminal->saved;
	single_keys.c_lflag &= ~(ICANON | ECHO);
	single_keys.c_cc[VMIN] = 1;
	single_keys.c_cc[VTIME] = 0;
	terminal->changed = !tcsetattr(STDIN_FILENO, TCSANOW, &single_keys);
	terminal->has_keys = terminal->changed;
}

void terminal__restore(struct terminal *terminal)
{
	terminal__flush(terminal);
	if (terminal->changed)
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal->saved);
	terminal->changed = false;
	terminal->has_keys = false;
}

/* A serial line does not know its size. */
void terminal__measure(struct terminal *terminal)
{
	struct winsize size = {};

	if (terminal->is_screen)
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	terminal->columns = size.ws_col ?: 80;
	terminal->rows = size.ws_row ?: 24;
}

/* No character is wider than it has bytes. The last column stays empty, as some terminals wrap. */
static int fitting_length(const struct terminal *terminal, const char *line)
{
	size_t length = strnlen(line, terminal->columns - 1);

	while (length && (line[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}

void terminal__show(struct terminal *terminal, char *lines)
{
	FILE *out = open_memstream(&terminal->unsent, &terminal->size);
	char *rest = lines;

	terminal->sent = 0;
	terminal->broken |= !out;
	if (out && terminal->is_screen) {
		fputs(HOME, out);
		for (u32 row = 1; rest && *rest && row < terminal->rows; row++) {
			const char *line = strsep(&rest, "\n");

			fprintf(out, "%.*s" ERASE_LINE "\n", fitting_length(terminal, line), line);
		}
		fputs(ERASE_BELOW, out);
	} else if (out) {
		fprintf(out, "%s%s", terminal->frames ? "\n" : "", lines);
	}
	if (out)
		fclose(out);
	terminal->frames++;
	free(lines);
}

static void drop_frame(struct terminal *terminal)
{
	free(terminal->unsent);
	terminal->unsent = NULL;
}

void terminal__send(struct terminal *terminal)
{
	ssize_t done = write(STDOUT_FILENO, terminal->unsent + terminal->sent,
			     min(terminal->size - terminal->sent, PIECE));

	if (done >= 0)
		terminal->sent += done;
	else if (errno != EINTR && errno != EAGAIN)
		terminal->broken = true;
	if (terminal->broken || terminal->sent == terminal->size)
		drop_frame(terminal);
}

void terminal__flush(struct terminal *terminal)
{
	struct pollfd out = { STDOUT_FILENO, POLLOUT, 0 };

	while (terminal->unsent) {
		int ready = terminal->is_screen ? poll(&out, 1, FLUSH_PATIENCE_MS) :
						  wait_for_room(STDOUT_FILENO);

		if (ready > 0)
			terminal__send(terminal);
		else if (!ready || errno != EINTR)
			drop_frame(terminal);
	}
}
