/* SPDX-License-Identifier: GPL-2.0 */
/* The short cut past trace/calls.h for plain calls, which nearly all are. */
#ifndef TRACE_PLAIN_H
#define TRACE_PLAIN_H

#include "trace/trace.h"

/*
 * Takes records from before the time @until for as long as they need none of the general code, and
 * returns the first that it has left. @epoch is a reading, which it keeps up to date.
 */
const u16 *take_plain_calls(struct thread *thread, u64 *epoch, const u16 *next, const u16 *end,
			    u64 until);

#endif
