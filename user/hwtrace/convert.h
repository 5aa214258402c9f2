/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HWTRACE_CONVERT_H
#define HWTRACE_CONVERT_H

#include "hwtrace/hwtrace.h"

/* Runs @hwtrace, and writes its calls and returns to @path as a trace that the views read. */
int hwtrace__convert(struct hwtrace *hwtrace, const char *path);

#endif
