// SPDX-License-Identifier: GPL-2.0
/* Something to record. Five nops hold a branch on every architecture. */
__attribute__((__patchable_function_entry__(5))) int main(void)
{
	return 0;
}
