// SPDX-License-Identifier: GPL-2.0
/* Stands in for the C library's functions that find unwind tables. */
#include "runtime/unwind.h"
#include "util/search.h"

#define UA_CLEANUP_PHASE	2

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
	const void *headers;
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

const struct guide_region *region_at(const struct guide *guide, unsigned long address)
{
	size_t count = count_up_to(guide->regions, guide->nr_regions, start, address);

	return count && address < guide->regions[count - 1].end ? &guide->regions[count - 1] : NULL;
}

const struct guide *guide_for(const struct guide *guide, unsigned long address)
{
	while (guide && !region_at(guide, address))
		guide = guide->previous;
	return guide;
}

/* Our code passes for a part of the C library, since callers expect a link map. */
int runtime_find_object(unsigned long address, struct found_object *found,
			const struct guide *newest)
{
	find_object_fn real = (find_object_fn)newest->wrapped[GUIDE_FIND_OBJECT];
	const struct guide *guide = guide_for(newest, address);

	if (!guide)
		return real(address, found);
	real((unsigned long)real, found);
	found->start = region_at(guide, address)->start;
	found->end = region_at(guide, address)->end;
	found->table = guide->table;
	return 0;
}

const void *runtime_find_exidx(unsigned long address, int *count, const struct guide *newest)
{
	const struct guide *guide = guide_for(newest, address);

	if (!guide)
		return ((find_exidx_fn)newest->wrapped[GUIDE_FIND_EXIDX])(address, count);
	*count = 1;
	return guide->table;
}

/* Claiming the oldest form of the structure keeps our objects out of libgcc's cache. */
int runtime_iterate_phdr(object_visitor visit, void *data, const struct guide *guide)
{
	int result = ((iterate_phdr_fn)guide->wrapped[GUIDE_ITERATE_PHDR])(visit, data);

	for (; guide && !result; guide = guide->previous) {
		volatile struct object_info info;
		char no_name = 0;

		info.bias = 0;
		info.name = &no_name;
		info.headers = guide->headers;
		info.nr_headers = 1 + guide->nr_regions;
		info.adds = 0;
		info.subs = 0;
		info.tls_module = 0;
		info.tls_data = NULL;
		result = visit((struct object_info *)&info, offsetof(struct object_info, adds),
			       data);
	}
	return result;
}

/*
 * The pads' personality routine under DWARF; the thunk has replaced the version.
 * It only closes calls early. In libgcc's context the return address follows the
 * CFA, and with any other unwinder the next hook closes them.
 */
int runtime_dwarf_personality(const struct guide *guide, int actions, u64 class __maybe_unused,
			      void *exception __maybe_unused, const unsigned long *context)
{
	const unsigned long *cfa = context + guide->context_cfa;

	if ((actions & UA_CLEANUP_PHASE) && pad_destination(guide->runtime, cfa[1]))
		runtime_unwound(guide->runtime, cfa[0] - guide->return_pops);
	return URC_CONTINUE_UNWIND;
}
