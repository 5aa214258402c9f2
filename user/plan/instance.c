// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "arch/native.h"
#include "clock/clock.h"
#include "plan/instance.h"
#include "util/alloc.h"

/* Pads past the last bucket, since probes do not wrap. */
#define SPARE_PADS	64
#define CODE_START	(sizeof(struct runtime) + NR_HOOKS * sizeof(u32))

extern const u8 runtime_blob[], runtime_blob_end[];

static size_t blob_size(void)
{
	return (unsigned long)runtime_blob_end - (unsigned long)runtime_blob;
}

static u64 hook_address(const struct runtime *runtime, unsigned int hook)
{
	u32 offset;

	memcpy(&offset, runtime_blob + sizeof(*runtime) + hook * sizeof(offset), sizeof(offset));
	return runtime->landmark.address + offset;
}

/* The data part is padded so that the header of the rings, which comes last, is aligned. */
static void lay_out(struct instance *instance, const struct geometry *geometry, u64 base)
{
	struct sledtrace_mapping *parts = instance->parts;
	u64 page = sysconf(_SC_PAGESIZE), nr_pads = geometry->nr_buckets + SPARE_PADS + NR_LANDINGS;
	u64 lanes_end = sizeof(struct runtime_state) + geometry->nr_lanes * sizeof(struct lane *);
	u64 pads = ALIGN(blob_size(), 64), gate_size = GATE_SIZE(geometry->nr_lanes);
	/* A pad that is just one call leaves its end in the link register. */
	u64 others, link = native.unwind->pad_return ?: native.stubs->pad_size;

	memset(instance, 0, sizeof(*instance));
	parts[PART_CODE].size = ALIGN(pads + nr_pads * native.stubs->pad_size, page);
	parts[PART_GATE].size = ALIGN(sizeof(struct gate) + gate_size + sizeof(struct selection), page);
	parts[PART_HEADER].size = SLEDTRACE_HEADER_SIZE(geometry->nr_lanes);
	others = parts[PART_CODE].size + parts[PART_GATE].size;
	parts[PART_DATA].size = ALIGN(lanes_end + (nr_pads + SCRATCH_WORDS) * sizeof(long) +
				      geometry->nr_buckets + others, SLEDTRACE_AREA_ALIGN) - others;
	for (unsigned int i = 0; i < NR_PARTS; i++)
		parts[i].address = i ? parts[i - 1].address + parts[i - 1].size : base;

	/* The gate's first line is not the gate: it has to outlast the recording. */
	instance->runtime = (struct runtime){
		.landmark = { RUNTIME_MAGIC, parts[PART_CODE].address },
		.returns = (void *)(unsigned long)(base + lanes_end),
		.return_mask = geometry->nr_buckets - 1,
		.pads = parts[PART_CODE].address + pads,
		.return_bias = base + lanes_end -
			       (parts[PART_CODE].address + pads + link) * sizeof(long) / native.stubs->pad_size,
		.state = (void *)(unsigned long)base,
		.rings_mapped = (void *)(unsigned long)parts[PART_GATE].address,
		.gate = (void *)(unsigned long)(parts[PART_GATE].address + sizeof(struct gate)),
		.table = (void *)(unsigned long)(parts[PART_GATE].address + sizeof(struct gate) +
						 offsetof(struct gate, table)),
		.area = (void *)(unsigned long)parts[PART_HEADER].address,
		.nr_pads = nr_pads,
		.nr_lanes = geometry->nr_lanes,
		.ring_size = geometry->ring_size,
	};
}

u64 geometry__size(const struct geometry *geometry)
{
	struct instance instance;

	lay_out(&instance, geometry, 0);
	return instance.parts[PART_HEADER].address + instance.parts[PART_HEADER].size;
}

/* Keeps the code in one aligned block, since a call may reach only within its own segment. */
u64 geometry__alignment(const struct geometry *geometry)
{
	u64 alignment = SLEDTRACE_AREA_ALIGN;
	struct instance instance;

	lay_out(&instance, geometry, 0);
	while (alignment < instance.parts[PART_GATE].address)
		alignment *= 2;
	return alignment;
}

static u8 *make_code(const struct runtime *runtime, size_t size)
{
	u8 *code = zalloc(1, size);

	memcpy(code, runtime_blob, blob_size());
	memcpy(code, runtime, sizeof(*runtime));
	if (native.adapt_runtime)
		native.adapt_runtime((u32 *)(code + CODE_START), (blob_size() - CODE_START) / 4,
				     runtime->landmark.address);
	if (native.adapt_to_counter && counter_readable())
		native.adapt_to_counter((u32 *)(code + CODE_START));
	return code;
}

static void set_part(struct sledtrace_mapping *part, u32 kind, const void *data, u32 size)
{
	part->kind = kind;
	part->data = (unsigned long)data;
	part->data_size = size;
}

static void prepare_code(struct instance *instance, u32 kind)
{
	struct sledtrace_mapping *part = &instance->parts[PART_CODE];
	const struct runtime *runtime = &instance->runtime;
	u8 *code = make_code(runtime, part->size);

	for (unsigned long i = 0; i < runtime->nr_pads; i++) {
		u64 pad = runtime->pads + i * native.stubs->pad_size;
		unsigned int hook = i < runtime->nr_pads - NR_LANDINGS ? HOOK_RETURN : HOOK_LANDING;

		native.stubs->pad(pad, hook_address(runtime, hook), (unsigned long)&runtime->returns[i],
				  code + (pad - runtime->landmark.address));
	}
	instance->code = code;
	set_part(part, kind, code, part->size);
}

void instance__init(struct instance *instance, const struct geometry *geometry, u64 base)
{
	static const unsigned long no_key = NO_KEY, rings_mapped = 1;
	struct sledtrace_mapping *parts = instance->parts;

	lay_out(instance, geometry, base);
	prepare_code(instance, SLEDTRACE_MAP_CODE);
	set_part(&parts[PART_DATA], SLEDTRACE_MAP_DATA, &no_key, sizeof(no_key));
	set_part(&parts[PART_GATE], SLEDTRACE_MAP_UNSHARED_DATA, &rings_mapped,
		 sizeof(rings_mapped));
	set_part(&parts[PART_HEADER], SLEDTRACE_MAP_RESERVED, NULL, 0);
}

void instance__free(struct instance *instance)
{
	free(instance->code);
	instance->code = NULL;
}

/* Whether the process has exactly the header and the code that this build would put there. */
static bool is_ours(const struct instance *instance, const struct process *process, u64 address)
{
	u8 *ours = make_code(&instance->runtime, blob_size()), *theirs = zalloc(1, blob_size());
	bool same = !process__read(process, address, theirs, blob_size()) &&
		    !memcmp(ours, theirs, blob_size());

	free(ours);
	free(theirs);
	return same;
}

bool instance__read(struct instance *instance, const struct process *process, u64 address,
		    struct runtime_state *state)
{
	unsigned long rings_mapped;
	struct geometry found;
	struct runtime header;

	if (process__read(process, address, &header, sizeof(header)) ||
	    header.nr_lanes > SLEDTRACE_MAX_RINGS || header.return_mask >= MAX_BUCKETS)
		return false;
	found = (struct geometry){ header.nr_lanes, header.ring_size, header.return_mask + 1 };
	lay_out(instance, &found, (unsigned long)header.state);
	if (!is_ours(instance, process, address) ||
	    process__read(process, (unsigned long)header.state, state, sizeof(*state)) ||
	    process__read(process, (unsigned long)header.rings_mapped, &rings_mapped,
			  sizeof(rings_mapped)) || state->no_key != NO_KEY)
		return false;
	instance->lanes_used = min(state->lanes_used, found.nr_lanes);
	instance->mapped = rings_mapped;
	instance->sealed = state->pads_sealed;
	return true;
}

bool instance__adopt(struct instance *instance, const struct process *process, u64 address,
		     struct geometry *wanted)
{
	const struct runtime *found = &instance->runtime;
	struct runtime_state state;
	u32 nr_buckets;

	if (!instance__read(instance, process, address, &state))
		return false;
	nr_buckets = found->return_mask + 1;
	if (state.pads_used > nr_buckets / 2)
		wanted->nr_buckets = max(wanted->nr_buckets, min(nr_buckets * 4, MAX_BUCKETS));
	instance->mapped &= found->nr_lanes >= wanted->nr_lanes &&
			    found->ring_size == wanted->ring_size && nr_buckets >= wanted->nr_buckets;
	if (instance->mapped && instance->sealed)
		prepare_code(instance, SLEDTRACE_MAP_REFILL);
	return instance->mapped;
}

u64 instance__hook(const struct instance *instance, const struct site *site)
{
	static const u8 hooks[] = {
		[SITE_ENTRY] = HOOK_ENTRY,
		[SITE_ENTRY_FRAMED] = HOOK_ENTRY_FRAMED,
		[SITE_ENTRY_ONLY] = HOOK_ENTRY_ONLY,
		[SITE_ENTRY_PAIRED] = HOOK_ENTRY_PAIRED,
		[SITE_EXIT] = HOOK_EXIT_PAIRED,
	};

	/* A call at the very entry has already pushed onto the stack, as a prologue would. */
	if (site->role == SITE_ENTRY &&
	    (site->resume == RESUME_CALL || site->resume == RESUME_CALL_SLOT))
		return hook_address(&instance->runtime, HOOK_ENTRY_FRAMED);
	return hook_address(&instance->runtime, hooks[site->role]);
}

u64 instance__trampoline(const struct instance *instance, unsigned int hook)
{
	return hook_address(&instance->runtime, hook);
}

u32 site_call_word(const struct site *site, u32 id)
{
	if (site->role == SITE_ENTRY_ONLY)
		return id | ENTRY_NO_EXIT;
	if (site->role == SITE_ENTRY_PAIRED || site->role == SITE_EXIT)
		return id | CALL_PAIRED;
	return id;
}
