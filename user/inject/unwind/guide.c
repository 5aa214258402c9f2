// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "arch/arch.h"
#include "arch/native.h"
#include "cfi/dwarf.h"
#include "inject/unwind/frames.h"
#include "inject/unwind/guide.h"
#include "inject/unwind/link.h"
#include "sites/handlers.h"
#include "util/alloc.h"
#include "util/log.h"

#define PREL31_MASK	0x7fffffff
#define PREL31_REACH	0x40000000ULL
/* For unwinders that call no personality routine: "refuse to unwind", and "finish". */
#define EHABI_REFUSAL	0x008000b0

/* A function of the runtime, and which of its arguments the thunk sets. */
struct thunk_target {
	const char *function;
	unsigned int argument;
};

static struct thunk_target target_of(const struct wrapper *wrapper)
{
	static const struct thunk_target targets[NR_WRAPPER_KINDS] = {
		[WRAP_FIND_OBJECT] = { "runtime_find_object", 2 },
		[WRAP_FIND_EXIDX] = { "runtime_find_exidx", 2 },
		[WRAP_ITERATE_PHDR] = { "runtime_iterate_phdr", 2 },
		[WRAP_BACKTRACE] = { "runtime_backtrace", 2 },
		[WRAP_WALK_STACK] = { "runtime_walk_stack", 2 },
		[WRAP_STEP] = { "runtime_step", 1 },
		[WRAP_GET_CFA] = { "runtime_get_cfa", 1 },
		[WRAP_FAULT_HANDLER] = { "runtime_handle_fault", 3 },
	};

	if (wrapper->kind == WRAP_STEP && wrapper->unwinder == UNWINDER_LLVM && native.unwind->ehabi)
		return (struct thunk_target){ "runtime_llvm_ehabi_step", 1 };
	return targets[wrapper->kind];
}

static int compare_regions(const void *a, const void *b)
{
	const struct guide_region *left = a, *right = b;

	return left->end <= right->start ? -1 : left->start >= right->end;
}

static void sort_regions(struct guide_region *regions, size_t count)
{
	if (count)
		qsort(regions, count, sizeof(*regions), compare_regions);
}

static bool covers(const struct guide_region *regions, size_t count, u64 address)
{
	struct guide_region key = { address, address + 1 };

	return count && bsearch(&key, regions, count, sizeof(key), compare_regions);
}

/* Leaves the newest guide in @draft, and returns the regions of all, by address. */
static struct guide_region *read_guides(struct guide_draft *draft, const struct remnants *remnants,
					size_t *count)
{
	const struct process *process = draft->route->process;
	struct guide_region *regions = NULL, region;
	struct guide guide;

	/* Whatever the search has missed, the guide that is in use must stay in the chain. */
	if (guide__read(&guide, process, draft->route->leads_to))
		draft->previous = guide;
	for (size_t i = 0; i < remnants->nr_guides; i++) {
		if (!guide__read(&guide, process, remnants->guides[i]))
			continue;
		if (guide.generation > draft->previous.generation)
			draft->previous = guide;
		for (unsigned long j = 0; j < guide.nr_regions &&
		     !process__read(process, (unsigned long)&guide.regions[j], &region,
				    sizeof(region)); j++)
			*array_append(regions, *count) = region;
	}
	sort_regions(regions, *count);
	return regions;
}

void guide_draft__survey(struct guide_draft *draft, const struct remnants *remnants,
			 const struct stub_areas *stub_areas)
{
	const struct sledtrace_mapping *code = &draft->instance->parts[PART_CODE];
	size_t nr_known = 0, count = 0;
	struct guide_region *known = read_guides(draft, remnants, &nr_known), *all = NULL;

	*array_append(all, count) = (struct guide_region){ code->address, code->address + code->size };
	for (size_t i = 0; i < stub_areas->nr_mappings; i++) {
		code = &stub_areas->mappings[i];
		*array_append(all, count) = (struct guide_region){
			code->address, code->address + code->size
		};
	}
	/* A tracer may have been killed between mapping these and their guide. */
	for (size_t i = 0; i < remnants->nr_stub_areas; i++) {
		const struct stub_area_header *stub_area = remnants->stub_areas[i];

		*array_append(all, count) = (struct guide_region){
			stub_area->landmark.address, stub_area->landmark.address + stub_area->size
		};
	}

	for (size_t i = 0; i < count; i++) {
		if (!covers(known, nr_known, all[i].start))
			*array_append(draft->regions, draft->nr_regions) = all[i];
	}
	sort_regions(draft->regions, draft->nr_regions);
	free(all);
	free(known);
}

static unsigned long function_address(const struct guide *guide, const char *name)
{
	size_t count;
	struct runtime_symbol *symbols = runtime_symbols(&count);
	unsigned long address = 0;

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(symbols[i].name, name))
			address = (unsigned long)guide->runtime + symbols[i].offset;
	}
	free(symbols);
	return address;
}

static void write_thunk(const struct guide *guide, struct thunk_target target, u64 value, u8 *code)
{
	native.unwind->thunk(target.argument, value, function_address(guide, target.function), code);
}

static void write_personality(struct guide *guide)
{
	write_thunk(guide, native.unwind->ehabi ? (struct thunk_target){ "runtime_ehabi_personality", 3 } :
						  (struct thunk_target){ "runtime_dwarf_personality", 0 },
		    guide->landmark.address, guide->personality);
}

/* An index entry for all addresses that it can reach down to, then the entry that it names. */
static void write_exidx(struct guide *guide)
{
	u64 table = guide->landmark.address + offsetof(struct guide, exidx);

	guide->exidx[0] = -min(table, PREL31_REACH) & PREL31_MASK;
	guide->exidx[1] = sizeof(u32);
	guide->exidx[2] = (offsetof(struct guide, personality) - offsetof(struct guide, exidx[2])) &
			  PREL31_MASK;
	guide->exidx[3] = EHABI_REFUSAL;
}

/* With no search table, which could not span 64 bits. The pads' FDE is among the first. */
static void write_eh_frame_hdr(struct guide *guide)
{
	const u8 start[] = { 1, DW_EH_PE_absptr, DW_EH_PE_omit, DW_EH_PE_omit };

	memcpy(guide->eh_frame_hdr, start, sizeof(start));
	memcpy(guide->eh_frame_hdr + 1, &guide->frames, sizeof(guide->frames));
}

/* Appends @data to the guide, and returns its address there. */
static void *append(struct guide_draft *draft, const void *data, size_t size)
{
	return (void *)(unsigned long)(draft->header.landmark.address +
				       bytes__add(&draft->bytes, data, size));
}

static void append_wrappers(struct guide_draft *draft)
{
	struct guide *guide = &draft->header;

	guide->wrappers = append(draft, NULL, 0);
	guide->nr_wrappers = draft->route->nr_wrapped;
	for (size_t i = 0; i < guide->nr_wrappers; i++) {
		struct wrapper wrapper = draft->route->wrapped[i].wrapper;

		wrapper.guide = (void *)(unsigned long)guide->landmark.address;
		write_thunk(guide, target_of(&wrapper), (unsigned long)&guide->wrappers[i], wrapper.thunk);
		append(draft, &wrapper, sizeof(wrapper));
	}
}

static void append_known_code(struct guide_draft *draft)
{
	const struct process *process = draft->route->process;

	draft->header.known = append(draft, NULL, 0);
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];
		struct guide_region region = { mapping->start, mapping->end };

		if (!(mapping->prot & PROT_EXEC) || !process__has_object_in(process, mapping))
			continue;
		append(draft, &region, sizeof(region));
		draft->header.nr_known++;
	}
}

static bool has_new_stub(const struct guide_draft *draft, const struct patch *patch)
{
	return !patch->hook->skipped &&
	       covers(draft->regions, draft->nr_regions, patch->stub.address);
}

static int compare_places(const void *a, const void *b)
{
	return compare(((const struct moved_place *)a)->stub,
		       ((const struct moved_place *)b)->stub);
}

static void append_places(struct guide_draft *draft)
{
	struct moved_place *places = NULL;
	size_t count = 0;

	for (size_t i = 0; i < draft->patches->count; i++) {
		const struct patch *patch = &draft->patches->patches[i];
		u8 bytes[STUB_MAX_BYTES];
		struct moved_code moved;

		if (!has_new_stub(draft, patch) ||
		    !site__may_fault(&patch->stub.site, arch_of_machine(native.machine)))
			continue;
		native.unwind->find_moved(&patch->stub.site, stub__code(&patch->stub, bytes),
					  &moved);
		for_each_moved_row(row, &moved) {
			u64 end = row + 1 < moved.rows + moved.nr_rows ? row[1].address :
				  moved.out.here;

			*array_append(places, count) = (struct moved_place){
				row->address, row->original, end - row->address, row->borrowed
			};
		}
	}
	if (count)
		qsort(places, count, sizeof(*places), compare_places);
	draft->header.places = append(draft, places, count * sizeof(*places));
	draft->header.nr_places = count;
	free(places);
}

static int copy_earlier_runtimes(const struct guide_draft *draft, struct cfi *cfi)
{
	const struct guide *previous = &draft->previous;
	size_t size = min((size_t)(previous->stub_frames - previous->frames),
			  (size_t)SLEDTRACE_MAX_DATA);
	u8 *frames = zalloc(1, size + 1);
	int err = size ? process__read(draft->route->process, (unsigned long)previous->frames,
				       frames, size) : 0;

	bytes__add(&cfi->bytes, frames, size);
	free(frames);
	return err ? log_error(ESRCH, "process %d exited or called exec during the attach",
			       draft->route->process->pid) : 0;
}

static int describe_runtimes(struct guide_draft *draft, struct cfi *cfi)
{
	const struct sledtrace_mapping *code = &draft->instance->parts[PART_CODE];
	struct guide_region *span = &draft->header.runtimes;
	int err = copy_earlier_runtimes(draft, cfi);

	*span = draft->previous.runtimes;
	if (err || !covers(draft->regions, draft->nr_regions, code->address))
		return err;
	span->start = span->end ? min((u64)span->start, code->address) : code->address;
	span->end = max((u64)span->end, code->address + code->size);
	describe_pads(cfi, &draft->instance->runtime, &draft->header);
	return describe_runtime(cfi, code->address);
}

static int append_frames(struct guide_draft *draft)
{
	struct cfi cfi = { .format = CFI_EH_FRAME, .address_size = sizeof(long) };
	struct guide *guide = &draft->header;
	int err = describe_runtimes(draft, &cfi);
	size_t stubs = cfi.bytes.size;

	if (native.unwind->ehabi)
		cfi.address = (unsigned long)append(draft, NULL, 0);
	begin_stubs(&cfi);
	for (size_t i = 0; i < draft->patches->count; i++) {
		const struct patch *patch = &draft->patches->patches[i];

		if (has_new_stub(draft, patch))
			describe_stub(&cfi, &patch->stub);
	}

	guide->frames = append(draft, cfi.bytes.data, cfi.bytes.size);
	guide->stub_frames = guide->frames + stubs;
	guide->frames_end = guide->frames + cfi.bytes.size;
	bytes__number(&draft->bytes, 0, sizeof(long));
	if (route__has_registry(draft->route))
		registry__index(draft->route, guide, cfi.bytes.data, &draft->bytes);
	bytes__free(&cfi.bytes);
	return err;
}

int guide_draft__compose(struct guide_draft *draft, u64 address)
{
	unsigned long runtime = draft->instance->runtime.landmark.address;
	struct guide *guide = &draft->header;
	int err;

	*guide = (struct guide){
		.landmark = { GUIDE_MAGIC, address },
		.name = "[sledtrace]",
		.previous = (void *)(unsigned long)draft->previous.landmark.address,
		.generation = draft->previous.generation + 1,
		.runtime = (void *)runtime,
		.waypoint = runtime + WAYPOINT_OFFSET,
		.nr_regions = draft->nr_regions,
		.return_pops = native.return_pops,
		.signal = native.unwind->signal,
	};
	memcpy(guide->contexts, native.unwind->contexts, sizeof(guide->contexts));
	guide->frame_filter = function_address(guide, "runtime_visit_if_caller");
	write_personality(guide);

	draft->bytes.size = 0;
	append(draft, guide, sizeof(*guide));
	append_wrappers(draft);
	append_known_code(draft);
	append_places(draft);
	guide->regions = append(draft, draft->regions, draft->nr_regions * sizeof(*draft->regions));
	if (draft->route->kind == ROUTE_MAIN_MAP)
		records__compose(draft->route, guide, draft->regions, &draft->bytes);
	err = wrappers__copy_symbols(draft->route, address, &draft->bytes) ?: append_frames(draft);

	if (native.unwind->ehabi)
		write_exidx(guide);
	write_eh_frame_hdr(guide);
	memcpy(draft->bytes.data, guide, sizeof(*guide));
	return err;
}

void guide_draft__free(struct guide_draft *draft)
{
	free(draft->regions);
	bytes__free(&draft->bytes);
}
