/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A static program that has no .eh_frame_hdr, or an old C library, registers its frames
 * with libgcc as it starts. Up to GCC 12 the records are in two lists: those that have yet
 * to be sorted, and the others by falling address. A record of ours, sorted from the start
 * and for higher addresses than the program's, is at home at the head of either. A second,
 * for the stubs that lie below the program, is at home right after the program's own.
 *
 * From GCC 13 on the records are in a B-tree, which has just one leaf unless the program
 * registers ten more. There, each range of our code gets an entry that leads to our first record.
 */
#ifndef PLAN_UNWIND_REGISTRY_H
#define PLAN_UNWIND_REGISTRY_H

#define RECORD_SORTED		1
#define RECORD_UNSEEN		0x7f8	/* nothing but an encoding of DW_EH_PE_omit */

/* libgcc's struct object. Once it is sorted, @frames points to an index. */
struct frame_object {
	unsigned long lowest;
	unsigned long text_base;
	unsigned long data_base;
	unsigned long frames;
	unsigned long flags;
	unsigned long next;
};

enum { HIGH_RECORD, LOW_RECORD, NR_RECORDS };

/* Its struct fde_vector. The addresses of the FDEs follow. */
struct fde_vector {
	unsigned long frames;
	unsigned long count;
};

#define NODE_IS_LEAF		1
#define LEAF_LOCK_BITS		3
#define LEAF_VERSION_STEP	4

/* Its struct leaf_entry. */
struct frame_entry {
	unsigned long start;
	unsigned long size;
	unsigned long record;
};

/* Its struct btree_node. The entries are by address. */
struct frame_leaf {
	unsigned long version;
	unsigned int count;
	unsigned int type;
	struct frame_entry entries[10];
};

#endif
