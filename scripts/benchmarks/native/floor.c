// SPDX-License-Identifier: GPL-2.0
/* The least that any tracer must add to callee(): two readings of the clock, both stored. */
#define SLOTS 4096

static __thread volatile unsigned long long times[SLOTS];

int callee(int x)
{
	unsigned int slot = 2U * x % SLOTS;

	times[slot] = __builtin_ia32_rdtsc();
	x = x * 3 + 1;
	times[slot + 1] = __builtin_ia32_rdtsc();
	return x;
}
