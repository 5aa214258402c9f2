/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a recording's hooks in step with the libraries that the process loads and unloads. */
#ifndef RECORD_LIBRARIES_H
#define RECORD_LIBRARIES_H

#include "arch/site.h"

struct target;

/* One of the process's objects, for as long as it is loaded. */
struct resident {
	u64 hooked_at;		/* the address of one of its branches, or 0 */
	u8 unhooked[SITE_MAX_BYTES];
	u8 size;
	bool unfinished;	/* another notice cut its hooking short */
};

struct libraries {
	struct resident *residents;	/* one for each of &process.objects */
	size_t nr_residents;
	u32 answered;		/* our copy, which the target cannot write */
	u64 code_kib;		/* if not @watching: the size of their code at the last look */
	bool watching;
	bool failed;		/* a function that should have been hooked was not */
};

struct library_doubts {
	bool missed;		/* the loader did not wait */
	bool withheld;		/* and so some calls had to do without pads */
	bool failed;
};

/* Once the gate is open. Errors, here and below, are those of the trace file. */
int libraries__begin(struct target *target);

/* Answers the loader, if it has posted a notice. Call this before draining again. */
int libraries__serve(struct target *target);

/* Around other work on its code: a thread with a full ring waits for that, as for a library. */
void libraries__set_busy(struct target *target, bool busy);

/* A site has been unhooked, which must not be taken for a library that has come back. */
void libraries__note_unhooking(struct target *target, u64 address);

/* Adds to @doubts, for the time until now. */
void libraries__add_doubts(struct target *target, struct library_doubts *doubts);
void libraries__free(struct libraries *libraries);

/* Says so, if calls may have gone uncounted. */
void library_doubts__report(const struct library_doubts *doubts);

#endif
