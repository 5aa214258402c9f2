/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way by which a process's unwinder, loaded or not, can be led to a guide.
 * Each takes only words of data, and is sound after any prefix of its writes.
 */
#ifndef ATTACH_UNWIND_ROUTE_H
#define ATTACH_UNWIND_ROUTE_H

#include "attach/backend.h"
#include "attach/space.h"
#include "cfi/bytes.h"
#include "runtime/guide.h"

enum route_kind {
	ROUTE_NONE,
	ROUTE_EXPORTS,		/* the C library's symbols, and the slots bound to them */
	ROUTE_EXIDX,		/* a static program's last .ARM.exidx entry */
	ROUTE_MAIN_MAP,		/* a record that static glibc's _dl_find_object() has spare */
	ROUTE_REGISTRY,		/* libgcc's list of the frames that a static program has registered */
};

/**
 * struct route - what was found in one process
 * @kind: ROUTE_NONE if there is a @problem
 * @problem: why there is no way
 * @process: the process
 * @object: its C library; or its program, if that is static
 * @address: of the symbol table that is in force, the entry, the record or the list's head
 * @leads_to: an address in the first page of the guide that unwinders now find; or any other
 * @record: the first record of libgcc's list
 * @wrapped: for &guide.wrapped
 * @needs_symbols: linking takes a copy of the symbol table, to leave the library's pages alone
 */
struct route {
	enum route_kind kind;
	const char *problem;
	struct process *process;
	const struct object *object;
	u64 address;
	u64 leads_to;
	u64 record;
	unsigned long wrapped[NR_WRAPPED];
	bool needs_symbols;
};

void route__find(struct route *route, struct process *process);

/* Reads the guide whose first page holds @address. */
bool guide__read(struct guide *guide, const struct process *process, u64 address);
u64 guide__thunk(const struct guide *guide, enum guide_entry entry);

/* Replaces a word of data for good, if it is still @expected. */
int replace_word(struct backend *backend, u64 address, unsigned long expected, unsigned long value);

/* unwind_exports.c. @symbols is where the guide has the copy, if one is needed. */
void exports__find(struct route *route);
int exports__copy_symbols(const struct route *route, const struct guide *guide, struct bytes *copy);
int exports__link(const struct route *route, struct backend *backend, const struct guide *guide,
		  u64 symbols);
int exports__rebind(const struct route *route, struct backend *backend, const struct guide *guide);

/* unwind_registry.c. @frames is a copy of the guide's, and @index goes right after their end. */
void registry__find(struct route *route);
void registry__index(const struct route *route, const struct guide *guide, const u8 *frames,
		     struct bytes *index);
int registry__link(const struct route *route, struct backend *backend, const struct guide *guide,
		   struct space *space);

/* unwind_static.c */
bool is_static(const struct process *process);
void static__find(struct route *route);
int static__link(const struct route *route, struct backend *backend, const struct guide *guide);

/* The direct calls of the function @name, at file addresses, to be freed. Sets @count. */
struct code *find_calls(const struct image *image, const char *name, size_t *count);
bool is_called(const struct image *image, const char *name);

/* Has a static program's backtrace() walk the stack through @guide, for good. */
int static__filter_backtraces(const struct route *route, struct backend *backend,
			      const struct guide *guide);

#endif
