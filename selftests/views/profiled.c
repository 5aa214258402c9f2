// SPDX-License-Identifier: GPL-2.0
/* Never run: gprof needs a file with these symbols. */
static volatile int counter;

static void leaf(void)
{
	counter++;
}

void middle(void)
{
	leaf();
}

int main(void)
{
	middle();
	return 0;
}
