// SPDX-License-Identifier: GPL-2.0
/* Something for an installed tool to record: a thousand calls of tick(). */

static __attribute__((__noinline__, __patchable_function_entry__(5))) int tick(int count)
{
	return count + 1;
}

int main(void)
{
	int count = 0;

	while (count < 1000)
		count = tick(count);
	return 0;
}
