/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways by which a process's unwinders, loaded or not, can be led to a guide.
 * Each takes only words of data or direct calls, and is sound after any prefix of its writes.
 */
#ifndef PLAN_UNWIND_ROUTE_H
#define PLAN_UNWIND_ROUTE_H

#include "abi/guide.h"
#include "cfi/bytes.h"
#include "proc/process.h"

#define EXIDX_ENTRY_SIZE	8
#define PREL31_MASK		0x7fffffff

/* How a static program's libgcc is led. All other unwinders are led by wrappers. */
enum route_kind {
	ROUTE_NONE,
	ROUTE_EXIDX,		/* the last .ARM.exidx entry */
	ROUTE_MAIN_MAP,		/* a record that glibc's _dl_find_object() has spare */
	ROUTE_LIST,		/* libgcc's list of the frames that the program has registered */
	ROUTE_TREE,		/* its tree of those, from GCC 13 on */
};

/* The start of glibc's struct dl_find_object_internal. */
struct object_record {
	unsigned long start;
	unsigned long end;
	unsigned long link_map;
	unsigned long table;
};

/**
 * struct wrapped - a function that is to have a wrapper
 * @name: of its symbol
 * @object: that defines it
 * @symbol: its index in .dynsym, or 0 if it is not exported
 * @wrapper: without its thunk and its guide
 * @thunk: where that is, once it is mapped
 * @symbols: where the guide has a copy of @object's .dynsym, if it needs one
 */
struct wrapped {
	const char *name;
	const struct object *object;
	u32 symbol;
	struct wrapper wrapper;
	u64 thunk;
	u64 symbols;
};

/* One that the program makes directly, at its address in the process. */
struct wrapped_call {
	struct code code;
	size_t callee;		/* in &route.wrapped */
};

/**
 * struct route - what was found in one process
 * @problem: why some unwinder, if it ever runs, cannot be led
 * @process: the process
 * @wrapped: its functions that find tables or walk stacks, by object
 * @nr_wrapped: how many
 * @calls: of those, by address
 * @nr_calls: how many
 * @leads_to: an address in the first page of the guide that unwinders now find; or any other
 * @kind: for a static program, like the rest
 * @object: the program
 * @address: of the entry, the record, the list's head or the tree's leaf
 * @record: the first record of libgcc's list; ours in its tree, or 0
 */
struct route {
	const char *problem;
	struct process *process;
	struct wrapped *wrapped;
	size_t nr_wrapped;
	struct wrapped_call *calls;
	size_t nr_calls;
	u64 leads_to;

	enum route_kind kind;
	const struct object *object;
	u64 address;
	u64 record;
};

static inline bool route__has_registry(const struct route *route)
{
	return route->kind == ROUTE_LIST || route->kind == ROUTE_TREE;
}

void route__find(struct route *route, struct process *process);
void route__free(struct route *route);

/* Reads the guide whose first page holds @address. */
bool guide__read(struct guide *guide, const struct process *process, u64 address);

/* Replaces @guide by the one before it, if there is one. */
bool guide__step_back(struct guide *guide, const struct process *process);

/* Reads the wrapper that is at @address, if one is. */
bool wrapper__read(struct wrapper *wrapper, const struct process *process, u64 address);

/* 0 if it cannot be read. */
unsigned long read_word(const struct process *process, u64 address);

/* The direct calls of the function @name, at file addresses, to be freed. Sets @count. */
struct code *find_calls(const struct image *image, const char *name, size_t *count);
struct code *find_calls_of(const struct image *image, const struct function *callee, size_t *count);
bool is_called(const struct image *image, const char *name);

/* wrappers.c */
void wrappers__find(struct route *route);
/* Sets each &wrapped.thunk, if @guide has all that is needed. */
bool wrappers__find_in(struct route *route, const struct guide *guide);
/* Appends to the @guide that will be at @address. */
int wrappers__copy_symbols(struct route *route, u64 address, struct bytes *guide);
/* Where the loader has the address of @object's .dynsym, and that address. */
u64 symtab_pointer(const struct object *object);
u64 symtab_address(const struct process *process, const struct object *object);

/* registry.c. A leaf that is being changed, or is none, is not read. */
struct frame_leaf;

bool frame_leaf__read(struct frame_leaf *leaf, const struct process *process, u64 address);
void registry__find(struct route *route);

/* static.c */
bool is_static(const struct process *process);
void static__find(struct route *route);

#endif
