// SPDX-License-Identifier: GPL-2.0
/* A library that brings the unwinder with it, and throws through its own hooked function. */

extern "C" __attribute__((__noipa__)) unsigned int thrower_step(unsigned int value)
{
	if (value % 2)
		throw value;
	return value * value + 1;
}

extern "C" unsigned int run(unsigned int calls)
{
	unsigned int sum = 0;

	while (calls--) {
		try {
			sum += thrower_step(calls);
		} catch (unsigned int value) {
			sum ^= value;
		}
	}
	return sum;
}
