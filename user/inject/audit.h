/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks that the patches are still in the process. It may have dropped the private copies of
 * their pages, mapped the file anew, or written its own bytes back.
 */
#ifndef INJECT_AUDIT_H
#define INJECT_AUDIT_H

#include "abi/layout.h"
#include "proc/process.h"

struct audit {
	struct audited *patches;
	size_t count;
	struct extents extents;		/* the last of the patched spans may be of several files */
	size_t nr_spans;
	const struct object *last_object;
};

/* A patch has been written over these @bytes. Those of one @object should come together. */
void audit__add(struct audit *audit, const struct object *object, u64 address, const u8 *bytes,
		size_t size);

/* A patch branches to the stub at @address. Those that need a span too many are left out. */
void audit__add_stub(struct audit *audit, u64 address);

/* Tells the threads of the libraries that have come and gone since the gate was opened. */
void audit__publish(struct audit *audit, const struct process *process, const struct gate *gate);

/* The library in this range has been unloaded. */
void audit__forget(struct audit *audit, u64 address, u64 size);

/* False if some are gone. Each is reported once, and one that cannot be read is not. */
bool audit__run(struct audit *audit, const struct process *process);
void audit__free(struct audit *audit);

#endif
