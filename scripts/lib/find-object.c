// SPDX-License-Identifier: GPL-2.0
/*
 * Has Debian's libgcc look up tables as one does that is built for musl or uClibc-ng. See
 * libcs.sh.
 */
#include <link.h>
#include <stddef.h>

/* The start of glibc's struct dl_find_object. */
struct found_object {
	unsigned long long flags;
	void *start, *end, *link_map, *table;
};

struct query {
	unsigned long address;
	struct found_object *found;
};

/* It has the name of the function that does this in a real toolchain's libgcc. */
/* NOLINTNEXTLINE(misc-unused-parameters) */
static int _Unwind_IteratePhdrCallback(struct dl_phdr_info *info, size_t size, void *data)
{
	struct query *query = data;
	int holds = 0;

	query->found->table = NULL;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		unsigned long start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;

		if (info->dlpi_phdr[i].p_type == PT_LOAD)
			holds |= query->address - start < info->dlpi_phdr[i].p_memsz;
		if (info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
			query->found->table = (void *)start;
	}
	return holds;
}

/* In place of _dl_find_object(), and under another name: a real toolchain has no such function. */
int find_object(void *address, struct found_object *found)
{
	struct query query = { (unsigned long)address, found };

	return dl_iterate_phdr(_Unwind_IteratePhdrCallback, &query) > 0 ? 0 : -1;
}
