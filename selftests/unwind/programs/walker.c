// SPDX-License-Identifier: GPL-2.0
/* Checks its own return address. */
#include "scenario.h"

extern const char __executable_start[], etext[];

WHOLE int t_returns_home(void)
{
	const char *caller = __builtin_return_address(0);

	return caller >= __executable_start && caller < etext;
}

int main(void)
{
	puts(t_returns_home() ? "home" : "elsewhere");
	return 0;
}
