// SPDX-License-Identifier: GPL-2.0
/* The one loop: it takes keys, copies the pipe, steps a read, and draws. */
#include <poll.h>
#include <signal.h>

#include "util/now.h"
#include "util/stop.h"
#include "view/tui/keys.h"
#include "view/tui/pages.h"
#include "view/tui/screen.h"
#include "view/tui/tui.h"

/*
 * While the figures grow they are drawn so often, unless that would take over a tenth of the
 * time.
 */
#define FRAME_NS	(250 * NSEC_PER_MSEC)
#define FRAME_SHARE	10

/* A recorder at the other end of a pipe writes to the same terminal. */
#define REPAINT_NS	(2 * NSEC_PER_SEC)

/* How late a signal that comes just before poll() is seen. */
#define POLL_MS		200

struct tui_session {
	struct tui_browser browser;
	struct tui_input input;
	u64 draw_at, repaint_at;
	bool has_news;		/* of a read; they can wait for @draw_at */
	bool must_draw;
};

static volatile sig_atomic_t spares_interrupt;

/* As in view/interrupt.h, the first Ctrl-C is for the recorder. */
static void on_interrupt(int number __maybe_unused)
{
	if (!spares_interrupt)
		request_stop();
	spares_interrupt = 0;
}

static void draw(struct tui_session *session)
{
	struct tui_frame *frame = &session->browser.frame;
	u64 began = now_ns();

	frame->page->is_stale |= session->has_news;
	if (session->input.pipe >= 0 && began >= session->repaint_at) {
		frame->is_whole = true;
		session->repaint_at = began + max(REPAINT_NS, FRAME_SHARE * screen__paint_ns());
	}
	tui_page__refresh(frame->page);
	draw_frame(frame);
	frame->is_whole = false;
	session->has_news = false;
	session->must_draw = false;
	session->draw_at = began + max(max(FRAME_NS, 2 * screen__paint_ns()),
				       FRAME_SHARE * (now_ns() - began));
}

/* The page that the user looks at comes first. */
static struct tui_task *next_task(struct tui_browser *browser)
{
	if (tui_task__can_run(&browser->frame.page->task))
		return &browser->frame.page->task;
	return tui_task__can_run(&browser->overview.task) ? &browser->overview.task : NULL;
}

static void step(struct tui_session *session)
{
	struct tui_task *task = next_task(&session->browser);

	if (!task)
		return;
	tui_task__step(task);
	session->has_news = true;
	session->must_draw |= task->is_done;
}

/*
 * Keys that are typed ahead are for the page that the last one has opened, so that gets a step. It
 * is drawn too, or a held key would show nothing.
 */
static void take_keys(struct tui_session *session)
{
	struct tui_browser *browser = &session->browser;

	while (!browser->has_quit) {
		const struct tui_page *page = browser->frame.page;
		int key = screen__key();

		if (key == TUI_NO_KEY)
			return;
		overview__catch_up(&browser->overview);
		tui_page__refresh(browser->frame.page);
		tui_browser__press(browser, key);
		session->must_draw = true;
		if (browser->frame.page != page) {
			step(session);
			draw(session);
		}
	}
}

/* Returns false if the terminal has gone. */
static bool wait_for_input(struct tui_session *session)
{
	struct pollfd fds[] = { { screen__fd(), POLLIN, 0 }, { session->input.pipe, POLLIN, 0 } };

	poll(fds, ARRAY_SIZE(fds), next_task(&session->browser) ? 0 : POLL_MS);
	if (fds[1].revents)
		tui_input__pump(&session->input);
	if (fds[1].revents && session->input.pipe < 0) {
		spares_interrupt = 0;
		session->browser.frame.is_whole = true;
		session->must_draw = true;
	}
	return !(fds[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

/* There is nothing to browse if the window lies outside the trace, or no read could start. */
static bool has_failed(const struct overview *overview)
{
	return overview->task.is_done && overview->task.err && !overview->nr_functions;
}

static void interact(struct tui_session *session)
{
	struct tui_browser *browser = &session->browser;

	do {
		step(session);
		take_keys(session);
		if (browser->has_quit || has_failed(&browser->overview))
			return;
		if (session->must_draw || (session->has_news && now_ns() >= session->draw_at))
			draw(session);
	} while (wait_for_input(session) && !stop_requested());
}

static void pass_on(void *context __maybe_unused, enum log_level level, const char *text)
{
	if (level == LOG_LEVEL_ERROR)
		log_failure("%s", text);
	else if (level == LOG_LEVEL_WARNING)
		log_warn("%s", text);
	else
		log_info("%s", text);
}

static int run_browser(struct tui_session *session, const struct view_options *options)
{
	struct tui_browser *browser = &session->browser;
	struct overview *overview = &browser->overview;
	int err;

	overview__start(overview, &session->input, options);
	browser->tabs[0] = whole_tree_page(overview);
	browser->tabs[1] = functions_page(overview);
	browser->tabs[2] = threads_page(overview);
	browser->tabs[3] = notes_page(overview);
	browser->frame = (struct tui_frame){ .page = *browser->tabs, .tabs = browser->tabs };
	session->must_draw = true;
	interact(session);

	tui_task__messages(&overview->task, pass_on, NULL);
	err = overview->task.err;
	tui_browser__turn_to(browser, 0);
	for (u32 i = 0; i < NR_TABS; i++)
		tui_page__free(browser->tabs[i]);
	overview__free(overview);
	return err;
}

int browse_trace(const char *path, const struct view_options *options)
{
	struct sigaction interrupt = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART };
	struct tui_session session = {};
	struct held_messages held;
	int err = screen__check() ?: tui_input__open(&session.input, path);

	if (err)
		return err;
	catch_stop_signals();
	spares_interrupt = session.input.pipe >= 0;
	sigaction(SIGINT, &interrupt, NULL);
	err = screen__open();
	if (!err) {
		log_hold_back(&held);
		err = run_browser(&session, options);
		screen__close();
		log_let_go(&held, true);
	}
	tui_input__close(&session.input);
	return session.input.err ?: err;
}
