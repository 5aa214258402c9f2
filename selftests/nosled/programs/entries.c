// SPDX-License-Identifier: GPL-2.0
/* x86-64 functions that others enter two, three and four bytes in. */
#include "../../record/programs/program.h"

#define TWO_ENTRIES(name, first)					\
	asm(".text; .type " #name ", @function; " #name ": " first "\n"	\
	    "1: lea 64(%rdi, %rsi), %eax; add $64, %eax; ret\n"		\
	    ".size " #name ", . - " #name "\n"				\
	    #name "_plus: jmp 1b\n");					\
	int name(int x);						\
	int name##_plus(int x, int y)

TWO_ENTRIES(entry_2, "xor %esi, %esi");
TWO_ENTRIES(entry_3, "xor %rsi, %rsi");
TWO_ENTRIES(entry_4, "and $0, %rsi");

int main(void)
{
	wait_for_go();
	for (int i = 0; i < 100; i++) {
		require(entry_2(i) + entry_3(i) + entry_4(i) == 3 * (i + 128));
		require(entry_2_plus(i, 1) + entry_3_plus(i, 2) + entry_4_plus(i, 3) == 3 * (i + 130));
	}
	return 0;
}
