// SPDX-License-Identifier: GPL-2.0
/*
 * The trace is read as any view reads it. All else happens before each read of
 * the pipe, and never blocks: a slow console skips frames, and delays no target.
 *
 * Every way out asks the recorder to stop and reads its trace to the end, by
 * when the target is restored. So does Ctrl-Z, since a stopped reader would leave
 * the hooks to drop their events. A new recording starts when we are continued.
 */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/foreground.h"
#include "util/stop.h"
#include "view/naming.h"
#include "view/summary.h"
#include "view/top/feed.h"
#include "view/top/table.h"
#include "view/top/terminal.h"
#include "view/top/top.h"

/* How late a signal that comes just before poll() is seen. */
#define POLL_MS		100

#define KEYS	"q: quit   c, s, t, m: sort   a: all or latest"

struct top_screen {
	const struct top_options *options;
	struct terminal terminal;
	struct feed feed;
	struct table table;
	enum report_order order;
	enum table_span span;
	bool has_interval, stale;
};

static volatile sig_atomic_t suspending, resized;

static void on_signal(int number)
{
	if (number == SIGTSTP)
		suspending = 1;
	else if (number == SIGWINCH)
		resized = 1;
	else
		request_stop();
}

static void catch_signal(int number)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, before;

	sigaction(number, NULL, &before);
	if (before.sa_handler != SIG_IGN || number == SIGINT || number == SIGTERM)
		sigaction(number, &action, NULL);
}

static void take_key(struct top_screen *session)
{
	static const char sorts[] = {
		[REPORT_BY_TOTAL] = 't', [REPORT_BY_SELF] = 's', [REPORT_BY_CALLS] = 'c',
		[REPORT_BY_MAX] = 'm',
	};
	const char *sort;
	char key;

	if (read(STDIN_FILENO, &key, 1) != 1) {
		session->terminal.has_keys = false;
		return;
	}
	sort = key ? memchr(sorts, key, sizeof(sorts)) : NULL;
	if (sort)
		session->order = sort - sorts;
	else if (key == 'a')
		session->span = session->span == SPAN_ALL ? SPAN_LATEST : SPAN_ALL;
	else if (key == 'q')
		request_stop();
	session->stale = true;
}

static void draw(struct top_screen *session, enum table_span span, const char *remark)
{
	struct terminal *terminal = &session->terminal;
	char *lines;
	size_t size;
	FILE *out = open_memstream(&lines, &size);

	if (!out)
		return;
	terminal__measure(terminal);
	table__print(&session->table, out, span, session->order, remark,
		     terminal->rows - min(terminal->rows, TABLE_HEADING_LINES + 1U));
	fclose(out);
	terminal__show(terminal, lines);
	session->stale = false;
}

/* Intervals go by the trace's own time, so a reader that lags still shows true figures. */
static void refresh(struct top_screen *session)
{
	const char *remark = session->terminal.has_keys ? KEYS : "";

	if (!session->table.trace || session->terminal.unsent || session->feed.stopping)
		return;
	if (table__running_ns(&session->table) >= session->options->interval_ns) {
		table__end_interval(&session->table);
		session->has_interval = true;
		session->stale = true;
	}
	if (resized) {
		resized = 0;
		session->stale |= session->terminal.is_screen;
	}
	if (session->stale && session->has_interval)
		draw(session, session->span, remark);
}

/* Returns the events of the trace's pipe, once it has any. */
static int serve(struct top_screen *session)
{
	struct terminal *terminal = &session->terminal;
	struct feed *feed = &session->feed;

	for (;;) {
		enum { TRACE, MESSAGES, KEYBOARD, SCREEN, NR_FDS };
		struct pollfd fds[NR_FDS];

		if (stop_requested() || suspending || terminal->broken)
			feed__stop(feed);
		if (!session->table.trace && foreground__is_wanted(feed->pid))
			foreground__lend(feed->pid);
		refresh(session);
		fds[TRACE] = (struct pollfd){ feed->trace_fd, POLLIN, 0 };
		fds[MESSAGES] = (struct pollfd){ feed->message_fd, POLLIN, 0 };
		fds[KEYBOARD] = (struct pollfd){
			terminal->has_keys && !feed->stopping ? STDIN_FILENO : -1, POLLIN, 0
		};
		fds[SCREEN] = (struct pollfd){ terminal->unsent ? STDOUT_FILENO : -1, POLLOUT, 0 };
		if (poll(fds, NR_FDS, POLL_MS) <= 0)
			continue;
		if (fds[MESSAGES].revents)
			feed__take_messages(feed);
		if (fds[KEYBOARD].revents)
			take_key(session);
		if (fds[SCREEN].revents)
			terminal__send(terminal);
		if (fds[TRACE].revents)
			return fds[TRACE].revents;
	}
}

static void before_read(void *session, u64 offset __maybe_unused, u64 size __maybe_unused)
{
	serve(session);
}

/* The last frame covers the whole recording, and stays on the screen. */
static int watch(struct top_screen *session)
{
	struct trace_visitor visitor = { .leave = table__count, .context = &session->table };
	struct read_hooks hooks = { .before_read = before_read, .context = session };
	struct trace_reader *reader;
	struct trace *trace;
	int err, events = serve(session);
	char *words;

	foreground__take_back(session->feed.pid);
	terminal__take(&session->terminal);
	/* A recorder that cannot begin writes nothing, and says why. */
	if (!(events & POLLIN))
		return 0;
	err = trace_reader__open_fd(session->feed.trace_fd, "the recording", &reader);
	if (err)
		return err;
	trace = trace__new();
	trace->raw = session->options->raw;
	naming__begin(trace, session->options->sysroot);
	session->table.trace = trace;
	trace_reader__set_hooks(reader, &hooks);
	trace_reader__run(reader, trace, &visitor);

	terminal__flush(&session->terminal);
	words = summary_ending(trace);
	if (trace->has_end || trace->nr_threads)
		draw(session, SPAN_ALL, words);
	free(words);
	err = naming__end(trace) ?: trace->damaged ? -EBADMSG : 0;
	table__clear(&session->table);
	trace__free(trace);
	return err;
}

static int run_session(struct top_screen *session)
{
	int err;

	/*
	 * First: in the background this stops us, which must not happen with hooks in place. But
	 * until its trace begins, a remote recorder may need the terminal as it was, for ssh.
	 */
	terminal__take(&session->terminal);
	terminal__restore(&session->terminal);
	session->has_interval = false;
	err = feed__start(&session->feed, session->options->program, session->options->record);
	if (err)
		return err;
	err = watch(session);
	terminal__restore(&session->terminal);
	if (!feed__finish(&session->feed))
		err = -EIO;
	feed__report(&session->feed);
	return err;
}

static void suspend(void)
{
	suspending = 0;
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	catch_signal(SIGTSTP);
}

int top(const struct top_options *options)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP, SIGWINCH };
	struct top_screen session = { .options = options, .order = options->order,
				      .span = SPAN_LATEST };
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		catch_signal(signals[i]);
	do {
		err = run_session(&session);
		if (err || stop_requested() || !suspending)
			break;
		suspend();
	} while (!stop_requested());
	return err;
}
