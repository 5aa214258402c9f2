// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "arch/native.h"
#include "arch/nios2/encode.h"

/* The runtime is linked at 0 and has no data among its code. Only these two are absolute. */
static void nios2_adapt_runtime(u32 *words, size_t count, unsigned long base)
{
	for (size_t i = 0; i < count; i++) {
		u32 opcode = words[i] & NIOS2_OPCODE_MASK;

		if (opcode == NIOS2_CALL || opcode == NIOS2_JMPI)
			words[i] = nios2_j_type(opcode, base + nios2_j_target(words[i]));
	}
}

/* The kernel moves the program counter back to this instruction. */
static size_t nios2_breakpoint(unsigned long entry, unsigned long *address, u8 *bytes)
{
	u32 instruction = NIOS2_BREAKPOINT;

	*address = entry;
	memcpy(bytes, &instruction, sizeof(instruction));
	return sizeof(instruction);
}

static void nios2_sample_function(u8 *code, struct site *site)
{
	const u32 words[] = { NIOS2_NOP, NIOS2_RET };

	memcpy(code, words, sizeof(words));
	site->address = (unsigned long)code;
	site->next = site->address + 4;
	site->size = 4;
}

const struct native native = {
	.machine = EM_ALTERA_NIOS2,
	.stubs = &nios2_stub_ops,
	.sled_flag = "-fpatchable-function-entry=1",
	.adapt_runtime = nios2_adapt_runtime,
	.breakpoint = nios2_breakpoint,
	.sample_function = nios2_sample_function,
};
