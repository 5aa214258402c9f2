/* SPDX-License-Identifier: GPL-2.0 */
/* One piece of code, to be copied anywhere. The trampolines come first, and start with the header. */
SECTIONS
{
	.text 0 : { KEEP(*(.text.trampoline)) *(.text .text.*) }
	.data : { *(.rodata .rodata.* .srodata* .data .data.* .sdata* .bss .bss.* .sbss* .got) }
	/DISCARD/ : { *(.eh_frame .ARM.exidx* .ARM.extab* .note* .comment) }
}

ASSERT(SIZEOF(.data) == 0, "the runtime must have no data of its own")
