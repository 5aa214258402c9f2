// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <unistd.h>

#include "arch/native.h"
#include "backend/ptrace/area.h"
#include "backend/ptrace/listener.h"
#include "elf/machine.h"
#include "inject/edits.h"
#include "inject/guards.h"
#include "inject/handlers.h"
#include "inject/recover.h"
#include "inject/release.h"
#include "inject/shelter.h"
#include "plan/remnants.h"
#include "proc/procfs.h"
#include "ptrace/code-cave.h"
#include "ptrace/memory.h"
#include "sites/sites.h"
#include "util/alloc.h"
#include "util/log.h"

#define MODULE_RINGS	"anon_inode:[sledtrace]"
#define MODULE_TRIES	100
#define MODULE_PAUSE_US	20000

struct undo {
	struct sledtrace_patch *patches;
	size_t count;
};

static void add_if_hooked(struct undo *undo, const struct process *process,
			  const struct remnants *remnants, struct site site, u64 bias)
{
	struct sledtrace_patch patch = { .address = site.address + bias, .size = site.size };
	size_t count;
	const struct old_stub *old = remnants__stubs_of(remnants, patch.address, &count);

	if (!count || process__read(process, patch.address, patch.expected, patch.size))
		return;
	site.address += bias;
	site.next += bias;
	site.callee += bias;
	for (size_t i = 0; i < count; i++) {
		native.stubs->branch(&site, old[i].address, patch.hooked);
		if (memcmp(patch.expected, patch.hooked, patch.size) != 0)
			continue;
		memcpy(patch.hooked, site.bytes, patch.size);
		memcpy(patch.original, site.bytes, patch.size);
		*array_append(undo->patches, undo->count) = patch;
		return;
	}
}

/* The tracer that moved instructions may have had symbols that we lack, so only its stubs tell. */
static void add_moved_hooks(struct undo *undo, const struct process *process,
			    const struct remnants *remnants, const struct object *object)
{
	for (size_t i = 0; i < remnants->nr_stubs; i++) {
		u64 address = remnants->stubs[i].site - object->bias;
		struct site site;

		for (int thumb = 0; thumb <= image__has_thumb(object->image); thumb++) {
			if (image__bare_site(object->image, address, thumb, &site))
				add_if_hooked(undo, process, remnants, site, object->bias);
		}
	}
}

static int compare_patches(const void *a, const void *b)
{
	return compare(((const struct sledtrace_patch *)a)->address,
		       ((const struct sledtrace_patch *)b)->address);
}

/* Patches that put the file's code in place of each branch to an old stub, and leave it there. */
static struct undo find_hooks(const struct process *process, const struct remnants *remnants)
{
	struct undo undo = {};
	size_t kept = 0;

	for (size_t i = 0; i < process->nr_objects && remnants->nr_stubs; i++) {
		const struct object *object = &process->objects[i];

		for (size_t j = 0; j < object->image->nr_functions; j++) {
			const struct function *function = &object->image->functions[j];

			for (size_t k = 0; k < site_info(function)->nr_sites; k++)
				add_if_hooked(&undo, process, remnants,
					      site_info(function)->sites[k],
					      object->bias);
		}
		add_moved_hooks(&undo, process, remnants, object);
	}
	if (undo.count)
		qsort(undo.patches, undo.count, sizeof(*undo.patches), compare_patches);
	for (size_t i = 0; i < undo.count; i++) {
		if (!kept || undo.patches[i].address != undo.patches[kept - 1].address)
			undo.patches[kept++] = undo.patches[i];
	}
	undo.count = kept;
	return undo;
}

/* Whether the runtime at @address still has an open gate or shared rings; reads it, and @gate. */
static bool is_connected(const struct process *process, u64 address, struct runtime *runtime,
			 struct gate *gate)
{
	const struct mapping *rings;
	unsigned long mapped;

	if (process__read(process, address, runtime, sizeof(*runtime)) ||
	    runtime->nr_lanes > SLEDTRACE_MAX_RINGS ||
	    (u8 *)runtime->table != (u8 *)runtime->gate + offsetof(struct gate, table) ||
	    process__read(process, (unsigned long)runtime->rings_mapped, &mapped, sizeof(mapped)) ||
	    !mapped || process__read(process, (unsigned long)runtime->gate, gate, sizeof(*gate)))
		return false;
	rings = process__mapping_at(process, (unsigned long)runtime->area);
	return gate->doorbell || (rings && rings->shared) || area__has_stray_segment(process, runtime);
}

/* The lock on /proc/PID does not reach a reader that has another /proc, as in a container. */
static bool reader_is_running(const struct process *process, const struct runtime *runtime,
			      const struct gate *gate)
{
	u64 address = (unsigned long)&doorbell_of(runtime->area)->heartbeat;
	u32 before = 0, after = 0;

	if (!gate->session || gate->pid != procfs_status(process->pid, "NStgid", process->pid))
		return false;
	process__read(process, address, &before, sizeof(before));
	usleep(2 * HEARTBEAT_NS / NSEC_PER_USEC);
	process__read(process, address, &after, sizeof(after));
	return before != after;
}

static bool module_has_rings(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		if (!strcmp(process->mappings[i].path, MODULE_RINGS))
			return true;
	}
	return false;
}

/* After its tracer's death the module cleans up by itself, and takes the rings away last. */
static int wait_for_module(struct process *process)
{
	for (unsigned int tries = 0; tries < MODULE_TRIES; tries++) {
		int err = process__reload_mappings(process);

		if (err || !module_has_rings(process))
			return err;
		usleep(MODULE_PAUSE_US);
	}
	return report_busy(process->pid);
}

static int disconnect(struct process *process, const struct remnants *remnants)
{
	int err = 0;

	for (size_t i = 0; i < remnants->nr_runtimes && !err; i++) {
		struct runtime runtime;
		struct gate gate;

		if (!is_connected(process, remnants->runtimes[i], &runtime, &gate))
			continue;
		err = reader_is_running(process, &runtime, &gate) ?
		      report_busy(process->pid) : ptrace_backend__reclaim(process, &runtime);
	}
	return err;
}

bool recover__needed(struct process *process)
{
	bool needed = code_cave__has_routine(process);
	struct remnants remnants;
	struct undo undo;

	remnants__find(&remnants, process);
	needed |= remnants.nr_unfinished;
	for (size_t i = 0; i < remnants.nr_runtimes; i++)
		needed |= is_connected(process, remnants.runtimes[i], &(struct runtime){},
				       &(struct gate){});
	undo = find_hooks(process, &remnants);
	free(undo.patches);
	remnants__free(&remnants);
	return needed || undo.count;
}

/*
 * The rings have gone, by which the back end knows who shares this memory. That word of the
 * runtime may hold anything. A followed child has a new copy, and the search is slow.
 */
static u64 leave_marker(const struct process *process, const struct backend *backend,
			const struct remnants *remnants)
{
	struct runtime runtime;
	u64 address;
	int fd, err;

	if (!remnants->nr_runtimes || (backend->gate_flags & GATE_FOLLOWS) ||
	    process__read(process, remnants->runtimes[0], &runtime, sizeof(runtime)))
		return 0;
	fd = memory__open(process);
	if (fd < 0)
		return 0;
	address = (unsigned long)&runtime.state->next_victim;
	err = memory__write(fd, address, &backend->session, sizeof(backend->session));
	close(fd);
	return err ? 0 : address;
}

/* Moves the guards out of @undo. */
static struct undo take_guards(struct undo *undo, const struct remnants *remnants)
{
	struct undo guards = {};
	size_t kept = 0;

	for (size_t i = 0; i < undo->count; i++) {
		if (remnants__had_guard(remnants, undo->patches[i].address))
			*array_append(guards.patches, guards.count) = undo->patches[i];
		else
			undo->patches[kept++] = undo->patches[i];
	}
	undo->count = kept;
	return guards;
}

static int carry_out(struct backend *backend, const struct undo *undo)
{
	return undo->count ? backend->ops->patch(backend, undo->patches, undo->count) : 0;
}

/* Removes the @hooks, and then the @guards unless those are still needed. */
static int restore(struct backend *backend, const struct remnants *remnants,
		   const struct undo *hooks, const struct undo *guards)
{
	int err = carry_out(backend, hooks);

	backend->has_guards = guards->count && (err || guards__are_needed(backend, remnants) ||
						!handlers__await_threads(backend->process, remnants));
	if (backend->has_guards)
		return err;
	err = err ?: carry_out(backend, guards);
	if (!err)
		guards__forget_risks(backend->process, remnants);
	return err;
}

void report_guards(const struct backend *backend)
{
	if (backend->has_guards)
		log_info("process %d keeps its guards, since an open call may still need them\n"
			 "they record nothing; 'sledtrace detach -p %d' removes them once that call has returned",
			 backend->pid, backend->pid);
}

/* The module removes the other hooks only afterwards, which is too late if they may fault. */
static int try_removing_guards(void *context)
{
	struct backend *backend = context;
	struct remnants remnants;
	struct undo hooks, guards;
	int err;

	if (!process__refresh(backend->process))
		return -ESRCH;
	remnants__find(&remnants, backend->process);
	hooks = find_hooks(backend->process, &remnants);
	guards = take_guards(&hooks, &remnants);
	if (!handlers__may_see_stubs(backend->process, &remnants))
		hooks.count = 0;
	err = restore(backend, &remnants, &hooks, &guards);
	free(hooks.patches);
	free(guards.patches);
	remnants__free(&remnants);
	return err;
}

void remove_guards(struct backend *backend)
{
	struct held_messages messages;
	int err;

	if (!backend->has_guards)
		return;
	log_hold_back(&messages);
	err = retry_while_stale(try_removing_guards, backend);
	log_let_go(&messages, false);
	backend->has_guards |= !!err;
	if (!process__is_gone(backend->process))
		report_guards(backend);
	backend->has_guards = false;
}

struct recover_job {
	struct backend *backend;
	const struct remnants *remnants;
};

/* Returns how many places it has restored. */
static int try_recovering(void *context)
{
	const struct remnants *remnants = ((const struct recover_job *)context)->remnants;
	struct backend *backend = ((const struct recover_job *)context)->backend;
	struct undo hooks = find_hooks(backend->process, remnants), guards;
	int err;

	backend->marker = hooks.count ? leave_marker(backend->process, backend, remnants) : 0;
	guards = take_guards(&hooks, remnants);
	err = restore(backend, remnants, &hooks, &guards);
	backend->marker = 0;
	free(hooks.patches);
	free(guards.patches);
	return err ?: (int)(hooks.count + (backend->has_guards ? 0 : guards.count));
}

int recover(struct process *process, struct backend *backend)
{
	struct remnants remnants;
	int count = 0, err = wait_for_module(process);

	if (err)
		return err;
	remnants__find(&remnants, process);
	err = disconnect(process, &remnants);
	if (!err) {
		code_cave__clean(process);
		for (size_t i = 0; i < remnants.nr_runtimes; i++)
			shelter_child(process, backend, remnants.runtimes[i]);
		count = retry_while_stale(try_recovering, &(struct recover_job){ backend, &remnants });
		err = min(count, 0);
	}
	if (!err && remnants.nr_unfinished)
		backend->ops->release(backend, remnants.unfinished, remnants.nr_unfinished);
	if (!err)
		release_heap_tables(backend, &remnants);
	remnants__free(&remnants);
	return err ?: count;
}
