// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/log.h"
#include "util/now.h"
#include "util/spool.h"
#include "view/tui/input.h"

#define PUMP_NS			(10 * NSEC_PER_MSEC)
#define PUMP_PATIENCE_MS	1

static void close_pipe(struct tui_input *input)
{
	if (input->pipe >= 0)
		close(input->pipe);
	input->pipe = -1;
}

static int read_error(const struct tui_input *input)
{
	return log_error(errno, "cannot read '%s': %s", input->name, strerror(errno));
}

static void pump_once(struct tui_input *input)
{
	char buffer[64 << 10];
	ssize_t got = read(input->pipe, buffer, sizeof(buffer)), put;

	if (got < 0 && (errno == EINTR || errno == EAGAIN))
		return;
	put = got > 0 ? write(input->file, buffer, got) : 0;
	input->size += max(put, (ssize_t)0);
	if (got < 0)
		input->err = read_error(input);
	else if (put != got)
		input->err = temporary_file_error(put < 0 ? errno : ENOSPC);
	if (!got || input->err)
		close_pipe(input);
}

/* The recorder must not have to wait for our readers, so this takes all that it can in a moment. */
void tui_input__pump(struct tui_input *input)
{
	struct pollfd more = { .fd = input->pipe, .events = POLLIN };
	u64 until = now_ns() + PUMP_NS;

	do {
		pump_once(input);
	} while (input->pipe >= 0 && now_ns() < until && poll(&more, 1, PUMP_PATIENCE_MS) > 0);
}

static int begin_copy(struct tui_input *input)
{
	input->pipe = input->file;
	input->file = create_temporary_file();
	if (input->file < 0)
		return input->file;
	while (input->pipe >= 0 && input->size < sizeof(struct file_header))
		pump_once(input);
	return input->err;
}

/* By the descriptor, since a new recording may have taken the name. */
int tui_input__read(const struct tui_input *input, struct trace_reader **reader, int *fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", input->file);
	*fd = open(path, O_RDONLY | O_CLOEXEC);
	if (*fd < 0)
		return log_error(errno, "cannot open '%s' again through /proc: %s", input->name,
				 strerror(errno));
	return trace_reader__open_fd(*fd, input->name, reader);
}

static int check_header(const struct tui_input *input)
{
	struct trace_reader *reader = NULL;
	int fd, err = tui_input__read(input, &reader, &fd);

	if (!err)
		trace_reader__close(reader);
	if (fd >= 0)
		close(fd);
	return err;
}

int tui_input__open(struct tui_input *input, const char *path)
{
	struct stat status;
	int err = 0;

	*input = (struct tui_input){ .pipe = -1 };
	input->file = open_trace_file(path, &input->name);
	if (input->file < 0)
		return input->file;
	if (!fstat(input->file, &status) && S_ISREG(status.st_mode) &&
	    !lseek(input->file, 0, SEEK_CUR))
		input->size = status.st_size;
	else
		err = begin_copy(input);
	err = err ?: check_header(input);
	if (err)
		tui_input__close(input);
	return err;
}

void tui_input__close(struct tui_input *input)
{
	close_pipe(input);
	if (input->file >= 0)
		close(input->file);
}
