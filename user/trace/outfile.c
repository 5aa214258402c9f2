// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/outfile.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/stop.h"

/* A trace has addresses, arguments and command lines. */
#define PRIVATE_MODE		0600

/* The most that needs no privilege. */
#define WIDE_PIPE_BYTES		(1 << 20)

#define READER_POLL_MS		20
#define READER_SILENCE_MS	1000

/* How a write is kept from blocking. Standard output's own flags are shared, and not ours to set. */
enum write_method {
	WRITE_PLAIN,		/* a file, or a descriptor of our own with O_NONBLOCK */
	WRITE_SOCKET,
	WRITE_PIECES,		/* no more than poll() promises room for */
};

struct outfile {
	int fd;
	enum write_method method;
	char *path;
	char *old_path;		/* if a file was moved there */
	char *older_path;	/* where the file that was there has been moved */
	bool is_stdout;
	bool is_pipe;
	bool created;
	bool failed;
};

static struct outfile *stdout_copy;

static void outfile__free(struct outfile *file)
{
	free(file->path);
	free(file->old_path);
	free(file->older_path);
	free(file);
}

static void set_older_aside(struct outfile *file, const char *old_path)
{
	char *older_path = str_format("%s.%d", old_path, getpid());
	struct stat st;

	if (!lstat(old_path, &st) && !S_ISDIR(st.st_mode) && lstat(older_path, &st) &&
	    !rename(old_path, older_path))
		file->older_path = older_path;
	else
		free(older_path);
}

static void bring_older_back(struct outfile *file, const char *old_path)
{
	if (file->older_path && rename(file->older_path, old_path))
		log_warn("'%s' stays in '%s': %s", old_path, file->older_path, strerror(errno));
}

void outfile__commit(struct outfile *file)
{
	if (file->older_path)
		unlink(file->older_path);
	free(file->older_path);
	file->older_path = NULL;
}

static int keep_old(struct outfile *file)
{
	char *old_path = str_format("%s.old", file->path);
	int err;

	set_older_aside(file, old_path);
	if (!rename(file->path, old_path)) {
		file->old_path = old_path;
		return 0;
	}
	err = log_error(errno, "cannot keep '%s' as '%s': %s\nchoose another file with -o",
			file->path, old_path, strerror(errno));
	bring_older_back(file, old_path);
	free(old_path);
	return err;
}

/* A symbolic link stays, and what it names is replaced. An empty file may be /dev/stdout's. */
static void follow_link(struct outfile *file)
{
	struct stat st;
	char *target;

	if (lstat(file->path, &st) || !S_ISLNK(st.st_mode))
		return;
	if (stat(file->path, &st) || !S_ISREG(st.st_mode) || !st.st_size)
		return;
	target = realpath(file->path, NULL);
	if (target) {
		free(file->path);
		file->path = target;
	}
}

static bool is_fifo(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISFIFO(st.st_mode);
}

/*
 * Sets errno on failure, to EINTR if it was told to stop. A signal from before the wait has ended
 * a flight recording, whose reader may be about to come.
 */
static int open_when_read(const char *path, int flags)
{
	unsigned int patience = stop_requested() ? STOP_PATIENCE_MS : 0;

	for (unsigned int waited = 0;; waited += READER_POLL_MS) {
		int fd = open(path, flags | O_NONBLOCK, PRIVATE_MODE);

		if (fd >= 0 || errno != ENXIO || !is_fifo(path))
			return fd;
		if (stop_requested() && waited >= patience) {
			errno = EINTR;
			return -1;
		}
		if (waited == READER_SILENCE_MS)
			log_info("waiting for something to read '%s'", path);
		poll(NULL, 0, READER_POLL_MS);
	}
}

/* For the empty file behind a link, which is written in place. */
static void make_private(const struct outfile *file)
{
	struct stat st;

	if (!fstat(file->fd, &st) && S_ISREG(st.st_mode) && fchmod(file->fd, PRIVATE_MODE) &&
	    st.st_mode & 077)
		log_warn("other users may be able to read '%s': chmod: %s", file->path, strerror(errno));
}

static int open_path(struct outfile *file)
{
	struct stat st;

	follow_link(file);
	if (lstat(file->path, &st)) {
		file->created = true;
	} else if (S_ISREG(st.st_mode)) {
		int err = keep_old(file);

		if (err)
			return err;
		file->created = true;
	}
	file->fd = open_when_read(file->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY |
				  (file->created ? O_EXCL : 0));
	if (file->fd >= 0 && !file->created)
		make_private(file);
	if (file->fd >= 0)
		return 0;
	file->created = false;
	if (errno == EINTR)
		return log_error(EINTR, "stopped before anything had opened '%s' to read it", file->path);
	return log_error(errno, "cannot create '%s': %s\nchoose another file with -o",
			 file->path, strerror(errno));
}

static int open_stdout(struct outfile *file)
{
	struct stat st = {};

	if (isatty(STDOUT_FILENO))
		return log_error(EINVAL, "a trace is binary, and standard output is a terminal\n"
				 "send it to a pipe, or name a file with -o");
	fstat(STDOUT_FILENO, &st);
	if (S_ISFIFO(st.st_mode))
		file->fd = open("/proc/self/fd/1", O_WRONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd >= 0)
		return 0;
	if (S_ISSOCK(st.st_mode))
		file->method = WRITE_SOCKET;
	else if (S_ISFIFO(st.st_mode))
		file->method = WRITE_PIECES;
	file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (file->fd < 0)
		return log_error(errno, "cannot write to standard output: %s", strerror(errno));
	return 0;
}

int outfile__create(const char *path, struct outfile **result)
{
	struct outfile *file = zalloc(1, sizeof(*file));
	bool is_stdout = !strcmp(path, "-");
	struct stat st;
	int err;

	file->fd = -1;
	file->is_stdout = is_stdout;
	file->path = str_copy(is_stdout ? "standard output" : path);
	err = is_stdout ? open_stdout(file) : open_path(file);
	if (err) {
		outfile__discard(file);
		return err;
	}
	file->is_pipe = !fstat(file->fd, &st) && !S_ISREG(st.st_mode) && !S_ISBLK(st.st_mode);
	*result = file;
	return 0;
}

void outfile__widen_pipe(struct outfile *file)
{
	if (file->is_pipe && fcntl(file->fd, F_GETPIPE_SZ) < WIDE_PIPE_BYTES)
		fcntl(file->fd, F_SETPIPE_SZ, WIDE_PIPE_BYTES);
}

bool outfile__is_pipe(const struct outfile *file)
{
	return file->is_pipe;
}

bool outfile__has_folder(const char *path)
{
	struct stat st;

	return strcmp(path, "-") != 0 && (stat(path, &st) || S_ISREG(st.st_mode));
}

int outfile__check(const char *path)
{
	struct outfile *file;
	int err;

	/* Opening a pipe would wait for its reader, and closing it would send that away. */
	if (is_fifo(path) && !access(path, W_OK))
		return 0;
	err = outfile__create(path, &file);
	if (!err)
		outfile__discard(file);
	return err;
}

bool outfile__has_lost_reader(const char *path)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	return !strcmp(path, "-") && poll(&out, 1, 0) > 0;
}

static int write_failed(struct outfile *file, int err)
{
	bool full = err == ENOSPC || err == EDQUOT || err == EFBIG;

	file->failed = true;
	if (err == EAGAIN)
		return log_error(EINTR, "stopped while '%s' was not being read, so the trace is cut off",
				 file->path);
	if (err == EPIPE)
		return log_error(EPIPE, "nothing reads '%s' any more, so the trace ends here", file->path);
	return log_error(full ? ENOSPC : err, "cannot write the trace to '%s': %s%s",
			 file->path, strerror(err),
			 full ? "\nmake room, choose another place with -o, or record less" : "");
}

static ssize_t write_some(const struct outfile *file, struct iovec *parts, int count)
{
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = count };

	if (file->method == WRITE_PLAIN)
		return writev(file->fd, parts, count);
	if (file->method == WRITE_SOCKET)
		return sendmsg(file->fd, &message, MSG_DONTWAIT);
	if (wait_for_room(file->fd))
		return write(file->fd, parts->iov_base, min(parts->iov_len, (size_t)PIPE_BUF));
	errno = EAGAIN;
	return -1;
}

static int write_all(struct outfile *file, struct iovec *parts, int count)
{
	while (count) {
		ssize_t done = write_some(file, parts, count);
		int err = done < 0 ? errno : 0;

		if (err == EINTR || (err == EAGAIN && wait_for_room(file->fd)))
			continue;
		if (err)
			return write_failed(file, err);
		for (; count && (size_t)done >= parts->iov_len; parts++, count--)
			done -= (ssize_t)parts->iov_len;
		if (count) {
			parts->iov_base = (char *)parts->iov_base + done;
			parts->iov_len -= done;
		}
	}
	return 0;
}

void outfile__copy_stdout_to(struct outfile *copy)
{
	stdout_copy = copy;
}

int outfile__write(struct outfile *file, struct iovec *parts, int count)
{
	int err = 0;

	for (int i = 0; i < count && file->is_stdout && stdout_copy && !err; i++)
		err = write_all(stdout_copy, &(struct iovec){ parts[i].iov_base, parts[i].iov_len },
				1);
	return err ?: write_all(file, parts, count);
}

int outfile__close(struct outfile *file)
{
	int err = 0;

	outfile__commit(file);
	/* A network file system may report a full disk only now. */
	if (close(file->fd) && errno != EINTR && !file->failed)
		err = write_failed(file, errno);
	outfile__free(file);
	return err;
}

void outfile__discard(struct outfile *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->created)
		unlink(file->path);
	if (file->old_path && rename(file->old_path, file->path))
		log_warn("the earlier trace stays in '%s': %s", file->old_path, strerror(errno));
	else if (file->old_path)
		bring_older_back(file, file->old_path);
	outfile__free(file);
}
