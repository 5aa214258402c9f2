// SPDX-License-Identifier: GPL-2.0
/* Fletcher's two sums over words: three instructions a word, where a bytewise CRC takes 37. */
#include <string.h>

#include "trace/format.h"

#define BLOCK_WORDS	32

/* Every 64-bit processor has vectors of four words. */
#define LANES		(__SIZEOF_LONG__ == 8 ? 4 : 1)

typedef u32 __attribute__((__may_alias__)) word_t;
typedef u32 __attribute__((__vector_size__(4 * LANES), __aligned__(4), __may_alias__)) lanes_t;

static inline void add(struct checksum *sums, u32 word)
{
	sums->sum += word;
	sums->sum_of_sums += sums->sum;
}

/* Each lane has sums of its own. A word counts in the second sum once for each word from it on. */
static struct checksum sum_blocks(const lanes_t *words, size_t nr_words)
{
	struct checksum sums = { .sum = 1, .sum_of_sums = nr_words };
	const lanes_t *end = words + nr_words / LANES;
	lanes_t first = {}, second = {};

	for (; words != end; words += BLOCK_WORDS / LANES) {
#pragma GCC unroll 32
		for (int i = 0; i < BLOCK_WORDS / LANES; i++) {
			first += words[i];
			second += first;
		}
	}
	for (u32 lane = 0; lane < LANES; lane++) {
		sums.sum += first[lane];
		sums.sum_of_sums += LANES * second[lane] - lane * first[lane];
	}
	return sums;
}

struct checksum checksum(const void *data, size_t size)
{
	size_t in_blocks = ALIGN_DOWN(size / 4, BLOCK_WORDS);
	const word_t *word = (const word_t *)data + in_blocks,
			     *end = (const word_t *)data + size / 4;
	struct checksum sums = sum_blocks(data, in_blocks);

	while (word != end)
		add(&sums, *word++);
	if (size % 4) {
		u32 last = 0;

		memcpy(&last, end, size % 4);
		add(&sums, last);
	}
	return sums;
}
