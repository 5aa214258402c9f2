// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "etm/blocks.h"
#include "util/alloc.h"

#define MAX_BLOCKS	(1U << 17)
#define BUCKET_BITS	15

#define ARM_MOV_LR_PC	0x01a0e00f
#define ARM_CONDITION	0xf0000000

/* IT, then three wide instructions, then the last one that it covers. */
#define IT_REACH	14

/* Sequential reading, with one call to the client for each piece of the image. */
struct code {
	struct etm_client *client;
	u32 space;
	u64 start;
	const u8 *bytes;
	size_t size;
};

/* Returns how many of the four bytes at @address there are. They may lie in several pieces. */
static int code__read(struct code *code, u64 address, u32 *word)
{
	u64 offset = address - code->start;
	int i;

	if (likely(offset < code->size && code->size - offset >= 4)) {
		memcpy(word, code->bytes + offset, 4);
		*word = le32toh(*word);
		return 4;
	}
	*word = 0;
	for (i = 0; i < 4; i++, address++) {
		if (address - code->start >= code->size) {
			code->start = address;
			code->bytes = code->client->fetch(code->client, code->space, address,
							  &code->size);
		}
		if (!code->bytes) {
			code->size = 0;
			break;
		}
		*word |= (u32)code->bytes[address - code->start] << 8 * i;
	}
	return i;
}

static bool code__decode(struct code *code, u64 address, enum etm_isa isa, struct etm_insn *insn)
{
	u32 word;
	int size = code__read(code, address, &word);

	etm_insn__decode(insn, isa, address, word);
	return insn->size <= size;
}

bool etm_fetch_insn(struct etm_client *client, u32 space, u64 address, enum etm_isa isa,
		    struct etm_insn *insn)
{
	struct code code = { .client = client, .space = space };

	return code__decode(&code, address, isa, insn);
}

/* Thumb cannot be read backwards, so this errs towards yes. */
static bool may_be_in_it_block(struct code *code, u64 address)
{
	u32 word;

	for (int back = IT_REACH; back; back -= 2) {
		if (code__read(code, address - back, &word) >= 2 && thumb_is_it(word))
			return true;
	}
	return false;
}

/* Older cores can take an exception between the halves of BL, and return to the second. */
static bool decode_call_suffix(struct code *code, u64 address, struct etm_insn *insn)
{
	u32 word;

	if (code__read(code, address - 2, &word) < 4 || (word & 0xe800f800) != 0xe800f000)
		return false;
	etm_insn__decode(insn, ETM_ISA_THUMB, address - 2, word);
	insn->size = 2;
	return insn->flow == ETM_FLOW_CALL;
}

static void end_block(const struct blocks *blocks, struct block *block, struct code *code,
		      const struct etm_insn *insn)
{
	u64 address = block->to[0] - insn->size;
	enum etm_isa isa = block->to_isa[0];
	u32 before;

	block->flow = insn->flow;
	if (!etm_flow_branches(insn->flow))
		return;

	block->to[1] = insn->target;
	block->to_isa[1] = insn->target_isa;
	block->irregular[0] = !insn->conditional &&
			      !(isa == ETM_ISA_THUMB && may_be_in_it_block(code, address));
	block->irregular[1] = etm_flow_is_indirect(insn->flow) ||
			      (insn->flow == ETM_FLOW_CALL && blocks->config->return_stack);
	if (isa == ETM_ISA_ARM && insn->flow == ETM_FLOW_INDIRECT_JUMP &&
	    code__read(code, address - 4, &before) == 4 &&
	    (before & ~ARM_CONDITION) == ARM_MOV_LR_PC)
		block->flow = ETM_FLOW_LINKED_JUMP;
}

static void fill_block(const struct blocks *blocks, struct block *block)
{
	struct code code = { .client = blocks->client, .space = block->space };
	enum etm_isa isa = block->to_isa[0];
	bool split = isa == ETM_ISA_THUMB && blocks->config->split_thumb;
	struct etm_insn insn;

	while (block->count < ETM_MAX_RANGE - split) {
		bool suffix = split && !block->count &&
			      decode_call_suffix(&code, block->start, &insn);

		if (!suffix && !code__decode(&code, block->to[0], isa, &insn))
			return;
		if (split)
			block->count += insn.size / 2;
		else
			block->wide |= (u64)(insn.size == 4) << block->count++;
		block->to[0] += insn.size;
		block->to[1] = block->to[0];
		if (blocks->config->waypoints & BIT(insn.flow)) {
			end_block(blocks, block, &code, &insn);
			return;
		}
	}
}

struct block *blocks__get(struct blocks *blocks, u32 space, u64 address, enum etm_isa isa)
{
	u32 *bucket = &blocks->buckets[((u32)address + space) * 0x9e3779b1U >> (32 - BUCKET_BITS)];
	struct block *block;

	for (u32 i = *bucket; i; i = block->chain) {
		block = &blocks->pool[i];
		if (block->start == address && block->space == space && block->to_isa[0] == isa)
			return block;
	}

	block = &blocks->pool[blocks->used];
	*block = (struct block){
		.start = address,
		.to = { address, address },
		.to_isa = { isa, isa },
		.space = space,
		.chain = *bucket,
	};
	*bucket = blocks->used++;
	if (isa <= ETM_ISA_A64)
		fill_block(blocks, block);
	return block;
}

bool blocks__full(const struct blocks *blocks)
{
	return blocks->used == MAX_BLOCKS;
}

void blocks__clear(struct blocks *blocks)
{
	if (blocks->used > 1)
		memset(blocks->buckets, 0, sizeof(*blocks->buckets) << BUCKET_BITS);
	blocks->used = 1;
}

void blocks__init(struct blocks *blocks, const struct etm_config *config,
		  struct etm_client *client)
{
	*blocks = (struct blocks){
		.config = config,
		.client = client,
		.pool = resize(NULL, MAX_BLOCKS, sizeof(*blocks->pool)),
		.buckets = zalloc(BIT(BUCKET_BITS), sizeof(*blocks->buckets)),
		.used = 1,
	};
}

void blocks__exit(struct blocks *blocks)
{
	free(blocks->pool);
	free(blocks->buckets);
}
