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

/* These are parts of one declaration. */
#define STAND_IN(name)	ZSTD_##name(void) __attribute__((__weak__, __alias__("left_out")))

#define STRATEGY(name)					\
	STAND_IN(compressBlock_##name),			\
	STAND_IN(compressBlock_##name##_extDict),	\
	STAND_IN(compressBlock_##name##_dictMatchState)

#define LAZY_STRATEGY(name)					\
	STRATEGY(name),						\
	STAND_IN(compressBlock_##name##_row),			\
	STAND_IN(compressBlock_##name##_extDict_row),		\
	STAND_IN(compressBlock_##name##_dictMatchState_row),	\
	STAND_IN(compressBlock_##name##_dedicatedDictSearch),	\
	STAND_IN(compressBlock_##name##_dedicatedDictSearch_row)

void STRATEGY(doubleFast);
void STAND_IN(fillDoubleHashTable);

void LAZY_STRATEGY(greedy);
void LAZY_STRATEGY(lazy);
void LAZY_STRATEGY(lazy2);
void STRATEGY(btlazy2);
void STAND_IN(dedicatedDictSearch_lazy_loadDictionary);
void STAND_IN(insertAndFindFirstIndex);
void STAND_IN(row_update);

void STRATEGY(btopt);
void STRATEGY(btultra);
void STAND_IN(compressBlock_btultra2);
void STAND_IN(updateTree);
