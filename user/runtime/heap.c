// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks on malloc(), free() and their kin. A call of one has no frame in its lane, so it takes
 * no part in the tree of calls. Its return is seen since the lane's limit is 0 meanwhile, which
 * sends every event to the C code.
 */
#include "abi/codec.h"
#include "runtime/heap-walk.h"

#define MAX_REQUEST_BYTES	(sizeof(struct heap_request) + MAX_HEAP_DEPTH * sizeof(u32))

/* NULL in another recording, to which only a thread that was held up in an old stub can come. */
static struct heap_directory *directory_of(const struct runtime *rt, const struct lane *lane)
{
	unsigned long address = READ_ONCE(rt->state->heap_memory[0].start);
	bool records_heap = READ_ONCE(rt->gate->flags) & GATE_HEAP;

	/* The tracer changes that address only between two recordings. */
	machine_barrier();
	return records_heap && READ_ONCE(rt->gate->session) == lane->session ? (void *)address :
	       NULL;
}

/* Where to write a note of up to @bytes; NULL if it is lost. */
static void *begin_note(const struct runtime *rt, struct lane *lane, u32 bytes)
{
	if (ring_make_room_for(rt, lane, bytes))
		return ring_scratch(rt, lane);
	lane->ring->lost_calls++;
	return NULL;
}

static void end_note(struct lane *lane, struct heap_note *note, u32 type, u32 bytes)
{
	put_note_header((u16 *)note, type, bytes / sizeof(u16) - NOTE_HEADER_SIZE);
	machine_prefetch_ring(note);
	ring_put_scratch(lane, bytes);
}

static void put_step(struct heap_directory *directory, struct lane *lane, struct heap_note *note,
		     u32 type, unsigned long block, u32 bytes)
{
	note->slot = lane->nr_allocations;
	note->is_cut = false;
	note->block = block;
	note->sequence = atomic_increment(&directory->sequence);
	end_note(lane, note, type, bytes);
}

static void put_release(const struct heap_walk *walk, struct heap_release *release, u32 type,
			unsigned long block, unsigned long return_address)
{
	release->caller = pad_ends_call(walk->rt, return_address) ?
			  pad_destination(walk->rt, return_address) : return_address;
	put_step((struct heap_directory *)walk->directory, walk->lane, &release->note, type, block,
		 sizeof(*release));
}

/*
 * Only the traced calls around an allocation have times to correct, so only then is a clock
 * read.
 */
static u64 start_timing(const struct runtime *rt, struct lane *lane)
{
	return lane->top > lane->frames ? clock_read(rt, lane) : 0;
}

static void end_timing(const struct runtime *rt, struct lane *lane, u64 since)
{
	if (!since)
		return;
	ring_put_time_since(rt, lane, since);
	if (ring_make_room(rt, lane))
		ring_put_overhead(rt, lane, overhead_from_price(READ_ONCE(rt->gate->detour_price)));
}

/* A product that does not fit fails, and so must not pass for 0. */
static unsigned long times(unsigned long count, unsigned long size)
{
	unsigned long half = 1UL << 4 * WORD;

	if (count >= half && size >= half)
		return ~0UL;
	return count * size ?: count && size;
}

static unsigned long size_wanted(enum allocator allocator, const unsigned long *arguments)
{
	if (allocator == ALLOCATOR_MALLOC)
		return arguments[0];
	if (allocator == ALLOCATOR_CALLOC)
		return times(arguments[0], arguments[1]);
	if (allocator == ALLOCATOR_REALLOCARRAY)
		return times(arguments[1], arguments[2]);
	return arguments[allocator == ALLOCATOR_POSIX_MEMALIGN ? 2 : 1];
}

/* False if its return will not be seen. */
static bool open_allocation(const struct runtime *rt, struct lane *lane, const struct entry *entry,
			    enum allocator allocator)
{
	struct open_allocation *open = &lane->allocations[lane->nr_allocations];
	unsigned long pad = *entry->return_slot;

	if ((entry->call & ENTRY_NO_EXIT) || lane->nr_allocations == MAX_OPEN_ALLOCATIONS)
		return false;
	pad = pad_ends_call(rt, pad) ? pad : pad_for(rt, pad);
	if (!pad)
		return false;
	*entry->return_slot = pad;
	open->sp = entry->sp;
	open->result = allocator == ALLOCATOR_POSIX_MEMALIGN ? (void *)entry->arguments[0] : NULL;
	signal_fence();
	lane->nr_allocations++;
	return true;
}

/* One that is nested in another is not counted. A block that it resizes is gone all the same. */
static void put_request(struct heap_walk *walk, const struct entry *entry, enum allocator allocator,
			struct heap_request *request)
{
	struct heap_directory *directory = (struct heap_directory *)walk->directory;
	bool resizes = allocator == ALLOCATOR_REALLOC || allocator == ALLOCATOR_REALLOCARRAY;
	unsigned long block = resizes ? entry->arguments[0] : 0, caller = walk->return_address;
	struct lane *lane = walk->lane;
	enum walk_result result;
	u32 count;

	walk->window = (u8 *)ALIGN((unsigned long)request + MAX_REQUEST_BYTES, WORD);
	result = heap_walk__run(walk, request, &count);
	if (result == WALK_NESTED || !open_allocation(walk->rt, lane, entry, allocator)) {
		lane->ring->lost_calls += result != WALK_NESTED;
		if (block)
			put_release(walk, (void *)request, NOTE_HEAP_FREE, block, caller);
		return;
	}
	request->size = size_wanted(allocator, entry->arguments);
	request->note.slot = lane->nr_allocations - 1;
	request->note.is_cut = result == WALK_CUT_SHORT;
	request->note.block = block;
	request->note.sequence = block ? atomic_increment(&directory->sequence) : 0;
	end_note(lane, &request->note, NOTE_HEAP_BEGIN, sizeof(*request) + count * sizeof(u32));
}

static void record_call(struct heap_walk *walk, const struct entry *entry, enum allocator allocator)
{
	const struct runtime *rt = walk->rt;
	struct lane *lane = walk->lane;
	struct heap_directory *directory = directory_of(rt, lane);
	u32 room = allocator_frees(allocator) ? sizeof(struct heap_release) :
						MAX_REQUEST_BYTES + WORD + STACK_WINDOW_BYTES;
	void *note = directory ? begin_note(rt, lane, room) : NULL;
	u64 since;

	if (!note)
		return;
	since = start_timing(rt, lane);
	walk->directory = directory;
	if (allocator_frees(allocator))
		put_release(walk, note, allocator == ALLOCATOR_FREE ? NOTE_HEAP_FREE :
			    NOTE_HEAP_DELETE,
			    entry->arguments[0], walk->return_address);
	else
		put_request(walk, entry, allocator, note);
	end_timing(rt, lane, since);
}

/* A child of vfork() gets no lane unless it is followed, and yet it uses its parent's heap. */
static __attribute__((__noinline__)) void miss_call(const struct runtime *rt)
{
	u64 blocked;

	if ((READ_ONCE(rt->gate->flags) & (GATE_FOLLOWS | GATE_SURVIVES_FORK)) ||
	    !enter_area(rt, &blocked))
		return;
	if (is_child(rt))
		atomic_increment(&rt->area->lost_calls);
	restore_signals(&blocked);
}

void runtime_allocator(const struct runtime *rt, struct entry *entry, unsigned long first_fp,
		       unsigned long second_fp)
{
	enum allocator allocator = allocator_in(entry->call);
	struct heap_walk walk;

	/* Before the hook of a function that is also traced makes it a pad. */
	walk.return_address = *entry->return_slot;
	entry->call |= WATCH_NOTHING;
	if ((entry->call & (CALL_SILENT | WATCH_MAY_DIVERT)) != CALL_SILENT)
		runtime_watch(rt, entry);
	if (allocator_frees(allocator) && !entry->arguments[0])
		return;

	walk.lane = lane_acquire(rt, entry->sp, AT_ENTRY);
	if (!walk.lane) {
		miss_call(rt);
		return;
	}
	walk.rt = rt;
	walk.sp = entry->sp;
	walk.frame_pointers[0] = first_fp;
	walk.frame_pointers[1] = second_fp;
	record_call(&walk, entry, allocator);
	lane_release(rt, walk.lane);
}

bool heap_return(const struct runtime *rt, struct lane *lane, unsigned long sp,
		 unsigned long result)
{
	u32 count = lane->nr_allocations;
	struct heap_directory *directory;
	struct heap_note *note;
	u64 since;

	while (count && lane->allocations[count - 1].sp != sp)
		count--;
	if (!count)
		return false;
	lane->nr_allocations = --count;
	/* posix_memalign() has just written there, unless it has failed. */
	if (lane->allocations[count].result)
		result = (int)result ? 0 : *lane->allocations[count].result;
	directory = directory_of(rt, lane);
	note = directory ? begin_note(rt, lane, sizeof(*note)) : NULL;
	if (note) {
		since = start_timing(rt, lane);
		put_step(directory, lane, note, NOTE_HEAP_END, result, sizeof(*note));
		end_timing(rt, lane, since);
	}
	return true;
}

void heap_unwound(struct lane *lane, unsigned long sp)
{
	while (lane->nr_allocations && lane->allocations[lane->nr_allocations - 1].sp <= sp)
		lane->nr_allocations--;
}
