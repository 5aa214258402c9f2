// SPDX-License-Identifier: GPL-2.0
/*
 * A pad and its return address are interchangeable wherever they are stored, so this need not
 * know whether a call is still open. It only has to be sure that a word is a pad and no other
 * number, and to replace it while all threads are held. What is out of reach here is left to
 * runtime/recall.c.
 */
#include <unistd.h>

#include "arch/native.h"
#include "elf/file.h"
#include "inject/edits.h"
#include "inject/recall.h"
#include "plan/unwind/route.h"
#include "ptrace/memory.h"
#include "util/alloc.h"
#include "util/log.h"

/* A thread may return between our look at its stack and the change. */
#define MAX_ATTEMPTS		4

struct recall {
	const struct process *process;
	const struct runtime *runtime;
	struct edits edits;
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
	edits__add_word(&recall->edits, address, word, destination);
	return true;
}

/* The call began at @sp, and the next at @inner. */
static void recall_call(struct recall *recall, unsigned long sp, unsigned long inner)
{
	unsigned long words[LINK_REACH / sizeof(long)], size = sizeof(long);
	const struct mapping *stack = process__mapping_at(recall->process, sp - 1);
	bool is_wide = sizeof(long) == sizeof(u64);

	sp += native.return_pops;
	if (stack && !native.return_pops)
		size = min(min((u64)LINK_REACH, sp - stack->start), (u64)(sp - inner));
	if (!stack || stack->shared || process__read(recall->process, sp - size, words, size))
		return;
	for (size_t i = size / sizeof(long); i--;) {
		unsigned long address = sp - size + i * sizeof(long);

		if (words[i] == WALK_MARK(address) ||
		    (recall_word(recall, address, words[i]) && !is_wide))
			break;
	}
}

static void recall_lane(struct recall *recall, u64 address)
{
	struct frame *frames;
	struct lane lane;
	size_t count;

	if (process__read(recall->process, address, &lane, offsetof(struct lane, first_frames)))
		return;
	count = lane.top - lane.frames;
	if (!count || count >= MAX_FRAMES)
		return;
	frames = zalloc(count + 1, sizeof(*frames));
	process__read(recall->process, (unsigned long)(lane.frames + 1), frames, count * sizeof(*frames));
	for (size_t i = 0; i < count; i++)
		recall_call(recall, frames[i].sp, frames[i + 1].sp);
	free(frames);
}

static u32 count_lanes(const struct backend *backend)
{
	u32 count = 0;

	process__read(backend->process, (unsigned long)&backend->runtime.state->lanes_used, &count,
		      sizeof(count));
	return min(count, (u32)backend->runtime.nr_lanes);
}

static u64 lane_address(const struct backend *backend, u32 index)
{
	return read_word(backend->process, (unsigned long)&backend->runtime.state->lanes[index]);
}

static int try_recalling(struct backend *backend)
{
	struct recall recall = { backend->process, &backend->runtime, {} };

	for (u32 i = 0, count = count_lanes(backend); i < count; i++)
		recall_lane(&recall, lane_address(backend, i));
	return edits__write(&recall.edits, backend);
}

static bool signs_returns(const struct image *image)
{
	for (size_t i = 0; native.signs_returns && i < image->file->nr_segments; i++) {
		const struct segment *segment = &image->file->segments[i];
		struct code code = { image->file->data + segment->offset, segment->size, 0, false };

		if (segment->executable && native.signs_returns(code))
			return true;
	}
	return false;
}

/* Any file will do, since a traced function may jump to one that then signs the pad. */
void note_signed_returns(const struct process *process, const struct runtime *runtime, size_t first)
{
	bool signs = false;
	int fd;

	for (size_t i = first; i < process->nr_objects && !signs; i++)
		signs = signs_returns(process->objects[i].image);
	fd = signs ? memory__open(process) : -1;
	if (fd < 0)
		return;
	memory__write(fd, (unsigned long)&runtime->state->signs_returns, &signs, sizeof(signs));
	close(fd);
}

/* A signature is only a few bits, and may be 0. Only the process can tell that from none. */
static bool may_be_signed(const struct backend *backend)
{
	bool signs = true;

	process__read(backend->process, (unsigned long)&backend->runtime.state->signs_returns,
		      &signs,
		      sizeof(signs));
	return signs;
}

void recall_returns(struct backend *backend)
{
	struct held_messages messages;

	if (!backend->area || !process__refresh(backend->process) || may_be_signed(backend))
		return;
	log_hold_back(&messages);
	for (unsigned int attempt = 0; attempt < MAX_ATTEMPTS && try_recalling(backend) == -ESTALE; attempt++)
		continue;
	log_let_go(&messages, false);
}

/* The C code hands out no sealed pad, and the trampolines open no frame past a lane's limit. */
void stop_diverting_returns(struct backend *backend)
{
	int fd = memory__open(backend->process);
	unsigned long limit = 0;
	bool sealed = true;

	if (fd < 0)
		return;
	memory__write(fd, (unsigned long)&backend->runtime.state->pads_sealed, &sealed, sizeof(sealed));
	/* A thread that sets its limit again after we have cleared it must see the seal. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (u32 i = 0, count = count_lanes(backend); i < count; i++) {
		u64 lane = lane_address(backend, i);

		if (lane)
			memory__write(fd, lane + LANE_TOP_LIMIT, &limit, sizeof(limit));
	}
	close(fd);
	recall_returns(backend);
}
