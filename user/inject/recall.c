// SPDX-License-Identifier: GPL-2.0
/*
 * A pad and its return address are interchangeable wherever they are stored, so this need not
 * know whether a call is still open. It only has to be sure that a word is a pad and no other
 * number, and to replace it while all threads are held. What is out of reach here is left to
 * runtime/recall.c.
 *
 * It takes more to be sure that a call has no pad left. Where a call leaves its return address in
 * a register, the word on the stack may be a copy that the function has already reloaded. That is
 * ruled out for a call that has made another, and for a thread that sleeps in a system call or that
 * we have stopped.
 */
#include <stdlib.h>
#include <unistd.h>

#include "arch/native.h"
#include "inject/edits.h"
#include "inject/lanes.h"
#include "inject/recall.h"
#include "plan/signing.h"
#include "plan/unwind/route.h"
#include "ptrace/hold.h"
#include "ptrace/memory.h"
#include "ptrace/seccomp.h"
#include "util/log.h"
#include "util/map.h"

/* A thread may return between our look at its stack and the change. */
#define MAX_ATTEMPTS		4
/* For a running thread to return from a call, or to fall asleep. */
#define MAX_PAUSES		100
/* Fewer while the process waits for us. */
#define MAX_PAUSES_IN_WAIT	5
/* After the last few, the thread is stopped. It may be in a hook just then. */
#define MAX_HOLDS		3
#define PAUSE_US		2000

/**
 * struct recall - one request
 * @backend: makes the changes
 * @process: its process
 * @runtime: whose pads are sought
 * @wanted: the traits of those pads
 * @takes_doubtful: also if it could then never be told that a call has none left
 * @had_link: the innermost call's pad has just been taken out of the link register
 * @mem_fd: for writing
 * @lanes: reads them
 * @runners: by its lane, each thread that runs and may have a pad with a risk left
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
	bool had_link;
	int mem_fd;
	struct lane_reader lanes;
	struct map runners;
	struct edits slots;
	struct edits marks;
	bool is_owed;
	bool is_running;
	struct runtime_state state;
};

/* What @word stands for, or 0 if it is no pad. */
static unsigned long destination_of(const struct recall *recall, unsigned long word)
{
	const struct runtime *runtime = recall->runtime;
	unsigned long index = (word - runtime->pads) / native.stubs->pad_size;

	if (index >= runtime->nr_pads - NR_LANDINGS ||
	    (word - runtime->pads) % native.stubs->pad_size != native.unwind->pad_return)
		return 0;
	return read_word(recall->process, (unsigned long)&runtime->returns[index]);
}

static bool recall_word(struct recall *recall, u64 address, unsigned long word)
{
	unsigned long destination = destination_of(recall, word);

	if (destination)
		edits__add_word(&recall->slots, address, word, destination);
	return destination;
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
	bool is_still = inner || owner->sp, had_link = recall->had_link && !inner;

	if (is_asleep_there && sp < owner->sp)
		return true;
	if (recall->state.signs_returns)
		return false;
	if (native.return_pops)
		return recall_call(recall, sp, 0) || is_still;
	if (is_asleep_there && sp - owner->sp < sp - inner)
		inner = owner->sp;
	return (is_still || recall->takes_doubtful) &&
	       (recall_call(recall, sp, inner) || had_link) && is_still;
}

/* False if a pad with a risk may be left. Tail calls have one pad between them. */
static bool recall_frames(struct recall *recall, const struct lane_owner *owner,
			  const struct lane_copy *copy)
{
	bool is_settled = false, is_whole = true;
	unsigned long sp = 0, inner = 0;

	for (size_t i = copy->count; i--;) {
		const struct frame *frame = &copy->frames[i];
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
		if (!owner->tid || !(traits & recall->state.risks)) {
			is_settled |= !recall->state.signs_returns &&
				      recall_call(recall, sp, inner);
			continue;
		}
		is_settled = is_settled || settle_call(recall, owner, sp, inner);
		if (is_settled)
			edits__add_word(&recall->marks, (unsigned long)&copy->lane.frames[i + 1].call,
					frame->call, frame->call | CALL_RECALLED);
		is_whole &= is_settled;
	}
	recall->is_owed |= !is_whole;
	return is_whole;
}

/* Its owner is looked up only if some pad has a risk. */
static void recall_lane(struct recall *recall, u64 address)
{
	struct lane_owner owner = {};
	struct lane_copy copy;

	if (!lane_reader__copy(&recall->lanes, address, &copy))
		return;
	if (recall->state.risks && (copy.count || copy.lane.busy))
		owner = lane_reader__owner(&recall->lanes, &copy.lane);
	/* Its hook may yet divert a return. */
	recall->is_owed |= owner.tid && copy.lane.busy;
	recall->is_running |= owner.tid && copy.lane.busy;
	if (!recall_frames(recall, &owner, &copy) && !owner.sp) {
		recall->is_running = true;
		map__get(&recall->runners, address)->number = owner.tid;
	}
	free(copy.frames);
}

/* A trampoline may have found its lane already, but opens no frame past the lane's limit. */
static int try_recalling(struct recall *recall)
{
	unsigned long limit = 0;
	int err = process__read(recall->process, (unsigned long)recall->runtime->state,
				&recall->state, sizeof(recall->state));

	recall->is_owed = false;
	recall->is_running = false;
	map__clear(&recall->runners);
	for (u32 i = 0; !err && i < lane_reader__count(&recall->lanes, &recall->state); i++) {
		u64 lane = lane_reader__address(&recall->lanes, i);

		if (lane &&
		    !memory__write(recall->mem_fd, lane + LANE_TOP_LIMIT, &limit, sizeof(limit)))
			recall_lane(recall, lane);
	}
	err = err ?: edits__write(&recall->slots, recall->backend);
	/* A frame that has changed meanwhile is of a call that has ended. */
	if (!err)
		edits__write(&recall->marks, recall->backend);
	edits__clear(&recall->marks);
	return err;
}

struct runner {
	struct recall *recall;
	u64 lane;
};

/* Our own code is in no file, and may use the link register to find its pad. */
static bool is_in_file(const struct process *process, u64 pc)
{
	const struct mapping *mapping = process__mapping_at(process, pc);

	return mapping && mapping->path[0];
}

/* Where returns are signed, only a pad that jumps is sure to differ from its signed self. */
static int recall_held(struct hold *hold, void *argument)
{
	const struct runner *runner = argument;
	struct recall *recall = runner->recall;
	struct tracee *thread = hold__any(hold);
	struct lane_copy copy;
	unsigned long destination;
	struct regs regs;
	int err = tracee__get_regs(thread, &regs);

	if (err || thread->restart || thread->rewound || thread->resumed_at ||
	    !is_in_file(recall->process, regs.words[remote.pc]) ||
	    !lane_reader__copy(&recall->lanes, runner->lane, &copy))
		return err;
	destination = copy.count && (traits_of(recall, &copy.frames[copy.count - 1]) & PAD_JUMPS) ?
		      destination_of(recall, regs.words[remote.link]) : 0;
	if (destination) {
		regs.words[remote.link] = destination;
		err = tracee__set_regs(thread, &regs);
	}
	recall->had_link = destination && !err;
	recall_frames(recall, &(struct lane_owner){ thread->tid, regs.words[remote.sp] }, &copy);
	recall->had_link = false;
	if (!memory__patch(recall->mem_fd, recall->slots.patches, recall->slots.count, false))
		memory__patch(recall->mem_fd, recall->marks.patches, recall->marks.count, false);
	edits__clear(&recall->slots);
	edits__clear(&recall->marks);
	free(copy.frames);
	return err;
}

/*
 * A function that makes no call may keep its pad in the link register for as long as it runs. With
 * the module, nobody has checked that a seccomp filter allows what a stop may lead to.
 */
static void hold_runners(struct recall *recall)
{
	bool is_checked = recall->backend->ops->callers & CALLS_PTRACE;

	map__for_each(&recall->runners, entry) {
		pid_t tid = (pid_t)entry->number;

		if (remote.link && (is_checked || !seccomp__thread_extent(tid)))
			hold__run_on(recall->process, tid, recall_held,
				     &(struct runner){ recall, entry->key });
	}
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
	recall.lanes = (struct lane_reader){ recall.process, .runtime = runtime };
	log_hold_back(&messages);
	for (;;) {
		recall.takes_doubtful = takes_doubtful && !pauses;
		err = try_recalling(&recall);
		if (err == -ESTALE && ++attempts < MAX_ATTEMPTS + pauses)
			continue;
		if (err || !recall.is_running || !pauses--)
			break;
		usleep(PAUSE_US);
		if (pauses < MAX_HOLDS)
			hold_runners(&recall);
	}
	log_let_go(&messages, false);
	lane_reader__free(&recall.lanes);
	map__clear(&recall.runners);
	close(recall.mem_fd);
	return !err && !recall.is_owed && !(recall.state.risks && recall.state.has_strays);
}

/* Any file will do, since a traced function may jump to one that then signs the pad. */
void note_signed_returns(const struct process *process, const struct runtime *runtime, size_t first)
{
	bool signs = process__signs_returns(process, first);

	if (signs)
		memory__write_once(process, (unsigned long)&runtime->state->signs_returns, &signs,
				   sizeof(signs));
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

void recall_jumping_returns(struct backend *backend)
{
	run_recall(backend, &backend->runtime, PAD_JUMPS, MAX_PAUSES_IN_WAIT, false);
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
