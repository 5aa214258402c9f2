/* SPDX-License-Identifier: GPL-2.0 */
/* Where the functions of an image can be hooked, or why they cannot. */
#ifndef SITES_SITES_H
#define SITES_SITES_H

#include "arch/arch.h"
#include "elf/image.h"

enum sled_kind {
	SLED_NONE,
	SLED_PATCHABLE,
	SLED_XRAY,
	SLED_PG,
};

/* What has been found out about one function, beyond what the file says of it. */
struct site_info {
	struct site *sites;	/* the entry first; none if it cannot be patched */
	size_t nr_sites;
	const char *problem;	/* why a sled is unusable or entry-only, and the way out */
	const char *move_problem;	/* why its instructions cannot move, likewise */
	enum sled_kind sled;	/* what the compiler left, usable or not */
	bool moved;		/* its site is no sled, but instructions that can move */
	bool loops;		/* it is known to branch back to its entry */
	bool is_suspected;	/* it could move, but for branches that may be data */
	bool leaf;		/* it is known to run no code but its own */
	bool entry_unknown;	/* it has no symbol, and may be entered too late for a hook */
	bool entry_guessed;	/* or nothing in the file shows where such functions are entered */
};

extern const struct site_info no_site_info;

static inline const struct site_info *site_info(const struct function *function)
{
	return function->site_info ?: &no_site_info;
}

/* Fills in each function's sled, sites and problem. It may add functions, and move them all. */
void image__find_sleds(struct image *image);

/* Adds the functions that have no symbol, but are certain. It may move all the others. */
void image__discover(struct image *image);

/* Gives a site to each function that has none, where that can be proved safe. */
void image__plan_moves(struct image *image);

/* Gives one to a function that &site_info.is_suspected, if those branches are shown to be none. */
void image__clear_suspects(struct image *image, struct function *function);

/* Plans for one function, if nothing but the code around it can lead into it. Far quicker. */
void image__plan_own_move(struct image *image, struct function *function);

/* The same if it may loop back to its entry, for a hook that counts no calls. It stays untraceable. */
void image__plan_move_despite_loop(struct image *image, struct function *function);

/*
 * The functions of the C library that a stripped program is seen to have, with their moves planned.
 * They are not among &image.functions, since their names are only a guess. Sets @count.
 */
struct function *image__recognise(struct image *image, size_t *count);

/* Whether code other than the C library's own may call brk() or sbrk(). */
bool image__moves_break(struct image *image);

/* Leaves a function that has sites with just one, before its first instruction; or says why not. */
const char *image__hook_at_entry(struct image *image, struct function *function);

/* Describes a plain branch at @address, and the file's bytes there; false if that is no code. */
bool image__bare_site(const struct image *image, u64 address, bool thumb, struct site *site);

/* Whether the unwind tables give a destructor, a cleanup or a catch to a function with a sled. */
bool image__sleds_have_landing_pads(const struct image *image);

/* "patchable", "xray" or "pg". */
const char *sled_kind_name(enum sled_kind kind);

/* That of its sled, or "moved". */
const char *function__site_name(const struct function *function);

/* NULL if @function's return may be diverted; else why it can be traced entry-only at best. */
const char *image__return_problem(const struct image *image, const struct function *function);

/* How uprobes can trace @function. The caller frees its exits. */
struct probing image__plan_probes(const struct image *image, const struct function *function);

#define HANDS_OVER_BY_JUMP	BIT(0)
#define HANDS_OVER_BY_CALL	BIT(1)

/*
 * How @head goes on into @part with a call that it has begun. A branch may instead begin
 * another call, if the compiler has put the whole of a recursive function back into @head.
 */
u32 image__hands_over(const struct image *image, const struct function *head,
		      const struct function *part);

#endif
