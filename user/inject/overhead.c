// SPDX-License-Identifier: GPL-2.0
/* Hooks a sample function with a copy of the real runtime. */
#include <sys/mman.h>
#include <unistd.h>

#include "abi/codec.h"
#include "abi/counter.h"
#include "arch/native.h"
#include "inject/overhead.h"
#include "plan/instance.h"
#include "plan/selection.h"
#include "source/value.h"
#include "util/alloc.h"

#define MAX_SLOTS	16U
#define COPY_BYTES	1024

/* The records of a round must leave the ring's next block free. */
#define ROUND_BYTES	(SLEDTRACE_AREA_ALIGN / 2)
#define BYTES_PER_CALL	8
#define VALUES_BYTES	(8 * (MAX_ARGUMENTS + 5))

struct hooked_sample {
	struct sample sample;
	struct instance instance;
	u64 epoch;
};

static const struct geometry geometry = {
	.nr_lanes = 1,
	.ring_size = SLEDTRACE_AREA_ALIGN,
	.nr_buckets = 16,
};

static bool protect_code(void *code, size_t size)
{
	__builtin___clear_cache(code, (char *)code + size);
	return !mprotect(code, size, PROT_READ | PROT_EXEC);
}

/* Each stands for the read of a register. A hook times what it asks of the kernel by itself. */
static void shape_fetches(struct fetches *fetches, u32 count)
{
	fetches->count = count;
	fetches->bytes = VALUES_NOTE_BYTES(count, 0);
}

void hook_shape__init(struct hook_shape *shape, const struct hook *hook, u32 gate_flags)
{
	const struct site *site = hook && !hook->uprobe ? site_info(hook->function)->sites : NULL;

	memset(shape, 0, sizeof(*shape));
	shape->nr_slots = 1;
	shape->gate_flags = gate_flags;
	if (!hook)
		return;
	shape->entry_only = hook__is_entry_only(hook);
	shape->uprobe = hook->uprobe;
	shape->uretprobe = hook->uprobe && hook->probing.uretprobe;
	if (!site)
		return;
	shape->watch = hook->watch;
	shape->moved = site->resume == RESUME_MOVED;
	shape->moved_whole = shape->moved &&
			     site->next == hook->function->address + hook->function->size;
	shape->paired = site->role == SITE_ENTRY_PAIRED && !shape->entry_only && !shape->watch;
	shape->profiled = site->callee && site_info(hook->function)->sled == SLED_PG &&
			  !shape->moved && !shape->watch && native.sample_profiled;
	shape->thumb = site->thumb && !shape->profiled;
	if (site->resume == RESUME_SKIP && site_info(hook->function)->sled == SLED_PATCHABLE)
		shape->nr_slots = min(max((u32)(site->next - site->address) / site->size, 1U),
				      MAX_SLOTS);
	if (!hook->rule)
		return;
	shape->rule.is_root = hook->rule->is_root;
	if (!hook->values)
		return;
	hook__mark_plain_values(hook, &shape->rule);
	shape_fetches(&shape->rule.arguments, hook->values->nr_arguments);
	if (hook->values->nr_results)
		shape_fetches(&shape->rule.results, hook->values->nr_results);
}

static bool load_instance(struct instance *instance, u8 *base, const struct clock *clock)
{
	const struct sledtrace_mapping *code = &instance->parts[PART_CODE];

	instance__init(instance, &geometry, (unsigned long)base);
	for (unsigned int i = 0; i < PART_HEADER; i++) {
		const struct sledtrace_mapping *part = &instance->parts[i];

		memcpy((void *)(unsigned long)part->address, (void *)(unsigned long)part->data,
		       part->data_size);
	}
	instance__free(instance);
	*instance->runtime.gate = (struct gate){
		.session = 1, .whole_session = 1, .pid = getpid(), .clock = clock->source,
		.doorbell = DOORBELL_NONE, .max_rings = 1,
	};
	return clock__map_again(clock, counter_of(&instance->runtime)) &&
	       protect_code((void *)(unsigned long)code->address, code->size);
}

static void unmap_lanes(const struct runtime *runtime)
{
	for_each_lane(lane, runtime->state) {
		if (lane->data)
			munmap(lane->data, runtime->ring_size);
		munmap(lane, sizeof(*lane));
	}
}

static void select_calls(const struct runtime *runtime, const struct hook_shape *shape)
{
	void *gate = runtime->gate;
	struct selection *selection = gate + GATE_SIZE(runtime->nr_lanes);

	runtime->gate->flags |= shape->gate_flags;
	if (!shape->left_out && !shape->rule.is_root && !shape->rule.arguments.bytes)
		return;
	runtime->gate->flags |= GATE_SELECTS;
	selection->only_beneath = shape->left_out || shape->rule.is_root;
	selection->nr_rules = !shape->left_out;
	selection->rules[0] = shape->rule;
	for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
		selection->steps[2 * i] = fetch_step(FETCH_PLACE, SOURCE_REGISTER);
		selection->steps[2 * i + 1] = fetch_step(FETCH_NUMBER, 0);
	}
}

/* Sets @sites[0], and also @sites[1] if it is paired. Each slot of the sled overwrites a return. */
static void write_function(const struct hook_shape *shape, u8 *code, struct site *sites)
{
	struct site *site = sites, last = { .thumb = shape->thumb };
	size_t size;

	*site = last;
	size = (shape->profiled ? native.sample_profiled : native.sample_function)(code, site);
	for (size_t i = 1; i < shape->nr_slots; i++) {
		native.sample_function(code + i * site->size, &last);
		site->next = last.next;
	}
	/* Where one instruction is as long as a branch, a site never has a second. */
	if (shape->moved_whole && size == (size_t)2 * site->size) {
		size = site->size;
		memcpy(code, code + size, size);
	}
	if (shape->moved) {
		site->resume = RESUME_MOVED;
		site->next = site->address + (shape->moved_whole ? size : site->size);
		memcpy(site->bytes, code, site__length(site));
	}
	if (shape->paired) {
		sites[1] = (struct site){ .role = SITE_EXIT, .thumb = shape->thumb };
		sites[1].frame.base = native.unwind->sp;
		native.sample_function(code + site->size, &sites[1]);
		site->role = SITE_ENTRY_PAIRED;
	}
	if (shape->entry_only || shape->watch)
		site->role = SITE_ENTRY_ONLY;
}

static void hook_site(const struct instance *instance, const struct hook_shape *shape,
		      const struct site *site, u8 *stub)
{
	u32 call = site_call_word(site, 0);
	u64 hook = instance__hook(instance, site);

	if (shape->watch) {
		call = WATCH_NOTHING | (shape->entry_only ? ENTRY_NO_EXIT : 0);
		hook = instance__trampoline(instance, HOOK_WATCH);
	} else if (shape->rule.is_root && site->role != SITE_EXIT) {
		call |= CALL_NOTED;
	}
	native.stubs->stub(site, (unsigned long)stub, call, hook, stub);
	native.stubs->branch(site, (unsigned long)stub, (u8 *)(unsigned long)site->address);
}

/* No call is open meanwhile, so each end is that of the entry before it. */
static void drain_ring(struct sample *sample)
{
	struct hooked_sample *self = container_of(sample, struct hooked_sample, sample);
	const struct runtime *runtime = &self->instance.runtime;
	const struct lane *lane = runtime->state->lanes[0];
	struct sledtrace_ring *ring = runtime->area->rings;
	u64 start = 0;

	if (!lane || !lane->data)
		return;
	/* No later round is to fault a page in. */
	for (size_t i = 0; !ring->tail && i < geometry.ring_size; i += STUB_PAGE)
		WRITE_ONCE(lane->data[i / sizeof(u16)], READ_ONCE(lane->data[i / sizeof(u16)]));
	while (ring->tail != ring->head) {
		const u16 *record = lane->data + ring->tail % geometry.ring_size / sizeof(u16);

		self->epoch = epoch_after(record, self->epoch);
		if (record_is_entry(record))
			start = self->epoch | event_ticks(record);
		else if (record_is_end(record))
			sample__add(sample, start, self->epoch | event_ticks(record));
		ring->tail += record_size(record) * sizeof(u16);
	}
}

/*
 * The two copies of the function come first, and the stubs follow. All lie in the first 4 KiB of a
 * page. Past that, QEMU may still run the code that an earlier sample had at the same address.
 */
static struct call_cost measure(u8 *memory, size_t code_size, const struct hook_shape *shape,
				const struct clock *clock)
{
	u8 *plain = memory, *hooked = memory + COPY_BYTES, *stubs = hooked + COPY_BYTES;
	struct hooked_sample self = {
		.sample = {
			.clock = clock,
			.plain = (void (*)(void))(plain + shape->thumb),
			.hooked = (void (*)(void))(hooked + shape->thumb),
			.collect = drain_ring,
			.max_calls = ROUND_BYTES /
				     (BYTES_PER_CALL + (shape->rule.arguments.bytes ? VALUES_BYTES :
							0)),
		},
	};
	struct call_cost cost = {};
	struct site sites[2];

	if (!load_instance(&self.instance, memory + code_size, clock))
		return cost;
	select_calls(&self.instance.runtime, shape);
	write_function(shape, plain, sites);
	/* A stub leaves out the nops that it has moved, where it would run real instructions. */
	if (shape->moved)
		self.sample.plain = (void (*)(void))(plain + sites->size + shape->thumb);
	write_function(shape, hooked, sites);
	for (size_t i = 0; i <= shape->paired; i++)
		hook_site(&self.instance, shape, &sites[i], stubs + i * STUB_MAX_BYTES);
	if (protect_code(memory, code_size))
		cost = sample__measure(&self.sample);
	unmap_lanes(&self.instance.runtime);
	return cost;
}

struct call_cost measure_hooks(const struct hook_shape *shape, const struct clock *clock)
{
	size_t size = 2ULL * SLEDTRACE_AREA_ALIGN + geometry__size(&geometry);
	u8 *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct call_cost cost = {};

	if (memory == MAP_FAILED)
		return cost;
	cost = measure(memory + (-(unsigned long)memory % SLEDTRACE_AREA_ALIGN),
		       SLEDTRACE_AREA_ALIGN, shape, clock);
	munmap(memory, size);
	return cost;
}
