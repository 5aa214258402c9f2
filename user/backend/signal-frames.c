// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/signal-frames.h"
#include "inside.h"
#include "proc/procfs.h"
#include "ptrace/tracee.h"
#include "util/alloc.h"
#include "util/now.h"

#define WIDE		(sizeof(long) == 8)
#define UC_PC		(WIDE ? 21 : 23)
/* x86-64's code segment, or ARM's status register. */
#define UC_MODE		(WIDE ? 23 : 24)
#define MODE_MASK	(WIDE ? 0xffffUL : 0xdfUL)
#define USER_MODE	(WIDE ? 0x33UL : 0x10UL)
#define CONTEXT_BYTES	((UC_MODE + 1) * sizeof(long))

#define BLOCK_BYTES	0x10000UL
#define SURVEY_BYTES	0x10000000ULL
/* A busy patch is tried again many times. */
#define SURVEY_LASTS_NS	NSEC_PER_SEC
/* The C library's own, for cancellation and set*id(). */
#define LIBRARY_SIGNALS	(3ULL << 31)
#define PAGE_IN_USE	(3ULL << 62)

static struct {
	pid_t pid;
	u64 at;
	u64 *blocks;
	size_t count;
} survey;

/* A frame on the stack that it interrupted lies just beneath the pointer that it has saved. */
static bool is_frame(const unsigned long *context, u64 address)
{
	return (context[UC_MODE] & MODE_MASK) == USER_MODE &&
	       context[UC_SP(WIDE)] - address - CONTEXT_BYTES < LARGEST_SIGNAL_FRAME;
}

static bool search_block(const struct process *process, u64 start, u64 end, unsigned long *words,
			 void (*found)(u64 frame, u64 pc, void *argument), void *argument)
{
	ssize_t size = pread(process->mem_fd, words, end - start + CONTEXT_BYTES, (off_t)start);
	bool any = false;

	for (size_t i = 0; (ssize_t)(i * sizeof(long) + CONTEXT_BYTES) <= size; i++) {
		if (!is_frame(words + i, start + i * sizeof(long)))
			continue;
		any = true;
		if (found)
			found(start + i * sizeof(long), words[i + UC_PC], argument);
	}
	return any;
}

/* The next frame there may be deeper or shallower. */
static void note_block(u64 block)
{
	for (u64 near = block - BLOCK_BYTES; near != block + 2 * BLOCK_BYTES; near += BLOCK_BYTES) {
		bool known = false;

		for (size_t i = survey.count - min(survey.count, (size_t)3); i < survey.count; i++)
			known |= survey.blocks[i] == near;
		if (!known)
			*array_append(survey.blocks, survey.count) = near;
	}
}

/* Only pages that are in use are read, or the process would be given the others. Returns how much. */
static u64 survey_block(const struct process *process, int pagemap, u64 start, u64 end,
			unsigned long *words)
{
	u64 page = sysconf(_SC_PAGESIZE), entries[BLOCK_BYTES / 4096], read = 0;
	size_t count = (end - start) / page;

	if (pread(pagemap, entries, count * sizeof(u64), (off_t)(start / page * sizeof(u64))) < 0)
		memset(entries, 0xff, sizeof(entries));
	for (size_t first = 0, next; first < count; first = next + 1) {
		for (next = first; next < count && (entries[next] & PAGE_IN_USE); next++)
			read += page;
		if (next > first &&
		    search_block(process, start + first * page, start + next * page, words, NULL, NULL))
			note_block(ALIGN_DOWN(start, BLOCK_BYTES));
	}
	return read;
}

static int compare_sizes(const void *a, const void *b)
{
	const struct mapping *first = a, *second = b;

	return compare(first->end - first->start, second->end - second->start);
}

/* A stack is seldom in the largest mappings, so those are what a large process goes without. */
static void survey_mappings(const struct process *process, struct process *layout, int pagemap)
{
	unsigned long *words = zalloc(1, BLOCK_BYTES + CONTEXT_BYTES);
	u64 spent = 0;

	qsort(layout->mappings, layout->nr_mappings, sizeof(*layout->mappings), compare_sizes);
	for (size_t i = 0; i < layout->nr_mappings; i++) {
		const struct mapping *mapping = &layout->mappings[i];

		if (mapping->shared || !(mapping->prot & PROT_WRITE))
			continue;
		for (u64 start = mapping->start, end; start < mapping->end && spent < SURVEY_BYTES;
		     start = end) {
			end = min(ALIGN(start + 1, BLOCK_BYTES), mapping->end);
			/* Finding that a block is empty takes about as long as reading a page. */
			spent += survey_block(process, pagemap, start, end, words) ?: 4096;
		}
	}
	free(words);
}

void signal_frames__survey(const struct process *process)
{
	struct process *layout;
	int pagemap;

	if (survey.pid == process->pid && now_ns() - survey.at < SURVEY_LASTS_NS)
		return;
	survey.count = 0;
	if (!(procfs_mask(process->live_tid, "SigCgt") & ~LIBRARY_SIGNALS))
		return;
	layout = zalloc(1, sizeof(*layout));
	*layout = (struct process){ .pid = process->pid, .mem_fd = -1 };
	pagemap = procfs_open(process->live_tid, O_RDONLY, "pagemap");
	if (process__refresh(layout))
		survey_mappings(process, layout, pagemap);
	if (pagemap >= 0)
		close(pagemap);
	process__close(layout);
	survey.pid = process->pid;
	survey.at = now_ns();
}

void signal_frames__for_each(const struct process *process,
			     void (*found)(u64 frame, u64 pc, void *argument), void *argument)
{
	unsigned long *words = zalloc(1, BLOCK_BYTES + CONTEXT_BYTES);

	for (size_t i = 0; i < survey.count; i++) {
		u64 block = survey.blocks[i];

		for (size_t j = 0; j < process->nr_mappings; j++) {
			const struct mapping *mapping = &process->mappings[j];
			u64 start = max(block, mapping->start), end = min(block + BLOCK_BYTES, mapping->end);

			if (start < end && !mapping->shared && (mapping->prot & PROT_WRITE))
				search_block(process, start, end, words, found, argument);
		}
	}
	free(words);
}

bool is_whole_stack(const struct process *layout, const struct mapping *mapping)
{
	const struct mapping *guard = process__mapping_at(layout, mapping->start - 1);

	return !strcmp(mapping->path, "[stack]") || (!*mapping->path && guard && !guard->prot);
}

struct loose_marking {
	const struct process *process;
	struct sledtrace_patch *patches;
	u32 count;
};

static bool is_beneath_sleeper(const struct process *process, u64 frame)
{
	const struct mapping *stack = process__mapping_at(process, frame);
	size_t count;
	pid_t *tids = is_whole_stack(process, stack) ? procfs_threads(process->pid, &count) : NULL;
	bool found = false;

	for (size_t i = 0; tids && i < count && !found; i++) {
		struct blocked_call blocked;

		blocked_call__read(&blocked, tids[i]);
		found = process__mapping_at(process, blocked.sp) == stack;
	}
	free(tids);
	return found;
}

static void mark_loosely(u64 frame, u64 pc, void *argument)
{
	const struct loose_marking *marking = argument;

	if (mark_inside(marking->patches, marking->count, pc, 0) &&
	    !is_beneath_sleeper(marking->process, frame))
		mark_inside(marking->patches, marking->count, pc, SLEDTRACE_PATCH_BUSY);
}

void signal_frames__mark_busy(struct process *process, struct sledtrace_patch *patches, u32 count)
{
	signal_frames__survey(process);
	if (survey.count && process__refresh(process))
		signal_frames__for_each(process, mark_loosely,
					&(struct loose_marking){ process, patches, count });
}
