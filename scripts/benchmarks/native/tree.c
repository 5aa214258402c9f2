// SPDX-License-Identifier: GPL-2.0
/* A callee() that makes ten calls in all, of six functions, four deep. */
#define OPAQUE __attribute__((__weak__))

OPAQUE int first_leaf(int x)
{
	return x * 3;
}

OPAQUE int second_leaf(int x)
{
	return x * 5;
}

OPAQUE int twig(int x)
{
	return first_leaf(x) + second_leaf(x);
}

OPAQUE int branch(int x)
{
	return twig(x) + first_leaf(x);
}

OPAQUE int other_branch(int x)
{
	return second_leaf(x) + second_leaf(x + 1) + first_leaf(x);
}

int callee(int x)
{
	return branch(x) + other_branch(x);
}
