// SPDX-License-Identifier: GPL-2.0
/*
 * The notes of all threads are numbered in one sequence, and wait in a queue until those before
 * them have come. A thread may be held up, or die, between taking a number and publishing its
 * note. No other note can be about that block until it has published, so such a hole may be
 * passed over:
 *
 * A note whose number was taken before a flush began has had all notes about its block before it
 * published by then. So it is safe to enter once that flush has ended. While any hole is open,
 * every note waits for that, since the missing one may have been published meanwhile.
 */
#include "abi/codec.h"
#include "abi/heap.h"
#include "record/heap/notes.h"
#include "util/alloc.h"

/* Several times what the threads of a fast machine can write between two flushes. */
#define MAX_QUEUE	(1U << 24)

enum heap_step_kind {
	HEAP_MISSING,
	HEAP_FREED,
	HEAP_DELETED,
	HEAP_RESIZING,
	HEAP_RETURNED,
	HEAP_RESIZED,
};

struct heap_step {
	u8 kind;
	u8 slot;
	u16 ring;
	unsigned long block;
	union {
		unsigned long caller;	/* of a free, or 0 */
		unsigned long size;	/* this and the next, once the allocator has returned */
	};
	struct ledger_stack *stack;	/* held; NULL if its BEGIN was lost */
};

struct noted_ring {
	struct heap_step open[MAX_OPEN_ALLOCATIONS];		/* as the notes come */
	struct taken_block resizing[MAX_OPEN_ALLOCATIONS];	/* as they are entered */
	unsigned long last_freed;
	unsigned long deleter;	/* the caller of the last step, if that was a delete; or 0 */
	u16 *sync;		/* held back, like @overhead, until some other record needs it */
	size_t sync_size;
	u64 overhead;
	u32 tid;
};

struct heap_notes {
	struct ledger *ledger;
	struct noted_ring **rings;
	u32 nr_rings;
	struct span *allocators;
	u32 nr_allocators;
	struct heap_step *queue;	/* by number, modulo @capacity */
	u32 capacity;
	u32 next;		/* the number of the first step that has not been entered */
	u32 end;		/* and the one after the last that has come */
	u32 end_at_flush;
	u32 nr_holes;		/* before @next */
	bool are_spoilt;
	u16 *others;
	size_t nr_others;
	size_t room;
};

struct heap_notes *heap_notes__new(struct ledger *ledger, u32 nr_rings)
{
	struct heap_notes *notes = zalloc(1, sizeof(*notes));

	notes->ledger = ledger;
	notes->rings = zalloc(nr_rings, sizeof(struct noted_ring *));
	notes->nr_rings = nr_rings;
	return notes;
}

void heap_notes__free(struct heap_notes *notes)
{
	for (u32 i = 0; i < notes->nr_rings; i++) {
		if (notes->rings[i])
			free(notes->rings[i]->sync);
		free(notes->rings[i]);
	}
	free(notes->rings);
	free(notes->allocators);
	free(notes->queue);
	free(notes->others);
	free(notes);
}

static bool is_in_allocator(const struct heap_notes *notes, unsigned long address)
{
	for (u32 i = 0; i < notes->nr_allocators; i++) {
		if (address >= notes->allocators[i].start && address < notes->allocators[i].end)
			return true;
	}
	return false;
}

void heap_notes__add_allocator(struct heap_notes *notes, struct span code)
{
	if (!is_in_allocator(notes, code.start))
		*array_append(notes->allocators, notes->nr_allocators) = code;
}

/*
 * An allocator passes a block on, perhaps by a tail call and without its header. glibc also frees
 * what it has cached for a thread that ends, though the program has freed that, or never had it.
 */
static bool is_allocators_own(const struct heap_notes *notes, const struct noted_ring *ring,
			      const struct heap_step *step)
{
	return step->block == ring->last_freed || is_in_allocator(notes, step->caller) ||
	       (step->kind == HEAP_FREED && ring->deleter && step->caller == ring->deleter);
}

static void enter_free(struct heap_notes *notes, struct noted_ring *ring,
		       const struct heap_step *step)
{
	struct taken_block *resizing = &ring->resizing[step->slot];
	struct ledger *ledger = notes->ledger;
	bool is_known;

	if (step->kind == HEAP_RESIZING) {
		ledger__drop(ledger, resizing);
		is_known = ledger__take(ledger, step->block, resizing);
	} else {
		is_known = ledger__free(ledger, step->block);
	}
	ledger->now.unmatched_frees += !is_known && !is_allocators_own(notes, ring, step);
	ring->last_freed = step->block;
	ring->deleter = step->kind == HEAP_DELETED ? step->caller : 0;
}

/*
 * realloc() returns NULL if it fails, which leaves the block; and if it frees it for a size of
 * 0.
 */
static void enter(struct heap_notes *notes, const struct heap_step *step)
{
	struct noted_ring *ring = notes->rings[step->ring];
	struct ledger *ledger = notes->ledger;

	if (step->kind <= HEAP_RESIZING) {
		enter_free(notes, ring, step);
		return;
	}
	if (step->kind == HEAP_RESIZED)
		(step->block || !step->size ? ledger__drop : ledger__put_back)(ledger,
									       &ring->resizing[step->slot]);
	if (step->stack && step->block)
		ledger__allocate(ledger, step->block, step->size, step->stack);
	else if (step->stack)
		step->stack->users--;
}

static struct heap_step *queued(const struct heap_notes *notes, u32 number)
{
	return &notes->queue[number & (notes->capacity - 1)];
}

static void enter_next(struct heap_notes *notes)
{
	struct heap_step *step = queued(notes, notes->next++);

	if (step->kind)
		enter(notes, step);
	else
		notes->nr_holes++;
	step->kind = HEAP_MISSING;
}

static void enter_ready(struct heap_notes *notes)
{
	while (!notes->nr_holes && notes->next != notes->end && queued(notes, notes->next)->kind)
		enter_next(notes);
}

static void grow_queue(struct heap_notes *notes, u32 distance)
{
	struct heap_notes old = *notes;

	while (notes->capacity <= distance)
		notes->capacity = 2 * notes->capacity ?: 1024;
	notes->queue = zalloc(notes->capacity, sizeof(*notes->queue));
	for (u32 number = old.next; number != old.end; number++)
		*queued(notes, number) = *queued(&old, number);
	free(old.queue);
}

static void add_step(struct heap_notes *notes, u32 number, const struct heap_step *step)
{
	u32 distance = number - notes->next;

	if (!distance && notes->next == notes->end && !notes->nr_holes) {
		notes->end = ++notes->next;
		enter(notes, step);
	} else if ((s32)distance < 0 && notes->nr_holes) {
		notes->nr_holes--;
		enter(notes, step);
	} else if (distance < MAX_QUEUE) {
		if (distance >= notes->capacity)
			grow_queue(notes, distance);
		notes->are_spoilt |= queued(notes, number)->kind;
		*queued(notes, number) = *step;
		if (distance >= notes->end - notes->next)
			notes->end = number + 1;
	} else {
		notes->are_spoilt = true;
	}
}

static void enter_until(struct heap_notes *notes, u32 end)
{
	while ((s32)(end - notes->next) > 0)
		enter_next(notes);
}

void heap_notes__flushed(struct heap_notes *notes)
{
	enter_until(notes, notes->end_at_flush);
	enter_ready(notes);
	notes->end_at_flush = notes->end;
}

/* A block whose realloc() has not returned is still the program's. */
void heap_notes__finish(struct heap_notes *notes)
{
	enter_until(notes, notes->end);
	for (u32 i = 0; i < notes->nr_rings; i++) {
		for (u32 slot = 0; slot < MAX_OPEN_ALLOCATIONS && notes->rings[i]; slot++) {
			struct taken_block *block = &notes->rings[i]->resizing[slot];

			(map__find(&notes->ledger->blocks, block->address) ? ledger__drop :
			 ledger__put_back)
				(notes->ledger, block);
		}
	}
}

bool heap_notes__are_spoilt(const struct heap_notes *notes)
{
	return notes->are_spoilt;
}

/* Its allocator was left by a jump, or its END is lost. */
static void abandon(struct heap_step *open)
{
	if (open->stack)
		open->stack->users--;
	*open = (struct heap_step){ .kind = HEAP_RETURNED };
}

static void take_request(struct heap_notes *notes, struct heap_step *open,
			 const struct heap_request *request, size_t bytes)
{
	u32 places[MAX_HEAP_DEPTH], depth = (bytes - sizeof(*request)) / sizeof(u32);

	memcpy(places, (const u8 *)request + sizeof(*request), depth * sizeof(u32));
	abandon(open);
	open->size = request->size;
	open->stack = ledger__hold_stack(notes->ledger, places, depth,
					 request->note.is_cut ? HEAP_STACK_IS_CUT : 0);
}

/* The target can write over its ring at any time, so each field is read once. */
static void take_note(struct heap_notes *notes, u32 ring, u32 type, const u16 *record, size_t bytes)
{
	size_t least = type == NOTE_HEAP_BEGIN ? sizeof(struct heap_request) :
		       type == NOTE_HEAP_END ? sizeof(struct heap_note) :
		       sizeof(struct heap_release);
	struct heap_step step = {}, *open;
	struct heap_note note;

	if (bytes < least || bytes > least + MAX_HEAP_DEPTH * sizeof(u32)) {
		notes->are_spoilt = true;
		return;
	}
	memcpy(&note, record, sizeof(note));
	open = &notes->rings[ring]->open[note.slot % MAX_OPEN_ALLOCATIONS];
	if (type == NOTE_HEAP_BEGIN) {
		take_request(notes, open, (const void *)record, bytes);
		if (!note.block)
			return;
		open->kind = HEAP_RESIZED;
		step.kind = HEAP_RESIZING;
	} else if (type == NOTE_HEAP_END) {
		step = *open;
		step.kind = step.kind ?: HEAP_RETURNED;
		*open = (struct heap_step){};
	} else {
		step.kind = type == NOTE_HEAP_FREE ? HEAP_FREED : HEAP_DELETED;
		step.caller = ((const struct heap_release *)record)->caller;
	}
	step.slot = note.slot % MAX_OPEN_ALLOCATIONS;
	step.ring = ring;
	step.block = note.block;
	add_step(notes, note.sequence, &step);
}

static void keep(struct heap_notes *notes, const u16 *records, size_t count)
{
	if (notes->nr_others + count > notes->room) {
		notes->room = 2 * (notes->nr_others + count);
		notes->others = resize(notes->others, notes->room, sizeof(u16));
	}
	if (count)
		memcpy(notes->others + notes->nr_others, records, count * sizeof(u16));
	notes->nr_others += count;
}

static void keep_held(struct heap_notes *notes, struct noted_ring *ring)
{
	u16 note[MAX_PUT_SIZE];

	keep(notes, ring->sync, ring->sync_size);
	if (ring->overhead)
		keep(notes, note, put_overhead_note(note, ring->overhead) - note);
	ring->sync_size = 0;
	ring->overhead = 0;
}

/*
 * A ring that has only allocations would otherwise add a note to the trace for each of its
 * blocks.
 */
static bool hold_back(struct noted_ring *ring, const u16 *note, u32 type, size_t size)
{
	if (type == NOTE_OVERHEAD && size >= NOTE_HEADER_SIZE + sizeof(u64) / sizeof(u16)) {
		ring->overhead += overhead_note_at(note);
		return true;
	}
	if (type != NOTE_SYNC || size < NOTE_HEADER_SIZE + SYNC_HEAD_SIZE)
		return type == NOTE_PADDING;
	ring->sync = memcpy(resize(ring->sync, size, sizeof(u16)), note, size * sizeof(u16));
	ring->sync_size = size;
	if (ring->tid != sync_note_at(ring->sync).tid)
		ring->overhead = 0;
	ring->tid = sync_note_at(ring->sync).tid;
	return true;
}

/* The size of the note at @next, if it is not to be passed on now; or 0. */
static size_t take_record(struct heap_notes *notes, u32 ring, const u16 *next, const u16 *end)
{
	u32 type = note_type(next);
	size_t size = end - next >= NOTE_HEADER_SIZE ? NOTE_HEADER_SIZE + READ_ONCE(next[1]) : 0;

	if (!size || size > (size_t)(end - next))
		return 0;
	if (type < NOTE_HEAP_FREE || type > NOTE_HEAP_DELETE)
		return hold_back(notes->rings[ring], next, type, size) ? size : 0;
	take_note(notes, ring, type, next, size * sizeof(u16));
	return size;
}

const u16 *heap_notes__take(struct heap_notes *notes, u32 ring, const u16 *records, size_t *size)
{
	const u16 *next = records, *end = records + *size / sizeof(u16), *kept = records;

	notes->rings[ring] = notes->rings[ring] ?: zalloc(1, sizeof(struct noted_ring));
	notes->nr_others = 0;
	while (next < end) {
		size_t taken = 0;

		if (*next >= EVENT_NOTE) {
			keep(notes, kept, next - kept);
			kept = next;
			taken = take_record(notes, ring, next, end);
		}
		if (taken) {
			next += taken;
			kept = next;
			continue;
		}
		if (next == kept)
			keep_held(notes, notes->rings[ring]);
		next += record_is_cut(next, end) ? (size_t)(end - next) :
			min(record_size(next), (size_t)(end - next));
	}
	keep(notes, kept, end - kept);
	enter_ready(notes);
	*size = notes->nr_others * sizeof(u16);
	return notes->others;
}
