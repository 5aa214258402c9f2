// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>

#include "util/console.h"
#include "util/text.h"
#include "view/tui/screen.h"

/* Long enough for the rest of a key's sequence to come over a slow link. */
#define ESCAPE_DELAY_MS	100

#define ESCAPED_WIDTH	4

static struct {
	SCREEN *terminal;
	FILE *keys;
	bool has_unicode, is_pointing;
	u32 point_row, point_column;
	int styles[STYLE_SELECTED + 1];
} screen;

int screen__check(void)
{
	if (understands_escapes(STDOUT_FILENO))
		return 0;
	return log_error(ENOTTY, "the browser needs a terminal, and %s\n"
			 "give ssh the option -t, or use 'sledtrace report' and 'sledtrace replay'",
			 isatty(STDOUT_FILENO) ? "TERM says that this one is dumb" :
						 "standard output is none");
}

/* Standard input may be the trace. */
static FILE *open_keys(void)
{
	FILE *keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");

	return keys ?: fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "r");
}

static void choose_styles(void)
{
	const char *no_color = getenv("NO_COLOR");

	screen.styles[STYLE_HEADING] = A_BOLD;
	screen.styles[STYLE_ALERT] = A_BOLD;
	screen.styles[STYLE_SELECTED] = A_REVERSE;
	if ((no_color && *no_color) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return;
	init_pair(1, COLOR_YELLOW, -1);
	init_pair(2, COLOR_CYAN, -1);
	init_pair(3, COLOR_GREEN, -1);
	screen.styles[STYLE_ALERT] = COLOR_PAIR(1);
	screen.styles[STYLE_FAINT] = COLOR_PAIR(2);
	screen.styles[STYLE_BAR] = COLOR_PAIR(3);
}

/* Behind a serial line, TERM says vt100 whatever the user's terminal is. */
static void define_usual_keys(void)
{
	static const struct {
		const char *sequence;
		int key;
	} keys[] = {
		{ "\033[A", KEY_UP }, { "\033OA", KEY_UP },
		{ "\033[B", KEY_DOWN }, { "\033OB", KEY_DOWN },
		{ "\033[C", KEY_RIGHT }, { "\033OC", KEY_RIGHT },
		{ "\033[D", KEY_LEFT }, { "\033OD", KEY_LEFT },
		{ "\033[H", KEY_HOME }, { "\033OH", KEY_HOME }, { "\033[1~", KEY_HOME },
		{ "\033[F", KEY_END }, { "\033OF", KEY_END }, { "\033[4~", KEY_END },
		{ "\033[5~", KEY_PPAGE }, { "\033[6~", KEY_NPAGE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!key_defined(keys[i].sequence))
			define_key(keys[i].sequence, keys[i].key);
	}
}

/* A board seldom knows the terminal that ssh names. Nearly all of them can be a VT100. */
int screen__open(void)
{
	setlocale(LC_CTYPE, "");
	screen.has_unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
	screen.keys = open_keys();
	if (!screen.keys)
		return log_error(errno, "cannot read the terminal's keys: %s", strerror(errno));
	screen.terminal = newterm(NULL, stdout, screen.keys) ?:
			  newterm("vt100", stdout, screen.keys);
	if (!screen.terminal)
		return log_error(ENOENT, "ncurses knows neither the terminal '%s' nor 'vt100'\n"
				 "install its terminfo files, or name their folder in TERMINFO",
				 getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	idlok(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	define_usual_keys();
	choose_styles();
	return 0;
}

void screen__close(void)
{
	endwin();
	delscreen(screen.terminal);
	if (screen.keys != stdin)
		fclose(screen.keys);
}

int screen__fd(void)
{
	return fileno(screen.keys);
}

int screen__key(void)
{
	static const int keys[][2] = {
		{ ERR, TUI_NO_KEY }, { KEY_UP, TUI_UP }, { KEY_DOWN, TUI_DOWN },
		{ KEY_LEFT, TUI_LEFT }, { KEY_RIGHT, TUI_RIGHT }, { KEY_PPAGE, TUI_PAGE_UP },
		{ KEY_NPAGE, TUI_PAGE_DOWN }, { KEY_HOME, TUI_HOME }, { KEY_END, TUI_END },
		{ KEY_RESIZE, TUI_RESIZED }, { KEY_ENTER, TUI_ENTER }, { '\r', TUI_ENTER },
		{ KEY_BACKSPACE, TUI_BACKSPACE }, { '\b', TUI_BACKSPACE },
		/* A VT220's names for what a PC's Home and End send. */
		{ KEY_FIND, TUI_HOME }, { KEY_SELECT, TUI_END },
	};
	int key = getch();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (key == keys[i][0])
			return keys[i][1];
	}
	return key > 0xff ? TUI_OTHER_KEY : key;
}

u32 screen__rows(void)
{
	return max(LINES, 1);
}

u32 screen__columns(void)
{
	return max(COLS, 1);
}

bool screen__has_unicode(void)
{
	return screen.has_unicode;
}

/* A pseudo-terminal claims 38400 baud whatever lies behind it, and seldom is anything so slow. */
u64 screen__paint_ns(void)
{
	int baud = baudrate();

	if (baud <= 0 || baud == 38400)
		return 0;
	return 10 * NSEC_PER_SEC * screen__rows() * screen__columns() / baud;
}

void screen__begin(void)
{
	attrset(A_NORMAL);
	erase();
	screen.is_pointing = false;
}

void screen__end(bool whole)
{
	curs_set(screen.is_pointing);
	if (screen.is_pointing)
		move(screen.point_row, screen.point_column);
	else
		move(LINES - 1, 0);
	clearok(curscr, whole);
	refresh();
}

void screen__point(u32 row, u32 column)
{
	screen.is_pointing = true;
	screen.point_row = row;
	screen.point_column = min(column, screen__columns() - 1);
}

/* Marks of direction and other characters with no width could hide or reorder their neighbours. */
static size_t measure(const char *text, u32 *width)
{
	size_t length = text_char_length(text);
	mbstate_t state = {};
	wchar_t character;

	*width = 1;
	if (length == 1)
		return 1;
	if (length && screen.has_unicode && mbrtowc(&character, text, length, &state) == length &&
	    wcwidth(character) > 0) {
		*width = wcwidth(character);
		return length;
	}
	*width = ESCAPED_WIDTH;
	return 1;
}

size_t screen__fit(const char *text, u32 room)
{
	size_t used = 0;

	while (text[used]) {
		u32 width;
		size_t length = measure(text + used, &width);

		if (width > room)
			break;
		room -= width;
		used += length;
	}
	return used;
}

size_t screen__wrap(const char *text, u32 room)
{
	size_t length = screen__fit(text, room);
	u32 width;

	if (!text[length])
		return length;
	for (size_t end = length; end > length / 2; end--) {
		if (text[end] == ' ')
			return end;
	}
	return length ?: measure(text, &width);
}

u32 screen__put(u32 row, u32 column, u32 limit, enum tui_style style, const char *text)
{
	const char *end;
	bool is_cut;

	limit = min(limit, screen__columns());
	if (column >= limit || move(row, column) == ERR)
		return column;
	is_cut = text[screen__fit(text, limit - column)];
	end = text + screen__fit(text, limit - column - is_cut);
	attrset(screen.styles[style]);
	while (text < end) {
		u32 width;
		size_t length = measure(text, &width);

		if (width == ESCAPED_WIDTH)
			printw("\\x%02x", (u8)*text);
		else
			addnstr(text, length);
		text += length;
		column += width;
	}
	if (is_cut)
		addstr(screen.has_unicode ? "\u2026" : "$");
	return column + is_cut;
}

void screen__fill(u32 row, enum tui_style style)
{
	mvhline(row, 0, ' ' | screen.styles[style], COLS);
}
