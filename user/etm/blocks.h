/* SPDX-License-Identifier: GPL-2.0 */
/* A cache of decoded code, so that following the trace costs a step a branch. */
#ifndef ETM_BLOCKS_H
#define ETM_BLOCKS_H

#include "etm/decoder.h"

/*
 * Instructions up to and including a waypoint. One that stops short of it, at
 * ETM_MAX_RANGE or at the end of the image, has ETM_FLOW_NONE. One at an address
 * that the image lacks has no instructions. The pairs are indexed by the atom.
 */
struct block {
	struct block *next[2];	/* the blocks at @to, once they have been looked up */
	u64 to[2];		/* to[0] is also the block's end */
	u64 start;
	u64 wide;		/* a bit for each 4-byte instruction */
	u32 space;
	u32 chain;
	u8 to_isa[2];		/* to_isa[0] is also the block's own */
	u8 count;
	u8 flow;
	bool irregular[2];	/* there is more to do than to go to @next */
};

struct blocks {
	const struct etm_config *config;
	struct etm_client *client;
	struct block *pool;	/* entry 0 ends the chains */
	u32 *buckets;
	u32 used;
};

void blocks__init(struct blocks *blocks, const struct etm_config *config,
		  struct etm_client *client);
void blocks__exit(struct blocks *blocks);

/* A full cache must be cleared, which ends the life of every block, before the next get. */
bool blocks__full(const struct blocks *blocks);
void blocks__clear(struct blocks *blocks);
struct block *blocks__get(struct blocks *blocks, u32 space, u64 address, enum etm_isa isa);

/* The address after the first @count instructions; @count is below ETM_MAX_RANGE. */
static inline u64 block__address(const struct block *block, u32 count)
{
	u64 wide = block->wide & ((1ULL << count) - 1);

	return block->start + 2ULL * (count + __builtin_popcountll(wide));
}

#endif
