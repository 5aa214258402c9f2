// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a thread's lane, or gives it one.
 *
 * Nothing tells the runtime that a thread has ended. A new thread first looks at
 * a few lanes for a dead owner, which keeps the lanes in use in proportion to
 * the threads alive.
 *
 * A twin, which clone() can start, has the thread pointer of another and runs beside it.
 * Once there may be one, no lane is listed, and each event asks the kernel whose it is.
 */
#include "abi/overhead.h"
#include "abi/syscalls.h"
#include "runtime/runtime.h"

#define VICTIMS_PER_TRY 4

/* Far more than the C library, or a signal handler, makes on the way to starting a child. */
#define WARY_EVENTS	512
/* Far more than fit in a time slice. */
#define PREEMPTED_EVENTS 0x1000000

static u32 bucket_of(unsigned long thread_pointer)
{
	return (u32)(thread_pointer + (thread_pointer << BUCKET_BITS)) >> (32 - BUCKET_BITS);
}

/* What the offsets in the table count from. */
static unsigned long table_origin(const struct runtime *rt __maybe_unused)
{
#ifdef TABLE_HAS_ADDRESSES
	return 0;
#else
	return (unsigned long)rt->state;
#endif
}

static struct lane *lane_at(const struct runtime *rt, unsigned long offset)
{
	return (struct lane *)(table_origin(rt) + offset);
}

static inline struct lane *table_find(const struct runtime *rt, unsigned long thread_pointer)
{
	unsigned long offset;

	for (u32 i = bucket_of(thread_pointer); (offset = READ_ONCE(rt->table[i])); i++) {
		struct lane *lane = lane_at(rt, offset);

		if (READ_ONCE(lane->key) == thread_pointer &&
		    *(const u32 *)(thread_pointer + lane->tid_offset) == READ_ONCE(lane->tid))
			return lane;
	}
	return NULL;
}

static bool may_list(const struct runtime *rt)
{
	return !(READ_ONCE(rt->gate->flags) & (GATE_SURVIVES_FORK | GATE_HAS_TWINS)) &&
	       !READ_ONCE(rt->state->has_twins);
}

/* An entry whose lane has since moved to another bucket is free. */
static void table_add(const struct runtime *rt, struct lane *lane)
{
	unsigned long own = (unsigned long)lane - table_origin(rt);
	u32 end = (1 << BUCKET_BITS) + rt->nr_lanes;

	for (u32 i = bucket_of(lane->key); i < end; i++) {
		unsigned long offset = READ_ONCE(rt->table[i]);

		if (offset && offset != own && READ_ONCE(lane_at(rt, offset)->bucket) == i)
			continue;
		WRITE_ONCE(lane->bucket, i);
		if (!machine_cas(&rt->table[i], offset, own))
			continue;
		/*
		 * The trampolines take a lane in the table to be of the current
		 * recording. The tracer changes the session and then clears the table,
		 * so either it clears this entry or we see the change.
		 */
		if (READ_ONCE(rt->gate->session) != lane->session || !may_list(rt))
			machine_cas(&rt->table[i], own, 0);
		return;
	}
}

static struct lane *owned_lane(const struct runtime *rt, u32 tid, u32 level)
{
	for_each_lane(lane, rt->state) {
		if (READ_ONCE(lane->tid) == tid && lane->level == level)
			return lane;
	}
	return NULL;
}

static bool is_dead(const struct runtime *rt, u32 tid)
{
	return machine_syscall(__NR_tgkill, READ_ONCE(rt->gate->pid), tid, 0) == -ESRCH &&
	       (!(READ_ONCE(rt->gate->flags) & GATE_FOLLOWS) ||
		machine_syscall(__NR_tgkill, tid, tid, 0) == -ESRCH);
}

static struct lane *take_dead_lane(const struct runtime *rt, u32 tid)
{
	struct runtime_state *state = rt->state;
	u32 used = READ_ONCE(state->lanes_used);

	/* Pairs with the exchanges in take_fresh_lane(). */
	machine_barrier();
	for (u32 i = 0; i < min(used, (u32)VICTIMS_PER_TRY); i++) {
		u32 victim = READ_ONCE(state->next_victim);
		struct lane *lane = READ_ONCE(state->lanes[victim < used ? victim : 0]);
		u32 owner = READ_ONCE(lane->tid);

		WRITE_ONCE(state->next_victim, lane->index + 1);
		if (owner && is_dead(rt, owner) && machine_cas(&lane->tid, owner, tid))
			return lane;
	}
	return NULL;
}

/* A lane is listed before it is counted, and any thread may do the counting. */
static struct lane *take_fresh_lane(const struct runtime *rt, u32 tid)
{
	struct runtime_state *state = rt->state;
	u32 used = READ_ONCE(state->lanes_used);
	struct lane *lane = used < rt->nr_lanes ? map_lane(rt, used) : NULL;

	if (!lane)
		return NULL;
	lane->key = NO_KEY;
	lane->tid = tid;
	for (; used < rt->nr_lanes; used++) {
		bool listed;

		lane->index = used;
		listed = machine_cas((unsigned long *)&state->lanes[used], 0, (unsigned long)lane);
		machine_cas(&state->lanes_used, used, used + 1);
		if (listed)
			return lane;
	}
	machine_syscall(__NR_munmap, (long)lane, sizeof(*lane), 0);
	return NULL;
}

static struct lane *take_lane(const struct runtime *rt, u32 tid, u32 level)
{
	struct lane *lane = take_dead_lane(rt, tid) ?: take_fresh_lane(rt, tid);

	if (!lane)
		return NULL;
	WRITE_ONCE(lane->key, NO_KEY);
	if (lane->busy && lane->session == READ_ONCE(rt->gate->session))
		ring_roll_back(lane);
	lane->busy = 0;
	lane->thread_pointer = NO_KEY;
	lane->level = level;
	lane->wary = 0;
	lane->suspended_sp = 0;
	lane->announced = false;
	frames_free(lane);
	frames_reset(lane);
	/* Sends the trampolines to the C code, which announces the new owner. */
	lane->head_limit = 0;
	return lane;
}

/* With an offset, x86-64's trampolines read through the thread pointer. A twin's may point nowhere. */
static void publish_tid_offset(const struct runtime *rt, long offset)
{
	if (may_list(rt))
		WRITE_ONCE(rt->state->tid_offset, offset);
	machine_barrier();
	if (!may_list(rt))
		WRITE_ONCE(rt->state->tid_offset, 0);
}

/* Lets the trampolines find @lane, if they have a way to tell its owner from a successor. */
static void set_key(const struct runtime *rt, struct lane *lane, unsigned long thread_pointer)
{
	struct runtime_state *state = rt->state;
	long offset = find_tid_offset(thread_pointer, lane->tid, READ_ONCE(state->tid_offset));

	WRITE_ONCE(lane->key, NO_KEY);
	lane->wary = 0;
	if (!offset)
		return;

	/* Whoever had this thread pointer before is dead, and exits do not check the ID. */
	for_each_lane(other, state) {
		if (READ_ONCE(other->key) == thread_pointer)
			machine_cas(&other->key, thread_pointer, NO_KEY);
	}
	publish_tid_offset(rt, offset);
	lane->tid_offset = offset;
	signal_fence();
	WRITE_ONCE(lane->key, thread_pointer);
}

static void count_as_lost(const struct runtime *rt, enum occasion occasion)
{
	if (occasion == AT_ENTRY)
		atomic_increment(&rt->area->lost_calls);
}

/* Signals are blocked, so that a handler cannot take a second lane for the same level. */
static struct lane *adopt_lane(const struct runtime *rt, u32 tid, u32 level, enum occasion occasion)
{
	bool in_child = is_child(rt);
	struct lane *lane;
	u64 blocked;

	if (in_child && !(READ_ONCE(rt->gate->flags) & GATE_FOLLOWS))
		return NULL;

	reserve_stack();
	block_signals(&blocked);
	lane = owned_lane(rt, tid, level) ?: take_lane(rt, tid, level);
	if (lane && !level) {
		lane->thread_pointer = machine_thread_pointer();
		/* A child has its parent's thread pointer, which must not lead here. */
		if (!in_child)
			set_key(rt, lane, lane->thread_pointer);
	}
	restore_signals(&blocked);

	if (!lane)
		count_as_lost(rt, occasion);
	return lane;
}

static bool needs_lane(enum occasion occasion)
{
	return occasion == AT_ENTRY || occasion == AT_WATCH;
}

/* Asks the kernel which thread this is. */
static struct lane *unlisted_lane(const struct runtime *rt, enum occasion occasion)
{
	long tid = machine_syscall(__NR_gettid, 0, 0, 0);
	struct lane *lane;

	if (tid <= 0) {
		count_as_lost(rt, occasion);
		return NULL;
	}
	lane = owned_lane(rt, tid, 0);
	if (needs_lane(occasion) && (!lane || lane->thread_pointer != machine_thread_pointer()))
		return adopt_lane(rt, tid, 0, occasion);
	return lane;
}

static struct lane *first_lane(const struct runtime *rt, enum occasion occasion)
{
	return table_find(rt, machine_thread_pointer()) ?: unlisted_lane(rt, occasion);
}

static struct lane *next_lane(const struct runtime *rt, struct lane *lane, enum occasion occasion)
{
	struct lane *nested = lane->nested;

	if (nested && READ_ONCE(nested->tid) == lane->tid && nested->level == lane->level + 1)
		return nested;
	lane->nested = needs_lane(occasion) ? adopt_lane(rt, lane->tid, lane->level + 1, occasion) :
					      NULL;
	return lane->nested;
}

/*
 * Whether a signal handler has jumped out of the hook that holds @lane. Being above that
 * hook proves nothing by itself: the handler may be on another stack, and come back. In
 * doubt the lane stays busy, which costs only speed and nesting.
 */
static bool hook_abandoned(const struct lane *lane, unsigned long busy, unsigned long sp,
			   enum occasion occasion)
{
	struct signal_stack stack;

	if (sp < busy)
		return false;
	if (sp - busy >= SAME_STACK && (occasion != AT_LANDING || lane->suspended))
		return false;
	return !(on_signal_stack(&stack) && busy < stack.base);
}

/* The recording that is on in this process, or 0. */
static u32 current_session(const struct runtime *rt)
{
	u32 session = READ_ONCE(rt->gate->session);

	/* Pairs with the tracer's barrier before it writes the session. */
	machine_barrier();
	if (session && (READ_ONCE(rt->gate->flags) & GATE_SURVIVES_FORK) && is_child(rt))
		return 0;
	return READ_ONCE(rt->state->early_filters) == READ_ONCE(rt->gate->early_filters) ? session : 0;
}

static void update_listing(const struct runtime *rt, struct lane *lane)
{
	if (lane->wary && !--lane->wary)
		WRITE_ONCE(lane->key, lane->trusted_key);
	if (lane->key != NO_KEY && may_list(rt))
		table_add(rt, lane);
}

/*
 * A trampoline tests and marks its lane in two steps. If its coroutine was left between them, it
 * takes the lane from any hook that has been suspended since, and gives it up to come here. That
 * hook, had it ended by itself, would have written its event or been followed on its own stack.
 */
static void check_for_theft(const struct runtime *rt, struct lane *lane, unsigned long sp)
{
	if (lane->head == lane->suspended_head &&
	    sp - lane->suspended_sp + SAME_STACK > 2 * SAME_STACK)
		WRITE_ONCE(alerts_of(rt->area)->lane_stolen, ALERT_RAISED);
}

static struct lane *acquire(const struct runtime *rt, unsigned long sp, enum occasion occasion)
{
	u32 session = current_session(rt);
	struct lane *listed, *lane;
	unsigned long was_busy;
	u32 outer_depth = 0;

	if (!session) {
		shelter_suspended_hooks(rt);
		return NULL;
	}

	listed = table_find(rt, machine_thread_pointer());
	lane = listed ?: unlisted_lane(rt, occasion);
	/* A handler may come between the test and the store, and not return until much later. */
	while (lane) {
		was_busy = READ_ONCE(lane->busy);
		if (was_busy && !hook_abandoned(lane, was_busy, sp, occasion)) {
			outer_depth = lane_depth(lane);
			lane = next_lane(rt, lane, occasion);
		} else if (lane->session != session && !needs_lane(occasion)) {
			return NULL;
		} else if (machine_cas(&lane->busy, was_busy, sp)) {
			break;
		}
	}
	if (!lane)
		return NULL;

	lane->suspended = false;
	lane->defers_signals = false;
	lane->outer_depth = outer_depth;
	/* Until now, a signal handler could have begun the next recording in this lane. */
	if (session != READ_ONCE(rt->gate->whole_session)) {
		lane->busy = was_busy;
		return NULL;
	}
	if (lane->session != session) {
		if (!ring_begin(rt, lane, session)) {
			if (session == READ_ONCE(rt->gate->session))
				count_as_lost(rt, occasion);
			lane->busy = 0;
			return NULL;
		}
	} else if (was_busy) {
		ring_roll_back(lane);
		/* The hook may have used up the room for the next event, and made no more. */
		if (lane->announced)
			ring_make_room(rt, lane);
	} else if (lane->suspended_sp) {
		check_for_theft(rt, lane, sp);
	}
	lane->suspended_sp = 0;
	if (!lane->announced && !clock_choose(rt, lane)) {
		/* Its limits are not set, so no trampoline may find it. */
		WRITE_ONCE(lane->key, NO_KEY);
		lane->wary = 0;
		if (session == READ_ONCE(rt->gate->session))
			count_as_lost(rt, occasion);
		lane->busy = 0;
		return NULL;
	}
	if (!listed)
		update_listing(rt, lane);
	return lane;
}

static __attribute__((__noinline__)) struct lane *
acquire_without_signals(const struct runtime *rt, unsigned long sp, enum occasion occasion)
{
	struct lane *lane;
	u64 blocked;

	reserve_hook_stack();
	block_signals(&blocked);
	lane = acquire(rt, sp, occasion);
	if (!lane) {
		restore_signals(&blocked);
		return NULL;
	}
	lane->signal_mask = blocked;
	lane->defers_signals = true;
	return lane;
}

/* Nothing relies on the limit of such a lane, until lane_release() has set it again. */
static __attribute__((__noinline__)) struct lane *
acquire_in_any_case(const struct runtime *rt, unsigned long sp, enum occasion occasion)
{
	bool defers = (READ_ONCE(rt->gate->flags) & GATE_DEFERS_SIGNALS) && current_session(rt);
	struct lane *lane = defers ? acquire_without_signals(rt, sp, occasion) :
				     acquire(rt, sp, occasion);

	if (!lane)
		return NULL;
	lane->head_limit = 0;
	/* An entry may be left out as well, and so may the exit sleds of such calls. */
	if (lane->left_out && occasion != AT_ENTRY && !lane->overflow)
		left_out_report(rt, lane);
	return lane;
}

/*
 * Returns this thread's lane, marked busy, or NULL if the event is not to be recorded. Usually that
 * is listed and idle, and has written in this recording. Then it needs no barrier and no repair.
 */
struct lane *lane_acquire(const struct runtime *rt, unsigned long sp, enum occasion occasion)
{
	const struct gate *gate = rt->gate;
	struct lane *lane = READ_ONCE(gate->session) && READ_ONCE(rt->state->tid_offset) &&
			    !(READ_ONCE(gate->flags) & (GATE_DEFERS_SIGNALS | GATE_SURVIVES_FORK)) ?
			    table_find(rt, machine_known_thread_pointer()) : NULL;

	if (unlikely(!lane || !machine_local_cas(&lane->busy, 0, sp)))
		return acquire_in_any_case(rt, sp, occasion);
	if (unlikely(lane->session != READ_ONCE(gate->session) || !lane->announced ||
		     READ_ONCE(rt->state->early_filters) != READ_ONCE(gate->early_filters) ||
		     lane->suspended_sp || (lane->left_out && occasion != AT_ENTRY))) {
		WRITE_ONCE(lane->busy, 0);
		return acquire_in_any_case(rt, sp, occasion);
	}
	lane->suspended = false;
	lane->defers_signals = false;
	lane->outer_depth = 0;
	return lane;
}

/* The hooks' costs were measured before the process made them ask the kernel. */
static void charge_for_asking(const struct runtime *rt, struct lane *lane)
{
	u64 overhead = overhead_from_price(READ_ONCE(rt->gate->asking_price));

	if (lane->left_out)
		lane->left_out += overhead;
	else if (overhead && lane->top != lane->frames)
		ring_put_overhead(rt, lane, overhead);
}

void lane_release(const struct runtime *rt, struct lane *lane)
{
	bool defers_signals = lane->defers_signals;

	if (defers_signals)
		charge_for_asking(rt, lane);
	ring_set_limit(rt, lane);
	lane_set_depth_limits(rt, lane, selection_of(rt));
	lane_make_idle(lane);
	if (defers_signals)
		restore_signals(&lane->signal_mask);
}

/*
 * Sends the thread's next @events to the C code. The limit stops a trampoline that had
 * found the lane when the signal handler that is running now interrupted it.
 */
static void be_wary(struct lane *lane, u32 events)
{
	u64 blocked;

	block_signals(&blocked);
	if (!lane->wary)
		lane->trusted_key = lane->key;
	lane->wary = max(lane->wary, events);
	WRITE_ONCE(lane->key, NO_KEY);
	lane->head_limit = 0;
	restore_signals(&blocked);
}

/* This thread's, unless a hook is using it. It is not marked busy. */
struct lane *lane_with_open_calls(const struct runtime *rt)
{
	struct lane *lane = current_session(rt) ? first_lane(rt, AT_EXIT) : NULL;

	return lane && !lane->busy && lane->top != lane->frames ? lane : NULL;
}

/* A child of vfork() has its parent's thread pointer and memory: only the kernel can tell them apart. */
void lanes_expect_child(const struct runtime *rt)
{
	struct lane *lane = current_session(rt) ? first_lane(rt, AT_WATCH) : NULL;

	if (lane)
		be_wary(lane, WARY_EVENTS);
}

/* Call this once the reason has been stored that keeps table_add() from undoing it. */
void lanes_unlist(const struct runtime *rt)
{
	machine_barrier();
	for (unsigned long i = 0; i < (1 << BUCKET_BITS) + rt->nr_lanes; i++) {
		if (READ_ONCE(rt->table[i]))
			WRITE_ONCE(rt->table[i], 0);
	}
}

void lanes_expect_twin(const struct runtime *rt)
{
	WRITE_ONCE(rt->state->has_twins, true);
	lanes_unlist(rt);
	publish_tid_offset(rt, 0);
	lanes_expect_child(rt);
}

/*
 * If this is a signal handler, it may now leave the hooks that it interrupted, and come
 * back. The trampolines count on handlers to end in order, so they are not used for long.
 */
void lanes_suspend(const struct runtime *rt)
{
	struct lane *first = current_session(rt) ? first_lane(rt, AT_EXIT) : NULL;

	if (first && first->busy) {
		be_wary(first, PREEMPTED_EVENTS);
		first->suspended_head = first->head;
		first->suspended_sp = first->busy;
	}
	for (struct lane *lane = first; lane && lane->busy; lane = next_lane(rt, lane, AT_EXIT)) {
		lane->suspended = true;
		WRITE_ONCE(rt->state->has_suspended, true);
	}
}
