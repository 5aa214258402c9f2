/* SPDX-License-Identifier: GPL-2.0 */
/* Signatures and their types in a hook list, for a board that has no DWARF. */
#ifndef SOURCE_LISTED_H
#define SOURCE_LISTED_H

#include "sites/hooklist.h"
#include "source/signature.h"
#include "util/map.h"

/* With these, a list is still well under the size that can be read. */
#define MAX_TYPE_LINES	800000

/* Those of one file. Set @out, and zero the rest. */
struct type_writer {
	FILE *out;
	struct map numbers;	/* by the address of a type and its depth */
	struct map by_contents;
	u32 nr_types;
	u64 nr_lines;
};

/* For a @signature that has its places. The writer must not outlast its types. */
void type_writer__signature(struct type_writer *writer, const struct function *function,
			    const struct signature *signature);
void type_writer__free(struct type_writer *writer);

struct listed_types;

/* NULL if @list has none for @image. */
struct listed_types *listed_types__open(const struct hook_list *list, const struct image *image);
void listed_types__close(struct listed_types *types);

/* With its places, or NULL. Its types last until @types is closed. */
struct signature *listed_types__find(const struct listed_types *types,
				     const struct function *function);

#endif
