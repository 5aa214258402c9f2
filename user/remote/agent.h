/* SPDX-License-Identifier: GPL-2.0 */
/* The board's end of the link. It runs the recorder, and stops it if the link fails. */
#ifndef REMOTE_AGENT_H
#define REMOTE_AGENT_H

/* The link is standard input and output. Whatever happens is told through that, or to nobody. */
void agent__run(void);

#endif
