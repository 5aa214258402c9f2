/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CMD_SELECTING_H
#define CMD_SELECTING_H

#include "record/recorder.h"

/* Has the trace say that @option has left calls out. */
void note_selection(struct record_options *options, const char *option, const char *value);
void free_selection(struct record_options *options);

#endif
