/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of "sledtrace etm". */
#ifndef CMD_ETM_H
#define CMD_ETM_H

#include "util/base.h"

int etm_decode_main(int argc, char **argv);
int etm_capture_main(int argc, char **argv);

/* Exits through usage_error() unless @text is a usable frequency. */
u64 parse_timestamp_hz(const char *text);

#endif
