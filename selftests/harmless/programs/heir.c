// SPDX-License-Identifier: GPL-2.0
/* Has room for code that stays writable, and no means to set no_new_privs by itself. */
#include <stddef.h>
#include <sys/mman.h>

static __attribute__((__noipa__)) int traced_work(const void *code)
{
	return code == MAP_FAILED;
}

int main(void)
{
	return traced_work(mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
