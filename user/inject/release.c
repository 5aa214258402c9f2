// SPDX-License-Identifier: GPL-2.0
/*
 * What stays is what a thread may come back to at any time, from a signal frame or a suspended
 * coroutine that nobody can see: the trampolines, the stubs, the lanes, the pads that have been
 * handed out, and the unwind tables for those.
 *
 * A ring goes if its lane is idle. With the gate closed, the C code takes no lane. But a
 * trampoline may have found one before, and be held up short of marking it busy. So the lane's
 * limit is lowered first, and the back end then looks at the mark again, after a barrier.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/native.h"
#include "inject/release.h"
#include "proc/needed.h"
#include "ptrace/memory.h"
#include "util/alloc.h"
#include "util/log.h"

#define BUSY_TRIES	20
#define BUSY_PAUSE_US	1000

struct release_list {
	const struct process *process;
	int mem_fd;
	u64 page_size;
	unsigned int tries;
	struct sledtrace_release *releases;
	size_t count;
};

static struct sledtrace_release *add(struct release_list *list, u32 kind, u64 address, u64 size)
{
	struct sledtrace_release *release = array_append(list->releases, list->count);

	*release = (struct sledtrace_release){
		.address = address, .size = size, .kind = kind, .word_size = sizeof(long),
	};
	return release;
}

static void discard_page(struct release_list *list, u64 address)
{
	struct sledtrace_release *last = list->count ? &list->releases[list->count - 1] : NULL;

	if (last && last->kind == SLEDTRACE_RELEASE_DISCARD && !last->guard &&
	    last->address + last->size == address &&
	    process__mapping_at(list->process, address)->start <= last->address)
		last->size += list->page_size;
	else
		add(list, SLEDTRACE_RELEASE_DISCARD, address, list->page_size);
}

/* A thread that was in a hook as the gate closed needs only a moment on a CPU. */
static bool read_idle_lane(struct release_list *list, u64 address, struct lane *lane)
{
	while (!process__read(list->process, address, lane, offsetof(struct lane, first_frames))) {
		if (!lane->busy)
			return true;
		if (list->tries++ >= BUSY_TRIES)
			break;
		usleep(BUSY_PAUSE_US);
	}
	return false;
}

/*
 * A trampoline looks at the innermost frame before the limit, so their addresses stay. So do the
 * frames of open calls, by which the thread finds any pads that it still has.
 */
static void add_frames(struct release_list *list, const struct lane *lane, u64 guard)
{
	for (unsigned int step = 0; step < NR_FRAME_STEPS && lane->more_frames[step]; step++) {
		u64 start = (unsigned long)lane->more_frames[step];
		u64 end = start + ALIGN(FRAMES_BYTES(step), list->page_size);
		u64 top = (unsigned long)lane->top;

		if (top > start && top < end)
			start = ALIGN(top + sizeof(struct frame), list->page_size);
		if (start < end)
			add(list, SLEDTRACE_RELEASE_DISCARD, start, end - start)->guard = guard;
	}
}

static void add_lane(struct release_list *list, const struct runtime *runtime, u32 index)
{
	unsigned long address, limit = 0;
	struct sledtrace_release *release;
	struct lane lane;

	if (process__read(list->process, (unsigned long)&runtime->state->lanes[index], &address,
			  sizeof(address)) ||
	    !read_idle_lane(list, address, &lane) || lane.index != index || !lane.data)
		return;
	if (memory__write(list->mem_fd, address + LANE_HEAD_LIMIT, &limit, sizeof(limit)))
		return;

	add_frames(list, &lane, address + LANE_BUSY);
	release = add(list, SLEDTRACE_RELEASE_UNMAP, (unsigned long)lane.data, runtime->ring_size);
	release->guard = address + LANE_BUSY;
	release->owner = address + offsetof(struct lane, data);
}

static int write_seal(int mem_fd, const struct runtime *runtime, bool sealed)
{
	return memory__write(mem_fd, (unsigned long)&runtime->state->pads_sealed, &sealed,
			     sizeof(sealed));
}

/* The landings are few, and are handed out whatever the seal says. */
static void add_unused_pads(struct release_list *list, const struct runtime *runtime)
{
	u64 pad_size = native.stubs->pad_size, count = runtime->nr_pads - NR_LANDINGS;
	u64 page = ALIGN(runtime->pads, list->page_size), end = runtime->pads + count * pad_size;
	unsigned long *returns = zalloc(count, sizeof(*returns));
	int err = write_seal(list->mem_fd, runtime, true);

	/* Pairs with the barrier in unless_sealed(). */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	err = err ?: process__read(list->process, (unsigned long)runtime->returns, returns,
				   count * sizeof(*returns));
	for (; !err && page + list->page_size <= end; page += list->page_size) {
		u64 i = (page - runtime->pads) / pad_size;
		u64 last = (page + list->page_size - 1 - runtime->pads) / pad_size;

		while (i <= last && !returns[i])
			i++;
		if (i > last && process__mapping_at(list->process, page))
			discard_page(list, page);
	}
	free(returns);
}

/* Only a hook that has a lane reads them, and with the gate closed no more will get one. */
static void add_heap_tables(struct release_list *list, const struct runtime *runtime,
			    const struct runtime_state *state)
{
	bool is_idle = state->heap_memory[0].start;
	struct lane lane;

	for (u32 i = 0; i < min((unsigned long)state->lanes_used, runtime->nr_lanes) && is_idle; i++) {
		unsigned long address;

		is_idle = !process__read(list->process, (unsigned long)&runtime->state->lanes[i],
					 &address, sizeof(address)) &&
			  read_idle_lane(list, address, &lane);
	}
	for (u32 i = MAX_HEAP_MAPPINGS; is_idle && i--;) {
		struct span memory = state->heap_memory[i];

		if (memory.start)
			add(list, SLEDTRACE_RELEASE_UNMAP, memory.start, memory.end - memory.start)->owner =
				(unsigned long)&runtime->state->heap_memory[i].start;
	}
}

/* False unless it is of this build, and its gate is closed. */
static bool read_closed(const struct process *process, u64 address, struct instance *instance,
			struct runtime_state *state)
{
	struct gate gate;

	return instance__read(instance, process, address, state) &&
	       !process__read(process, (unsigned long)instance->runtime.gate, &gate, sizeof(gate)) &&
	       !gate.session && !gate.whole_session;
}

void release_heap_tables(struct backend *backend, const struct remnants *remnants)
{
	struct release_list list = { .process = backend->process };
	struct runtime_state state;
	struct instance instance;

	for (size_t i = 0; i < remnants->nr_runtimes; i++) {
		if (read_closed(list.process, remnants->runtimes[i], &instance, &state))
			add_heap_tables(&list, &instance.runtime, &state);
	}
	if (list.count)
		backend->ops->release(backend, list.releases, list.count);
	free(list.releases);
}

/* A child of fork() has its parent's lanes, and none of their rings. */
static void add_instance(struct release_list *list, u64 address)
{
	struct runtime_state state;
	struct instance instance;

	if (!read_closed(list->process, address, &instance, &state))
		return;
	for (u32 i = 0; i < instance.lanes_used && instance.mapped; i++)
		add_lane(list, &instance.runtime, i);
	add_heap_tables(list, &instance.runtime, &state);
	add_unused_pads(list, &instance.runtime);
}

/* Past its end, a file's last page reads as zeros. */
static bool is_as_in_file(const struct release_list *list, int fd, ino_t inode, u64 page)
{
	const struct mapping *mapping = process__mapping_at(list->process, page);
	u8 *theirs = zalloc(2, list->page_size), *original = theirs + list->page_size;
	bool same = mapping && mapping->inode == inode && !mapping->shared &&
		    mapping->prot == (PROT_READ | PROT_EXEC) &&
		    pread(fd, original, list->page_size,
			  (off_t)(mapping->offset + page - mapping->start)) > 0 &&
		    !process__read(list->process, page, theirs, list->page_size) &&
		    !memcmp(theirs, original, list->page_size);

	free(theirs);
	return same;
}

/* Patching has given the process its own copy of each page that has a site. */
static void add_patched_pages(struct release_list *list, const struct remnants *remnants,
			      const struct object *object)
{
	int fd = open(object->open_path, O_RDONLY | O_CLOEXEC);
	struct stat file;
	u64 last = 0;

	if (fd < 0)
		return;
	for (size_t i = 0, count = fstat(fd, &file) ? 0 : remnants->nr_stubs; i < count; i++) {
		u64 page = ALIGN_DOWN(remnants->stubs[i].site, list->page_size);

		if (page != last && image__code(object->image, remnants->stubs[i].site - object->bias,
						false).size &&
		    is_as_in_file(list, fd, file.st_ino, page))
			discard_page(list, page);
		last = page;
	}
	close(fd);
}

/* A library that dlclose() can unload may have data in its place by the time that we act. */
static void add_code(struct release_list *list, const struct remnants *remnants)
{
	bool *stays = process__permanent_objects(list->process);

	for (size_t i = 0; i < list->process->nr_objects; i++) {
		if (stays[i])
			add_patched_pages(list, remnants, &list->process->objects[i]);
	}
	free(stays);
}

int release_unneeded(struct backend *backend)
{
	struct process *process = backend->process;
	struct release_list list = { .process = process, .page_size = sysconf(_SC_PAGESIZE) };
	struct remnants remnants;
	int err;

	if (!process__refresh(process))
		return -ESRCH;
	list.mem_fd = memory__open(process);
	if (list.mem_fd < 0)
		return list.mem_fd;
	remnants__find(&remnants, process);
	for (size_t i = 0; i < remnants.nr_runtimes; i++)
		add_instance(&list, remnants.runtimes[i]);
	add_code(&list, &remnants);
	err = backend->ops->release(backend, list.releases, list.count);

	remnants__free(&remnants);
	free(list.releases);
	close(list.mem_fd);
	return err;
}

int release__undo(struct backend *backend, struct instance *instance)
{
	int err = backend->ops->map(backend, &instance->parts[PART_CODE], 1), fd;

	if (err)
		return err;
	fd = memory__open(backend->process);
	err = fd < 0 ? fd : write_seal(fd, &instance->runtime, false);
	if (fd >= 0)
		close(fd);
	instance->sealed = false;
	return err ? log_error(ESRCH, "process %d exited or called exec during the attach",
			       backend->pid) : 0;
}
