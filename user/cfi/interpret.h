/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the unwind instructions of a function, and reduces them to rules. */
#ifndef CFI_INTERPRET_H
#define CFI_INTERPRET_H

#include "cfi/cursor.h"
#include "cfi/rule.h"

/* DWARF's numbers. A frame pointer that does not exist is 0. */
struct unwind_registers {
	u8 sp;
	u8 frame_pointers[NR_FRAME_POINTERS];
};

/* An FDE, with what its CIE adds. */
struct cfi_program {
	struct cursor initial;
	struct cursor instructions;
	u64 start;
	u64 end;
	u32 code_factor;
	s32 data_factor;
	u32 return_column;
};

typedef void (*rule_visitor)(u64 start, u64 end, const struct unwind_rule *rule, void *context);

/* Visits all of its code, in order. What is not understood gets UNWIND_UNKNOWN. */
void cfi_program__run(const struct cfi_program *program, const struct unwind_registers *registers,
		      rule_visitor visit, void *context);

/* ehabi.c: @words are those of an entry, from the one that has its first instruction. */
struct unwind_rule ehabi__run(struct cursor words, unsigned int first_bytes,
			      const struct unwind_registers *registers);

#endif
