// SPDX-License-Identifier: GPL-2.0
/* Starts workers, and turns their frames into callbacks. This runs in the caller's process. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/frames.h"
#include "lib/worker.h"

#define BUFFER_SIZE	(64U << 10)
#define PIPE_SIZE	(1 << 20)

void crew__init(struct crew *crew, const struct sledtrace_io *io)
{
	*crew = (struct crew){ .io = *io };
}

static void close_pipe(const int fds[2])
{
	for (int i = 0; i < 2; i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
}

static int open_pipe(const struct crew *crew, int fds[2], int flags)
{
	int err = pipe2(fds, O_CLOEXEC | flags) ? errno : 0;

	for (int i = 0; i < 2 && !err; i++) {
		int low = fds[i];

		if (low > STDERR_FILENO)
			continue;
		fds[i] = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		err = fds[i] < 0 ? errno : 0;
		close(low);
		if (err)
			close_pipe(fds);
	}
	if (!err)
		return 0;
	fds[0] = -1;
	fds[1] = -1;
	return io__error(&crew->io, err, "cannot make a pipe: %s", strerror(err));
}

int crew__open_pipe(const struct crew *crew, int fds[2])
{
	int err = open_pipe(crew, fds, 0);

	if (!err)
		fcntl(fds[0], F_SETPIPE_SZ, PIPE_SIZE);
	return err;
}

/* With signals blocked, so that no handler of the caller's runs in the worker. */
static int fork_worker(struct crew *crew, struct worker *worker, const struct library_job *job,
		       const void *opts, const int fds[NR_WORKER_FDS])
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	worker->pid = fork();
	if (!worker->pid)
		worker__main(job, opts, fds);
	err = worker->pid < 0 ? errno : 0;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err ? io__error(&crew->io, err, "cannot start a process: %s", strerror(err)) : 0;
}

static int if_open(int fd)
{
	return fcntl(fd, F_GETFD) < 0 ? -1 : fd;
}

int crew__add(struct crew *crew, const struct library_job *job, const void *opts, int in_fd,
	      int out_fd)
{
	int fds[NR_WORKER_FDS] = {
		if_open(in_fd), out_fd ? if_open(out_fd) : -1, if_open(STDERR_FILENO),
		[CALLERS_STDOUT_FD] = if_open(STDOUT_FILENO),
	};
	struct worker worker = { .control_fds = { -1, -1 }, .buffer = malloc(BUFFER_SIZE) };
	int report[2] = { -1, -1 }, err;

	if (!worker.buffer)
		return io__error(&crew->io, ENOMEM, "out of memory");
	err = crew__open_pipe(crew, report) ?: open_pipe(crew, worker.control_fds, O_NONBLOCK);
	fds[REPORT_FD] = report[1];
	fds[CONTROL_FD] = worker.control_fds[0];
	err = err ?: fork_worker(crew, &worker, job, opts, fds);
	if (err) {
		close_pipe(report);
		close_pipe(worker.control_fds);
		free(worker.buffer);
		return err;
	}
	close(report[1]);
	worker.report_fd = report[0];
	/* FRAME_READY. If the pipe ends instead, the next read finds that too. */
	while (read(worker.report_fd, worker.buffer, frame_size(0)) < 0 && errno == EINTR)
		;
	memmove(crew->workers + 1, crew->workers, crew->nr_workers++ * sizeof(worker));
	crew->workers[0] = worker;
	return 0;
}

void crew__signal(const struct crew *crew, int signal)
{
	int saved = errno;
	u8 number = signal;

	if (crew->nr_workers && write(crew->workers->control_fds[1], &number, 1) < 0)
		errno = saved;
}

static void abandon(struct crew *crew, int err)
{
	crew->abandoned = err;
	crew__signal(crew, SIGTERM);
}

static bool extend_name(struct crew *crew, size_t number, const char *text)
{
	size_t length;
	char *longer;

	if (number == crew->nr_names) {
		/* The array doubles whenever the count is a power of two. */
		char **names = number & (number - 1) ? crew->names :
			       reallocarray(crew->names, 2 * number + 1, sizeof(*names));

		if (!names)
			return false;
		crew->names = names;
		names[crew->nr_names++] = NULL;
	}
	length = crew->names[number] ? strlen(crew->names[number]) : 0;
	longer = realloc(crew->names[number], length + strlen(text) + 1);
	if (!longer)
		return false;
	memcpy(longer + length, text, strlen(text) + 1);
	crew->names[number] = longer;
	return true;
}

static void look_up(const struct crew *crew, const char **name)
{
	*name = crew->names[(uintptr_t)*name];
}

static void deliver_call(struct crew *crew, struct call_frame *frame, u32 nr_values)
{
	struct sledtrace_call *call = &frame->call;
	void *next = frame->values + nr_values;

	look_up(crew, &call->name);
	look_up(crew, &call->symbol);
	look_up(crew, &call->object);
	for (u32 i = 0; i < nr_values; i++) {
		struct sledtrace_text *text = next;

		look_up(crew, &frame->values[i].name);
		if (!value_has_text(&frame->values[i]))
			continue;
		text->bytes = (const char *)(text + 1);
		frame->values[i].text = text;
		next += text_frame_size(text);
	}
	call->args = call->nr_args ? frame->values : NULL;
	call->result = nr_values > call->nr_args ? &frame->values[call->nr_args] : NULL;
	call->fields = call->nr_fields ? call->result + 1 : NULL;
	if (crew->io.on_call(crew->io.context, call))
		abandon(crew, -ECANCELED);
}

static void deliver(struct crew *crew, struct frame_header *header)
{
	const struct sledtrace_io *io = &crew->io;
	void *payload = header + 1;

	if (header->kind == FRAME_MESSAGE && io->on_message)
		io->on_message(io->context, header->number, payload);
	else if (header->kind == FRAME_LIVE)
		crew->live = true;
	else if (crew->abandoned)
		return;
	else if (header->kind == FRAME_CALL && io->on_call)
		deliver_call(crew, payload, header->number);
	else if (header->kind == FRAME_LOSS && io->on_loss)
		io->on_loss(io->context, payload);
	else if (header->kind == FRAME_SUMMARY && io->on_summary)
		io->on_summary(io->context, payload);
	else if (header->kind == FRAME_NAME && !extend_name(crew, header->number, payload))
		abandon(crew, io__error(io, ENOMEM, "out of memory"));
}

/* Returns its status, or 0 if the caller has reaped it or ignores SIGCHLD. */
static int reap(struct worker *worker)
{
	int status = 0;

	close(worker->report_fd);
	worker->report_fd = -1;
	while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

static void note_death(struct crew *crew, struct worker *worker)
{
	int status = reap(worker), number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	const char *way_out = "";

	if (crew->abandoned)
		return;
	if (crew->live && worker == crew->workers)
		way_out = "\nwithout the module, 'sledtrace detach' restores the targets";
	if (number == SIGPIPE)
		worker->result = io__error(&crew->io, EPIPE, "nothing reads the output any more");
	else
		worker->result = io__error(&crew->io, EIO,
					   "the library's process %d has ended early%s%s%s",
					   worker->pid, number ? ": " : "",
					   number ? strsignal(number) : "", way_out);
}

static void take_frames(struct crew *crew, struct worker *worker)
{
	ssize_t got = read(worker->report_fd, worker->buffer + worker->used,
			   BUFFER_SIZE - worker->used);
	size_t done = 0;

	if (got <= 0) {
		if (!got || errno != EINTR)
			note_death(crew, worker);
		return;
	}
	worker->used += got;
	while (worker->used - done >= sizeof(struct frame_header)) {
		struct frame_header *header = (void *)(worker->buffer + done);

		if (worker->used - done < frame_size(header->size))
			break;
		done += frame_size(header->size);
		if (header->kind == FRAME_RESULT) {
			worker->result = header->number;
			reap(worker);
			return;
		}
		deliver(crew, header);
	}
	worker->used -= done;
	memmove(worker->buffer, worker->buffer + done, worker->used);
}

static bool is_working(const struct crew *crew)
{
	for (unsigned int i = 0; i < crew->nr_workers; i++) {
		if (crew->workers[i].report_fd >= 0)
			return true;
	}
	return false;
}

bool crew__poll(struct crew *crew, int timeout_ms)
{
	struct pollfd fds[MAX_WORKERS];

	for (unsigned int i = 0; i < crew->nr_workers; i++)
		fds[i] = (struct pollfd){ crew->workers[i].report_fd, POLLIN, 0 };
	if (is_working(crew) && poll(fds, crew->nr_workers, timeout_ms) > 0) {
		for (unsigned int i = 0; i < crew->nr_workers; i++) {
			if (fds[i].revents)
				take_frames(crew, &crew->workers[i]);
		}
	}
	return is_working(crew);
}

int crew__wait(struct crew *crew)
{
	int result;

	while (crew__poll(crew, -1))
		;
	result = crew->abandoned;
	for (unsigned int i = 0; i < crew->nr_workers; i++) {
		if (result >= 0 && crew->workers[i].result)
			result = crew->workers[i].result;
	}
	return result;
}

void crew__free(struct crew *crew)
{
	crew->io = (struct sledtrace_io){};
	abandon(crew, -ECANCELED);
	crew__wait(crew);
	for (unsigned int i = 0; i < crew->nr_workers; i++) {
		close_pipe(crew->workers[i].control_fds);
		free(crew->workers[i].buffer);
	}
	while (crew->nr_names)
		free(crew->names[--crew->nr_names]);
	free(crew->names);
}
