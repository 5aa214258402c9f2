// SPDX-License-Identifier: GPL-2.0
/* Stands in for the C library's functions that find unwind tables, and sees unwinders pass pads. */
#include <linux/elf.h>

#include "runtime/intercept.h"
#include "util/search.h"

#define UA_CLEANUP_PHASE	2

/* How far up the stack an unwinder has its query, and how much of that may be the address. */
#define QUERY_DISTANCE		4096
#define QUERY_WORDS		4
#define LLVM_QUERY_RESULT	1
#define LLVM_QUERY_ADDRESS	2

/* The locations of libunwind8's registers are among so many words of its cursor. */
#define NONGNU_CURSOR_WORDS	48

#define HEADER_EH_FRAME		0x6474e550
#define HEADER_ARM_EXIDX	0x70000001

#if __SIZEOF_LONG__ == 8
#define program_header		Elf64_Phdr
#else
#define program_header		Elf32_Phdr
#endif

/* The start of glibc's struct dl_find_object. */
struct found_object {
	u64 flags;
	unsigned long start;
	unsigned long end;
	void *link_map;
	const void *table;
};

/* struct dl_phdr_info */
struct object_info {
	unsigned long bias;
	const char *name;
	const volatile program_header *headers;
	u16 nr_headers;
	u64 adds;
	u64 subs;
	size_t tls_module;
	void *tls_data;
};

typedef int (*find_object_fn)(unsigned long address, struct found_object *found);
typedef const void *(*find_exidx_fn)(unsigned long address, int *count);
typedef int (*object_visitor)(struct object_info *info, size_t size, void *data);
typedef int (*iterate_phdr_fn)(object_visitor visit, void *data);

const struct guide_region *region_among(const struct guide_region *regions, size_t count,
					unsigned long address)
{
	count = count_up_to(regions, count, start, address);
	return count && address < regions[count - 1].end ? &regions[count - 1] : NULL;
}

const struct guide_region *region_at(const struct guide *guide, unsigned long address)
{
	return region_among(guide->regions, guide->nr_regions, address);
}

const struct guide *guide_for(const struct guide *guide, unsigned long address)
{
	while (guide && !region_at(guide, address))
		guide = guide->previous;
	return guide;
}

/* Our code passes for a part of the C library, since callers expect a link map. */
int runtime_find_object(unsigned long address, struct found_object *found,
			const struct wrapper *wrapper)
{
	find_object_fn real = (find_object_fn)wrapper->real;
	const struct guide *guide = guide_for(wrapper->guide, address);

	if (!guide) {
		recall_for_unwinder(wrapper->guide, (unsigned long)__builtin_return_address(0));
		return real(address, found);
	}
	real((unsigned long)real, found);
	found->start = region_at(guide, address)->start;
	found->end = region_at(guide, address)->end;
	found->table = guide->eh_frame_hdr;
	return 0;
}

const void *runtime_find_exidx(unsigned long address, int *count, const struct wrapper *wrapper)
{
	const struct guide *guide = guide_for(wrapper->guide, address);

	if (!guide) {
		recall_for_unwinder(wrapper->guide, (unsigned long)__builtin_return_address(0));
		return ((find_exidx_fn)wrapper->real)(address, count);
	}
	*count = 1;
	return guide->exidx;
}

/* Only unwinders take the byte before a return address. The rest of ours litter the stack. */
static bool is_before_return(const struct guide *guide, unsigned long address)
{
	return address + 1 == guide->waypoint || (pad_destination(guide->runtime, address) &&
						  (address + 1) % PAD_SIZE == PAD_RETURN);
}

/*
 * The address of ours that a caller of dl_iterate_phdr() is searching for, or 0. Its query is
 * a local variable. libgcc and libunwind8 start that with the address.
 */
static __attribute__((__noinline__)) unsigned long sought(const struct guide *newest,
							  const unsigned long *query)
{
	unsigned long stack = (unsigned long)__builtin_frame_address(0);

	if ((unsigned long)query - stack > QUERY_DISTANCE || (unsigned long)query % sizeof(long))
		return 0;
	for (unsigned int i = 0; i < QUERY_WORDS; i++) {
		const struct guide *guide = guide_for(newest, query[i]);

		if (guide && (!i || is_before_return(guide, query[i]) ||
			      (i == LLVM_QUERY_ADDRESS &&
			       query[LLVM_QUERY_RESULT] - stack <= QUERY_DISTANCE)))
			return query[i];
	}
	return 0;
}

bool lookup_is_for_us(const struct wrapper *wrapper, const unsigned long *arguments)
{
	if (wrapper->kind == WRAP_ITERATE_PHDR)
		return sought(wrapper->guide, (const unsigned long *)arguments[1]);
	return guide_for(wrapper->guide, arguments[0]);
}

/* Field by field, since there is no memset(). */
static void set_header(volatile program_header *header, u32 type, u32 flags, const void *start,
		       unsigned long size)
{
	header->p_type = type;
	header->p_flags = flags;
	header->p_offset = 0;
	header->p_vaddr = (unsigned long)start;
	header->p_paddr = 0;
	header->p_filesz = size;
	header->p_memsz = size;
	header->p_align = 1;
}

/* Claiming the oldest form of the structure keeps this object out of libgcc's cache. */
static __attribute__((__noinline__)) int visit_ours_too(object_visitor visit, void *data,
							const struct wrapper *wrapper,
							unsigned long address)
{
	const struct guide *guide = guide_for(wrapper->guide, address);
	const struct guide_region *region = region_at(guide, address);
	int result = ((iterate_phdr_fn)wrapper->real)(visit, data);
	volatile program_header headers[4];
	volatile struct object_info info;

	if (result)
		return result;
	set_header(&headers[0], PT_LOAD, PF_R | PF_X, (void *)region->start, region->end - region->start);
	set_header(&headers[1], PT_LOAD, PF_R, guide, guide->frames_end + sizeof(u32) - (u8 *)guide);
	set_header(&headers[2], HEADER_EH_FRAME, PF_R, guide->eh_frame_hdr, sizeof(guide->eh_frame_hdr));
	set_header(&headers[3], HEADER_ARM_EXIDX, PF_R, guide->exidx, 2 * sizeof(u32));
	info.bias = 0;
	info.name = guide->name;
	info.headers = headers;
	info.nr_headers = ARRAY_SIZE(headers) - !guide->exidx[1];
	info.adds = 0;
	info.subs = 0;
	info.tls_module = 0;
	info.tls_data = NULL;
	return visit((struct object_info *)&info, offsetof(struct object_info, adds), data);
}

/* The C library lists the namespace that it returns to, so the usual case must be a tail call. */
int runtime_iterate_phdr(object_visitor visit, void *data, const struct wrapper *wrapper)
{
	unsigned long address = sought(wrapper->guide, data);

	if (address)
		return visit_ours_too(visit, data, wrapper, address);
	recall_for_unwinder(wrapper->guide, (unsigned long)__builtin_return_address(0));
	return ((iterate_phdr_fn)wrapper->real)(visit, data);
}

/*
 * libunwind8 enters a landing pad by writing to where it has found the return address, which
 * must not be our table. The waypoint's rule prefers the @slot once that has the true one.
 */
static void restore_return_address(const struct runtime *rt, const unsigned long *cursor,
				   unsigned long *slot)
{
	unsigned long destination = pad_destination(rt, *slot);

	/* The cursor has unused words, in which an earlier hook may have left another entry. */
	for (unsigned int i = 0; i < NONGNU_CURSOR_WORDS && (!destination || *slot != destination); i++) {
		if (cursor[i] - (unsigned long)rt->returns < rt->nr_pads * sizeof(long))
			*slot = *(const unsigned long *)cursor[i];
	}
}

/*
 * The waypoint's personality routine under DWARF; the thunk has replaced the version. It
 * closes calls early. With an unwinder whose context is not known, the next hook does that.
 */
int runtime_dwarf_personality(const struct guide *guide, int actions, u64 class __maybe_unused,
			      void *exception __maybe_unused, const unsigned long *context)
{
	for (unsigned int i = 0; (actions & UA_CLEANUP_PHASE) && i < NR_UNWINDERS; i++) {
		const struct context_layout *layout = &guide->contexts[i];
		unsigned long sp = (context[layout->sp] & ~SKEW_BITS) - guide->return_pops;

		if (!layout->pc || context[layout->pc] != guide->waypoint)
			continue;
		if (i == UNWINDER_NONGNU && guide->return_pops)
			restore_return_address(guide->runtime, context, (unsigned long *)sp);
		runtime_unwound(guide->runtime, sp);
		break;
	}
	return URC_CONTINUE_UNWIND;
}
