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

STAND_IN(compressBlock_doubleFast);
STAND_IN(compressBlock_doubleFast_extDict);
STAND_IN(compressBlock_doubleFast_dictMatchState);
STAND_IN(fillDoubleHashTable);

STAND_IN(compressBlock_greedy);
STAND_IN(compressBlock_greedy_extDict);
STAND_IN(compressBlock_greedy_dictMatchState);
STAND_IN(compressBlock_greedy_row);
STAND_IN(compressBlock_greedy_extDict_row);
STAND_IN(compressBlock_greedy_dictMatchState_row);
STAND_IN(compressBlock_greedy_dedicatedDictSearch);
STAND_IN(compressBlock_greedy_dedicatedDictSearch_row);
STAND_IN(compressBlock_lazy);
STAND_IN(compressBlock_lazy_extDict);
STAND_IN(compressBlock_lazy_dictMatchState);
STAND_IN(compressBlock_lazy_row);
STAND_IN(compressBlock_lazy_extDict_row);
STAND_IN(compressBlock_lazy_dictMatchState_row);
STAND_IN(compressBlock_lazy_dedicatedDictSearch);
STAND_IN(compressBlock_lazy_dedicatedDictSearch_row);
STAND_IN(compressBlock_lazy2);
STAND_IN(compressBlock_lazy2_extDict);
STAND_IN(compressBlock_lazy2_dictMatchState);
STAND_IN(compressBlock_lazy2_row);
STAND_IN(compressBlock_lazy2_extDict_row);
STAND_IN(compressBlock_lazy2_dictMatchState_row);
STAND_IN(compressBlock_lazy2_dedicatedDictSearch);
STAND_IN(compressBlock_lazy2_dedicatedDictSearch_row);
STAND_IN(compressBlock_btlazy2);
STAND_IN(compressBlock_btlazy2_extDict);
STAND_IN(compressBlock_btlazy2_dictMatchState);
STAND_IN(dedicatedDictSearch_lazy_loadDictionary);
STAND_IN(insertAndFindFirstIndex);
STAND_IN(row_update);

STAND_IN(compressBlock_btopt);
STAND_IN(compressBlock_btopt_extDict);
STAND_IN(compressBlock_btopt_dictMatchState);
STAND_IN(compressBlock_btultra);
STAND_IN(compressBlock_btultra_extDict);
STAND_IN(compressBlock_btultra_dictMatchState);
STAND_IN(compressBlock_btultra2);
STAND_IN(updateTree);
