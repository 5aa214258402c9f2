// SPDX-License-Identifier: GPL-2.0
/* Nothing calls it, so nothing is beneath it. */
int idle_root(int x)
{
	return x * 5 + 2;
}

#ifdef NESTED
__attribute__((__noipa__)) int callee_leaf(int x)
{
	return x * 3;
}

__attribute__((__noipa__)) int callee_branch(int x)
{
	return callee_leaf(x) + 1;
}

int callee(int x)
{
	return callee_branch(x) + 1;
}
#else
int callee(int x)
{
	return x * 3 + 1;
}
#endif
