// SPDX-License-Identifier: GPL-2.0
/* A callee() that ends in a jump to a second function. */
__attribute__((__weak__)) int second(int x)
{
	return x * 3 + 1;
}

int callee(int x)
{
	return second(x + 1);
}
