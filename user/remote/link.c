// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "remote/link.h"
#include "util/now.h"
#include "util/stop.h"

/* How late a signal that comes just before poll() is seen. */
#define POLL_MS		100

#define MAGIC_SIZE	(sizeof(LINK_MAGIC) - 1)

static volatile sig_atomic_t beat_fd = -1, is_writing;

static void beat(int signal __maybe_unused)
{
	struct pollfd out = { beat_fd, POLLOUT, 0 };
	int saved = errno;

	if (!is_writing && poll(&out, 1, 0) > 0 &&
	    write(out.fd, LINK_MAGIC "B0000", LINK_HEADER_SIZE) < 0)
		beat_fd = -1;
	errno = saved;
}

void link__init(struct link *link, int in_fd, int out_fd)
{
	link->in_fd = in_fd;
	link->out_fd = out_fd;
	link->heard_ns = now_ns();
}

void link__start_beats(const struct link *link)
{
	beat_fd = link->out_fd;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = beat, .sa_flags = SA_RESTART }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { .tv_sec = 1 }, { .tv_sec = 1 } }, NULL);
}

void link__stop_beats(void)
{
	beat_fd = -1;
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

static bool is_full(const struct link *link)
{
	return link->end - link->start == sizeof(link->input);
}

static void fill(struct link *link)
{
	ssize_t size;

	memmove(link->input, link->input + link->start, link->end - link->start);
	link->end -= link->start;
	link->start = 0;
	size = read(link->in_fd, link->input + link->end, sizeof(link->input) - link->end);
	if (size > 0) {
		link->end += size;
		link->heard_ns = now_ns();
	} else if (!size || (errno != EINTR && errno != EAGAIN)) {
		link->state = LINK_CLOSED;
	}
}

/* The time is taken first: if we are held up later, the other side is not to blame. */
void link__poll(struct link *link, struct pollfd *fds, size_t count)
{
	u64 now = now_ns();

	fds[0] = (struct pollfd){
		link->state == LINK_UP && !is_full(link) ? link->in_fd : -1, POLLIN, 0
	};
	if (poll(fds, count, POLL_MS) < 0)
		return;
	if (fds[0].revents)
		fill(link);
	else if (link->state == LINK_UP && link->patience_ns &&
		 now - link->heard_ns > link->patience_ns)
		link->state = LINK_SILENT;
}

/* More than LINK_MAX_PAYLOAD if this is no header after all. */
static size_t payload_size(const u8 *header)
{
	char digits[5] = {};

	memcpy(digits, header + MAGIC_SIZE + 1, 4);
	return strspn(digits, "0123456789abcdef") == 4 ? strtoul(digits, NULL, 16) : PIPE_BUF;
}

bool link__next(struct link *link, struct link_frame *frame)
{
	for (; link->end - link->start >= LINK_HEADER_SIZE; link->start++) {
		const u8 *header = link->input + link->start;

		frame->size = memcmp(header, LINK_MAGIC, MAGIC_SIZE) ? PIPE_BUF :
								       payload_size(header);
		if (frame->size > LINK_MAX_PAYLOAD)
			continue;
		if (link->end - link->start < LINK_HEADER_SIZE + frame->size)
			return false;
		frame->type = (char)header[MAGIC_SIZE];
		memcpy(frame->payload, header + LINK_HEADER_SIZE, frame->size);
		link->start += LINK_HEADER_SIZE + frame->size;
		return true;
	}
	return false;
}

/* If the other side has closed, what it sent before that has yet to be read. */
static size_t write_some(struct link *link, const void *data, size_t size)
{
	struct pollfd fds[2] = { [1] = { link->out_fd, POLLOUT, 0 } };
	ssize_t done;

	link__poll(link, fds, ARRAY_SIZE(fds));
	if (link->take_frames)
		link->take_frames(link);
	if (!fds[1].revents)
		return 0;
	if (is_full(link))
		link->heard_ns = now_ns();
	done = write(link->out_fd, data, min(size, (size_t)PIPE_BUF));
	if (done >= 0)
		return done;
	return errno == EINTR || errno == EAGAIN ? 0 : size;
}

void link__send(struct link *link, enum link_type type, const void *data, size_t size)
{
	char frame[PIPE_BUF];

	is_writing = true;
	do {
		size_t part = min(size, LINK_MAX_PAYLOAD), whole = LINK_HEADER_SIZE + part;

		snprintf(frame, sizeof(frame), LINK_MAGIC "%c%04zx", type, part);
		memcpy(frame + LINK_HEADER_SIZE, data, part);
		for (size_t done = 0; done < whole && link->state == LINK_UP;)
			done += write_some(link, frame + done, whole - done);
		data += part;
		size -= part;
	} while (size);
	is_writing = false;
}

void link__send_bare(struct link *link, const void *data, size_t size)
{
	for (size_t done = 0; done < size && link->state == LINK_UP && !stop_requested();)
		done += write_some(link, data + done, size - done);
}
