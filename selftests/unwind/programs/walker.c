// SPDX-License-Identifier: GPL-2.0
/* Stands in for a Go program: it has Go's section, and checks its own return address. */
#include "scenario.h"

#ifdef LOOKS_LIKE_GO
__attribute__((section(".go.buildinfo"), used)) static const char info[] = "\xff Go buildinf:";
#endif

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
