/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ctrl-C reaches all of "sledtrace record -o - | sledtrace report -i -". It is meant for
 * the recorder, and the view must live to show what has been recorded.
 */
#ifndef VIEW_INTERRUPT_H
#define VIEW_INTERRUPT_H

/* If standard input is a pipe, the next SIGINT is passed over. A second one kills as usual. */
void interrupt__spare_once(void);

/* Undoes that, if it was done. */
void interrupt__restore(void);

#endif
