/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of user/sites/ share about an image. */
#ifndef SITES_PRIVATE_H
#define SITES_PRIVATE_H

#include "arch/prologue.h"
#include "elf/file.h"
#include "elf/machine.h"
#include "sites/sites.h"

#define NO_SYMBOL_PROBLEM	"no symbol says where it starts; use the unstripped file"
#define GO_RETURN_PROBLEM	"it is Go code, which walks and moves its stacks"
#define IFUNC_PROBLEM \
	"it is an IFUNC, and the implementation that it chooses is not known or not in this file; see 'sledtrace list -p PID'"

/* The profiling routines that -pg calls. They differ in where the caller's address is. */
enum mcount_abi {
	MCOUNT_NONE,
	MCOUNT_PLAIN,		/* mcount, _mcount */
	MCOUNT_GNU_NC,		/* __gnu_mcount_nc */
	MCOUNT_FENTRY,		/* __fentry__ */
};

/* One that the file defines, with the Thumb bit, or a GOT slot that will point to one. */
struct mcount {
	u64 address;
	enum mcount_abi abi;
	bool is_slot;
};

/* What reads as a branch among the moved instructions of a function, given by its index. */
struct suspect {
	size_t function;
	u64 from;		/* with the Thumb bit */
};

/* What has been found out about an image as a whole. */
struct findings {
	struct analysis analysis;
	struct mcount *mcounts;
	size_t nr_mcounts;
	struct function *recognised;	/* see fingerprints.c */
	size_t nr_recognised;
	struct syscall *syscalls;	/* see syscalls.h */
	size_t nr_syscalls;
	struct routines *routines;	/* see routines.c */
	struct suspect *suspects;	/* see moves.c */
	size_t nr_suspects;
	struct readings *readings;
	struct hook_list *types;	/* see hooklist.h */
	const char *thumb_problem;
	bool mcounts_sought;
	bool imports_mcount;
	bool sleds_found;
	bool surveyed;			/* see discovery/ */
	bool moves_planned;
	bool fingerprints_sought;
	bool syscalls_sought;
	bool may_call_kernel;
	bool break_sought;		/* see break.c */
	bool moves_break;
};

/* findings.c: these two start out empty. */
struct findings *image__findings(const struct image *image);
struct site_info *edit_site_info(struct function *function);
void function__forget_sites(struct function *function);

/* sleds.c */
struct code image__after_landing_pad(const struct image *image, const struct function *function);
struct site image__site_at(const struct image *image, u64 address, bool thumb);
/* Keeps @sites, or only @problem if there are none, unless @function has something better. */
void image__offer_sled(const struct image *image, struct function *function, enum sled_kind kind,
		       const struct site *sites, size_t nr_sites, const char *problem);

/* thunks.c: the first answer other than 0 that @recognise gives on the way from @target. */
typedef int (*thunk_goal)(struct value target, const void *context);

int image__follow_thunks(const struct image *image, struct value target, thunk_goal recognise,
			 const void *context);

/* golang.c: amends what moves.c has planned. A function with no stack check has size 0. */
struct outline;

void image__plan_go_moves(struct image *image, const struct outline *outline);
u8 image__stack_check_size(const struct image *image, const struct function *function);

/* routines.c */
void image__forget_routines(struct image *image);

/*
 * hazards.c: dlopen() and its kind; and those that take their return address, but do not mind a
 * pad.
 */
bool function__acts_for_caller(const struct function *function);
bool function__bears_pads(const struct function *function);

/* patchable.c, xray.c, mcount.c */
void image__find_patchable(struct image *image);
void image__find_xray(struct image *image);
void image__find_mcount_calls(struct image *image);
/* The profiling routine that a call of @address leads to, or a call through that slot. */
enum mcount_abi image__mcount_at(const struct image *image, u64 address, bool is_slot);

#endif
