// SPDX-License-Identifier: GPL-2.0
/* The rings are drained in any order, and a thread may be held up in the middle of a note. */
#include "../kselftest_harness.h"

#undef ARRAY_SIZE
#include "abi/codec.h"
#include "abi/heap.h"
#include "record/heap/notes.h"

#define BLOCK	0x1000
#define OTHER	0x2000

FIXTURE(heap) {
	struct ledger ledger;
	struct heap_notes *notes;
};

FIXTURE_SETUP(heap)
{
	self->notes = heap_notes__new(&self->ledger, 3);
}

FIXTURE_TEARDOWN(heap)
{
	heap_notes__free(self->notes);
	ledger__clear(&self->ledger);
}

static void give(struct heap_notes *notes, u32 ring, u32 type, struct heap_request request)
{
	size_t size = type == NOTE_HEAP_END ? sizeof(request.note) : sizeof(request);
	u16 record[sizeof(request) / sizeof(u16)];

	memcpy(record, &request, sizeof(request));
	put_note_header(record, type, size / sizeof(u16) - NOTE_HEADER_SIZE);
	heap_notes__take(notes, ring, record, &size);
}

#define note(ring, type, number, address, bytes)						\
	give(self->notes, ring, type,								\
	     (struct heap_request){ { .sequence = (number), .block = (address) }, (bytes) })
#define freed(ring, number, address)	note(ring, NOTE_HEAP_FREE, number, address, 0)
#define returned(ring, number, address)	note(ring, NOTE_HEAP_END, number, address, 0)
#define allocated(ring, number, address, bytes) \
	({ note(ring, NOTE_HEAP_BEGIN, 0, 0, bytes); returned(ring, number, address); })

TEST_F(heap, a_reuse_is_drained_before_the_free)
{
	allocated(0, 0, BLOCK, 10);
	allocated(0, 2, BLOCK, 20);
	freed(1, 1, BLOCK);
	EXPECT_EQ(20U, self->ledger.now.bytes);
	EXPECT_EQ(20U, self->ledger.now.peak_bytes);
	EXPECT_EQ(0U, self->ledger.now.unmatched_frees);
}

TEST_F(heap, an_address_is_reused_before_realloc_returns)
{
	allocated(0, 0, BLOCK, 10);
	note(0, NOTE_HEAP_BEGIN, 1, BLOCK, 300);
	returned(0, 3, OTHER);
	allocated(1, 2, BLOCK, 20);
	EXPECT_EQ(320U, self->ledger.now.bytes);
	EXPECT_EQ(2U, self->ledger.now.blocks);
}

TEST_F(heap, a_held_up_thread_does_not_hold_up_the_others)
{
	allocated(1, 1, OTHER, 5);
	heap_notes__flushed(self->notes);
	heap_notes__flushed(self->notes);
	EXPECT_EQ(5U, self->ledger.now.bytes);

	/* It goes on and hands its block over, and the other ring is drained first. */
	freed(1, 2, BLOCK);
	heap_notes__flushed(self->notes);
	allocated(0, 0, BLOCK, 10);
	EXPECT_EQ(5U, self->ledger.now.bytes);
	EXPECT_EQ(0U, self->ledger.now.unmatched_frees);
	EXPECT_FALSE(heap_notes__are_spoilt(self->notes));
}

TEST_F(heap, a_realloc_has_not_returned_at_the_end)
{
	allocated(0, 0, BLOCK, 10);
	note(0, NOTE_HEAP_BEGIN, 1, BLOCK, 300);
	heap_notes__finish(self->notes);
	EXPECT_EQ(10U, self->ledger.now.bytes);
}

TEST_F(heap, a_block_has_more_than_32_bits)
{
	allocated(0, 0, BLOCK, ~0UL / 4);
	allocated(0, 1, OTHER, 7);
	EXPECT_EQ(~0UL / 4 + 7, self->ledger.now.bytes);
	freed(0, 2, BLOCK);
	EXPECT_EQ(7U, self->ledger.now.bytes);
}

TEST_F(heap, a_ring_is_overwritten)
{
	u16 ring[512];

	srandom(1);
	for (int round = 0; round < 2000; round++) {
		size_t size = sizeof(ring);

		for (size_t i = 0; i < ARRAY_SIZE(ring); i++)
			ring[i] = random() % 4 ? random() % 16 : EVENT_NOTE | (random() % 52);
		heap_notes__take(self->notes, round % 3, ring, &size);
		EXPECT_LE(size, 2 * sizeof(ring) + 32);
	}
	heap_notes__finish(self->notes);
	EXPECT_TRUE(heap_notes__are_spoilt(self->notes));
	EXPECT_EQ(self->ledger.blocks.count, self->ledger.now.blocks);
}

TEST_HARNESS_MAIN
