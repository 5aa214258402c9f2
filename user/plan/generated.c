// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "abi/layout.h"
#include "arch/stubs.h"
#include "plan/generated.h"
#include "sites/syscalls.h"

#define MAX_SEARCHED_PAGES 256

bool process__sets_code_apart(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		if (!strcmp(process->mappings[i].path, "[stack]"))
			return !(process->mappings[i].prot & PROT_EXEC);
	}
	return true;
}

/* The kernel's own code has other names in brackets. */
static bool is_generated(const struct process *process, const struct mapping *mapping)
{
	if (!(mapping->prot & PROT_EXEC))
		return false;
	if (mapping->inode)
		return mapping->shared && !process__has_object_in(process, mapping);
	return !mapping->path[0] || !strncmp(mapping->path, "[anon:", strlen("[anon:"));
}

bool process__has_writable_code(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (is_generated(process, mapping) &&
		    (mapping->shared || (mapping->prot & PROT_WRITE)))
			return true;
	}
	return false;
}

/* Our own code begins with a landmark. The kernel may have merged it with its neighbours. */
static bool search_mapping(const struct process *process, const struct mapping *mapping,
			   unsigned int *pages)
{
	union {
		struct landmark landmark;
		u8 bytes[STUB_PAGE];
	} page;
	struct code code = { page.bytes, sizeof(page), mapping->start, false };

	for (; code.address < mapping->end && *pages < MAX_SEARCHED_PAGES;
	     code.address += sizeof(page), ++*pages) {
		if (process__read(process, code.address, &page, sizeof(page)) ||
		    page.landmark.address == code.address)
			break;
		if (code__makes_syscall(process->objects[0].image, code))
			return true;
	}
	return false;
}

bool process__has_generated_syscall(const struct process *process)
{
	size_t count = process__sets_code_apart(process) ? process->nr_mappings : 0;
	unsigned int pages = 0;

	for (size_t i = 0; i < count; i++) {
		if (is_generated(process, &process->mappings[i]) &&
		    search_mapping(process, &process->mappings[i], &pages))
			return true;
	}
	return false;
}
