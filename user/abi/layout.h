/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the runtime keeps in the target. The tracer, the runtime's C code and the
 * trampolines all include this. Documentation/internals/design.rst has the whole picture.
 *
 *   data    struct runtime_state, returns, scratch, traits	survives fork and detach
 *   code    struct runtime, hook table, trampolines, pads	survives fork and detach
 *   gate    struct gate					zeroed by fork and detach
 *   header  struct sledtrace_area				shared with the reader
 *
 * A thread maps its own lane and its ring when it first needs them; see memory.c.
 *
 * Returns. A hook replaces the return address by that of a pad: a few
 * instructions that stand for this one return address, for ever, in all threads.
 * So the way back never depends on per-thread state, and longjmp, coroutines,
 * fork and the tracer's death cannot lose it. The frames below only pair exits
 * with entries; if they are wrong, the program is not harmed.
 *
 * Lanes. A lane is one thread's writing state, and lane N always writes ring N.
 * A hook marks its lane busy, and a signal handler that finds it so takes another.
 *
 * The trampolines handle the common case. Before they have changed anything, they
 * may hand any event to the C code, which handles every case.
 */
#ifndef ABI_LAYOUT_H
#define ABI_LAYOUT_H

#include "abi/events.h"

#define WORD			__SIZEOF_LONG__

/* Flags of the runtime's own, in a stub's or a frame's ENTRY word. They never reach a ring. */
#define CALL_PAIRED		0x20000000	/* an exit sled closes it, not a pad */
#define CALL_LOST		0x10000000	/* its entry was dropped, so its exit must be */
#define CALL_RECALLED		0x08000000	/* only in a frame: its pad has been taken back */
#define CALL_NOTED		0x04000000	/* the C code must see it; see selection.h */
#define CALL_UNUSUAL		0x7c000000	/* any of those, or ENTRY_TAIL_CALL */
#define CALL_DISTINCT		CALL_RECALLED	/* in a stub's word: the function has PAD_DISTINCT */
#define CALL_SILENT		CALL_LOST	/* in a watch's word: the function is not traced */

/* In a watch's word only: what it is on; see watch.c. */
#define WATCH_SPAWN		0x02000000
#define WATCH_FORK		0x04000000
#define WATCH_SETJMP		0x06000000
#define WATCH_SWAPCONTEXT	0x08000000
#define WATCH_PRCTL		0x0a000000
#define WATCH_SYSCALL		0x0c000000
#define WATCH_NOTHING		0x0e000000	/* it is any function, which only needs the C code */
#define WATCH_CLONE		0x20000000
#define WATCH_MADVISE		0x22000000
#define WATCH_EXIT		0x24000000
#define WATCH_LONGJMP		0x26000000
#define WATCH_INSTRUCTION	0x28000000	/* a system call is next */
#define WATCH_FORKED		0x2a000000	/* one that may be a fork has just returned */
#define WATCH_BEFORE_FORKED	0x2c000000	/* WATCH_INSTRUCTION, and the last will follow */
#define WATCH_EXEC		0x2e000000
#define WATCH_KIND		0x2e000000
#define WATCH_CHECKS_SECCOMP	0x40000000
#define WATCH_MAY_DIVERT	0x01000000
/* These two are on any function, and turn a pad back into what it stands for. */
#define WATCH_READER		(WATCH_NOTHING | WATCH_MAY_DIVERT)	/* its return address */
#define WATCH_PROFILER		WATCH_MAY_DIVERT			/* its first argument */

/* The traits of a function's pads; see pad_traits(). Only the first two are risks. */
#define PAD_JUMPS		1	/* it may be handed on through a pointer */
#define PAD_SEEN		2	/* unguarded code may find it in another way */
#define PAD_RISKS		(PAD_JUMPS | PAD_SEEN)
#define PAD_ANY			4	/* never stored, but every pad has it */
#define PAD_KEY(key)		(8 << (key))	/* it may be signed with that; 0 is for none */
#define PAD_KEYS		(PAD_KEY(0) | PAD_KEY(1) | PAD_KEY(2))
#define PAD_DISTINCT		0x40	/* its keys cannot tell how it was signed, so it must itself */

/* The hook table follows struct runtime: for each, a 32-bit offset from the start of that. */
#define HOOK_ENTRY		0
#define HOOK_ENTRY_FRAMED	1
#define HOOK_ENTRY_ONLY		2
#define HOOK_ENTRY_PAIRED	3
#define HOOK_EXIT_PAIRED	4
#define HOOK_RETURN		5
#define HOOK_LOADER		6	/* takes the place of its function, and so never resumes it */
#define HOOK_WATCH		7	/* called like HOOK_ENTRY_ONLY */
#define HOOK_LANDING		8	/* HOOK_RETURN for the landings */
#define HOOK_ALLOCATOR		9	/* HOOK_WATCH for malloc() and its kin; see heap.h */
#define HOOK_INTERCEPT		10	/* HOOK_WATCH that may go elsewhere; see runtime/intercept.c */
#define NR_HOOKS		11

/* The last pads, for the returns of setjmp() and swapcontext(): what comes there ends no call. */
#define NR_LANDINGS		256

/* A thread pointer's bucket is the top bits of its low half plus the same shifted up by as many. */
#define BUCKET_BITS		10

#define RUNTIME_RETURNS		(16 + 0 * WORD)
#define RUNTIME_RETURN_MASK	(16 + 1 * WORD)
#define RUNTIME_PADS		(16 + 2 * WORD)
#define RUNTIME_RETURN_BIAS	(16 + 3 * WORD)
#define RUNTIME_TABLE		(16 + 4 * WORD)
#define RUNTIME_STATE		(16 + 5 * WORD)
#define RUNTIME_NR_PADS		(16 + 8 * WORD)
#define RUNTIME_SIZE		(16 + 12 * WORD)

/* The trampolines load and store neighbours together. */
#define LANE_KEY		(0 * WORD)
#define LANE_BUSY		(1 * WORD)
#define LANE_UNDO_TOP		(2 * WORD)
#define LANE_HEAD_LIMIT		(3 * WORD)
#define LANE_HEAD		(4 * WORD)
#define LANE_TOP		(5 * WORD)
#define LANE_TOP_LIMIT		(6 * WORD)
#define LANE_COUNTER_HIGH	(7 * WORD)
#define LANE_EPOCH		(8 * WORD)
#define LANE_ORIGIN		(8 * WORD + 8)
#define LANE_RING		(9 * WORD + 8)
#define LANE_TID_OFFSET		(10 * WORD + 8)
#define LANE_TID		(11 * WORD + 8)
#define LANE_SKIP_TOP		(12 * WORD + 8)
#define LANE_SKIPS_LEFT		(13 * WORD + 8)
#define LANE_CLOCK		(14 * WORD + 8)
#define LANE_OVERFLOW		(14 * WORD + 12)
#define LANE_OVERFLOW_STEP	(14 * WORD + 16)
#define LANE_MAPPED_BIAS	(14 * WORD + 20)
#define LANE_MAPPED_REGISTER	(14 * WORD + 24)

#define STATE_TID_OFFSET	(2 * WORD + 8)

#define FRAME_CALL		(0 * WORD)
#define FRAME_SP		(1 * WORD)
#define FRAME_TIME		(2 * WORD)
#define FRAME_SIZE		(2 * WORD + 8)

#define CLOCK_SOURCE_COUNTER	0	/* the architecture's, read by one instruction */
#define CLOCK_SOURCE_SYSCALL	1	/* clock_gettime(CLOCK_MONOTONIC) */
#define CLOCK_SOURCE_DERIVED	2	/* only in a lane: that, scaled to the counter; see clock.c */
#define CLOCK_SOURCE_MAPPED	3	/* the kernel's counter; see counter.h */

#ifndef __ASSEMBLER__

#include "uapi/blocks.h"
#include "uapi/sledtrace.h"
#include "util/base.h"

#define NO_KEY			(~0UL)
/* As many as leave a lane one page. */
#define LANE_FRAMES		(WORD == 4 ? 232 : 152)
#define MAX_FRAMES		0x20000
/* A thread that runs out of frames maps more, four times as many each time, up to that. */
#define NR_FRAME_STEPS		5
#define FRAMES_AT_STEP(step)	(MAX_FRAMES >> 2 * (NR_FRAME_STEPS - 1 - (step)))
#define FRAMES_BYTES(step)	(FRAMES_AT_STEP(step) * sizeof(struct frame))
/* After the return addresses: room for a long backtrace. */
#define SCRATCH_WORDS		4112

/*
 * How far beneath a call's stack pointer its function may save the link register. Compilers for
 * arm64 put it anywhere in the frame. With 32 bits, data could be taken for a pad, but there it is
 * the first thing to be saved after up to four arguments, and a search ends with the first pad.
 */
#define LINK_REACH		(WORD == 8 ? 0x4000UL : 5UL * WORD)
/* The word at @address, while an unwinder runs beneath it. The pads there are the unwinder's. */
#define WALK_MARK(address)	(~(unsigned long)(address))

/* Starts each piece of code that is left in a target, so that the next tracer can find it. */
struct landmark {
	u64 magic;
	u64 address;		/* its own, which a stray copy would not match */
};

#define SCAFFOLD_MAGIC		0x646c6f6666616353ULL	/* "Scaffold" */

/* Stands in for a landmark until its code is written. A later tracer unmaps what it spans. */
struct scaffold {
	struct landmark landmark;
	u64 start;
	u64 size;
};

#define STUB_AREA_MAGIC		0x73646e616c736953ULL	/* "Sislands" */

/* In &stub_area_entry.id; see inject/guards.h. */
#define STUB_IS_GUARD		0x80000000
/* Likewise: it does nothing but record its function. */
#define STUB_ONLY_RECORDS	0x40000000

struct stub_area_entry {
	u64 site;
	u32 offset;		/* of its stub, from the start of the stub area */
	u32 id;
};

/* The start of a stub area: a mapping of stubs, near their sites. */
struct stub_area_header {
	struct landmark landmark;
	u32 size;
	u32 nr_entries;
	struct stub_area_entry entries[];
};

struct span {
	unsigned long start;
	unsigned long end;
};

/* An open call, or a barrier: see frames.c. */
struct frame {
	unsigned long call;	/* its ENTRY word */
	unsigned long sp;	/* as it was on entry */
	u64 time;		/* the reading of its entry, for NOTE_SYNC */
};

/* A second is open only in a signal handler, or after a jump out of the first. */
#define MAX_OPEN_ALLOCATIONS	2

/* A call of an allocator that has yet to return; see runtime/heap.c. */
struct open_allocation {
	unsigned long sp;
	const unsigned long *result;	/* where the block will be, or NULL if it is returned */
};

/**
 * struct lane - one thread's writing state
 * @key: the thread pointer, or NO_KEY if the trampolines must not use this lane
 * @busy: the stack pointer of the hook that is using the lane, or 0
 * @undo_top: @top before the event that is being committed; in an idle lane, @top
 * @head_limit: the trampolines may write one event while @head is below this
 * @head: where the next event goes, in bytes since the ring was reset
 * @top: the innermost open call; the first frame is a sentinel
 * @top_limit: the last frame that the trampolines may open
 * @counter_high: the high word of @epoch if the clock is the counter, else one that it never has
 * @epoch: that of the ring's latest event, or NO_EPOCH. The trampolines change only its low word.
 * @origin: added to @head, gives an address in the ring until it wraps
 * @ring: the header that is shared with the consumer
 * @tid_offset: where the C library keeps the thread's ID, from the thread pointer.
 *	It reuses thread pointers, and this is how a new thread is told from the old.
 * @tid: the owner
 * @skip_top: while @top is this, the calls beneath it are left out; see selection.h
 * @skips_left: how many of those the trampolines may leave out before the C code sees one
 * @clock: CLOCK_SOURCE_*
 * @overflow: open paired calls for which there is no frame. @head_limit is 0 meanwhile.
 * @overflow_step: what a paired call that is left out adds to that
 * @mapped_bias: the generation of @mapped, less the high word of the C code's last reading
 * @mapped_register: of the counter, for CLOCK_SOURCE_MAPPED; else NULL
 * @mapped: its other page
 * @counter_skew: added to readings of CLOCK_SOURCE_DERIVED
 * @thread_pointer: for which @key was chosen
 * @data: of the ring. These addresses stay writable, unless the tracer unmaps them and clears
 *	this; see inject/release.c.
 * @frames: @first_frames, or the last of @more_frames
 * @more_frames: one mapping for each time that they have run out, or NULL
 * @nr_frames: in @frames
 * @nested: for signal handlers that interrupt a hook; valid while it has our @tid
 * @index: in &runtime_state.lanes, and of the ring
 * @level: how many such interruptions deep this lane is
 * @session: the recording that the ring was reset for
 * @bucket: where the gate's table has this lane
 * @barriers: how many of @frames are
 * @outer_depth: the open calls of the lanes that this one is nested in
 * @wary: for this many more events, the trampolines must not find it, so @key is NO_KEY
 * @trusted_key: @key after that
 * @suspended_sp: @busy of a hook that was suspended, until it is known to have ended; or 0
 * @suspended_head: @head at that time
 * @fork_sp: of the outermost fork under way, whose child is to recall its returns; or 0
 * @recalled_at: one more than @head was when the thread last recalled its own returns, or 0
 * @recalled_by_other_at: likewise, when any thread last did so for an unwinder
 * @nr_returned: how many of the innermost frames have ended since their recording did
 * @left_out: the overhead of calls that were left out beneath the innermost, and that the ring has
 *	yet to be told of. @head_limit is 0 meanwhile.
 * @skips_given: what @skips_left was last set to
 * @reported_lost: the count in the ring's last NOTE_GAP
 * @allocations: the open ones, outermost first
 * @nr_allocations: how many. @head_limit is 0 while there is any.
 * @stack: the part of the thread's own stack that is known to be readable, or zeros
 * @has_whole_stack: the page beneath that is not
 * @signal_mask: to be put back with the lane, if @defers_signals
 * @defers_signals: the hook that is using the lane has blocked them
 * @suspended: the hook that is using the lane may resume, wherever the thread goes first
 * @announced: the ring names this owner
 * @has_lost_frames: some of @frames may be of calls that were lost
 * @dropping: the ring was full, and has not drained yet
 * @is_given_up: a thread has waited in vain for one of its pads
 * @first_frames: enough for most threads
 */
struct lane {
	unsigned long key;
	unsigned long busy;
	struct frame *undo_top;
	unsigned long head_limit;
	unsigned long head;
	struct frame *top;
	struct frame *top_limit;
	unsigned long counter_high;
	u64 epoch;
	unsigned long origin;
	struct sledtrace_ring *ring;
	long tid_offset;
	u32 tid;
	struct frame *skip_top;
	long skips_left;
	u32 clock;
	u32 overflow;
	u32 overflow_step;
	u32 mapped_bias;
	const u32 *mapped_register;
	const struct sledtrace_counter *mapped;

	unsigned long counter_skew;
	unsigned long thread_pointer;
	u16 *data;
	struct frame *frames;
	struct frame *more_frames[NR_FRAME_STEPS];
	unsigned long nr_frames;
	struct lane *nested;
	u32 index;
	u32 level;
	u32 session;
	u32 bucket;
	u32 barriers;
	u32 outer_depth;
	u32 wary;
	unsigned long trusted_key;
	unsigned long suspended_sp;
	unsigned long suspended_head;
	unsigned long fork_sp;
	unsigned long recalled_at;
	unsigned long recalled_by_other_at;
	unsigned long nr_returned;
	u64 left_out;
	u64 reported_lost;
	struct open_allocation allocations[MAX_OPEN_ALLOCATIONS];
	struct span stack;
	u32 nr_allocations;
	u32 skips_given;
	u64 signal_mask;
	bool has_whole_stack;
	bool defers_signals;
	bool suspended;
	bool announced;
	bool has_lost_frames;
	bool dropping;
	bool is_given_up;
	struct frame first_frames[LANE_FRAMES];
} __aligned(128);

#define NR_LEFT_OUT_SAMPLES	64

/* For the budget. Threads may lose each other's updates, which an estimate can bear. */
struct left_out_samples {
	u32 calls;
	u32 count;
	u32 ids[NR_LEFT_OUT_SAMPLES];	/* the latest, as a ring */
};

#define MAX_HEAP_MAPPINGS	16
#define MAX_NOTED_HANDLERS	16

/* The handlers of faults that threads have installed; see runtime/faults.c. */
struct noted_handlers {
	u32 is_wanted;		/* from the tracer: an instruction that may fault has moved */
	u32 is_busy;		/* likewise: the gate is closed, but it is going to look at these */
	u32 count;
	unsigned long latest[MAX_NOTED_HANDLERS];	/* as a ring */
};

/* What all threads share and change. */
struct runtime_state {
	/* Where an empty bucket leads, being at offset 0. It looks like a lane that is not ours. */
	unsigned long no_key;
	u32 lanes_used;
	u32 pads_used;
	u32 next_victim;	/* the lane to check next for a dead owner */
	long tid_offset;	/* the last that was found */
	u32 early_filters;	/* see sandbox.h */
	u32 scratch_taken;
	u32 loaded_unheard;	/* before the gate opened; see withhold_for_newcomers() */
	u32 denied;		/* the DENIED_* of the filters that were entered while recording */
	bool counter_given_up;	/* by some thread; see clock.c */
	bool has_twins;		/* a thread pointer may not tell one thread from another */
	bool has_suspended;	/* some lane has been, or still is */
	bool loaded_unseen;	/* the loader has gone on without the reader's answer */
	bool signs_returns;	/* some file does, and so a pad on a stack may be signed */
	bool has_filter;	/* one has been entered while recording */
	bool pads_sealed;	/* those that were never used may have lost their code */
	bool is_leaving;	/* a thread waits for a notice before an exit or an exec */
	bool has_strays;	/* a pad with a risk may be out that no frame tells of */
	u8 risks;		/* those of PAD_RISKS that guards are in place for */
	const struct runtime *older;	/* another, whose pads the guards have to know too */
	const struct guide *guide;	/* the newest, if any hook is an intercept */
	u32 evicting;		/* a thread waits for the last patch to go; see SANDBOX_EVICTION */
	unsigned long stack_size;	/* of the latest mapping with MAP_STACK */
	struct span shown_code;	/* see SANDBOX_SHOWN_CODE; it has an end only while a thread asks */
	struct noted_handlers handlers;
	struct left_out_samples left_out;
	struct span heap_memory[MAX_HEAP_MAPPINGS];	/* see heap.h; in use if it has a start */
	struct lane *lanes[];
};

#define for_each_lane(each, state)							\
	for (struct lane **next_ = (state)->lanes, *each;				\
	     next_ < (state)->lanes + READ_ONCE((state)->lanes_used) &&			\
	     (each = READ_ONCE(*next_)); next_++)

#define DOORBELL_NONE		0	/* nobody listens; a full ring drops events */
#define DOORBELL_MODULE		1
#define DOORBELL_FUTEX		2	/* see doorbell.h */

/* Linux before 4.14 leaves a child's gate open, so each event must ask whose process it is in. */
#define GATE_SURVIVES_FORK	1
/* A child that shares the process's memory is traced too. */
#define GATE_FOLLOWS		2
/* A struct selection follows the table. */
#define GATE_SELECTS		4
/* As &runtime_state.has_twins. */
#define GATE_HAS_TWINS		8
/* No thread may ask whether it has given up the counter, so each must take it that it has. */
#define GATE_DOUBTS_COUNTER	16
/* A handler could fork unseen, and its child finish a hook with no ring. So none may interrupt. */
#define GATE_DEFERS_SIGNALS	32
/* The process has generated code that may make any system call; see runtime/mappings.c. */
#define GATE_UNREAD_CODE	0x40
/* It shows signs of a seccomp filter that it has yet to enter. */
#define GATE_AWAITS_FILTER	0x80
/* The allocators' hooks record the heap. */
#define GATE_HEAP		0x100
/* See process__flush_shows_code(). */
#define GATE_FLUSH_SHOWS_CODE	0x200
/* The user has vouched for generated code. */
#define GATE_TRUSTS_CODE	0x400
/* It has generated code that stays writable, if only by a generator that is known. */
#define GATE_WRITABLE_CODE	0x800
/* Its loader maps libraries by the same mmap() as the program does, and by the same flags. */
#define GATE_LOADER_MAPS	0x1000

/* System calls that hooks can do without, if a seccomp filter does not allow them. */
#define DENIED_PRCTL		1
#define DENIED_CLOCK		2
/* As GATE_DOUBTS_COUNTER, for a filter that has come before some thread could ask. */
#define DENIED_COUNTER		4
#define DENIED_CLOCKS		(DENIED_PRCTL | DENIED_CLOCK | DENIED_COUNTER)
#define DENIED_PEEK		8	/* process_vm_readv() */
#define DENIED_SIGACTION	0x10	/* which only ptrace has a thread make */

#define SCALE_SHIFT		28
#define MAX_PATCHED_SPANS	16
#define JUMP_BUFFER_BITS	9

/* The counter's reading when CLOCK_MONOTONIC was 0, and its rate; @ticks_per_ns is shifted up. */
struct counter_scale {
	u64 origin;
	u64 hz;
	u64 ticks_per_ns;
};

/* The pages that have patches, and those that have their stubs. Each list ends at an empty span. */
struct extents {
	struct span patched[MAX_PATCHED_SPANS];
	struct span stubs[MAX_PATCHED_SPANS];
};

/* Hooks do nothing while this is zero. */
struct gate {
	u32 session;
	u32 pid;		/* as the target sees it */
	u32 clock;
	u32 doorbell;
	u32 flags;
	u32 whole_session;	/* tells a @session that /proc/PID/mem has only half written */
	u32 early_filters;	/* as many as the tracer knows of */
	u32 max_rings;		/* as many as the process's limits have room for */
	u32 denied;		/* the DENIED_* of the filters that the process had at the attach */
	u32 detour_price;	/* of taking an event to the C code; see overhead.h */
	u32 asking_price;	/* of that and GATE_DEFERS_SIGNALS, if that comes later */
	struct counter_scale counter;
	struct extents extents;
	bool jump_buffers[1 << JUMP_BUFFER_BITS];	/* by a hash of each that setjmp() has filled */
	u32 withheld;		/* see runtime/recall.h */
	u32 clearing;		/* how many threads are in clear_way() */
	bool has_new_code;	/* the process has begun to generate some, where no pad must jump */
	bool is_ready_for_it;	/* and those that could have are taken back */
	/*
	 * Offsets of lanes from struct runtime_state, probed linearly from a thread
	 * pointer's bucket up to a 0. Each lane has one entry at most, so a probe
	 * never needs to wrap.
	 */
	unsigned long table[];
};

#define GATE_SIZE(nr_lanes) \
	(sizeof(struct gate) + ((1 << BUCKET_BITS) + (nr_lanes) + 1) * sizeof(long))

/* The start of the code. The tracer fills it in, and it never changes. */
struct runtime {
	struct landmark landmark;
	unsigned long *returns;		/* pad N's return address; probed like the gate's table */
	unsigned long return_mask;
	unsigned long pads;
	unsigned long return_bias;	/* plus a pad's link * WORD / PAD_SIZE: its place in @returns */
	unsigned long *table;
	struct runtime_state *state;
	struct gate *gate;
	struct sledtrace_area *area;
	unsigned long nr_pads;
	unsigned long nr_lanes;
	unsigned long ring_size;
	unsigned long *rings_mapped;	/* 0 in a fork child, where @area is a hole */
};

/* A byte for each function. Those whose IDs are alike in &runtime.return_mask share theirs. */
static inline u8 *pad_traits(const struct runtime *rt, unsigned long call)
{
	return (u8 *)(rt->returns + rt->nr_pads + SCRATCH_WORDS) + (call & rt->return_mask);
}

#define CHECK_OFFSET(type, member, offset) \
	_Static_assert(offsetof(struct type, member) == (offset), #offset " is out of date")

CHECK_OFFSET(runtime, returns, RUNTIME_RETURNS);
CHECK_OFFSET(runtime, return_mask, RUNTIME_RETURN_MASK);
CHECK_OFFSET(runtime, pads, RUNTIME_PADS);
CHECK_OFFSET(runtime, table, RUNTIME_TABLE);
CHECK_OFFSET(runtime, return_bias, RUNTIME_RETURN_BIAS);
CHECK_OFFSET(runtime, state, RUNTIME_STATE);
CHECK_OFFSET(runtime, nr_pads, RUNTIME_NR_PADS);
CHECK_OFFSET(runtime, rings_mapped, RUNTIME_SIZE - WORD);
CHECK_OFFSET(lane, key, LANE_KEY);
CHECK_OFFSET(lane, head, LANE_HEAD);
CHECK_OFFSET(lane, top, LANE_TOP);
CHECK_OFFSET(lane, head_limit, LANE_HEAD_LIMIT);
CHECK_OFFSET(lane, top_limit, LANE_TOP_LIMIT);
CHECK_OFFSET(lane, busy, LANE_BUSY);
CHECK_OFFSET(lane, tid_offset, LANE_TID_OFFSET);
CHECK_OFFSET(lane, tid, LANE_TID);
CHECK_OFFSET(lane, origin, LANE_ORIGIN);
CHECK_OFFSET(lane, ring, LANE_RING);
CHECK_OFFSET(lane, epoch, LANE_EPOCH);
CHECK_OFFSET(lane, undo_top, LANE_UNDO_TOP);
CHECK_OFFSET(lane, counter_high, LANE_COUNTER_HIGH);
CHECK_OFFSET(lane, skip_top, LANE_SKIP_TOP);
CHECK_OFFSET(lane, skips_left, LANE_SKIPS_LEFT);
CHECK_OFFSET(lane, clock, LANE_CLOCK);
CHECK_OFFSET(lane, overflow, LANE_OVERFLOW);
CHECK_OFFSET(lane, overflow_step, LANE_OVERFLOW_STEP);
CHECK_OFFSET(lane, mapped_bias, LANE_MAPPED_BIAS);
CHECK_OFFSET(lane, mapped_register, LANE_MAPPED_REGISTER);
CHECK_OFFSET(runtime_state, tid_offset, STATE_TID_OFFSET);
CHECK_OFFSET(frame, sp, FRAME_SP);
CHECK_OFFSET(frame, time, FRAME_TIME);
_Static_assert(sizeof(struct lane) <= 4096, "LANE_FRAMES is too high");

#endif /* __ASSEMBLER__ */
#endif
