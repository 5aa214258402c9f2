/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The browser reads its trace many times. What comes through a pipe is therefore copied to an
 * unnamed file, which readers follow as it grows.
 */
#ifndef VIEW_TUI_INPUT_H
#define VIEW_TUI_INPUT_H

#include "trace/reader.h"

struct tui_input {
	const char *name;
	int file;
	int pipe;		/* -1 unless more may come */
	u64 size;		/* of @file */
	int err;		/* why the copy has stopped short */
};

/* "-" is standard input. Fails, with a message, if @path is no trace. */
int tui_input__open(struct tui_input *input, const char *path);
void tui_input__close(struct tui_input *input);

/* Copies what has come through the pipe, or waits for some. */
void tui_input__pump(struct tui_input *input);

/* Begins at the start of the file. @fd, to be closed, shares the reader's position. */
int tui_input__read(const struct tui_input *input, struct trace_reader **reader, int *fd);

#endif
