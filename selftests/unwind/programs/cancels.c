// SPDX-License-Identifier: GPL-2.0
/* C that unwinds through its t_* functions. If it is dynamic, it starts with no unwinder loaded. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scenario.h"

#define MAX_FRAMES	300
/* More than the runtime has room for without a mapping. */
#define HUGE_FRAMES	2100
#define LOAD_BYTES	48
#define WALKERS		6
#define WALKER_DEPTH	20

#ifdef __NR_mmap2
#define MMAP		__NR_mmap2
#else
#define MMAP		__NR_mmap
#endif

/* Sizes of a backtrace that also say how it is taken. */
#define BY_TAIL_CALL	5
#define BY_POINTER	80

#if defined(__nios2__) && defined(STATIC)
/* With no vDSO, ptrace needs the rest of the code's last page. This begins that page. */
static const char last_page[4] __attribute__((__section__(".last"), __aligned__(4096), __used__));
#endif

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
	/* -pg's signals end it too. */
	while (pause())
		;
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
	struct timespec left = { .tv_sec = !!getenv("LINGER") };

	report(name);
	/* -pg's signals would cut it short. */
	while (left.tv_sec + left.tv_nsec && nanosleep(&left, &left))
		;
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

/* NOLINTNEXTLINE(misc-no-recursion) */
WHOLE void t_plunge(int depth)
{
	static void *callers[HUGE_FRAMES];
	int count;

	if (depth) {
		t_plunge(depth - 1);
		NOT_A_TAIL_CALL();
		return;
	}
	if (getenv("PAUSE_DEEP"))
		pause_at("@inside");
	count = backtrace(callers, HUGE_FRAMES);
	printf("%d callers, the last %s\n", count, callers[HUGE_FRAMES - 1] == callers[1] ? "true" : "not");
}

static void huge(void)
{
	t_plunge(HUGE_FRAMES);
}

static void forbid_mmap(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MMAP, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		exit(1);
}

static pthread_t tracer;
static int had_enough;

static void *keep_tracing(void *unused __attribute__((__unused__)))
{
	void *callers[8];
	int usual = backtrace(callers, 8), odd = 0;

	while (!__atomic_load_n(&had_enough, __ATOMIC_RELAXED))
		odd += backtrace(callers, 8) != usual;
	printf("%d odd backtraces\n", odd);
	return NULL;
}

static void busy(void)
{
	pthread_create(&tracer, NULL, keep_tracing, NULL);
}

static void enough(void)
{
	__atomic_store_n(&had_enough, 1, __ATOMIC_RELAXED);
	pthread_join(tracer, NULL);
}

static pthread_t walkers[WALKERS];
static pthread_barrier_t all_deep;

/* NOLINTNEXTLINE(misc-no-recursion) */
WHOLE long t_walk_on(int depth)
{
	void *callers[2][2 * WALKER_DEPTH] = {};
	long odd = 0;

	if (depth) {
		odd = t_walk_on(depth - 1);
		NOT_A_TAIL_CALL();
		return odd;
	}
	for (volatile int again = 0; !__atomic_load_n(&had_enough, __ATOMIC_RELAXED); again = 1) {
		backtrace(callers[again], 2 * WALKER_DEPTH);
		if (!again)
			pthread_barrier_wait(&all_deep);
		else
			odd += memcmp(callers[0], callers[1], sizeof(*callers)) != 0;
	}
	return odd;
}

static void *run_walker(void *odd)
{
	__atomic_add_fetch((long *)odd, t_walk_on(WALKER_DEPTH), __ATOMIC_RELAXED);
	return NULL;
}

/* At any moment, some thread is likely to be half way past a pad. */
static void crowd(void)
{
	long odd = 0;

	pthread_barrier_init(&all_deep, NULL, WALKERS + 1);
	for (int i = 0; i < WALKERS; i++)
		pthread_create(&walkers[i], NULL, run_walker, &odd);
	pthread_barrier_wait(&all_deep);
	pause_at("@inside");
	__atomic_store_n(&had_enough, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < WALKERS; i++)
		pthread_join(walkers[i], NULL);
	printf("%ld odd backtraces\n", odd);
}

/* With no sled, the instruction that faults is one that moves. */
WHOLE int t_load(const int *numbers)
{
#ifdef __thumb__
	/* ARM's unwinder would take a fault in the very first for one in the function before. */
	__asm__ volatile("mov r1, r0" : : : "r1", "memory");
#endif
	return numbers[0] * numbers[1] + numbers[2] * numbers[3];
}

static void print_crash(int signal)
{
	void *callers[16];
	int count = backtrace(callers, 16);

	for (int i = 0; i < count; i++) {
		if ((uintptr_t)callers[i] - ((uintptr_t)t_load & ~1UL) < LOAD_BYTES)
			printf("crashed in t_load+%d\n",
			       (int)((uintptr_t)callers[i] - ((uintptr_t)t_load & ~1UL)));
		else
			printf("from %03x\n", (unsigned int)((uintptr_t)callers[i] % 4096));
	}
	_exit(signal != SIGSEGV);
}

static void crash(void)
{
#ifdef backtrace
	/* Only the C library's is given a function in place of its stub. */
	exit(0);
#endif
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = print_crash }, NULL);
	printf("%d\n", t_load(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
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
		{ "huge", huge },
		{ "forbid-mmap", forbid_mmap },
		{ "busy", busy },
		{ "enough", enough },
		{ "crowd", crowd },
		{ "crash", crash },
		{ "owed", t_owed },
		{ "plugin", plugin },
		{ "objects", objects },
		{}
	};

	return argc ? run_scenarios(argv + 1, scenarios) : 2;
}
