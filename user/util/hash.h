/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include "util/base.h"

/* Of @count @words, for the keys of a struct map. */
static inline u64 hash_words(const u32 *words, size_t count)
{
	u64 hash = count;

	for (size_t i = 0; i < count; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinary*): callers set all bytes. */
		hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15ULL;
	return hash;
}

#endif
