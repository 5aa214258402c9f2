/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that no file holds, such as a JIT compiler's. It gets no watches, so it must be shown to
 * need none. Code that only mprotect() can change is read before it runs. Code that stays writable
 * can change at any moment, and so nothing can be shown of it.
 *
 * A stack is not taken for such code. One assembly file without a note makes all stacks executable,
 * and compilers put nothing there but jumps to nested functions.
 */
#ifndef PLAN_GENERATED_H
#define PLAN_GENERATED_H

#include "proc/process.h"

/* From the best to the worst. */
enum code_verdict {
	CODE_HARMLESS,
	CODE_KNOWN,		/* it is writable, but the process has a generator that is known */
	CODE_UNREAD,		/* it may start a child, or come to make any system call */
	CODE_MAY_SANDBOX,	/* it has a call that may enter seccomp */
};

/*
 * Whether all of its memory may be executable, on a machine where new code needs a system call to
 * flush the caches. That call is then the sign of generated code, and the mappings are none.
 */
bool process__flush_shows_code(const struct process *process);

/* Whether that is so, and it has code that makes the call. */
bool process__may_have_flushed(const struct process *process);

/* Whether that or its mappings show any. */
bool process__has_generated_code(const struct process *process);

/* Of any code that stays writable. */
enum code_verdict process__judge_writable(const struct process *process);

/* Of all that its mappings show. */
enum code_verdict process__judge_generated(const struct process *process);

/* Of memory that is about to become executable, and not writable. */
enum code_verdict process__judge_new_code(const struct process *process, u64 start, u64 end);

#endif
