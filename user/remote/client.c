// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "remote/bootstrap.h"
#include "remote/client.h"
#include "remote/delivery.h"
#include "remote/ssh.h"
#include "util/alloc.h"
#include "util/console.h"
#include "util/foreground.h"
#include "util/now.h"
#include "util/stop.h"

/* After Ctrl-C, the user is waiting. */
#define STOPPING_PATIENCE_NS	(5 * NSEC_PER_SEC)
#define PROGRESS_PERIOD_NS	(200 * NSEC_PER_MSEC)

#define SSH_FAILED		255

enum client_stage {
	STAGE_LOGIN,		/* the user may be typing a password, so there is no time limit */
	STAGE_SHELL,
	STAGE_AGENT,
	STAGE_OVER,
};

struct client {
	const struct client_options *options;
	enum client_stage stage;
	pid_t ssh;
	struct bootstrap bootstrap;
	struct answers answers;
	struct delivery trace, snapshot;
	u8 status, signal;	/* of the recorder */
	bool has_sent_stop;
	bool is_in_line;	/* the board has printed a part of one */
	u64 progress_ns;	/* when that was shown, or 0 if it is not on the screen */
	struct link link;
};

static volatile sig_atomic_t snapshot_wanted;

static void want_snapshot(int signal __maybe_unused)
{
	snapshot_wanted = 1;
}

static void print(int fd, const void *text, size_t size)
{
	for (ssize_t done = 0; size && done >= 0 && wait_for_room(fd); text += done, size -= done)
		done = write(fd, text, size);
}

static void hide_progress(struct client *client)
{
	if (client->progress_ns)
		print(STDERR_FILENO, "\033[K", 3);
	client->progress_ns = 0;
}

static void show_progress(struct client *client)
{
	if (client->is_in_line || now_ns() - client->progress_ns < PROGRESS_PERIOD_NS ||
	    !can_show_progress() || !wait_for_room(STDERR_FILENO))
		return;
	fprintf(stderr, "sledtrace: %.1f MB received\033[K\r", (double)client->trace.size / 1e6);
	client->progress_ns = now_ns();
}

static void print_frame(struct client *client, int fd, const struct link_frame *frame)
{
	hide_progress(client);
	print(fd, frame->payload, frame->size);
	if (frame->size)
		client->is_in_line = frame->payload[frame->size - 1] != '\n';
}

static void send_word(struct client *client, const char *word)
{
	link__send(&client->link, LINK_WORDS, word, strlen(word) + 1);
}

static void start_recorder(struct client *client)
{
	const struct client_options *options = client->options;
	char flags[16];

	snprintf(flags, sizeof(flags), "%u", (options->files.sysroot ? PC_HAS_SYSROOT : 0) |
		 (options->output && outfile__has_folder(options->output) ? PC_HAS_FOLDER : 0));
	client->stage = STAGE_AGENT;
	board_tool__close(&client->bootstrap.tool);
	link__start_beats(&client->link);
	send_word(client, flags);
	send_word(client, "sledtrace");
	for (const char *const *word = options->words; *word; word++)
		send_word(client, *word);
	link__send(&client->link, LINK_START, &options->patience_ns, sizeof(u64));
	client->link.patience_ns = options->patience_ns;
}

static void close_snapshot(struct client *client, bool is_whole)
{
	struct delivery *snapshot = &client->snapshot;

	if (!delivery__close(snapshot) && snapshot->size)
		log_info(is_whole ? "wrote %s, and recording goes on" : "%s is cut off",
			 snapshot->path);
	free((char *)snapshot->path);
	*snapshot = (struct delivery){};
}

static void take_query(struct client *client, const struct link_frame *frame)
{
	const char *output = client->options->output;
	struct query query = {};

	hide_progress(client);
	memcpy(&query, frame->payload, frame->size);
	if (query.kind != QUERY_OUTPUT) {
		answers__take(&client->answers, &client->link, &query);
		return;
	}
	close_snapshot(client, true);
	if (query.number && output)
		client->snapshot.path = str_format("%s.%u", output, query.number);
	send_result(&client->link, 0);
}

static void take_from_agent(struct client *client, const struct link_frame *frame)
{
	const char *output = client->options->output;

	switch (frame->type) {
	case LINK_STDOUT:
		if (!output) {
			fwrite(frame->payload, 1, frame->size, stdout);
			break;
		}
		delivery__write(client->snapshot.path ? &client->snapshot : &client->trace,
				frame->payload, frame->size);
		show_progress(client);
		break;
	case LINK_STDERR:
		print_frame(client, STDERR_FILENO, frame);
		break;
	case LINK_COMMAND:
		print_frame(client, output && !strcmp(output, "-") ? STDERR_FILENO : STDOUT_FILENO,
			    frame);
		break;
	case LINK_QUERY:
		take_query(client, frame);
		break;
	case LINK_EXIT:
		client->status = frame->size == 2 ? frame->payload[0] : EXIT_FAILURE;
		client->signal = frame->size == 2 ? frame->payload[1] : 0;
		client->stage = STAGE_OVER;
		break;
	case LINK_MACHINE:
	case LINK_NO_RUN:
		/* The shell has the link again, so the agent has died. */
		client->link.state = LINK_CLOSED;
		break;
	}
}

static int take_frame(struct client *client, const struct link_frame *frame)
{
	if (client->stage == STAGE_LOGIN) {
		foreground__take_back(client->ssh);
		client->link.patience_ns = max(client->options->patience_ns, LINK_PATIENCE_NS);
		client->stage = STAGE_SHELL;
	}
	if (client->stage == STAGE_AGENT)
		take_from_agent(client, frame);
	else if (frame->type == LINK_HELLO)
		start_recorder(client);
	else
		return bootstrap__take(&client->bootstrap, &client->link, frame);
	return 0;
}

static void pass_on_signals(struct client *client)
{
	const char *output = client->options->output;
	struct link *link = &client->link;

	if (snapshot_wanted) {
		snapshot_wanted = 0;
		link__send(link, LINK_SNAPSHOT, "", 0);
	}
	if (client->has_sent_stop ||
	    !(stop_requested() || client->trace.err ||
	      (output && outfile__has_lost_reader(output))))
		return;
	client->has_sent_stop = true;
	link->patience_ns = min(link->patience_ns, STOPPING_PATIENCE_NS);
	link__send(link, LINK_STOP, "", 0);
}

/* Returns once the recorder has ended, or the link is down and all that came has been taken. */
static int serve(struct client *client)
{
	struct link *link = &client->link;
	struct link_frame frame;
	struct pollfd input;
	int err = 0;

	while (!err && client->stage != STAGE_OVER) {
		if (client->stage != STAGE_AGENT && stop_requested())
			return log_error(EINTR, "stopped before anything had been done on %s",
					 client->options->host);
		if (link__next(link, &frame)) {
			err = take_frame(client, &frame);
			continue;
		}
		if (link->state != LINK_UP)
			break;
		if (client->stage == STAGE_LOGIN && foreground__is_wanted(client->ssh))
			foreground__lend(client->ssh);
		if (client->stage == STAGE_AGENT)
			pass_on_signals(client);
		link__poll(link, &input, 1);
	}
	return err;
}

static int explain_lost_link(const struct client *client, int ssh_status)
{
	const char *host = client->options->host;
	int status = WIFEXITED(ssh_status) ? WEXITSTATUS(ssh_status) : SSH_FAILED;

	if (client->stage == STAGE_LOGIN && status == SSH_NOT_STARTED)
		return -ENOENT;
	if (client->stage == STAGE_LOGIN)
		return log_error(EHOSTUNREACH, "%s %s\ncheck that 'ssh %s sh -c true' works",
				 status == SSH_FAILED ? "ssh could not log in to" :
				 "no command could be run on", host, host);
	if (client->link.state == LINK_SILENT)
		log_failure("nothing has come from %s for %.0f seconds%s", host,
			    (double)client->link.patience_ns / NSEC_PER_SEC,
			    client->options->output && !client->has_sent_stop ?
			    "; --remote-timeout sets that limit" : "");
	else
		log_failure("the link to %s has dropped", host);
	if (client->stage == STAGE_AGENT && client->options->output)
		log_info("the board ends the recording and restores the target by itself");
	if (client->trace.size && !client->trace.err && strcmp(client->trace.path, "-") != 0)
		log_info("%s has what had arrived, and is cut off", client->trace.path);
	return -ECONNRESET;
}

static int explain_end(const struct client *client, int err)
{
	const char *host = client->options->host;

	/* Our signal kills it only before it has begun. */
	if (client->signal == SIGTERM && client->has_sent_stop)
		return log_error(EINTR, "stopped before anything had been done on %s", host);
	if (client->signal)
		return log_error(EIO, "sledtrace on %s was killed by signal %u\n"
				 "without the module, 'sledtrace detach --remote %s -p PID' restores the target",
				 host, client->signal, host);
	/* Closing the pipe is the reader's way to end a recording. */
	if (err)
		return err == -EPIPE ? client->status : err;
	if (client->trace.size && !client->status)
		log_info("wrote %s", client->trace.path);
	if (client->status == EXIT_FAILURE && !client->trace.size && *client->answers.first_unknown)
		log_info("%s has no symbols for the board's %s; put its unstripped copy at that path there",
			 client->options->files.sysroot, client->answers.first_unknown);
	return client->status;
}

static int run(struct client *client)
{
	int err, delivered, ssh_status;

	catch_stop_signals();
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = want_snapshot, .sa_flags = SA_RESTART },
		  NULL);
	err = serve(client);
	link__stop_beats();
	hide_progress(client);
	close_snapshot(client, false);
	delivered = delivery__close(&client->trace);
	ssh_status = ssh__end(client->ssh, &client->link, client->link.state != LINK_SILENT &&
			      (!err || client->stage != STAGE_LOGIN));
	if (err)
		return err;
	return client->stage == STAGE_OVER ? explain_end(client, delivered) :
					     explain_lost_link(client, ssh_status);
}

int client__run(const struct client_options *options)
{
	struct client *client = zalloc(1, sizeof(*client));
	int result = options->output ? outfile__check(options->output) : 0;
	char *command;

	client->options = options;
	client->bootstrap = (struct bootstrap){ .host = options->host,
						.version = options->version };
	client->answers = (struct answers){ .files = options->files, .version = options->version };
	client->trace.path = options->output;
	command = bootstrap__command(&client->bootstrap);
	if (!result) {
		client->ssh = ssh__start(options->host, command, &client->link);
		result = client->ssh < 0 ? client->ssh : run(client);
	}
	free(command);
	board_tool__close(&client->bootstrap.tool);
	answers__free(&client->answers);
	free(client);
	return result;
}
