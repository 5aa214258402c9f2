// SPDX-License-Identifier: GPL-2.0
/* Leaks through every function of the malloc family, and from every shape of frame. */
#include <alloca.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>

#include "leak.h"

#define RECURSE "recurse "

#define ROUNDS 10UL

static void *earlier[3];

#define LEAKER(name, call) static TRACED void name(void) { require(keep(call)); }

LEAKER(by_malloc, malloc(101))
LEAKER(by_empty_malloc, malloc(0))
LEAKER(by_calloc, calloc(3, 34))
LEAKER(by_first_realloc, realloc(keep((void *)NULL), 103))
LEAKER(by_realloc, realloc(keep(malloc(8)), 200104))
LEAKER(by_shrinking, realloc(keep(malloc(4000)), 105))
LEAKER(by_reallocarray, reallocarray(keep(malloc(8)), 2, 53))
LEAKER(by_memalign, memalign(256, 107))
LEAKER(by_aligned_alloc, aligned_alloc(64, 128))
LEAKER(by_valloc, valloc(109))
#ifdef __GLIBC__
LEAKER(by_pvalloc, pvalloc(110))
#endif

static TRACED void by_posix_memalign(void)
{
	void *block;

	require(!posix_memalign(&block, 512, 111));
	require(posix_memalign(&block, keep(3), 1000) == EINVAL);
}

static TRACED void by_failed_realloc(void)
{
	void *block = keep(malloc(112));

	require(!realloc(keep(block), keep(SIZE_MAX / 2)) && errno == ENOMEM);
	require(!reallocarray(keep(block), keep(SIZE_MAX / 2 + 1), 2));
	require(!keep(malloc(keep(SIZE_MAX / 2))) && errno == ENOMEM);
}

static TRACED void tidy(void)
{
	free(keep(realloc(keep(calloc(1, 77)), 7777)));
	free(keep(realloc(keep(malloc(78)), 0)));
	free(keep(strdup(keep(&"copy"[0]))));
	free(keep((void *)NULL));
}

static TRACED void from_earlier(void)
{
	free(earlier[0]);
	require(keep(realloc(earlier[1], 1113)));
}

static TRACED void family(void)
{
	static const struct {
		void (*run)(void);
		unsigned long bytes;
		const char *stack;
	} all[] = {
#define CASE(name, bytes) { name, bytes, #name " family main ." }
		CASE(by_malloc, 101), CASE(by_empty_malloc, 0), CASE(by_calloc, 102),
		CASE(by_first_realloc, 103), CASE(by_realloc, 200104), CASE(by_shrinking, 105),
		CASE(by_reallocarray, 106), CASE(by_memalign, 107), CASE(by_aligned_alloc, 128),
		CASE(by_valloc, 109), CASE(by_posix_memalign, 111), CASE(by_failed_realloc, 112),
#ifdef __GLIBC__
		CASE(by_pvalloc, 110),
#endif
	};

	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++) {
		for (size_t round = 0; round < ROUNDS; round++) {
			all[i].run();
			tidy();
		}
		leaked(ROUNDS * all[i].bytes, ROUNDS, all[i].stack);
	}
	from_earlier();
	leaked(1113, 1, "from_earlier family main .");
}

LEAKER(innermost, malloc(1000))

/* It uses the registers that are frame pointers elsewhere. */
static TRACED long crowded(volatile long *from)
{
	long a = from[0], b = from[1], c = from[2], d = from[3], e = from[4], f = from[5];
	long g = from[6], h = from[7], i = from[8], j = from[9];

	innermost();
	return (((((a * from[0] + b) * c + d) * e + f) * g + h) * i + j) * a;
}

static TRACED void with_alloca(size_t size)
{
	crowded(memset(alloca(size), 0, size));
	stay();
}

static TRACED void realigned(size_t size)
{
	char aligned[64] __attribute__((__aligned__(64))), varying[size];

	with_alloca(size + !keep(&aligned[0]) + !keep(&varying[0]));
	stay();
}

static TRACED void large_frame(void)
{
	char room[70000];

	realigned(80 + !keep(&room[0]));
	stay();
}

static TRACED double with_floats(double a, double b, ...)
{
	large_frame();
	return a * b + a;
}

static TRACED int in_switch(int which)
{
	switch (which) {
	case 0:
		return puts("0") + 1;
	case 1:
		return getpid() + 2;
	case 2:
		return getuid() + 3;
	case 3:
		return (int)with_floats(2, which, 1, 2, 3) + 4;
	case 4:
		return getgid() + 5;
	case 5:
		return putchar('5') + 6;
	default:
		return 0;
	}
}

static TRACED int by_computed_goto(int which)
{
	static const void *const labels[] = { &&first, &&second, &&last };
	int sum = getpid();

	goto *labels[which];
first:
	sum += getuid();
	goto *labels[keep(2)];
second:
	sum += in_switch(3);
	goto *labels[keep(0)];
last:
	return sum;
}

static TRACED void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		require(keep(malloc(2000)));
	stay();
}

static TRACED int in_callback(const void *a, const void *b)
{
	require(keep(malloc(3000)));
	return a < b;
}

static TRACED void sort_two(void)
{
	int two[2] = {};

	qsort(two, 2, sizeof(*two), in_callback);
	stay();
}

static TRACED void *in_thread(void *unused)
{
	require(keep(malloc(4000)));
	return unused;
}

static TRACED void *run_when_told(void *barrier)
{
	pthread_barrier_wait(barrier);
	return keep(in_thread(NULL));
}

int main(void)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	for (size_t i = 0; i < 3; i++)
		earlier[i] = malloc(55);
	require(!pthread_barrier_init(&barrier, NULL, 2));
	require(!pthread_create(&thread, NULL, run_when_told, &barrier));
	wait_for_go();

	family();
	by_computed_goto(1);
	leaked(1000, 1, "innermost crowded with_alloca realigned large_frame with_floats in_switch by_computed_goto " OUTERMOST);
	recurse(500);
	leaked(2000, 1, RECURSE RECURSE RECURSE "!");
	sort_two();
	leaked(3000, 1, "in_callback * sort_two " OUTERMOST);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	leaked(4000, 1, "in_thread run_when_told");
	nothing_else();
	return 0;
}
