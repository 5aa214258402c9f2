// SPDX-License-Identifier: GPL-2.0
/*
 * kept WAIT READER: a thread waits in a traced call, which then jumps through a pointer to code
 * that reads its return address. WAIT is "sleeps", "spins" or "yields", as a coroutine does. READER
 * is "own", "plugin", "mapped" or "protected"; the last two are generated, and "early" and
 * "early-mapped" are so from the start. "kept reloads" loads the library over and over, and jumps to
 * it. With PLUGIN, this is the library.
 */
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#include "../../record/programs/program.h"

typedef void *(*reader_t)(void);

#ifdef PLUGIN

void *plugin_reader(void);
int count_frames(void);

void *plugin_reader(void)
{
	return __builtin_return_address(0);
}

#ifdef __aarch64__
static _Unwind_Reason_Code count_frame(struct _Unwind_Context *context, void *count)
{
	*(int *)count += !!context;
	return _URC_NO_REASON;
}

int count_frames(void)
{
	int count = 0;

	_Unwind_Backtrace(count_frame, &count);
	return count;
}
#endif

#else

/* One signature in 128 looks like none, so some of these do. */
#define DEPTH 2000

/* They return their return address. */
#if defined(__x86_64__)
static const unsigned char generated_reader[] = { 0x48, 0x8b, 0x04, 0x24, 0xc3 };
#elif defined(__aarch64__)
static const unsigned int generated_reader[] = { 0xaa1e03e0, 0xd65f03c0 };
#elif defined(__arm__)
static const unsigned int generated_reader[] = { 0xe1a0000e, 0xe12fff1e };
#else
static const unsigned int generated_reader[] = { 0xf805883a, 0xf800283a };
#endif

static volatile reader_t reader;
static volatile bool is_inside;
static volatile int counter;
static sem_t published;
static void *seen;

static TRACED void *own_reader(void)
{
	return __builtin_return_address(0);
}

static TRACED void *no_reader(void)
{
	return keep(NULL);
}

TRACED void *t_sleeps(void)
{
	is_inside = true;
	while (sem_wait(&published))
		continue;
	return reader();
}

/* It never saves a link register. */
TRACED void *t_spins(void)
{
	is_inside = true;
	while (!reader)
		continue;
	return reader();
}

TRACED void *t_jumps(reader_t function)
{
	counter++;
	return function();
}

TRACED void t_plain(void)
{
	counter++;
}

static void *wait_in_call(void *function)
{
	seen = ((reader_t)function)();
	return NULL;
}

static ucontext_t coroutine, caller;

TRACED void *t_yields(void)
{
	require(!swapcontext(&coroutine, &caller));
	return reader();
}

static void run_coroutine(void)
{
	wait_in_call(keep(t_yields));
}

static void start_coroutine(void)
{
	static char stack[65536];

	require(!getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, run_coroutine, 0);
	require(!swapcontext(&caller, &coroutine));
}

static void *from_plugin(const char *name)
{
	void *plugin = dlopen("libkept-plugin.so", RTLD_NOW);

	require(plugin);
	return dlsym(plugin, name);
}

static reader_t generate(bool at_once)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | (at_once ? PROT_EXEC : 0),
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(code != MAP_FAILED);
	memcpy(code, generated_reader, sizeof(generated_reader));
	require(at_once || !mprotect(code, size, PROT_READ | PROT_EXEC));
	__builtin___clear_cache(code, code + size);
	return (reader_t)code;
}

static reader_t make_reader(const char *kind)
{
	if (!strcmp(kind, "own"))
		return own_reader;
	if (!strcmp(kind, "plugin"))
		return from_plugin("plugin_reader");
	return generate(!strcmp(kind, "mapped"));
}

static void show(const char *what, const void *address)
{
	Dl_info info;

	printf("%s: %s\n", what, dladdr(address, &info) ? "home" : "a pad");
}

static void pause_at(const char *place)
{
	puts(place);
	await_signal();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
TRACED int t_descends(int depth)
{
	int (*count_frames)(void);

	if (depth)
		return keep(t_descends(depth - 1));
	pause_at("inside");
	count_frames = from_plugin("count_frames");
	return keep(count_frames() - DEPTH);
}

/* The function that it jumps to signs its pad, or does not. */
static int (*volatile descend)(int depth);

TRACED int t_hands_on(int depth)
{
	return descend(depth);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static TRACED int descend_through_pointer(int depth)
{
	return keep(depth ? t_hands_on(depth - 1) : t_descends(0));
}

static void *reload(void *unused)
{
	void *seen_now;
	Dl_info info;

	for (;;) {
		void *plugin = dlopen("libkept-plugin.so", RTLD_NOW);

		require(plugin);
		for (int i = 0; i < 10; i++) {
			usleep(500);
			seen_now = t_jumps(dlsym(plugin, "plugin_reader"));
			if (!dladdr(seen_now, &info))
				seen = seen_now;
		}
		dlclose(plugin);
	}
	return unused;
}

int main(int argc, char **argv)
{
	reader_t early = argc > 2 && strstr(argv[2], "early") ?
			 generate(!strcmp(argv[2], "early-mapped")) : NULL;
	bool yields = is_mode(argc, argv, "yields");
	pthread_t thread;

	require(!sem_init(&published, 0, 0));
	wait_for_go();
	descend = is_mode(argc, argv, "descends") ? t_descends : descend_through_pointer;
	if (is_mode(argc, argv, "descends") || is_mode(argc, argv, "hands-on")) {
		printf("more frames: %d\n", descend(DEPTH));
		return 0;
	}
	if (is_mode(argc, argv, "reloads")) {
		require(!pthread_create(&thread, NULL, reload, NULL));
		pause_at("inside");
		show("every call", seen ?: (void *)main);
		_exit(0);
	}
	require(argc == 3);
	if (yields)
		start_coroutine();
	else
		require(!pthread_create(&thread, NULL, wait_in_call,
					is_mode(argc, argv, "spins") ? t_spins : t_sleeps));
	while (!yields && !is_inside)
		usleep(1000);
	pause_at("inside");

	reader = early ?: make_reader(argv[2]);
	sem_post(&published);
	require(yields ? !swapcontext(&caller, &coroutine) : !pthread_join(thread, NULL));
	show("the open call", seen);
	show("a new call", t_jumps(reader));
	t_plain();
	pause_at("over");
	t_jumps(no_reader);
	return 0;
}

#endif
