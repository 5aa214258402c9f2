/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the lines of one thread as its call tree. */
#ifndef VIEW_REPLAY_H
#define VIEW_REPLAY_H

#include "view/lines.h"

struct replay;

/* It leaves out the first @to_skip calls. */
struct replay *replay__new(const struct thread *thread, u64 to_skip);

/* Returns whether it has printed an estimate. */
bool replay__free(struct replay *replay);

/* Those of the columns, if there are several. */
void replay__print_titles(const struct replay *replay);

/* Takes the next struct line. Its function must have a label. */
void replay__take(void *replay, const void *line);

#endif
