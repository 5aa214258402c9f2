/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The terminal, through ncurses. Text may hold any bytes: what the locale cannot show as one or
 * two columns appears as \xNN.
 */
#ifndef VIEW_TUI_SCREEN_H
#define VIEW_TUI_SCREEN_H

#include "view/tui/page.h"

/* Beside the bytes that are typed. */
enum tui_key {
	TUI_NO_KEY = -1,
	TUI_ENTER = '\n',
	TUI_ESCAPE = 0x1b,
	TUI_BACKSPACE = 0x7f,
	TUI_UP = 0x100,
	TUI_DOWN,
	TUI_LEFT,
	TUI_RIGHT,
	TUI_PAGE_UP,
	TUI_PAGE_DOWN,
	TUI_HOME,
	TUI_END,
	TUI_RESIZED,
	TUI_OTHER_KEY,
};

/* Before anything is read: reports an output that is no terminal. */
int screen__check(void);
int screen__open(void);
void screen__close(void);

/* Where the keys come from. screen__key() does not wait. */
int screen__fd(void);
int screen__key(void);

u32 screen__rows(void);
u32 screen__columns(void);
bool screen__has_unicode(void);

/* How long the line takes to carry a whole screen. */
u64 screen__paint_ns(void);

/* A frame begins empty. Only what has changed is sent, unless it is to be @whole. */
void screen__begin(void);
void screen__end(bool whole);

/* Puts @text at a place, and marks it if it is cut short at @limit. Returns the next column. */
u32 screen__put(u32 row, u32 column, u32 limit, enum tui_style style, const char *text);

/* Gives a whole row that background. */
void screen__fill(u32 row, enum tui_style style);

/* Shows the cursor in this frame. */
void screen__point(u32 row, u32 column);

/* How many bytes of @text fit in @width columns. The second ends at a word, and never gives 0. */
size_t screen__fit(const char *text, u32 width);
size_t screen__wrap(const char *text, u32 width);

#endif
