/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --remote has three processes. The client on the PC runs ssh. The shell on the board runs the
 * agent (bootstrap.c), and the agent runs an ordinary sledtrace, the recorder:
 *
 *	client -- ssh == link == agent -- recorder
 *
 * The link is one stream each way, of frames: LINK_MAGIC, a type, the payload's size in four
 * hexadecimal digits, and the payload. The header is text so that the shell can write one. Whatever
 * lies between frames comes from a login script, and is skipped. Each frame is one write() of at
 * most PIPE_BUF bytes, so nothing can land inside it.
 *
 * Each side sends a beat every second, and gives up on a link that has been silent for too long.
 */
#ifndef REMOTE_LINK_H
#define REMOTE_LINK_H

#include <limits.h>
#include <poll.h>

#include "util/base.h"

/* Changes with anything in this file or in query.h. */
#define LINK_VERSION		"link-1"

#define LINK_MAGIC		"@sledtrace@"
#define LINK_HEADER_SIZE	(sizeof(LINK_MAGIC) - 1 + 5)
#define LINK_MAX_PAYLOAD	(PIPE_BUF - LINK_HEADER_SIZE)
#define LINK_PATIENCE_NS	(15 * NSEC_PER_SEC)

enum link_type {
	LINK_BEAT = 'B',

	/* From the shell */
	LINK_MACHINE = 'M',	/* it has no tool; its own ELF header in brief, and uname -m */
	LINK_SEND = 'S',	/* it is ready for the tool's bytes, which are not framed */
	LINK_NO_PLACE = 'P',	/* no folder can hold the tool */
	LINK_NO_RUN = 'N',	/* the tool does not run */

	/* From the agent */
	LINK_HELLO = 'H',
	LINK_STDOUT = 'O',	/* the recorder's */
	LINK_STDERR = 'E',	/* the recorder's, and its command's */
	LINK_COMMAND = 'C',	/* the standard output of its command */
	LINK_QUERY = 'Q',	/* see query.h; it follows all that the recorder has written */
	LINK_EXIT = 'X',	/* the last: a byte for the exit status, and one for a signal */

	/* From the client */
	LINK_WORDS = 'W',	/* the recorder's PC_VARIABLE and its argv, each with a NUL */
	LINK_START = 'G',	/* the patience, as a u64 */
	LINK_STOP = 'T',
	LINK_SNAPSHOT = 'U',
	LINK_REPLY = 'R',
};

struct link_frame {
	char type;
	size_t size;
	u8 payload[LINK_MAX_PAYLOAD];
};

enum link_state {
	LINK_UP,
	LINK_CLOSED,
	LINK_SILENT,
};

struct link {
	int in_fd, out_fd;
	enum link_state state;
	u64 patience_ns;	/* 0 for no limit */
	u64 heard_ns;
	/* Optional: takes frames while a write waits, so that the two sides never both wait. */
	void (*take_frames)(struct link *link);
	size_t start, end;
	u8 input[16 * PIPE_BUF];
};

/* For one that is zeroed. */
void link__init(struct link *link, int in_fd, int out_fd);

/* A process has one link that beats, by SIGALRM, so that it may block on other things. */
void link__start_beats(const struct link *link);
void link__stop_beats(void);

/*
 * Waits briefly for input, which it buffers, or for one of @fds. It fills in the first of those
 * itself.
 */
void link__poll(struct link *link, struct pollfd *fds, size_t count);

/* False if no whole frame is buffered. */
bool link__next(struct link *link, struct link_frame *frame);

/* Sends @data in as many frames as it takes, and at least one. A link that is down drops them. */
void link__send(struct link *link, enum link_type type, const void *data, size_t size);

/* The same with no frame, but it gives up at a request to stop. */
void link__send_bare(struct link *link, const void *data, size_t size);

#endif
