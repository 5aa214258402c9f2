/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes the allocators' notes out of the rings' events, and enters them in a ledger in the order in
 * which the threads made them.
 */
#ifndef RECORD_HEAP_NOTES_H
#define RECORD_HEAP_NOTES_H

#include "abi/layout.h"
#include "record/heap/ledger.h"

struct heap_notes;

struct heap_notes *heap_notes__new(struct ledger *ledger, u32 nr_rings);
void heap_notes__free(struct heap_notes *notes);

/* If that @code frees a block that is not known, it is none of the program's. */
void heap_notes__add_allocator(struct heap_notes *notes, struct span code);

/* Returns the other records, which last until the next call, and sets @size to their bytes. */
const u16 *heap_notes__take(struct heap_notes *notes, u32 ring, const u16 *records, size_t *size);

/* All that the rings held at some time after the last such call has been taken. */
void heap_notes__flushed(struct heap_notes *notes);

/* No more will come. */
void heap_notes__finish(struct heap_notes *notes);

/* Whether any has made no sense, or has had to be dropped. */
bool heap_notes__are_spoilt(const struct heap_notes *notes);

#endif
