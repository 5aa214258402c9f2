// SPDX-License-Identifier: GPL-2.0
/* C that unwinds through its t_* functions. If it is dynamic, it starts with no unwinder loaded. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>

#include "scenario.h"

#define MAX_FRAMES	300

/* Sizes of a backtrace that also say how it is taken. */
#define BY_TAIL_CALL	5
#define BY_POINTER	80

#ifdef EARLY_CONSTRUCTOR
__attribute__((constructor(101))) static void early(void)
{
	NOT_A_TAIL_CALL();
}
#endif

static void report(void *name)
{
	printf("cleaned up %s\n", (const char *)name);
}

/* Nios II's libgcc cannot unwind out of the signal that would interrupt pause(). */
static inline void wait_for_cancel(void)
{
#ifdef __nios2__
	while (!sched_yield())
		pthread_testcancel();
#else
	pause();
#endif
}

WHOLE void t_leave(int cancelled)
{
	pthread_cleanup_push(report, "t_leave");
	if (cancelled)
		wait_for_cancel();
	pthread_exit(NULL);
	pthread_cleanup_pop(0);
}

WHOLE void t_middle(int cancelled)
{
	t_leave(cancelled);
	NOT_A_TAIL_CALL();
}

static void linger(void *name)
{
	report(name);
	if (getenv("LINGER"))
		sleep(1);
}

WHOLE void *t_thread(void *cancelled)
{
	pthread_cleanup_push(linger, "t_thread");
	t_middle(!!cancelled);
	pthread_cleanup_pop(0);
	return NULL;
}

static void cancel(void)
{
	pthread_t thread;
	void *result = NULL;

	pthread_create(&thread, NULL, t_thread, &result);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	puts(result == PTHREAD_CANCELED ? "cancelled" : "not cancelled");
	pthread_create(&thread, NULL, t_thread, NULL);
	pthread_join(thread, NULL);
}

#ifdef backtrace
#define by_pointer	backtrace
#else
static int (*volatile by_pointer)(void **callers, int size) = backtrace;
#endif

WHOLE int t_tail_backtrace(void **callers, int size)
{
	return backtrace(callers, size);
}

/* Only the offset in a page is the same from one run to the next. */
WHOLE int t_print_callers(int size)
{
	void *callers[MAX_FRAMES];
	int count = size == BY_TAIL_CALL ? t_tail_backtrace(callers, size) :
		    size == BY_POINTER ? by_pointer(callers, size) : backtrace(callers, size);

	printf("callers %d of %d:", count, size);
	for (int i = 0; i < count; i++)
		printf(" %03x", (unsigned int)((uintptr_t)callers[i] % 4096));
	putchar('\n');
	return count;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
WHOLE int t_descend(int depth, int size)
{
	int count = depth ? t_descend(depth - 1, size) : t_print_callers(size);

	NOT_A_TAIL_CALL();
	return count;
}

static void callers(void)
{
	static const int sizes[] = { 0, 1, BY_TAIL_CALL, 56, 57, BY_POINTER, MAX_FRAMES };

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
		t_descend(99, sizes[i]);
}

WHOLE void t_owed(void)
{
	pause_at("@inside");
	t_descend(1, MAX_FRAMES);
	NOT_A_TAIL_CALL();
}

WHOLE void t_call(void (*function)(void))
{
	function();
	NOT_A_TAIL_CALL();
}

static void plugin(void)
{
#ifndef STATIC
	void *library = dlopen("libthrows.so", RTLD_NOW);
	int (*catcher)(void (*)(void (*)(void))) = library ? dlsym(library, "t_library_catch") : NULL;

	printf("%d\n", catcher ? catcher(t_call) : -1);
#endif
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
	*(int *)count += info && size;
	return 0;
}

static void objects(void)
{
	int count = 0;

	dl_iterate_phdr(count_object, &count);
	printf("%d files are loaded\n", count);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "cancel", cancel },
		{ "callers", callers },
		{ "owed", t_owed },
		{ "plugin", plugin },
		{ "objects", objects },
		{}
	};

	return argc ? run_scenarios(argv + 1, scenarios) : 2;
}
