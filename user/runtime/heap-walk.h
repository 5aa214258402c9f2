/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the callers of an allocator, by the tracer's tables. */
#ifndef RUNTIME_HEAP_WALK_H
#define RUNTIME_HEAP_WALK_H

#include "abi/heap.h"
#include "cfi/rule.h"
#include "runtime/fetch.h"

/* A stack that is not the thread's own is read in pieces of this size. */
#define STACK_WINDOW_BYTES	1024

/**
 * struct heap_walk - at one call of the stack
 * @rt: the runtime
 * @lane: the thread's, which is busy
 * @directory: the recording's
 * @object: the last that had a return address
 * @return_address: of the call, as the stack has it
 * @sp: the call's stack pointer, as a hook at its entry would have it
 * @frame_pointers: the caller's, or 0 if that is not known
 * @readable: may be read directly
 * @window: STACK_WINDOW_BYTES of memory, aligned to a word
 * @copied: the part of the stack that @window has
 */
struct heap_walk {
	const struct runtime *rt;
	struct lane *lane;
	const struct heap_directory *directory;
	const struct heap_object *object;
	unsigned long return_address;
	unsigned long sp;
	unsigned long frame_pointers[NR_FRAME_POINTERS];
	struct span readable;
	u8 *window;
	struct span copied;
};

enum walk_result {
	WALK_WHOLE,
	WALK_CUT_SHORT,
	WALK_NESTED,	/* the call is on behalf of an allocation that the lane has open */
};

/* Set all but @object, @readable and @copied. Adds the places to @request, and sets @count. */
enum walk_result heap_walk__run(struct heap_walk *walk, struct heap_request *request, u32 *count);

#endif
