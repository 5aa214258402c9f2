/* SPDX-License-Identifier: GPL-2.0 */
/* A backtrace() for where the C library's own frames cannot be unwound. It leaves out our code. */
#ifndef SELFTESTS_UNWIND_OWN_BACKTRACE_H
#define SELFTESTS_UNWIND_OWN_BACKTRACE_H

#include <dlfcn.h>
#include <execinfo.h>
#include <unwind.h>

struct walk {
	void **frames;
	int size;
	int count;
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data)
{
	void *address = (void *)_Unwind_GetIP(context);
	struct walk *walk = data;
	Dl_info info;

	if (walk->count == walk->size)
		return _URC_END_OF_STACK;
	if (dladdr(address, &info))
		walk->frames[walk->count++] = address;
	return _URC_NO_REASON;
}

static inline __attribute__((always_inline)) int own_backtrace(void **frames, int size)
{
	struct walk walk = { frames, size, 0 };

	_Unwind_Backtrace(note_frame, &walk);
	return walk.count;
}

#define backtrace own_backtrace

#endif
