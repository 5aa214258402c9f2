// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "remote/agent.h"
#include "remote/query.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/stop.h"

/* Above those that the shell may have left open, and those that the recorder gets. */
#define FIRST_FREE_FD	10

/* poll() looks at them in this order. So if it finds a query, it finds all earlier output too. */
enum channel { CHANNEL_QUERY, CHANNEL_STDOUT, CHANNEL_STDERR, CHANNEL_COMMAND, NR_CHANNELS };

static const struct {
	u8 type;
	u8 recorders_fd;
} channels[NR_CHANNELS] = {
	[CHANNEL_QUERY] = { LINK_QUERY, PC_QUERY_FD },
	[CHANNEL_STDOUT] = { LINK_STDOUT, STDOUT_FILENO },
	[CHANNEL_STDERR] = { LINK_STDERR, STDERR_FILENO },
	[CHANNEL_COMMAND] = { LINK_COMMAND, PC_COMMAND_FD },
};

struct agent {
	struct link link;
	char *words;
	size_t words_size;
	pid_t recorder;		/* 0 before its start, and negative after its end */
	int status;
	int fds[NR_CHANNELS];	/* each is -1 while it is closed */
	bool has_stopped;
};

static void redirect_to_null(int fd)
{
	int null = open("/dev/null", O_RDWR);

	dup2(null, fd);
	if (null > fd)
		close(null);
}

static _Noreturn void become_recorder(const struct agent *agent, const int *ends)
{
	char **words = NULL;
	size_t count = 0;

	for (size_t at = 0; at < agent->words_size; at += strlen(agent->words + at) + 1)
		*array_append(words, count) = agent->words + at;
	*array_append(words, count) = NULL;
	for (int i = 0; i < NR_CHANNELS; i++)
		dup2(ends[i], channels[i].recorders_fd);
	redirect_to_null(STDIN_FILENO);
	if (count > 2 && !setenv(PC_VARIABLE, words[0], 1))
		execv("/proc/self/exe", words + 1);
	log_failure("cannot start the recorder on the board: %s", strerror(errno));
	_exit(EXIT_FAILURE);
}

static void on_child(int signal __maybe_unused)
{
}

/* The signals are caught only after the fork, so that a command starts with the shell's. */
static void start_recorder(struct agent *agent)
{
	int ends[NR_CHANNELS], err = 0;

	for (int i = 0; i < NR_CHANNELS && !err; i++) {
		int pair[2] = { -1, -1 };

		err = i == CHANNEL_QUERY ?
		      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) :
		      pipe2(pair, O_CLOEXEC);
		agent->fds[i] = pair[0];
		ends[i] = fcntl(pair[1], F_DUPFD_CLOEXEC, FIRST_FREE_FD);
		close(pair[1]);
	}
	agent->recorder = err ? -1 : fork();
	if (agent->recorder < 0) {
		log_failure("cannot start the recorder on the board: %s", strerror(errno));
		exit(EXIT_SUCCESS);
	}
	if (!agent->recorder)
		become_recorder(agent, ends);
	for (int i = 0; i < NR_CHANNELS; i++)
		close(ends[i]);
	catch_stop_signals();
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = on_child, .sa_flags = SA_RESTART },
		  NULL);
}

static void take_frames(struct link *link)
{
	struct agent *agent = container_of(link, struct agent, link);
	struct link_frame frame;

	while (link__next(link, &frame)) {
		if (frame.type == LINK_WORDS) {
			agent->words = resize(agent->words, agent->words_size + frame.size + 1, 1);
			*(char *)mempcpy(agent->words + agent->words_size, frame.payload,
					 frame.size) = '\0';
			agent->words_size += frame.size;
		} else if (frame.type == LINK_START && frame.size == sizeof(u64) &&
			   !agent->recorder) {
			memcpy(&link->patience_ns, frame.payload, sizeof(u64));
			start_recorder(agent);
		} else if (frame.type == LINK_STOP) {
			request_stop();
		} else if (frame.type == LINK_SNAPSHOT && agent->recorder > 0) {
			kill(agent->recorder, SIGUSR1);
		} else if (frame.type == LINK_REPLY) {
			send(agent->fds[CHANNEL_QUERY], frame.payload, frame.size, MSG_NOSIGNAL);
		}
	}
	if (agent->recorder > 0 && !agent->has_stopped &&
	    (stop_requested() || link->state != LINK_UP))
		agent->has_stopped = !kill(agent->recorder, SIGTERM);
}

static void close_channel(struct agent *agent, enum channel channel)
{
	if (agent->fds[channel] >= 0)
		close(agent->fds[channel]);
	agent->fds[channel] = -1;
}

/* Returns how many bytes that was. */
static int pass_on(struct agent *agent, enum channel channel)
{
	u8 data[LINK_MAX_PAYLOAD];
	ssize_t size = read(agent->fds[channel], data, sizeof(data));

	if (size <= 0) {
		close_channel(agent, channel);
		return 0;
	}
	link__send(&agent->link, channels[channel].type, data, size);
	return (int)size;
}

static void serve(struct agent *agent)
{
	struct pollfd all[1 + NR_CHANNELS], *fds = all + 1;

	/* The recorder must not wait for a reader or a reply that will never come. */
	if (agent->link.state != LINK_UP) {
		close_channel(agent, CHANNEL_QUERY);
		close_channel(agent, CHANNEL_STDOUT);
	}
	for (int i = 0; i < NR_CHANNELS; i++)
		fds[i] = (struct pollfd){ agent->fds[i], POLLIN, 0 };
	link__poll(&agent->link, all, ARRAY_SIZE(all));
	take_frames(&agent->link);
	if (fds[CHANNEL_STDOUT].revents)
		fds[CHANNEL_QUERY].revents = 0;
	for (int i = 0; i < NR_CHANNELS; i++) {
		if (fds[i].revents)
			pass_on(agent, i);
	}
	if (agent->recorder > 0 && waitpid(agent->recorder, &agent->status, WNOHANG))
		agent->recorder = -1;
}

/* A command that goes on running must not die of SIGPIPE. cat, unlike us, pins no deleted file. */
static void leave_reader(int fd)
{
	struct pollfd pipe = { fd, POLLIN, 0 };
	char data[256];

	if (fd < 0 || (poll(&pipe, 1, 0) > 0 && pipe.revents & POLLHUP) || fork())
		return;
	setsid();
	dup2(fd, STDIN_FILENO);
	redirect_to_null(STDOUT_FILENO);
	redirect_to_null(STDERR_FILENO);
	if (!chdir("/"))
		execlp("cat", "cat", NULL);
	while (read(STDIN_FILENO, data, sizeof(data)) > 0)
		;
	_exit(EXIT_SUCCESS);
}

/* Only what is in the pipes now is sent, since a command may go on writing. */
static void finish(struct agent *agent)
{
	u8 fate[] = {
		WIFEXITED(agent->status) ? WEXITSTATUS(agent->status) : 0,
		WIFSIGNALED(agent->status) ? WTERMSIG(agent->status) : 0,
	};

	for (int i = CHANNEL_STDOUT; i < NR_CHANNELS; i++) {
		int left = 0;

		ioctl(agent->fds[i], FIONREAD, &left);
		while (left > 0 && agent->fds[i] >= 0)
			left -= pass_on(agent, i);
	}
	leave_reader(agent->fds[CHANNEL_STDERR]);
	leave_reader(agent->fds[CHANNEL_COMMAND]);
	link__send(&agent->link, LINK_EXIT, fate, sizeof(fate));
}

void agent__run(void)
{
	struct agent *agent = zalloc(1, sizeof(*agent));

	prctl(PR_SET_NAME, "sledtrace-agent");
	for (int fd = STDERR_FILENO + 1; fd < FIRST_FREE_FD; fd++)
		close(fd);
	memset(agent->fds, -1, sizeof(agent->fds));
	link__init(&agent->link, STDIN_FILENO, STDOUT_FILENO);
	agent->link.patience_ns = LINK_PATIENCE_NS;
	agent->link.take_frames = take_frames;
	link__send(&agent->link, LINK_HELLO, "", 0);
	link__start_beats(&agent->link);
	while (agent->recorder > 0 || (!agent->recorder && agent->link.state == LINK_UP))
		serve(agent);
	if (agent->recorder)
		finish(agent);
	link__stop_beats();
	free(agent->words);
	free(agent);
}
