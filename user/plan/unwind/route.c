// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "arch/arch.h"
#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "util/alloc.h"

static bool wraps_lookup(const struct route *route)
{
	for (size_t i = 0; i < route->nr_wrapped; i++) {
		if (route->wrapped[i].wrapper.kind < WRAP_BACKTRACE)
			return true;
	}
	return false;
}

void route__find(struct route *route, struct process *process)
{
	*route = (struct route){ .process = process };
	if (is_static(process))
		static__find(route);
	if (!process__has_unknown_loader(process))
		wrappers__find(route);

	if (wraps_lookup(route))
		route->problem = NULL;
	else if (!is_static(process))
		route->problem = "none of its libraries is known to look up unwind tables";
	else if (unwinders_in(route->object->image) & ~BIT(UNWINDER_GCC))
		route->problem = "it is static, and no call was found by which its libunwind looks up tables";
}

void route__free(struct route *route)
{
	free(route->wrapped);
	free(route->calls);
}

bool guide__read(struct guide *guide, const struct process *process, u64 address)
{
	address = ALIGN_DOWN(address, STUB_PAGE);
	return !process__read(process, address, guide, sizeof(*guide)) &&
	       guide->landmark.magic == GUIDE_MAGIC && guide->landmark.address == address;
}

bool guide__step_back(struct guide *guide, const struct process *process)
{
	unsigned long generation = guide->generation;

	return guide->previous && guide__read(guide, process, (unsigned long)guide->previous) &&
	       guide->generation < generation;
}

bool wrapper__read(struct wrapper *wrapper, const struct process *process, u64 address)
{
	struct guide guide;

	return !(address % sizeof(long)) && !process__read(process, address, wrapper, sizeof(*wrapper)) &&
	       address - (unsigned long)wrapper->guide < SLEDTRACE_MAX_DATA &&
	       guide__read(&guide, process, (unsigned long)wrapper->guide) &&
	       address - (unsigned long)guide.wrappers < guide.nr_wrappers * sizeof(*wrapper);
}

unsigned long read_word(const struct process *process, u64 address)
{
	unsigned long word = 0;

	process__read(process, address, &word, sizeof(word));
	return word;
}

static void add_calls_in(const struct image *image, struct extent extent, bool thumb,
			 const struct function *callee, struct code **calls, size_t *count)
{
	struct code code = image__code(image, extent.address, thumb);
	u8 alignment = arch__alignment(image__arch(image), thumb);

	for (code.size = min((u64)code.size, extent.size); code.size;
	     code = code__skip(code, alignment)) {
		if (native.unwind->callee(code) == callee->address)
			*array_append(*calls, *count) = code;
	}
}

/* Where no symbol says otherwise, a caller is taken to be Thumb code if its callee is. */
struct code *find_calls_of(const struct image *image, const struct function *callee, size_t *count)
{
	struct code *calls = NULL;

	*count = 0;
	if (callee && !image->has_symtab)
		add_calls_in(image, image__named_extent(image, ".text"), callee->thumb, callee, &calls, count);
	for (size_t i = 0; callee && image->has_symtab && i < image->nr_functions; i++) {
		const struct function *function = &image->functions[i];

		add_calls_in(image, (struct extent){ function->address, function->size }, function->thumb,
			     callee, &calls, count);
	}
	return calls;
}

struct code *find_calls(const struct image *image, const char *name, size_t *count)
{
	return find_calls_of(image, image__function_named(image, name), count);
}

bool is_called(const struct image *image, const char *name)
{
	size_t count;

	free(find_calls(image, name, &count));
	return count;
}
