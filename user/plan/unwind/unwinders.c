// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "sites/sites.h"
#include "sites/walkers.h"
#include "util/alloc.h"

#define WALK_STACK		"_Unwind_Backtrace"
#define GET_CFA			"_Unwind_GetCFA"
#define ITERATE_PHDR		"dl_iterate_phdr"

#define NONGNU_LOCAL(name)	(native.libunwind[LIBUNWIND_LOCAL].name)
#define NONGNU_ANY(name)	(native.libunwind[LIBUNWIND_ANY].name)

const struct unwind_function unwind_functions[] = {
	{ "__gnu_Unwind_Find_exidx", WRAP_FIND_EXIDX, UNWINDER_GCC, NULL },
	{ "_dl_find_object", WRAP_FIND_OBJECT, UNWINDER_GCC, NULL },
	{ ITERATE_PHDR, WRAP_ITERATE_PHDR, UNWINDER_GCC, NULL },
	{ "backtrace", WRAP_BACKTRACE, UNWINDER_NONGNU, "unw_backtrace" },
	{ "backtrace", WRAP_BACKTRACE, UNWINDER_GCC, "backtrace_symbols" },
	{ "unw_backtrace", WRAP_BACKTRACE, UNWINDER_NONGNU, NULL },
	{ WALK_STACK, WRAP_WALK_STACK, UNWINDER_NONGNU, "__libunwind_Unwind_Backtrace" },
	{ WALK_STACK, WRAP_WALK_STACK, UNWINDER_LLVM, NULL },
	{ WALK_STACK, WRAP_WALK_STACK, UNWINDER_GCC, NULL },
	{ "unw_step", WRAP_STEP, UNWINDER_LLVM, NULL },
	{ NONGNU_LOCAL(step), WRAP_STEP, UNWINDER_NONGNU, NULL },
	{ NONGNU_ANY(step), WRAP_STEP, UNWINDER_NONGNU, NULL },
	{ GET_CFA, WRAP_GET_CFA, UNWINDER_GCC, NULL },
	{}
};

static bool looks_up_tables(const struct image *image)
{
	return image__imports(image, "dl_iterate_phdr") || image__imports(image, "_dl_find_object") ||
	       image__imports(image, "__gnu_Unwind_Find_exidx");
}

/* A stripped file that neither is static nor looks up tables has none inside it. */
static bool may_hide_unwinder(const struct image *image)
{
	return !image->has_symtab && (!image__dynamic_value_address(image, DT_NEEDED) || looks_up_tables(image));
}

static const struct function *recognised(struct image *image, const char *name)
{
	size_t count = 0;
	const struct function *functions = NULL;

	if (may_hide_unwinder(image) && !image__function_named(image, ITERATE_PHDR) &&
	    !image__function_named(image, "_dl_debug_state") && !image__is_go(image))
		functions = image__recognise(image, &count);
	for (size_t i = 0; i < count; i++) {
		if (!strcmp(functions[i].name, name))
			return &functions[i];
	}
	return NULL;
}

static bool has(const struct image *image, const char *name)
{
	return image__function_named(image, name);
}

/* A sanitizer, for one, wraps the functions of whichever unwinder it finds. */
static bool only_forwards(const struct image *image)
{
	return has(image, "__interceptor__Unwind_RaiseException") ||
	       (image__imports(image, "dlsym") && !looks_up_tables(image));
}

/* Names that only libgcc has: in its static library, on ARM, and in its shared one. */
static bool has_libgcc(const struct image *image)
{
	return has(image, "uw_frame_state_for") || has(image, "__gnu_Unwind_RaiseException") ||
	       (has(image, "__emutls_get_address") && has(image, "__gcc_personality_v0"));
}

/* With no symbols, their messages and the files that they read give them away. */
static u32 unnamed_unwinders(const struct image *image)
{
	if (!may_hide_unwinder(image))
		return 0;
	if (image__mentions(image, "libunwind: "))
		return BIT(UNWINDER_LLVM);
	return image__mentions(image, ".gnu_debuglink") &&
	       (image__mentions(image, "/proc/") || image__imports(image, "pipe2")) &&
	       image__mentions(image, ".eh_frame") && !image__mentions(image, ".debug_info") ?
	       BIT(UNWINDER_NONGNU) : 0;
}

/*
 * The calls of dl_iterate_phdr() would be wrapped for a libunwind too, but not its other
 * functions.
 */
const struct function *unwind_function_in(struct image *image, const char *name)
{
	const struct function *named = image__function_named(image, name);

	if (named || (strcmp(name, WALK_STACK) != 0 && strcmp(name, ITERATE_PHDR) != 0))
		return named;
	return !strcmp(name, WALK_STACK) || !unnamed_unwinders(image) ? recognised(image, name) :
	       NULL;
}

u32 unwinders_in(struct image *image)
{
	bool is_named = has(image, "_Unwind_RaiseException") || has(image, WALK_STACK);
	u32 found = 0;

	if (has(image, NONGNU_LOCAL(step)) || has(image, NONGNU_ANY(step)))
		found |= BIT(UNWINDER_NONGNU);
	if (has(image, "unw_step") || has(image, "__unw_step"))
		found |= BIT(UNWINDER_LLVM);
	found = found ?: unnamed_unwinders(image);
	if (!(found & BIT(UNWINDER_LLVM)) &&
	    ((is_named && has_libgcc(image)) || recognised(image, WALK_STACK)))
		found |= BIT(UNWINDER_GCC);
	return found || !is_named || only_forwards(image) ? found : BIT(UNWINDER_UNKNOWN);
}

bool has_unwind_function(struct image *image, u32 unwinders, const struct unwind_function *function)
{
	bool reads_contexts = function->kind >= WRAP_WALK_STACK;

	/* Each of these finds one kind of table. */
	if (function->kind == (native.unwind->ehabi ? WRAP_FIND_OBJECT : WRAP_FIND_EXIDX))
		return false;
	/* With ARM's own tables, no frame has a skew. */
	if (function->kind == WRAP_GET_CFA && native.unwind->ehabi)
		return false;
	return (!reads_contexts || (unwinders & BIT(function->unwinder))) &&
	       unwind_function_in(image, function->name) && (!function->beside || has(image, function->beside));
}

bool has_nongnu_exceptions(const struct image *image)
{
	return has(image, "__libunwind_Unwind_RaiseException");
}

/* The unwinders' own functions step through every frame, ours too. So does glibc's cancellation. */
static bool is_inside_unwinder(const struct function *function)
{
	static const char *const prefixes[] = {
		"_Unwind_", "__gnu_unwind_", "unwind_phase", "unwind_stop", "unw_", "uw_",
		NONGNU_LOCAL(prefix), NONGNU_ANY(prefix),
	};

	for (size_t i = 0; function && i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(function->name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return function && function__has_name(function, "unw_backtrace");
}

struct code *find_outside_calls(struct image *image, const struct unwind_function *function,
				size_t *count)
{
	size_t nr_calls;
	struct code *calls = find_calls_of(image, unwind_function_in(image, function->name), &nr_calls);

	*count = 0;
	for (size_t i = 0; i < nr_calls; i++) {
		if (function->kind < WRAP_STEP ||
		    !is_inside_unwinder(image__function_at(image, calls[i].address)))
			calls[(*count)++] = calls[i];
	}
	return calls;
}

/* A library that exports it may call it through its PLT. */
struct guide_region unwinder_inside(const struct process *process, const struct object *object,
				    const struct unwind_function *function)
{
	struct extent whole = image__loaded_extent(object->image);
	struct guide_region span = {};
	struct code *calls;
	size_t count;

	free(image__exports(object->image, function->name, &count));
	if (count && object != process->objects)
		return (struct guide_region){ whole.address + object->bias,
					      whole.address + whole.size + object->bias };
	calls = find_calls(object->image, function->name, &count);
	for (size_t i = 0; i < count; i++) {
		const struct function *caller = image__function_at(object->image, calls[i].address);

		if (!is_inside_unwinder(caller))
			continue;
		span.start = span.start ?: caller->address + object->bias;
		span.end = caller->address + caller->size + object->bias;
	}
	free(calls);
	return span;
}

/* A guide lies within reach of the program's calls, and of no library's. */
static const char *hidden_walker(struct image *image, u32 unwinders)
{
	for (const struct unwind_function *function = unwind_functions; function->name;
	     function++) {
		size_t nr_exports, nr_calls = 0;

		if (function->kind < WRAP_BACKTRACE || !has_unwind_function(image, unwinders, function))
			continue;
		free(image__exports(image, function->name, &nr_exports));
		if (!nr_exports)
			free(find_outside_calls(image, function, &nr_calls));
		if (nr_calls)
			return function->name;
	}
	return NULL;
}

/* The first has no wrapper. The others would write to our table of return addresses. */
static const char *unsupported_import(const struct image *image)
{
	static const char *const names[] = {
		"unw_backtrace2", NONGNU_LOCAL(set_reg), NONGNU_ANY(set_reg),
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!has(image, names[i]) && image__imports(image, names[i]))
			return names[i];
	}
	return NULL;
}

/* The crash reporter that @image has or uses, if that reads stacks by itself or hands them on. */
static const char *reporter_in(const struct image *image)
{
	static const struct {
		const char *name;
		const char *function;
		const char *text;	/* that a stripped file has */
	} reporters[] = {
		{ "Breakpad", "_ZN15google_breakpad16ExceptionHandler12HandleSignalEiP9siginfo_tPv",
		  "ExceptionHandler::GenerateDump" },
		{ "Crashpad", "_ZN8crashpad14CrashpadClientC1Ev", "crashpad_client_linux.cc" },
		{ "libunwindstack", "_ZN11unwindstack6Memory19CreateProcessMemoryEi", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reporters); i++) {
		if (has(image, reporters[i].function) ||
		    (reporters[i].text && !image->has_symtab && image__uses(image, "sigaltstack") &&
		     image__mentions(image, reporters[i].text)))
			return reporters[i].name;
	}
	/* Those that unwind only other processes or core dumps attach in other ways. */
	return image__imports(image, "dwfl_attach_state") &&
	       (image__imports(image, "dwfl_getthread_frames") ||
		image__imports(image, "dwfl_thread_getframes")) ?
	       "libdw's unwinder" : NULL;
}

/* A stripped file that has landing pads, or is static, is taken to have libgcc's. */
static bool has_own_unwinder(const struct process *process, const struct object *object)
{
	const struct image *image = object->image;

	if (!looks_up_tables(image) || has(image, "_Unwind_Find_FDE") || image__is_go(image) ||
	    (object == process->objects && is_static(process)) ||
	    (!image->has_symtab && has_landing_pads(image)))
		return false;
	return !has(image, "_Unwind_Resume") && (image__imports(image, "__gnu_Unwind_Find_exidx") ||
						 image__imports(image, "_dl_find_object") ||
						 image__seeks_unwind_tables(image, native.unwind));
}

/* With no symbols, its walkers can have no wrappers. A static program's has no route either. */
static bool has_nameless_walker(const struct image *image, u32 unwinders)
{
	if (has(image, "unw_step") || has(image, NONGNU_LOCAL(step)) ||
	    has(image, NONGNU_ANY(step)) ||
	    image->has_symtab || !image__dynamic_value_address(image, DT_NEEDED))
		return false;
	return (unwinders & BIT(UNWINDER_NONGNU)) ||
	       ((unwinders & BIT(UNWINDER_LLVM)) &&
		image__may_walk_with_llvm(image, native.unwind));
}

/* Of the runtimes that find their frames by the CFA, LuaJIT is known without symbols. */
static bool has_nameless_cfa_user(const struct image *image, u32 unwinders)
{
	return (unwinders & BIT(UNWINDER_GCC)) && !native.unwind->ehabi && !has(image, GET_CFA) &&
	       image__mentions(image, "LuaJIT ");
}

static bool is_supported(const struct image *image, u32 unwinders)
{
	for (unsigned int i = 0; i < NR_UNWINDERS; i++) {
		if ((unwinders & BIT(i)) && !native.unwind->contexts[i].pc)
			return false;
	}
	if (!(unwinders & BIT(UNWINDER_NONGNU)))
		return !(unwinders & BIT(UNWINDER_UNKNOWN));
	/* See restore_return_address(). On ARM it reads DWARF only if it was built to. */
	return (native.return_pops || !has_nongnu_exceptions(image)) &&
	       (!native.unwind->ehabi || has(image, NONGNU_LOCAL(find_debug_frame)) ||
		has(image, NONGNU_ANY(find_debug_frame)));
}

static char *object_problem(const struct process *process, const struct object *object)
{
	struct image *image = object->image;
	u32 unwinders = unwinders_in(image);
	const char *name = reporter_in(image);

	if (name)
		return str_format("%s has %s, which would report diverted returns\n"
				  "for durations, rebuild with -fxray-instrument",
				  basename(image->path), name);
	if (has_nameless_walker(image, unwinders))
		return str_format("%s is stripped, and walks stacks with a libunwind that is linked into it\n"
				  "for durations, give its symbols with --sysroot",
				  basename(image->path));
	if (has_nameless_cfa_user(image, unwinders))
		return str_format("%s is stripped, and has LuaJIT and libgcc linked into it\n"
				  "for durations, give its symbols with --sysroot",
				  basename(image->path));
	if (unwinders ? !is_supported(image, unwinders) : has_own_unwinder(process, object))
		return str_format("%s has an unwinder that is not known to pass a diverted return\n"
				  "for durations, rebuild with -fxray-instrument", basename(image->path));
	if (unwinders && object != process->objects && is_static(process))
		return str_format("a static program has loaded %s, whose unwinder would show it diverted returns\n"
				  "for durations, link the program dynamically",
				  basename(image->path));
	if (native.unwind->signal_return.size && image__is_execute_only(image))
		return str_format("%s has execute-only code, which an unwinder would read to pass a diverted return\n"
				  "for durations, rebuild with -fxray-instrument",
				  basename(image->path));
	name = unsupported_import(image);
	if (!name && unwinders && object != process->objects)
		name = hidden_walker(image, unwinders);
	return name ? str_format("%s calls %s() in a way that would show it diverted returns\n"
				 "for durations, rebuild with -fxray-instrument", basename(image->path), name) :
		      NULL;
}

char *unwinder_problem(const struct process *process, size_t first)
{
	char *problem = NULL;

	for (size_t i = first; i < process->nr_objects && !problem; i++)
		problem = object_problem(process, &process->objects[i]);
	return problem;
}
