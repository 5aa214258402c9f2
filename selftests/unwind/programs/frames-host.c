// SPDX-License-Identifier: GPL-2.0
/*
 * C that has frames.c LINKED, or else no unwinder until it loads $PLUGIN. With $APART, that
 * goes into a namespace of its own.
 */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/wait.h>

#include "scenario.h"

#define DEPTH 5

void print_frames(void);

#ifdef LINKED
#define plugin_function(name)	print_frames
#else
#ifdef ONE_NAMESPACE
#define open_plugin(path)	dlopen(path, RTLD_LAZY)
#else
#define open_plugin(path)	dlmopen(getenv("APART") ? LM_ID_NEWLM : LM_ID_BASE, path, RTLD_LAZY)
#endif

static void *plugin_function(const char *name)
{
	static void *plugin;

	plugin = plugin ?: open_plugin(getenv("PLUGIN"));
	if (!plugin) {
		puts(dlerror());
		exit(1);
	}
	return dlsym(plugin, name);
}
#endif

/* NOLINTNEXTLINE(misc-no-recursion) */
WHOLE void t_descend(int depth, const char *place)
{
	if (depth) {
		t_descend(depth - 1, place);
	} else {
		if (place)
			pause_at(place);
		((void (*)(void))plugin_function("print_frames"))();
	}
	NOT_A_TAIL_CALL();
}

static void frames(void)
{
	t_descend(DEPTH - 1, NULL);
}

WHOLE void t_fork(void)
{
	int status = 0;

	if (!fork()) {
		frames();
		_exit(0);
	}
	wait(&status);
	printf("the child ended with %d\n", status);
}

WHOLE void t_parent(void)
{
	t_fork();
	NOT_A_TAIL_CALL();
}

/* It saves its arguments above its return address. */
WHOLE void t_variadic(int depth, ...)
{
	va_list arguments;

	va_start(arguments, depth);
	t_descend(depth, va_arg(arguments, const char *));
	va_end(arguments);
	NOT_A_TAIL_CALL();
}

static void owed(void)
{
	t_variadic(DEPTH - 1, "@inside");
}

/* With no sled, an instruction that moves faults. ARM's unwinders cannot tell the very first. */
WHOLE __attribute__((patchable_function_entry(0))) int t_crash(const int *numbers)
{
#ifdef __thumb__
	__asm__ volatile("mov r1, r0" : : : "r1", "memory");
#endif
	return numbers[0] * numbers[1] + numbers[2] * numbers[3];
}

static void print_crash(int signal)
{
	frames();
	_exit(signal != SIGSEGV);
}

static void crash(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = print_crash }, NULL);
	printf("%d\n", t_crash((const int *)sizeof(int)));
}

#ifndef LINKED
WHOLE void t_call(void (*function)(void))
{
	function();
	NOT_A_TAIL_CALL();
}

static void throws(void)
{
	int (*catcher)(void (*)(void (*)(void))) = plugin_function("t_library_catch");

	/* From another namespace, a libunwind cannot pass this program's frames even untraced. */
	printf("caught %d\n", catcher(getenv("APART") ? plugin_function("t_library_call") : (void *)t_call));
}

/* Inverted, so that no copy of it is found. */
static uintptr_t wanted;

static WHOLE void note_return(const uintptr_t *top __attribute__((__unused__)))
{
	wanted = ~(uintptr_t)__builtin_return_address(0);
}

static WHOLE void search_stack(const uintptr_t *top)
{
	const uintptr_t *word = __builtin_frame_address(0);

	plugin_function("print_frames");
	while (word < top && *word != ~wanted)
		word++;
	puts(word < top ? "the return is home" : "the return is elsewhere");
}

WHOLE void t_load(const uintptr_t *top)
{
	search_stack(top);
	NOT_A_TAIL_CALL();
}

/* Its return is diverted before the plugin is loaded. The second time, that is loaded already. */
static void load(void)
{
	void (*volatile functions[])(const uintptr_t *top) = { note_return, t_load, t_load };
	uintptr_t top = 0;

	for (volatile size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++)
		functions[i](&top);
}
#endif

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
	*(long *)count += info && size;
	return 0;
}

WHOLE void t_objects(void)
{
	long count = 0;

	dl_iterate_phdr(count_object, &count);
	printf("%ld files are loaded\n", count);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "frames", frames },
		{ "owed", owed },
		{ "fork", t_parent },
		{ "crash", crash },
		{ "objects", t_objects },
#ifndef LINKED
		{ "throws", throws },
		{ "load", load },
#endif
		{}
	};

	return argc ? run_scenarios(argv + 1, scenarios) : 2;
}
