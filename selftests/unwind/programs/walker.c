// SPDX-License-Identifier: GPL-2.0
/* Checks return addresses: in the function that is hooked, and in one that it jumps to. */
#include "scenario.h"

extern const char __executable_start[], etext[];

static WHOLE const char *place_of(const char *caller)
{
	return caller >= __executable_start && caller < etext ? "home" : "elsewhere";
}

WHOLE const char *look(void)
{
	return place_of(__builtin_return_address(0));
}

WHOLE const char *t_hands_on(int argc)
{
	return argc < 100 ? look() : place_of(NULL);
}

WHOLE void t_reads_first(void)
{
	puts(place_of(__builtin_return_address(0)));
}

WHOLE void t_reads_last(int argc)
{
	char text[300];

	snprintf(text, sizeof(text), "%d", argc);
	if (text[0] != '0')
		puts(place_of(__builtin_return_address(0)));
}

static WHOLE void put_ninth(long a, long b, long c, long d, long e, long f, long g, long h, void *caller)
{
	puts(a + b + c + d + e + f + g + h ? place_of(caller) : "");
}

WHOLE void t_reads_onto_stack(void)
{
	put_ninth(1, 2, 3, 4, 5, 6, 7, 8, __builtin_return_address(0));
	NOT_A_TAIL_CALL();
}

WHOLE void t_reads_realigned(int argc)
{
	_Alignas(64) volatile char aligned[64];
	volatile char sized[argc];

	aligned[0] = 0;
	sized[0] = aligned[0];
	if (!sized[0])
		puts(place_of(__builtin_return_address(0)));
}

static WHOLE __attribute__((__cold__)) void rarely(void)
{
	NOT_A_TAIL_CALL();
}

WHOLE void t_reads_rarely(int argc)
{
	if (argc) {
		rarely();
		puts(place_of(__builtin_return_address(0)));
		rarely();
	}
	NOT_A_TAIL_CALL();
}

int main(int argc, char **argv)
{
	if (!argv[1]) {
		t_reads_first();
		t_reads_last(argc);
		t_reads_onto_stack();
		t_reads_realigned(argc);
		t_reads_rarely(argc);
	} else {
		puts(t_hands_on(argc));
	}
	return 0;
}
