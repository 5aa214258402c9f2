// SPDX-License-Identifier: GPL-2.0
/* Between them, these use every register for arguments, and the stack. values.txt has the calls. */
#include <stdarg.h>
#include <stdint.h>

#include "../../record/programs/program.h"

enum colour { BLUE = -2, RED };

struct large {
	long words[8];
};

struct point {
	float x, y;
};

typedef const uint16_t port_t;

static volatile double sink;

TRACED long long take_integers(signed char tiny, port_t port, int less, long long big, bool yes,
			       enum colour colour, const char *text, unsigned int most, int ninth,
			       uint64_t last)
{
	sink = (double)(tiny + port + less + yes + colour + !text + most + ninth + last);
	return big * 2;
}

TRACED int take_split(int a, int b, int c, long long pair, int after)
{
	sink = (double)pair;
	return a + b + c - after;
}

TRACED float take_floats(float first, double second, float hole, int count)
{
	sink = second;
	return first + hole * (float)count;
}

TRACED double take_doubles(double a, double b, double c, double d, double e, double f, double g,
			   double h, double i, float j, int k)
{
	return a + b + c + d + e + f + g + h + i + j + k;
}

TRACED double take_variadic(double scale, int count, ...)
{
	va_list list;

	va_start(list, count);
	while (count--)
		scale *= va_arg(list, int);
	va_end(list);
	return scale;
}

TRACED struct large take_hidden(int index, int value)
{
	struct large large = {};

	large.words[index] = value;
	return large;
}

TRACED void take_structure(int before, struct point point, int after)
{
	sink = point.x + point.y + (float)(before + after);
}

TRACED int take_tail(int a)
{
	return take_split(a, a + 1, a + 2, a, 1);
}

int main(void)
{
	wait_for_go();
	sink = (double)take_integers(-3, 65535, -70000, -(1LL << 40), true, BLUE, (char *)0x1234, ~0U, 9,
				     ~0ULL);
	sink = take_split(1, 2, 3, 0x500000007, 10);
	sink = take_floats(1.5F, -2.25, 0.125F, 4);
	sink = take_doubles(1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 10.25F, 11);
	sink = take_variadic(0.25, 2, 3, 5);
	sink = (double)take_hidden(3, 77).words[3];
	take_structure(5, (struct point){ 1, 2 }, 6);
	printf("%d\n", take_tail(20));
	return 0;
}
