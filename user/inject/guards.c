// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "arch/native.h"
#include "inject/edits.h"
#include "inject/guards.h"
#include "inject/recall.h"
#include "plan/guards.h"
#include "plan/loader.h"
#include "plan/unwind/hazards.h"
#include "proc/objects.h"
#include "ptrace/memory.h"
#include "util/alloc.h"

static void add_guard(struct diversions *diversions, u64 address, u64 size)
{
	*array_append(diversions->guards, diversions->nr_guards) = (struct extent){ address, size };
}

/* The flag is one bit of a constant, or of one instruction, and no thread can be inside those. */
static void add_no_exit(struct diversions *diversions, const struct stub *stub)
{
	u8 now[STUB_MAX_BYTES], then[STUB_MAX_BYTES];
	size_t size = native.stubs->stub(&stub->site, stub->address, stub->call, stub->hook, now);

	native.stubs->stub(&stub->site, stub->address, stub->call | ENTRY_NO_EXIT, stub->hook,
			   then);
	for (size_t i = 0; i < size; i++) {
		if (now[i] != then[i])
			map__get(&diversions->no_exits,
				 stub->address + i)->number = now[i] << 8 | then[i];
	}
}

bool guards__stop_jumps(struct diversions *diversions, struct backend *backend)
{
	struct edits edits = {};

	map__for_each(&diversions->no_exits, entry) {
		u8 now = entry->number >> 8, then = entry->number;

		*array_append(edits.patches, edits.count) = (struct sledtrace_patch){
			.address = entry->key, .size = 1,
			.expected = { now }, .hooked = { then }, .original = { then },
		};
	}
	return !edits__write(&edits, backend);
}

void guards__note(const struct patches *patches)
{
	const struct plan *plan = patches->plan;

	for (size_t i = 0; i < patches->count && plan->diversions; i++) {
		const struct hook *hook = patches->patches[i].hook;
		const struct site *site = &patches->patches[i].stub.site;

		if (!hook->skipped && (hook->pad_traits & PAD_JUMPS) && hook__uses_pads(hook) &&
		    !hook->allocator)
			add_no_exit(plan->diversions, &patches->patches[i].stub);
		if (hook->skipped || !hook__is_guard(hook) ||
		    (hook->is_loader && !process__calls_dlopen(plan->process)))
			continue;
		/* The watches for generated code. */
		if (hook->syscalls && !plan->diversions->jump_anywhere && !plan->allow_later)
			continue;
		add_guard(plan->diversions, site->address, site->size);
		if (site->relay)
			add_guard(plan->diversions, site->relay, site->size);
	}
}

/* Returns all that the plan's functions have. Only the bytes that change are written. */
static u8 write_traits(const struct plan *plan, const struct runtime *runtime, int fd)
{
	size_t size = runtime->return_mask + 1, first = size, end = 0;
	u64 table = (unsigned long)pad_traits(runtime, 0);
	u8 *traits = zalloc(1, size), all = 0;

	for_each_hook(hook, plan) {
		size_t index = hook->id & runtime->return_mask;

		if (!hook__uses_pads(hook) || !hook->pad_traits)
			continue;
		traits[index] |= hook->pad_traits;
		all |= hook->pad_traits;
		first = min(first, index);
		end = max(end, index + 1);
	}
	if (all) {
		u8 *earlier = zalloc(1, end - first);

		process__read(plan->process, table + first, earlier, end - first);
		for (size_t i = first; i < end; i++)
			traits[i] |= earlier[i - first];
		memory__write(fd, table + first, traits + first, end - first);
		free(earlier);
	}
	free(traits);
	return all;
}

void guards__keep(const struct plan *plan, struct backend *backend)
{
	u64 address = (unsigned long)&backend->runtime.state->risks;
	struct diversions *diversions = plan->diversions;
	int fd = diversions ? memory__open(plan->process) : -1;
	u8 risks = 0;

	if (fd < 0)
		return;
	diversions->risks |= (write_traits(plan, &backend->runtime, fd) & PAD_RISKS) |
			     (diversions->jump_anywhere ? PAD_JUMPS : 0);
	if (diversions->risks && (diversions->nr_guards || backend->has_guards)) {
		backend->has_guards = true;
		process__read(plan->process, address, &risks, sizeof(risks));
		risks |= diversions->risks;
		memory__write(fd, address, &risks, sizeof(risks));
		while (diversions->nr_guards) {
			struct extent guard = diversions->guards[--diversions->nr_guards];

			backend->ops->forget(backend, guard.address, guard.size);
		}
	}
	close(fd);
}

static bool has_other_libraries(struct process *process)
{
	bool differs = process__has_new_library(process);

	for (size_t i = 0; i < process->nr_objects && !differs; i++)
		differs = !object__is_mapped(process, &process->objects[i]);
	return differs;
}

static void set_unheard(const struct backend *backend, u32 value)
{
	memory__write_once(backend->process, (unsigned long)&backend->runtime.state->loaded_unheard,
			   &value, sizeof(value));
}

void guards__expect_newcomers(const struct plan *plan, const struct backend *backend)
{
	if (plan->diversions && plan->diversions->risks && loader__is_watched(plan->loader) &&
	    has_other_libraries(plan->process))
		set_unheard(backend, 1);
}

bool guards__await_newcomers(const struct backend *backend)
{
	u32 value = 0;

	process__read(backend->process, (unsigned long)&backend->runtime.state->loaded_unheard,
		      &value, sizeof(value));
	return value;
}

void guards__cover_newcomers(const struct backend *backend)
{
	set_unheard(backend, 0);
}

/* False unless the runtime at @address is of this build, and has guards. */
static bool read_guarded(struct instance *instance, const struct process *process, u64 address)
{
	struct runtime_state state;

	return instance__read(instance, process, address, &state) && state.risks;
}

static void link_to(int fd, const struct runtime *runtime, unsigned long older)
{
	memory__write(fd, (unsigned long)&runtime->state->older, &older, sizeof(older));
}

/* The list is built from its end, so that it never has a loop. */
void guards__inherit(struct backend *backend, const struct remnants *remnants)
{
	int fd = backend->has_guards ? memory__open(backend->process) : -1;
	struct instance instance;
	u64 older = 0;

	if (fd < 0)
		return;
	for (size_t i = 0; i < remnants->nr_runtimes; i++) {
		if (remnants->runtimes[i] == backend->runtime.landmark.address ||
		    !read_guarded(&instance, backend->process, remnants->runtimes[i]))
			continue;
		link_to(fd, &instance.runtime, older);
		older = remnants->runtimes[i];
	}
	link_to(fd, &backend->runtime, older);
	close(fd);
}

bool guards__are_needed(struct backend *backend, const struct remnants *remnants)
{
	struct instance instance;
	bool needed = false;

	for (size_t i = 0; i < remnants->nr_runtimes; i++) {
		if (read_guarded(&instance, backend->process, remnants->runtimes[i]))
			needed |= !recall_risky_returns(backend, &instance.runtime);
	}
	return needed;
}

void guards__forget_risks(const struct process *process, const struct remnants *remnants)
{
	struct instance instance;
	int fd = memory__open(process);
	u8 risks = 0;

	if (fd < 0)
		return;
	for (size_t i = 0; i < remnants->nr_runtimes; i++) {
		if (read_guarded(&instance, process, remnants->runtimes[i]))
			memory__write(fd, (unsigned long)&instance.runtime.state->risks, &risks,
				      sizeof(risks));
	}
	close(fd);
}
