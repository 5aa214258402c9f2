// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/log.h"
#include "util/spool.h"
#include "view/interrupt.h"
#include "view/rereadable.h"

#define BLOCK_SIZE	(64U << 10)

/* What is no trace may have no end. Its first bytes are enough for the reader to refuse it. */
static int copy_trace(int from, int to)
{
	char *block = zalloc(BLOCK_SIZE, 1);
	bool is_first = true, is_trace = true;
	int err = 0;

	while (!err && is_trace) {
		ssize_t size = TEMP_FAILURE_RETRY(read(from, block, BLOCK_SIZE)), written;

		if (size < 0)
			err = log_error(errno, "cannot read the trace: %s", strerror(errno));
		if (size <= 0)
			break;
		written = write(to, block, size);
		if (written != size)
			err = temporary_file_error(written < 0 ? errno : ENOSPC);
		is_trace = !is_first ||
			   !memcmp(block, TRACE_MAGIC, min((size_t)size, strlen(TRACE_MAGIC)));
		is_first = false;
	}
	free(block);
	return err;
}

int make_rereadable(const char **path)
{
	bool is_input = !strcmp(*path, "-");
	struct stat status;
	int from, to, err;

	/* The reader says what is wrong with a terminal, and with a file that cannot be opened. */
	if (is_input ? isatty(STDIN_FILENO) : stat(*path, &status) || !S_ISFIFO(status.st_mode))
		return 0;
	if (is_input && !fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode) &&
	    !lseek(STDIN_FILENO, 0, SEEK_CUR))
		return 0;
	from = is_input ? STDIN_FILENO : open(*path, O_RDONLY | O_CLOEXEC);
	if (from < 0)
		return 0;
	if (is_input && !log_has_sink())
		interrupt__spare_once();
	to = create_temporary_file();
	err = to < 0 ? to : copy_trace(from, to);
	interrupt__restore();
	if (!is_input)
		close(from);
	if (to >= 0) {
		lseek(to, 0, SEEK_SET);
		dup2(to, STDIN_FILENO);
	}
	if (to > STDIN_FILENO)
		close(to);
	*path = "-";
	return err;
}

int rereadable__open(const char *path, struct trace_reader **reader)
{
	if (!strcmp(path, "-"))
		lseek(STDIN_FILENO, 0, SEEK_SET);
	return trace_reader__open(path, reader);
}
