// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "arch/native.h"
#include "attach/unwind_route.h"
#include "elf/linkage.h"

/* Our EHABI personality routine knows only libgcc's context. */
static bool has_foreign_unwinder(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct image *image = process->objects[i].image;

		if (image__function_named(image, "unw_step") ||
		    image__function_named(image, "__unw_step") ||
		    (!image->has_symtab && image__mentions(image, "libunwind: ")))
			return true;
	}
	return false;
}

void route__find(struct route *route, struct process *process)
{
	*route = (struct route){ .process = process };
	if (native.unwind->ehabi && has_foreign_unwinder(process))
		route->problem = "on ARM only libgcc's unwinder can pass a hook, not LLVM's";
	else if (is_static(process))
		static__find(route);
	else
		exports__find(route);
}

bool guide__read(struct guide *guide, const struct process *process, u64 address)
{
	address = ALIGN_DOWN(address, STUB_PAGE);
	return !process__read(process, address, guide, sizeof(*guide)) &&
	       guide->landmark.magic == GUIDE_MAGIC && guide->landmark.address == address;
}

u64 guide__thunk(const struct guide *guide, enum guide_entry entry)
{
	return guide->landmark.address + offsetof(struct guide, thunks) + (u64)entry * THUNK_BYTES;
}

int replace_word(struct backend *backend, u64 address, unsigned long expected, unsigned long value)
{
	struct sledtrace_patch patch = {
		.address = address,
		.size = sizeof(value),
		.flags = SLEDTRACE_PATCH_DATA,
	};

	if (expected == value)
		return 0;
	memcpy(patch.expected, &expected, sizeof(value));
	memcpy(patch.hooked, &value, sizeof(value));
	memcpy(patch.original, &value, sizeof(value));
	return backend->ops->patch(backend, &patch, 1);
}
