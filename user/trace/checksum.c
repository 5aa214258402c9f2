// SPDX-License-Identifier: GPL-2.0
/* Fletcher's two sums over words: three instructions a word, where a bytewise CRC takes 37. */
#include <string.h>

#include "trace/format.h"

#define BLOCK_WORDS	16

typedef u32 __attribute__((__may_alias__)) word_t;

static inline void add(struct checksum *sums, u32 word)
{
	sums->sum += word;
	sums->sum_of_sums += sums->sum;
}

struct checksum checksum(const void *data, size_t size)
{
	const word_t *word = data, *end = word + size / 4;
	const word_t *blocks_end = word + ALIGN_DOWN(size / 4, BLOCK_WORDS);
	struct checksum sums = { .sum = 1 };

	for (; word != blocks_end; word += BLOCK_WORDS) {
#pragma GCC unroll 16
		for (int i = 0; i < BLOCK_WORDS; i++)
			add(&sums, word[i]);
	}
	while (word != end)
		add(&sums, *word++);
	if (size % 4) {
		u32 last = 0;

		memcpy(&last, end, size % 4);
		add(&sums, last);
	}
	return sums;
}
