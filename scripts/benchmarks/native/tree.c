// SPDX-License-Identifier: GPL-2.0
/* A callee() that makes ten calls in all, of six functions, four deep. */
#define FUNCTION(name, value)				\
	__attribute__((__noipa__)) int name(int x)	\
	{						\
		return (value) + 1;			\
	}

FUNCTION(first_leaf, x * 3)
FUNCTION(second_leaf, x * 5)
FUNCTION(twig, first_leaf(x) + second_leaf(x))
FUNCTION(branch, twig(x) + first_leaf(x))
FUNCTION(other_branch, second_leaf(x) + second_leaf(x + 1) + first_leaf(x))
FUNCTION(callee, branch(x) + other_branch(x))
