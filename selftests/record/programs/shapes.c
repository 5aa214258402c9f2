// SPDX-License-Identifier: GPL-2.0
/* Functions with every shape of prologue, epilogue, argument and result. */
#include <alloca.h>
#include <stdarg.h>
#include <string.h>

/* Weak, so that neither compiler inlines, clones or drops a call. */
#define SHAPE __attribute__((__noinline__, __weak__))

struct doubles {
	double a, b, c, d;
};

SHAPE int shape_leaf(int x)
{
	return x * 3 + 1;
}

SHAPE int shape_tail(int x)
{
	return shape_leaf(x + 2);
}

SHAPE int shape_recurse(int depth)
{
	int below;

	if (!depth)
		return 1;
	below = shape_recurse(depth - 1);
	asm volatile("" : "+r" (below));
	return below * 2;
}

SHAPE struct doubles shape_doubles(double a, double b, float c)
{
	return (struct doubles){ a + b, a - b, a * c, b * c };
}

SHAPE long long shape_wide(long long a, long long b)
{
	return a * b + (a >> 33);
}

SHAPE int shape_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j)
{
	return shape_leaf(a) + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + i * j;
}

SHAPE double shape_variadic(int count, ...)
{
	double sum = 0;
	va_list args;

	va_start(args, count);
	while (count--)
		sum = sum * va_arg(args, int) + va_arg(args, double);
	va_end(args);
	return sum;
}

SHAPE int shape_frame(int size)
{
	char fixed[5000], *varying = alloca(size);

	memset(fixed, size, sizeof(fixed));
	memset(varying, size, size);
	asm volatile("" : : "r" (fixed), "r" (varying) : "memory");
	return shape_leaf(fixed[size] + varying[size - 1]) + 1;
}

/* ARM compilers make the first return conditional. */
SHAPE int shape_early(int x)
{
	if (x % 2)
		return x;
	return shape_leaf(x) * shape_leaf(x + 1);
}

double run_shapes(void)
{
	double sum = 0;

	for (int i = 0; i < 100; i++) {
		struct doubles four = shape_doubles(i, 0.5, 0.25F);

		sum += four.a + 2 * four.b + 3 * four.c + 5 * four.d;
		sum += shape_tail(i) + shape_recurse(5) + shape_frame(i + 1) + shape_early(i);
		sum += (double)(shape_wide(0x123456789LL + i, 77) % 100003);
		sum += shape_many(i, 1, 2, 3, 4, 5, 6, 7, 8, 9);
		sum += shape_variadic(3, i, 1.5, 2, 2.5, 3, 3.5);
	}
	return sum;
}
