/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The C half of the code that runs inside the target. It may interrupt anything,
 * so it has no C library, no globals, no floating point and little stack.
 *
 * The architecture's machine.h supplies the thread pointer, the counter, system
 * calls, a barrier, compare-and-swap and the shape of a pad.
 */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include <asm/unistd.h>

#include "abi/selection.h"
#include "machine.h"

/* Orders this thread's accesses as its own signal handlers see them. */
#define signal_fence()		__atomic_signal_fence(__ATOMIC_SEQ_CST)

#define atomic_increment(counter) ({					\
	u32 old_;							\
									\
	do {								\
		old_ = READ_ONCE(*(counter));				\
	} while (!machine_cas(counter, old_, old_ + 1));		\
	old_;								\
})

#ifndef machine_local_cas
#define machine_local_cas		machine_cas
#endif
#ifndef machine_known_thread_pointer
#define machine_known_thread_pointer	machine_thread_pointer
#endif
#ifndef machine_prefetch_ring
#define machine_prefetch_ring(place)	((void)(place))
#endif

#ifndef RETURN_IS_PUSHED
#define RETURN_IS_PUSHED		0
#endif
#ifndef NR_SIGNING_KEYS
#define NR_SIGNING_KEYS			0
#define machine_sign(address, sp, key)	((void)(sp), (address))
#endif

#define SMALLEST_PAGE		4096UL

#define syscall_failed(result)	((unsigned long)(result) > -4096UL)

/* Less than a signal takes, so two stacks that are in use are never this close. */
#define SAME_STACK		1024

struct signal_stack {
	unsigned long base;
	unsigned long size;
};

/* What a trampoline knows of an entry. */
struct entry {
	unsigned long call;		/* the stub's ENTRY word */
	const unsigned long *arguments;	/* only for a watch: the registers that hold them */
	unsigned long *return_slot;	/* where the return address is, unless ENTRY_NO_EXIT */
	unsigned long sp;
};

/* With the gate open: a child may share our memory, or on an old kernel have kept the gate. */
static inline bool is_child(const struct runtime *rt)
{
	long pid = machine_syscall(__NR_getpid, 0, 0, 0);

	/* A filter may fail the call, and a call must then be counted or lost, not passed over. */
	return pid > 0 && pid != (long)READ_ONCE(rt->gate->pid);
}

static inline bool is_denied(const struct runtime *rt, u32 call)
{
	return (READ_ONCE(rt->gate->denied) | READ_ONCE(rt->state->denied)) & call;
}

/* Why a lane is wanted. */
enum occasion {
	AT_EXIT,	/* a thread that has none needs none */
	AT_LANDING,	/* the same, and the thread has jumped out of all that lay deeper */
	AT_WATCH,
	AT_ENTRY,	/* without one, the call is counted as lost */
};

/* hooks.c: called by the trampolines */
void runtime_entry(const struct runtime *rt, const struct entry *entry);
bool runtime_return(const struct runtime *rt, unsigned long sp, const unsigned long *results);
void runtime_paired_exit(const struct runtime *rt, unsigned long sp, unsigned long call);
void runtime_landing(const struct runtime *rt, unsigned long sp);

/* hooks.c: runtime_entry(), for a watch. */
void record_entry(const struct runtime *rt, const struct entry *entry, const unsigned long *arguments);

/* hooks.c: the thread is about to leave its stack at @sp for another. */
void runtime_switch(const struct runtime *rt, unsigned long sp);

/* hooks.c: the thread is saving @sp as a place to jump to. */
void runtime_setjmp(const struct runtime *rt, unsigned long sp);

/* hooks.c: the thread is about to jump to a place that it saved before any of its open calls. */
void runtime_leave_all(const struct runtime *rt, unsigned long sp);

/* watch.c: called by the trampolines */
void runtime_watch(const struct runtime *rt, struct entry *entry);

/* watch.c */
void shelter_suspended_hooks(const struct runtime *rt);

/* heap.c: called by the trampolines, with the frame pointers of cfi/rule.h */
void runtime_allocator(const struct runtime *rt, struct entry *entry, unsigned long first_fp,
		       unsigned long second_fp);

/* heap.c: the call that began at @sp has returned, and the result is whether it was an allocator's. */
bool heap_return(const struct runtime *rt, struct lane *lane, unsigned long sp,
		 unsigned long result);

/* heap.c: it has been left, with all beneath it. */
void heap_unwound(struct lane *lane, unsigned long sp);

/* lanes.c */
struct lane *lane_acquire(const struct runtime *rt, unsigned long sp, enum occasion occasion);
void lane_release(const struct runtime *rt, struct lane *lane);
struct lane *lane_with_open_calls(const struct runtime *rt);
void lanes_expect_child(const struct runtime *rt);
void lanes_expect_twin(const struct runtime *rt);
void lanes_suspend(const struct runtime *rt);
void lanes_unlist(const struct runtime *rt);

/* lane_release(), if the lane's limits still hold. */
static inline void lane_make_idle(struct lane *lane)
{
	lane->undo_top = lane->top;
	signal_fence();
	lane->busy = 0;
	signal_fence();
	lane->suspended_sp = 0;
}

/* shortcut.c: each writes the event and releases the lane, or else returns false. */
bool shortcut_entry(const struct runtime *rt, struct lane *lane, const struct entry *entry);
bool shortcut_return(const struct runtime *rt, struct lane *lane, const unsigned long *results);

/* clock.c */
u64 clock_read(const struct runtime *rt, struct lane *lane);
bool clock_choose(const struct runtime *rt, struct lane *lane);
bool clock_counter_is_given_up(const struct runtime *rt);
void clock_give_up_counter(const struct runtime *rt);

/* memory.c; call these with signals blocked. */
struct lane *map_lane(const struct runtime *rt, u32 index);
bool map_ring(const struct runtime *rt, struct lane *lane, u32 session);

/* frames.c */
void frames_reset(struct lane *lane);
void frames_free(struct lane *lane);
bool frames_grow(struct lane *lane);
void frames_push_barrier(struct lane *lane, unsigned long sp);
struct frame *frames_find_barrier(const struct lane *lane, unsigned long sp);
u32 frames_count_recorded(struct lane *lane);

static inline unsigned long frames_left(const struct lane *lane)
{
	return lane->frames + lane->nr_frames - 1 - lane->top;
}

static inline bool frames_have_room(struct lane *lane)
{
	return frames_left(lane) || frames_grow(lane);
}

/* The first frame is one too. */
static inline bool is_barrier(const struct frame *frame)
{
	return frame->sp == ~0UL;
}

static inline bool is_recorded(const struct frame *frame)
{
	return !is_barrier(frame) && !(frame->call & CALL_LOST);
}

/* How many calls the thread has open. */
static inline u32 lane_depth(const struct lane *lane)
{
	return lane->outer_depth + (lane->top - lane->frames) - lane->barriers;
}

static inline const struct selection *selection_place(const struct runtime *rt)
{
	return (const struct selection *)((char *)rt->gate + GATE_SIZE(rt->nr_lanes));
}

/* A recording that wants every call and no values has none. */
static inline const struct selection *selection_of(const struct runtime *rt)
{
	return READ_ONCE(rt->gate->flags) & GATE_SELECTS ? selection_place(rt) : NULL;
}

enum admission { NOT_ADMITTED, ADMITTED, ADMITTED_ON_CONDITION };

/* selection.c */
const struct rule *selection_find_rule(const struct selection *selection, u32 id);
enum admission selection_admits(const struct selection *selection, struct lane *lane,
				unsigned long call, const struct rule *rule);
void selection_set_limits(const struct selection *selection, struct lane *lane);

/* NULL if the function has none. Often only one has. */
static inline const struct rule *selection_rule(const struct selection *selection,
						unsigned long call)
{
	u32 id = call & ENTRY_ID_MASK;

	return READ_ONCE(selection->nr_rules) && selection->rules->id == id ? selection->rules :
	       selection_find_rule(selection, id);
}

/* Says how deep the trampolines may go. @selection may be NULL. */
static inline void lane_set_depth_limits(const struct runtime *rt, struct lane *lane,
					 const struct selection *selection)
{
	if (selection)
		selection_set_limits(selection, lane);
	else if (!lane->top_limit)
		lane->top_limit = lane->top + frames_left(lane);
	/* The trampolines look at neither; see stop_diverting_returns() and withhold(). */
	if (READ_ONCE(rt->state->pads_sealed) || READ_ONCE(rt->gate->withheld))
		lane->top_limit = NULL;
}

/* condition.c */
bool condition_may_hold(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			const struct entry *entry, const unsigned long *registers);

/* left-out.c */
void left_out_count(const struct runtime *rt, const struct selection *selection, struct lane *lane,
		    u32 id);
void left_out_report(const struct runtime *rt, struct lane *lane);

/* Read once for each note, since the next recording may be rewriting it. */
static inline u32 values_bytes(const struct fetches *fetches)
{
	return min(ALIGN_DOWN((u32)READ_ONCE(fetches->bytes), 8), (u32)MAX_VALUES_BYTES);
}

/* values.c. The first needs room for the @bytes of its note, and for one of overhead. */
#define OVERHEAD_NOTE_BYTES	12

void values_put_arguments(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			  const struct entry *entry, const unsigned long *registers, u32 bytes);

/* values.c: of the innermost call. True if that has values, and so was entered through a watch. */
bool values_put_result(const struct runtime *rt, struct lane *lane, const unsigned long *registers);

/* thread.c */
bool page_readable(unsigned long address);
void reserve_stack(void);
void reserve_hook_stack(void);
void block_signals(u64 *old);
void restore_signals(const u64 *old);
bool on_signal_stack(struct signal_stack *found);
long find_tid_offset(unsigned long thread_pointer, u32 tid, long guess);

/* ring.c */
#define EVENT_LEFT_NOW		(EVENT_UNWOUND | UNWOUND_JUST_NOW)
#define EVENT_LEFT_UNSEEN	(EVENT_UNWOUND | UNWOUND_UNSEEN)

/* In bytes: an end with its result and its epoch, or a wait note. */
#define LARGEST_EVENT		32
/* A block is left only once the next is free. Until then it takes a wait, a gap and a thread. */
#define BLOCK_RESERVE		72

bool ring_begin(const struct runtime *rt, struct lane *lane, u32 session);
void ring_roll_back(struct lane *lane);
bool ring_find_room(const struct runtime *rt, struct lane *lane, u32 note_bytes);
void ring_put_event(const struct runtime *rt, struct lane *lane, u32 tag, u32 call,
		    struct frame *top);
void ring_put_note(const struct runtime *rt, struct lane *lane, const u16 *note);
void ring_put_wait(const struct runtime *rt, struct lane *lane, u64 begin, u32 cause);
void ring_put_overhead(const struct runtime *rt, struct lane *lane, u64 overhead);
void ring_put_time_since(const struct runtime *rt, struct lane *lane, u64 since);
void ring_set_limit(const struct runtime *rt, struct lane *lane);

static inline u16 *ring_place(const struct runtime *rt, const struct lane *lane,
			      unsigned long position)
{
	return lane->data + (position & (rt->ring_size - 1)) / sizeof(u16);
}

/* In bytes; 0 between two blocks. */
static inline u32 left_in_block(const struct lane *lane)
{
	return -lane->head % SLEDTRACE_BLOCK_SIZE;
}

/* For an event, and @note_bytes before it. False if events must be dropped. */
static inline bool ring_make_room_for(const struct runtime *rt, struct lane *lane, u32 note_bytes)
{
	return likely(!lane->dropping && lane->announced &&
		      left_in_block(lane) > BLOCK_RESERVE + LARGEST_EVENT + note_bytes) ||
	       ring_find_room(rt, lane, note_bytes);
}

#define ring_make_room(rt, lane) ring_make_room_for(rt, lane, 0)

/* The bytes that ring_make_room_for() was asked for. */
static inline u8 *ring_scratch(const struct runtime *rt, const struct lane *lane)
{
	return (u8 *)ring_place(rt, lane, lane->head);
}

/*
 * Appends the @bytes that are at the head and makes @top the innermost call, as one step. If a
 * signal handler jumps out before the last store, ring_roll_back() undoes the others.
 */
static inline void ring_publish(struct lane *lane, unsigned long bytes, struct frame *top)
{
	unsigned long head = lane->head + bytes;

	lane->undo_top = lane->top;
	signal_fence();
	lane->head = head;
	signal_fence();
	lane->top = top;
	/* Barrier (B) of the ring protocol. */
	machine_barrier();
	WRITE_ONCE(lane->ring->head, (u32)head);
}

#define ring_put_scratch(lane, bytes) ring_publish(lane, bytes, (lane)->top)

/* doorbell.c */
long doorbell_ring(const struct runtime *rt, const struct lane *lane, bool wait);
long doorbell_await_notice(const struct runtime *rt, u32 number, bool at_any_cost);

/* notice.c: called by the trampolines */
void runtime_loader(const struct runtime *rt);

/* notice.c. This cause is left out of the trace, since no call returns after it. */
#define WAIT_AT_EXIT		(~0U)

bool has_reader(const struct runtime *rt);
bool enter_area(const struct runtime *rt, u64 *blocked);
bool post_notice(const struct runtime *rt, u32 cause);

/* sandbox.c: the thread is about to enter what &sandbox.filter describes. */
void before_sandbox(const struct runtime *rt, unsigned long filter);

/* sandbox.c: it is about to make this executable. False unless the reader finds it harmless. */
bool show_code(const struct runtime *rt, unsigned long start, unsigned long size);

/* sandbox.c: it is about to take memory that hooks need. This returns once they are out. */
void before_eviction(const struct runtime *rt);

/* sandbox.c: for the tracer to do that. False after a few seconds. */
bool wait_until_cleared(u32 *flag);

/* faults.c */
void before_sigaction(const struct runtime *rt, const unsigned long *arguments);

/* mappings.c */
void before_mmap(const struct runtime *rt, const unsigned long *arguments, unsigned long flags);
void before_mremap(const struct runtime *rt, const unsigned long *arguments, unsigned long flags,
		   const unsigned long *fifth);
void before_mprotect(const struct runtime *rt, const unsigned long *arguments);
void before_munmap(const struct runtime *rt, const unsigned long *arguments);
void before_madvise(const struct runtime *rt, const unsigned long *arguments);
void before_flush(const struct runtime *rt);
void before_no_new_privileges(const struct runtime *rt);

/* syscalls.c: it is about to make this call. True if that copies the process. */
bool before_syscall(const struct runtime *rt, u32 number, const unsigned long *arguments,
		    bool checks_seccomp);

/* recall.c */
void recall_own_returns(const struct runtime *rt);
void recall_after_fork(const struct runtime *rt);

/* pads.c */
unsigned long pad_for(const struct runtime *rt, unsigned long return_address);
unsigned long pad_for_call(const struct runtime *rt, const struct entry *entry);
unsigned long landing_for(const struct runtime *rt, unsigned long return_address);
unsigned long pad_destination(const struct runtime *rt, unsigned long address);

static inline bool pad_ends_call(const struct runtime *rt, unsigned long address)
{
	return (address - rt->pads) / PAD_SIZE < rt->nr_pads - NR_LANDINGS;
}

#endif
