// SPDX-License-Identifier: GPL-2.0
/* One function for each shape of prologue and epilogue. It needs no headers. */
#define SHAPE __attribute__((__noinline__, __used__))

struct large {
	long words[40];
};

static volatile int sink;

/* The compiler cannot see through these, so it keeps each call and each buffer. */
static int (*volatile opaque)(int);
static double (*volatile opaque_real)(double);

static inline __attribute__((__always_inline__)) void escape(void *pointer)
{
	asm volatile("" : : "r"(pointer) : "memory");
}

SHAPE int shape_leaf(int x)
{
	return x * 3;
}

SHAPE double shape_real_leaf(double x)
{
	return x * 3;
}

SHAPE int shape_tail(int x)
{
	return shape_leaf(x + 1);
}

SHAPE int shape_conditional_tail(int x)
{
	return x > 3 ? shape_tail(x) : 7;
}

SHAPE int shape_indirect_tail(int x)
{
	return opaque(x);
}

SHAPE int shape_early_return(int x)
{
	return x ? opaque(x) + 1 : 0;
}

SHAPE int shape_variadic(int count, ...)
{
	__builtin_va_list args;

	__builtin_va_start(args, count);
	escape(&args);
	__builtin_va_end(args);
	return opaque(count) + 1;
}

SHAPE int shape_big_frame(int x)
{
	char buffer[700000];

	escape(buffer);
	return opaque(x) + 1;
}

SHAPE int shape_alloca(int x)
{
	escape(__builtin_alloca(x));
	return opaque(x) + 1;
}

SHAPE int shape_realigned(int x)
{
	_Alignas(64) char buffer[64];

	escape(buffer);
	return opaque(x) + 1;
}

SHAPE int shape_realigned_alloca(int x)
{
	_Alignas(64) char buffer[64];

	escape(buffer);
	escape(__builtin_alloca(x));
	return opaque(x) + 1;
}

SHAPE double shape_real(double a, float b, long double c)
{
	return opaque_real(a) * b + opaque_real(b) * a + c;
}

SHAPE long shape_by_value(int x, struct large large)
{
	escape(&large);
	return opaque(x) + large.words[3];
}

SHAPE long long shape_many(char a, short b, _Bool c, long long d, int e, int f, char g, short h,
			   long long i, _Bool j)
{
	return opaque(a) + a + b + c + d + e + f + g + h + i + j;
}

SHAPE void *shape_return_address(void)
{
	sink = opaque(1);
	return __builtin_return_address(0);
}

SHAPE int shape_switch(int x)
{
	switch (x) {
	case 0:
		return opaque(3) + 1;
	case 1:
		return 7;
	case 2:
		return opaque(9) + 4;
	case 3:
		return opaque(11) * 3;
	case 4:
		return opaque(2) - 8;
	default:
		return 0;
	}
}

int main(int argc, char **argv)
{
	static struct large large;

	opaque = shape_leaf;
	opaque_real = shape_real_leaf;
	escape(argv);
	escape(shape_return_address());
	sink = shape_conditional_tail(argc + 4) + shape_indirect_tail(argc) +
	       shape_early_return(argc) + shape_variadic(argc, 1.0) + shape_big_frame(argc) +
	       shape_alloca(argc) + shape_realigned(argc) + shape_realigned_alloca(argc) +
	       shape_real(argc, argc, argc) + shape_by_value(argc, large) + shape_switch(argc) +
	       shape_many(argc, 2, 1, 4, 5, 6, 7, 8, 9, 0);
	return 0;
}
