// SPDX-License-Identifier: GPL-2.0
/*
 * Looks like a crash reporter that walks stacks by itself: like BREAKPAD, or one that reads
 * tables.
 */
#include <link.h>

#ifdef BREAKPAD
int handle_signal(void) __asm__("_ZN15google_breakpad16ExceptionHandler12HandleSignalEiP9siginfo_tPv");

int handle_signal(void)
{
	return 0;
}
#elif defined(__arm__)
void *__gnu_Unwind_Find_exidx(void *address, int *count);

void *find_table(void *address, int *count)
{
	return __gnu_Unwind_Find_exidx(address, count);
}
#else
static int note_table(struct dl_phdr_info *info, size_t size, void *table)
{
	for (int i = 0; i < info->dlpi_phnum; i++) {
		if (info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
			*(size_t *)table = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
	}
	return !size;
}

void find_table(size_t *table)
{
	dl_iterate_phdr(note_table, table);
}
#endif
