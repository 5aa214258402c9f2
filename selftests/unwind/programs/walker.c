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

int main(int argc, char **argv)
{
	if (!argv[1]) {
		t_reads_first();
		t_reads_last(argc);
	} else {
		puts(t_hands_on(argc));
	}
	return 0;
}
