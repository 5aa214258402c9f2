// SPDX-License-Identifier: GPL-2.0
/*
 * A pad and its return address are interchangeable wherever they are stored, so this need not
 * know whether a call is still open. It only has to be sure that a word is a pad and no other
 * number, and to replace it while all threads are held. What is out of reach here is left to
 * runtime/recall.c.
 *
 * It takes more to be sure that a call has no pad left. Where a call leaves its return address in
 * a register, the word on the stack may be a copy that the function has already reloaded. That is
 * ruled out for a call that has made another, and for a thread that sleeps in a system call.
 */
#include <unistd.h>

#include "arch/native.h"
#include "inject/edits.h"
#include "inject/recall.h"
#include "plan/signing.h"
#include "plan/unwind/route.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "ptrace/tracee.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/map.h"

/* A thread may return between our look at its stack and the change. */
#define MAX_ATTEMPTS		4
/* For a running thread to return from a call, or to fall asleep. */
#define MAX_PAUSES		100
#define PAUSE_US		2000

/**
 * struct recall - one request
 * @backend: makes the changes
 * @process: its process
 * @runtime: whose pads are sought
 * @wanted: the traits of those pads
 * @takes_doubtful: also if it could then never be told that a call has none left
 * @is_child: the process is a child of fork(), in which no hook has run
 * @mem_fd: for writing
 * @threads: the ID of each, by the one that the process knows it by
 * @slots: the pads that an attempt has found
 * @marks: CALL_RECALLED, for the calls with a risk that have no other
 * @is_owed: a pad with a risk may be left
 * @is_running: so may a thread that has one
 * @state: the runtime's
 */
struct recall {
	struct backend *backend;
	struct process *process;
	const struct runtime *runtime;
	u8 wanted;
	bool takes_doubtful;
	bool is_child;
	int mem_fd;
	struct map threads;
	struct edits slots;
	struct edits marks;
	bool is_owed;
	bool is_running;
	struct runtime_state state;
};

/* That of a lane. It is looked up only if some pad has a risk. */
struct lane_owner {
	bool is_alive;
	unsigned long sp;	/* if it sleeps in a system call; else 0 */
};

static bool recall_word(struct recall *recall, u64 address, unsigned long word)
{
	const struct runtime *runtime = recall->runtime;
	unsigned long index = (word - runtime->pads) / native.stubs->pad_size, destination;

	if (index >= runtime->nr_pads - NR_LANDINGS)
		return false;
	destination = read_word(recall->process, (unsigned long)&runtime->returns[index]);
	if (!destination || (word - runtime->pads) % native.stubs->pad_size != native.unwind->pad_return)
		return false;
	edits__add_word(&recall->slots, address, word, destination);
	return true;
}

/*
 * The call began at @sp, and the next at @inner. True if it has a pad there, or no stack any
 * more.
 */
static bool recall_call(struct recall *recall, unsigned long sp, unsigned long inner)
{
	unsigned long words[LINK_REACH / sizeof(long)], size = sizeof(long);
	const struct mapping *stack = process__mapping_at(recall->process, sp - 1);
	bool is_wide = sizeof(long) == sizeof(u64), found = false;

	sp += native.return_pops;
	if (stack && !native.return_pops)
		size = min(min((u64)LINK_REACH, sp - stack->start), (u64)(sp - inner));
	if (!stack || stack->shared || process__read(recall->process, sp - size, words, size))
		return !stack;
	for (size_t i = size / sizeof(long); i-- && (is_wide || !found);) {
		unsigned long address = sp - size + i * sizeof(long);

		if (words[i] == WALK_MARK(address))
			break;
		found |= recall_word(recall, address, words[i]);
	}
	return found;
}

static void list_threads(struct recall *recall)
{
	size_t count;
	pid_t *tids = procfs_threads(recall->process->pid, &count);

	for (size_t i = 0; i < count; i++)
		map__get(&recall->threads,
			 procfs_status(tids[i], "NSpid", tids[i]))->number = tids[i];
	free(tids);
}

/* A child's lanes name its parent's threads, but the thread block has the new ID. */
static struct lane_owner find_owner(struct recall *recall, const struct lane *lane)
{
	const struct map_entry *thread;
	struct blocked_call blocked;
	u32 tid = lane->tid;

	if (recall->is_child && lane->tid_offset && lane->thread_pointer != NO_KEY)
		process__read(recall->process, lane->thread_pointer + lane->tid_offset, &tid,
			      sizeof(tid));
	if (!recall->threads.count)
		list_threads(recall);
	thread = map__find(&recall->threads, tid);
	if (!thread)
		return (struct lane_owner){};
	blocked_call__read(&blocked, (pid_t)thread->number);
	return (struct lane_owner){ true, blocked.sp };
}

static u8 traits_of(const struct recall *recall, const struct frame *frame)
{
	u8 traits = 0;

	if (recall->state.risks || !(recall->wanted & PAD_ANY))
		process__read(recall->process,
			      (unsigned long)pad_traits(recall->runtime, frame->call),
			      &traits, sizeof(traits));
	return traits | PAD_ANY;
}

/* The same as recall_call(), but true only if the call is sure to have no pad left. */
static bool settle_call(struct recall *recall, const struct lane_owner *owner, unsigned long sp,
			unsigned long inner)
{
	const struct mapping *stack = process__mapping_at(recall->process, sp - 1);
	bool is_asleep_there = owner->sp &&
			       stack == process__mapping_at(recall->process, owner->sp);
	bool is_still = inner || owner->sp;

	if (is_asleep_there && sp < owner->sp)
		return true;
	if (recall->state.signs_returns)
		return false;
	if (native.return_pops)
		return recall_call(recall, sp, 0) || is_still;
	if (is_asleep_there && sp - owner->sp < sp - inner)
		inner = owner->sp;
	return (is_still || recall->takes_doubtful) && recall_call(recall, sp, inner) && is_still;
}

/* Tail calls have one pad between them. @address is that of @frames. */
static void recall_frames(struct recall *recall, const struct lane_owner *owner,
			  const struct frame *frames, size_t count, u64 address)
{
	unsigned long sp = 0, inner = 0;
	bool is_settled = false;

	for (const struct frame *frame = frames + count; frame-- > frames;) {
		u8 traits;

		if (frame->sp == ~0UL || (frame->call & CALL_PAIRED))
			continue;
		if (frame->sp != sp) {
			inner = sp;
			sp = frame->sp;
			is_settled = frame->call & CALL_RECALLED;
		}
		traits = traits_of(recall, frame);
		if (!(traits & recall->wanted) || (frame->call & CALL_RECALLED))
			continue;
		if (!owner->is_alive || !(traits & recall->state.risks)) {
			is_settled |= !recall->state.signs_returns &&
				      recall_call(recall, sp, inner);
			continue;
		}
		is_settled = is_settled || settle_call(recall, owner, sp, inner);
		if (is_settled)
			edits__add_word(&recall->marks, address + (frame - frames) * sizeof(*frame),
					frame->call, frame->call | CALL_RECALLED);
		recall->is_owed |= !is_settled;
		recall->is_running |= !is_settled && !owner->sp;
	}
}

static void recall_lane(struct recall *recall, u64 address)
{
	struct lane_owner owner = {};
	struct frame *frames;
	struct lane lane;
	size_t count;

	if (process__read(recall->process, address, &lane, offsetof(struct lane, first_frames)))
		return;
	count = lane.top - lane.frames;
	count = count < MAX_FRAMES ? count - min((size_t)lane.nr_returned, count) : 0;
	if (recall->state.risks && (count || lane.busy))
		owner = find_owner(recall, &lane);
	/* Its hook may yet divert a return. */
	recall->is_owed |= owner.is_alive && lane.busy;
	recall->is_running |= owner.is_alive && lane.busy;
	if (!count)
		return;
	frames = zalloc(count, sizeof(*frames));
	if (!process__read(recall->process, (unsigned long)(lane.frames + 1), frames,
			   count * sizeof(*frames)))
		recall_frames(recall, &owner, frames, count, (unsigned long)(lane.frames + 1));
	free(frames);
}

/* A trampoline may have found its lane already, but opens no frame past the lane's limit. */
static int try_recalling(struct recall *recall)
{
	const struct runtime *runtime = recall->runtime;
	unsigned long limit = 0;
	int err = process__read(recall->process, (unsigned long)runtime->state, &recall->state,
				sizeof(recall->state));

	recall->is_owed = false;
	recall->is_running = false;
	for (u32 i = 0; !err && i < min((unsigned long)recall->state.lanes_used, runtime->nr_lanes);
	     i++) {
		u64 lane = read_word(recall->process, (unsigned long)&runtime->state->lanes[i]);

		if (lane &&
		    !memory__write(recall->mem_fd, lane + LANE_TOP_LIMIT, &limit, sizeof(limit)))
			recall_lane(recall, lane);
	}
	err = err ?: edits__write(&recall->slots, recall->backend);
	/* A frame that has changed meanwhile is of a call that has ended. */
	if (!err)
		edits__write(&recall->marks, recall->backend);
	free(recall->marks.patches);
	recall->marks = (struct edits){};
	return err;
}

/* False if a pad with a risk may be left. */
static bool run_recall(struct backend *backend, const struct runtime *runtime, u8 wanted,
		       unsigned int pauses, bool takes_doubtful)
{
	struct recall recall = { backend, backend->process, runtime, .wanted = wanted };
	struct held_messages messages;
	unsigned int attempts = 0;
	int err;

	recall.mem_fd = process__refresh(recall.process) ? memory__open(recall.process) : -1;
	if (recall.mem_fd < 0)
		return true;
	recall.is_child = !read_word(recall.process, (unsigned long)runtime->rings_mapped);
	log_hold_back(&messages);
	for (;;) {
		recall.takes_doubtful = takes_doubtful && !pauses;
		err = try_recalling(&recall);
		if (err == -ESTALE && ++attempts < MAX_ATTEMPTS + pauses)
			continue;
		if (err || !recall.is_running || !pauses--)
			break;
		usleep(PAUSE_US);
	}
	log_let_go(&messages, false);
	map__clear(&recall.threads);
	close(recall.mem_fd);
	return !err && !recall.is_owed && !(recall.state.risks && recall.state.has_strays);
}

/* Any file will do, since a traced function may jump to one that then signs the pad. */
void note_signed_returns(const struct process *process, const struct runtime *runtime, size_t first)
{
	bool signs = false;
	int fd;

	for (size_t i = first; i < process->nr_objects && !signs; i++)
		signs = image__signs_returns(process->objects[i].image);
	fd = signs ? memory__open(process) : -1;
	if (fd < 0)
		return;
	memory__write(fd, (unsigned long)&runtime->state->signs_returns, &signs, sizeof(signs));
	close(fd);
}

void recall_returns(struct backend *backend)
{
	if (backend->area)
		run_recall(backend, &backend->runtime, PAD_ANY, 0, false);
}

bool recall_risky_returns(struct backend *backend, const struct runtime *runtime)
{
	return run_recall(backend, runtime, PAD_RISKS, MAX_PAUSES, false);
}

/* The C code hands out no sealed pad, and the recall keeps the trampolines from it. */
void stop_diverting_returns(struct backend *backend)
{
	int fd = memory__open(backend->process);
	bool sealed = true;

	if (fd < 0)
		return;
	memory__write(fd, (unsigned long)&backend->runtime.state->pads_sealed, &sealed, sizeof(sealed));
	close(fd);
	/* A thread that sets its limit again after we have cleared it must see the seal. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	run_recall(backend, &backend->runtime, PAD_ANY, MAX_PAUSES, true);
}
