// SPDX-License-Identifier: GPL-2.0
/* Fills every free page within so many MiB of a library's function, so that its stub is far. */
#include <sys/mman.h>

#include "program.h"

int distant(int x);

#ifdef LIBRARY
int distant(int x)
{
	return x + 1;
}
#else
int main(int argc, char **argv)
{
	unsigned long reach = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 0;
	unsigned long middle = (unsigned long)distant & ~0xfffUL;
	int x = 0;

	for (unsigned long page = middle - reach; page < middle + reach; page += 0x1000)
		(void)mmap((void *)page, 0x1000, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	wait_for_go();
	for (int i = 0; i < 1000; i++)
		x = distant(x);
	return x != 1000;
}
#endif
