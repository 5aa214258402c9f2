/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Standard input and output as top uses them. On a terminal that is single keys
 * and a VT100's three simplest sequences; otherwise frames follow one another.
 */
#ifndef VIEW_TOP_TERMINAL_H
#define VIEW_TOP_TERMINAL_H

#include <termios.h>

#include "util/base.h"

struct terminal {
	bool is_screen;
	bool has_keys;
	bool broken;		/* output has failed */
	u32 columns, rows;
	char *unsent;		/* the frame that is on its way */
	size_t size, sent;

	/* Private. */
	struct termios saved;
	bool changed;
	u64 frames;
};

void terminal__take(struct terminal *terminal);

/* Sends the rest of the frame, and puts back what terminal__take() found. */
void terminal__restore(struct terminal *terminal);

/* Sets @columns and @rows. */
void terminal__measure(struct terminal *terminal);

/* Takes over @lines, which hold no control character but newlines. Nothing may be unsent. */
void terminal__show(struct terminal *terminal, char *lines);

/* Sends as much as will not block, if poll() has found standard output writable. */
void terminal__send(struct terminal *terminal);
void terminal__flush(struct terminal *terminal);

#endif
