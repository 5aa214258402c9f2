// SPDX-License-Identifier: GPL-2.0
/* Functions whose return address must be left alone, and those that cannot take a uprobe. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "sites/private.h"
#include "sites/routine.h"

/*
 * Names are compared without leading underscores, and without a "libc_" after those.
 * A pad that one of the first list is handed by a tail call does it no harm.
 */
static const char *const return_address_users[] = {
	/* These return twice, or on another stack. */
	"setjmp", "sigsetjmp", "savectx", "vfork", "clone", "clone2", "clone3",
	"getcontext", "swapcontext", "morestack",
	/* These start from their caller's frame. */
	"backtrace", "mcount", "gnu_mcount_nc", "fentry__", "dl_mcount_wrapper",
	"dl_mcount_wrapper_check", "Unwind_RaiseException", "Unwind_Resume",
	"Unwind_Resume_or_Rethrow", "Unwind_ForcedUnwind", "Unwind_Backtrace",
	"uw_init_context_1", "unw_getcontext", "dl_tlsdesc_*", "tlsdesc_*",
	/* These find their table at their return address. */
	"gnu_thumb1_case_*",
};

/* These act on behalf of the library that called them. */
static const char *const loader_calls[] = {
	"dlopen", "dlmopen", "dlsym", "dlvsym", "dlopen_mode", "dl_iterate_phdr",
};

/* These are jumped or returned to, so what looks like their return address is something else. */
static const char *const never_called[] = {
	"restore_rt", "default_sa_restorer", "default_rt_sa_restorer", "start_context",
	"startcontext", "dl_start_user", "dl_runtime_*", "x86_indirect_thunk*",
	"x86_return_thunk", "llvm_retpoline_*",
};

static bool is_listed(const char *name, const char *const *list, size_t count)
{
	name += strspn(name, "_");
	if (!strncmp(name, "libc_", strlen("libc_")))
		name += strlen("libc_");
	for (size_t i = 0; i < count; i++) {
		if (name[0] == list[i][0] && !fnmatch(list[i], name, 0))
			return true;
	}
	return false;
}

static bool is_cold_part(const char *name)
{
	const char *suffix = strstr(name, ".cold");

	return suffix && (!fnmatch(".cold", suffix, 0) || !fnmatch(".cold.*", suffix, 0));
}

bool name_acts_for_caller(const char *name)
{
	return is_listed(name, loader_calls, ARRAY_SIZE(loader_calls));
}

static bool name_bears_pads(const char *name)
{
	return is_listed(name, return_address_users, ARRAY_SIZE(return_address_users));
}

static bool any_name(const struct function *function, bool (*matches)(const char *name))
{
	for (size_t i = 0; i < function->nr_aliases; i++) {
		if (matches(function->aliases[i]))
			return true;
	}
	return matches(function->name);
}

bool function__acts_for_caller(const struct function *function)
{
	return any_name(function, name_acts_for_caller);
}

bool function__bears_pads(const struct function *function)
{
	return any_name(function, name_bears_pads);
}

static const char *problem_by_name(const char *name)
{
	if (name_bears_pads(name) || name_acts_for_caller(name))
		return "it inspects or keeps its return address; trace its caller for durations";
	if (is_listed(name, never_called, ARRAY_SIZE(never_called)))
		return "it is jumped to, never called; trace the functions that it calls";
	if (is_cold_part(name))
		return "it is the rarely run part of another function; trace that function";
	return NULL;
}

const char *image__return_problem(const struct image *image, const struct function *function)
{
	const char *problem = problem_by_name(function->name);

	for (size_t i = 0; !problem && i < function->nr_aliases; i++)
		problem = problem_by_name(function->aliases[i]);

	if (!problem && function->listed_entry_only)
		return "the hook list says so; 'sledtrace list' on the host says why";

	/* Older linkers point a library's entry at whatever function comes first. */
	if (!problem && function->address == image->entry && site_info(function)->sled == SLED_NONE)
		return "it is the entry point, which has no caller to return to; trace main";
	return problem;
}

static const char *problem_by_symbol(const struct image *image, const struct function *function)
{
	if (image__arch(image)->no_uprobes_problem)
		return image__arch(image)->no_uprobes_problem;
	if (function->thumb)
		return "it is Thumb code, which a uprobe would crash; rebuild with -fpatchable-function-entry=2 (C), -pg (C++) or -marm";
	if (function->unnamed && !function->discovered && !site_info(function)->nr_sites)
		return NO_SYMBOL_PROBLEM;
	if (function->ifunc)
		return IFUNC_PROBLEM;
	return image__return_problem(image, function);
}

/* It stops at the next function, so that no instruction is probed on behalf of two. */
static struct code own_code(const struct image *image, const struct function *function)
{
	struct code code = image__code(image, function->address, false);
	const struct function *next = function + 1;

	if (function->size)
		code.size = min((u64)code.size, function->size);
	if (next < image->functions + image->nr_functions)
		code.size = min((u64)code.size, next->address - function->address);
	return code;
}

struct probing image__plan_probes(const struct image *image, const struct function *function)
{
	struct probing probing = {
		.problem = problem_by_symbol(image, function),
		.uretprobe = true,
	};
	bool is_go = image__is_go(image);
	u8 offset = is_go ? image__stack_check_size(image, function) : 0;

	if (!probing.problem)
		image__arch(image)->plan_probes(image,
						code__skip(own_code(image, function), offset),
						  &probing);
	if (is_go)
		probing.exit_problem = GO_RETURN_PROBLEM;
	else if (!probing.problem && probing.uretprobe && !probing.exit_problem)
		probing.exit_problem = image__reader_problem(image, function);
	if (!probing.uretprobe && !function->size)
		probing.exit_problem = "its symbol does not say where it ends; for durations, give it a .size";
	if (probing.problem || probing.exit_problem) {
		free(probing.exits);
		return (struct probing){
			.problem = probing.problem,
			.exit_problem = probing.exit_problem,
			.entry_offset = offset + probing.entry_offset,
		};
	}
	return probing;
}
