// SPDX-License-Identifier: GPL-2.0
/* A call graph with shared callees, recursion and tail calls, for gprof. */
#define PROFILED __attribute__((__noipa__))

static int total;

PROFILED void leaf(int x)
{
	total += x;
}

PROFILED void branch(int depth)
{
	for (int i = 0; i < depth; i++)
		branch(depth - 1);
	leaf(depth);
	total++;
}

PROFILED void twig(int x)
{
	leaf(x + 1);
}

PROFILED void bough(int x)
{
	twig(x + 1);
}

PROFILED void trunk(int x)
{
	bough(x);
	branch(x % 5);
	if (x % 3)
		leaf(x);
	total++;
}

int main(void)
{
	for (int i = 0; i < 200; i++)
		trunk(i);
	return !total;
}
