// SPDX-License-Identifier: GPL-2.0
/*
 * libzstd's compressor has a table of all its strategies, so a static link takes them all: 190 KB
 * on ARM that compress.c, which asks for the fastest, never runs. With these stand-ins the linker
 * has no reason to fetch their objects. They are weak, so with a libzstd that needs those objects
 * for something else the real functions win; and a shared libzstd never looks outside for them.
 */
#include <stdlib.h>

static void left_out(void)
{
	abort();
}

#define STAND_IN(name)	void ZSTD_##name(void) __attribute__((__weak__, __alias__("left_out")))

#define STRATEGY(name)					\
	STAND_IN(compressBlock_##name);			\
	STAND_IN(compressBlock_##name##_extDict);	\
	STAND_IN(compressBlock_##name##_dictMatchState)

#define LAZY_STRATEGY(name)					\
	STRATEGY(name);						\
	STAND_IN(compressBlock_##name##_row);			\
	STAND_IN(compressBlock_##name##_extDict_row);		\
	STAND_IN(compressBlock_##name##_dictMatchState_row);	\
	STAND_IN(compressBlock_##name##_dedicatedDictSearch);	\
	STAND_IN(compressBlock_##name##_dedicatedDictSearch_row)

STRATEGY(doubleFast);
STAND_IN(fillDoubleHashTable);

LAZY_STRATEGY(greedy);
LAZY_STRATEGY(lazy);
LAZY_STRATEGY(lazy2);
STRATEGY(btlazy2);
STAND_IN(dedicatedDictSearch_lazy_loadDictionary);
STAND_IN(insertAndFindFirstIndex);
STAND_IN(row_update);

STRATEGY(btopt);
STRATEGY(btultra);
STAND_IN(compressBlock_btultra2);
STAND_IN(updateTree);
