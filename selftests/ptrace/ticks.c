// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "target.h"

__attribute__((__noipa__)) u32 tick_inner(u32 value)
{
	return value * 2654435761U + 1;
}

__attribute__((__noipa__)) u32 tick_outer(u32 value)
{
	return tick_inner(value) ^ 0x55;
}

__attribute__((__noipa__)) u32 tick_in_child(u32 value)
{
	return value + 1;
}

__attribute__((__noipa__)) pid_t tick_fork(void)
{
	return max(fork(), 0);
}
