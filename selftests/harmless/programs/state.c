// SPDX-License-Identifier: GPL-2.0
/* What a call may not change, and how much of a thread's stack its first hooks take. */
#include <errno.h>
#include <fenv.h>
#include <stdarg.h>

#include "tally.h"

/* As Documentation/limits.rst says. The runtime saves SVE vectors around its system calls. */
#ifdef __aarch64__
#include <sys/auxv.h>
#define HOOK_STACK_BYTES (1024 + (getauxval(AT_HWCAP) & HWCAP_SVE ? \
				  35 * (prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK) : 0))
#else
#define HOOK_STACK_BYTES 1024
#endif

#define PAINT 0x5a

struct large {
	long words[40];
};

struct quad {
	double x, y, z, w;
};

TRACED struct large traced_large(int before, struct large large, long long after)
{
	tally();
	large.words[before % 40] += (long)(after >> 33);
	return large;
}

TRACED struct quad traced_quad(struct quad quad, float factor)
{
	tally();
	return (struct quad){ quad.y * factor, quad.z, quad.w + 0.1, quad.x / 3 };
}

TRACED double traced_variadic(int count, ...)
{
	double sum = 0;
	va_list list;

	tally();
	va_start(list, count);
	while (count--) {
		sum += va_arg(list, int);
		sum *= va_arg(list, double);
	}
	va_end(list);
	return sum;
}

TRACED int traced_fail(int error)
{
	int previous = errno;

	tally();
	errno = error;
	return previous;
}

/* The compiler sees which registers it spares, and its caller keeps values in them. */
static __attribute__((__noinline__)) unsigned int traced_private(unsigned int x)
{
	tally();
	return x * 5 + 1;
}

static TRACED unsigned int crowd_registers(unsigned int a, unsigned int b, unsigned int c)
{
	unsigned int d = a ^ 1, e = b ^ 2, f = c ^ 3, g = a + b, h = b + c, i = a + c, j = a - b;

	for (int round = 0; round < 100; round++) {
		a += traced_private(j);
		b += a ^ d;
		c += b ^ e;
		d += c ^ f;
		e += d ^ g;
		f += e ^ h;
		g += f ^ i;
		h += g ^ j;
		i += h;
		j += i;
	}
	return j;
}

static void *first_call(void *start)
{
	traced_private(keep(1));
	*(char **)start = __builtin_frame_address(0);
	return NULL;
}

/* A thread's first hooks take the longest way through the runtime. */
static size_t stack_taken(void)
{
	static char stack[256 << 10] __attribute__((__aligned__(4096)));
	char *start, *lowest = memset(stack, PAINT, sizeof(stack));
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, sizeof(stack));
	require(!pthread_create(&thread, &attributes, first_call, &start));
	require(!pthread_join(thread, NULL));
	while (*lowest == PAINT)
		lowest++;
	return start - lowest;
}

int main(void)
{
	struct quad quad = { 1, 2, 3, 4 };
	struct large large = {};
	unsigned int sum = 0;
	double total = 0;

	/* The loader binds the C library's own calls on the first thread. */
	stack_taken();
	for (struct tally *tally = __start_tallies; tally < __stop_tallies; tally++)
		tally->calls = 0;
	wait_for_go();
#ifdef FE_UPWARD
	fesetround(FE_UPWARD);
#endif
	/* Enough to wrap a ring, so that the slow paths and their system calls run too. */
	for (int i = 0; i < 600; i++) {
		errno = i;
		large = traced_large(i, large, (long long)i << 34);
		quad = traced_quad(quad, 1.5F);
		total += traced_variadic(3, i, 0.3, 2, 0.7, 3, quad.w);
		sum = crowd_registers(sum, i, large.words[7]);
		require(traced_fail(i + 1) == i && errno == i + 1);
	}
	printf("%u %a %a flags %#x\n", sum, quad.x, total, fetestexcept(FE_ALL_EXCEPT));
	printf("the stack %s\n", stack_taken() <= (size_t)HOOK_STACK_BYTES ? "is enough" : "is too small");
	return print_tallies();
}
