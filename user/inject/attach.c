// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "abi/sandbox.h"
#include "arch/native.h"
#include "elf/linkage.h"
#include "inject/attach.h"
#include "inject/audit.h"
#include "inject/guards.h"
#include "inject/handlers.h"
#include "inject/limits.h"
#include "inject/patches.h"
#include "inject/real-time.h"
#include "inject/recall.h"
#include "inject/recover.h"
#include "inject/release.h"
#include "inject/unhook.h"
#include "inject/unwind/unwind.h"
#include "plan/libc.h"
#include "plan/loader.h"
#include "plan/selection.h"
#include "plan/unwind/hazards.h"
#include "plan/watches.h"
#include "proc/procfs.h"
#include "proc/twins.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/log.h"

/* A thread that is not traced costs only its place in the header of the rings. */
#define DEFAULT_RING_SIZE	(sizeof(long) == 4 ? 0x10000U : 0x80000U)
#define REAL_TIME_RING_SIZE	(sizeof(long) == 4 ? 0x80000U : 0x200000U)
#define RAM_SHARE		16
#define DEFAULT_LANES		(sizeof(long) == 4 ? 512U : 4096U)
#define CALLERS_PER_FUNCTION	8
/* With --allow-later, the pads are made before anyone knows how many functions will come. */
#define LATER_FUNCTIONS		1536
/* The allocators are called from as many places as this many other functions. */
#define HEAP_FUNCTIONS		2048
#define MAX_ATTEMPTS		8

static u32 power_of_two(u64 wanted, u32 lowest, u32 highest)
{
	while (lowest < wanted && lowest < highest)
		lowest *= 2;
	return lowest;
}

/*
 * Unless a perf ring is behind it, a real-time thread's ring is all that covers the reader's other
 * work. With one CPU, the reader cannot run beside that thread anyway.
 */
static u32 default_ring_size(const struct process *process, u64 threads, bool forward)
{
	u64 ram = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	u32 size = REAL_TIME_RING_SIZE;

	if (forward || nr_online_cpus() == 1 || !may_run_in_real_time(process))
		return DEFAULT_RING_SIZE;
	while (size > DEFAULT_RING_SIZE &&
	       max(threads, (u64)LIKELY_THREADS) * size > ram / RAM_SHARE)
		size /= 2;
	return size;
}

static struct geometry wanted_geometry(const struct plan *plan,
				       const struct attach_options *options, bool forward)
{
	u64 threads = procfs_status(plan->process->live_tid, "Threads", 1);
	u64 functions = plan->nr_sleds + (plan->allow_later ? LATER_FUNCTIONS : 0) +
			(plan->nr_allocators ? HEAP_FUNCTIONS : 0);
	/* The doorbell tells one page from a whole ring, and pages may be 64 KiB. */
	u32 smallest_ring = max(SLEDTRACE_AREA_ALIGN, 2 * (u32)sysconf(_SC_PAGESIZE));
	struct geometry geometry = {
		.nr_lanes = options->max_threads ?:
			    power_of_two(2 * threads, DEFAULT_LANES, SLEDTRACE_MAX_RINGS),
		.ring_size = power_of_two(options->ring_size ?:
					  default_ring_size(plan->process, threads, forward),
					  smallest_ring, SLEDTRACE_MAX_RING_SIZE),
		.nr_buckets = power_of_two(functions * CALLERS_PER_FUNCTION, MIN_BUCKETS, MAX_BUCKETS),
	};
	struct geometry least = {
		.nr_lanes = options->max_threads ?: 2 * threads,
		.ring_size = options->ring_size ? geometry.ring_size : smallest_ring,
	};

	limits__shrink(&geometry, &least, plan->process);
	return geometry;
}

static int choose_instance(struct instance *instance, const struct process *process,
			   const struct remnants *remnants, struct space *space,
			   struct geometry geometry)
{
	u64 size, base;

	for (size_t i = 0; i < remnants->nr_runtimes; i++) {
		if (instance__adopt(instance, process, remnants->runtimes[i], &geometry))
			return 0;
	}

	size = geometry__size(&geometry);
	base = space__find_far(space, size, geometry__alignment(&geometry));
	if (!base)
		return log_error(ENOMEM, "process %d has no %llu MiB of free addresses for the hooks\n"
				 "choose fewer functions with -f", process->pid, (size >> 20) + 1);
	space__take(space, base, size);
	instance__init(instance, &geometry, base);
	return 0;
}

static int map_all(struct backend *backend, struct instance *instance,
		   const struct stub_areas *stub_areas)
{
	int err = instance->mapped ? 0 : backend->ops->map(backend, instance->parts, NR_PARTS);

	if (instance->sealed)
		err = release__undo(backend, instance);
	for (size_t i = 0; i < stub_areas->nr_mappings && !err; i += SLEDTRACE_MAX_MAPPINGS)
		err = backend->ops->map(backend, &stub_areas->mappings[i],
					min(stub_areas->nr_mappings - i,
					    (size_t)SLEDTRACE_MAX_MAPPINGS));
	return err;
}

/* What only the first plan of a recording brings. */
struct foundation {
	struct geometry geometry;
	u32 ring_flags;
};

static int share_rings(struct backend *backend, const struct instance *instance,
		       const struct remnants *remnants, u32 flags)
{
	struct sledtrace_rings rings = {
		.address = instance->parts[PART_HEADER].address,
		.nr_rings = instance->runtime.nr_lanes,
		.ring_size = instance->runtime.ring_size,
		.flags = flags,
	};

	backend->runtime = instance->runtime;
	backend->nr_inherited = instance->lanes_used;
	guards__inherit(backend, remnants);
	return backend->ops->share_rings(backend, &rings);
}

static void enter_in_audit(const struct patches *patches, struct audit *audit)
{
	for (const struct patch *patch = patches->patches; audit && patch < patches->patches + patches->count;
	     patch++) {
		const struct site *site = &patch->stub.site;

		if (patch->hook->skipped)
			continue;
		audit__add(audit, patch->hook->object, site->address, site->bytes, site->size);
		audit__add_stub(audit, patch->stub.address);
	}
}

/* Everything is decided before anything is changed. */
static int try_install(struct instance *instance, struct backend *backend, struct plan *plan,
		       const struct foundation *first)
{
	struct space space;
	struct stub_areas stub_areas = { .ops = native.stubs, .space = &space };
	struct remnants remnants;
	struct patches patches;
	struct unwind unwind = {};
	struct edits undos = {};
	int err = process__reload_mappings(plan->process);

	if (err)
		return err;
	backend->may_share_memory |= plan__may_clone(plan);
	space__init(&space, plan->process);
	space.shun_below = unwind__lowest_reached(plan->process);
	remnants__find(&remnants, plan->process);

	err = patches__init(&patches, plan, &remnants);
	patches__spare_dropped(&patches, &undos);
	if (backend->needs_whole_pages)
		patches__skip_straddlers(&patches);
	if (!err && first)
		err = choose_instance(instance, plan->process, &remnants, &space, first->geometry);
	if (!err) {
		/* A signal handler could not unwind out of a stub there. */
		if (space.shun_below && shows_unwinding(plan->process->objects[0].image))
			space.lowest = space.shun_below;
		patches__assign(&patches, instance, &remnants, &stub_areas);
		space.lowest = 0;
		err = (first ? plan__check_not_empty(plan) : 0) ?:
		      limits__check(backend, instance, &stub_areas) ?:
		      map_all(backend, instance, &stub_areas) ?:
		      unwind__install(&unwind, backend, instance, &patches, &remnants,
				      &stub_areas) ?:
		      (first ? share_rings(backend, instance, &remnants, first->ring_flags) : 0) ?:
		      patches__write(&patches, backend) ?: edits__write(&undos, backend) ?:
		      unwind__settle(&unwind, backend);
	}
	if (!err) {
		enter_in_audit(&patches, plan->audit);
		guards__note(&patches);
	}
	if (!err && plan->live_sites)
		live_sites__add(plan->live_sites, &patches);

	instance__free(instance);
	free(undos.patches);
	unwind__free(&unwind);
	stub_areas__free(&stub_areas);
	patches__free(&patches);
	remnants__free(&remnants);
	space__free(&space);
	return err;
}

/* The process runs on, and may map something where we were about to. */
static int install(struct instance *instance, struct backend *backend, struct plan *plan,
		   const struct foundation *first)
{
	for (unsigned int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		int err = try_install(instance, backend, plan, first);

		if (err != -EEXIST)
			return err;
	}
	return log_error(EAGAIN, "process %d kept mapping memory where the hooks were to go\n"
			 "try again when it is less busy", backend->pid);
}

/* A new namespace has lookups of its own. No thread hears of an unwinder that uses those. */
static char *namespace_problem(const struct plan *plan, const struct attach_options *options)
{
	const struct process *process = plan->process;

	for (size_t i = 0; i < process->nr_objects && !plan->entry_only; i++) {
		const struct image *image = process->objects[i].image;

		if (image__imports(image, "dlmopen") &&
		    (options->no_wait || may_run_in_real_time(process)))
			return str_format("%s uses dlmopen(), which may load an unwinder and not wait for the tracer\n"
					  "the loader waits neither under --no-wait nor in a real-time thread",
					  basename(image->path));
	}
	return NULL;
}

int attach__install(struct instance *instance, struct backend *backend, struct plan *plan,
		    const struct attach_options *options, bool forward)
{
	static const struct stop_steps stop_steps = { recall_returns, remove_guards,
						      release_unneeded };
	struct foundation foundation = {
		.geometry = wanted_geometry(plan, options, forward),
		.ring_flags = (forward ? SLEDTRACE_RINGS_FORWARD : 0) |
			      (options->no_wait ? SLEDTRACE_RINGS_NO_WAIT : 0) |
			      (options->maps_counter ? SLEDTRACE_RINGS_COUNTER : 0),
	};
	int err;

	backend->stop_steps = &stop_steps;
	if (options->follows)
		backend->gate_flags |= GATE_FOLLOWS;
	err = recover(plan->process, backend);
	if (err < 0)
		return err;
	plan->trusts_jit = options->trust_jit;
	plan__add_watches(plan, !options->ignore_seccomp);
	handlers__watch_installed(plan, backend);
	err = install(instance, backend, plan, &foundation) ?: plan__check_not_empty(plan) ?:
	      plan__judge_watches(plan, true);
	plan->pad_problem = plan->pad_problem ?: namespace_problem(plan, options);
	if (!err && plan->pad_problem) {
		stop_diverting_returns(backend);
		plan__forgo_pads(plan, plan->pad_problem);
	}
	return err;
}

int attach__extend(struct instance *instance, struct backend *backend, struct plan *plan)
{
	int err;

	instance->mapped = true;
	handlers__watch_installed(plan, backend);
	err = install(instance, backend, plan, NULL);
	guards__keep(plan, backend);
	return err;
}

int attach__start(const struct instance *instance, struct backend *backend, const struct plan *plan,
		  u32 clock)
{
	size_t gate_size = GATE_SIZE(instance->runtime.nr_lanes);
	size_t size = gate_size + (plan->selection ? sizeof(*plan->selection) : 0);
	struct gate *gate = zalloc(1, size);
	struct sledtrace_start start = {
		.address = (unsigned long)instance->runtime.gate,
		.data = (unsigned long)gate,
		.size = size,
	};
	int err;

	gate->session = backend->session;
	gate->whole_session = backend->session;
	gate->pid = procfs_status(backend->pid, "NStgid", backend->pid);
	gate->clock = clock;
	gate->max_rings = backend->max_rings;
	gate->denied = backend->denied;
	gate->detour_price = backend->detour_price;
	gate->asking_price = backend->asking_price;
	gate->counter = backend->counter;
	if (plan->audit)
		gate->extents = plan->audit->extents;
	gate->early_filters = backend->early_filters;
	gate->flags = backend->gate_flags | plan__code_flags(plan) | (plan->selection ?
								      GATE_SELECTS : 0);
	/* From now on, the watches see any that is started. */
	if (plan->has_twins || process__shares_memory(plan->process) ||
	    process__may_hide_twins(plan->process) ||
	    (plan__may_clone(plan) && process__has_bare_thread(plan->process)))
		gate->flags |= GATE_HAS_TWINS;
	if (plan->has_twins)
		gate->flags |= GATE_DEFERS_SIGNALS;
	if (plan->selection)
		selection__compose(plan, (struct selection *)((char *)gate + gate_size));
	gate->doorbell = backend->ops->doorbell;
	guards__keep(plan, backend);
	guards__expect_newcomers(plan, backend);
	err = backend->ops->start(backend, &start);
	if (attach__early_filters(plan->process, backend) != backend->early_filters)
		sandbox_of(backend->area)->entered = SANDBOX_ENTERED;
	free(gate);
	return err;
}
