// SPDX-License-Identifier: GPL-2.0
/* Nios II R1, the only revision that runs Linux. */
#include <elf.h>

#include "arch/nios2/encode.h"
#include "arch/nios2/flow.h"
#include "arch/nios2/move.h"
#include "arch/nios2/parts.h"

const struct arch nios2_arch = {
	.name = "nios2",
	.machine = EM_ALTERA_NIOS2,

	.relative_reloc = R_NIOS2_RELATIVE,
	.call_reloc = R_NIOS2_JUMP_SLOT,
	.got_reloc = R_NIOS2_GLOB_DAT,

	.calling = {
		.registers = { 4, 5, 6, 7 },
		.nr_registers = 4,
		.result_bytes = 8,
	},
	.tls = { .bias = 0x7000 },
	.stack_pointer = NIOS2_SP,
	.frame_pointers = { NIOS2_FP },
	.link_register = NIOS2_RA,
	.exception_register = 4,

	.alignment = 4,
	.branch_size = 4,
	.returns = { { NIOS2_RET, 4, false } },
	.hides_switch_tables = true,
	.profiles_before_frame = true,

	.decode_flow = nios2_decode_flow,
	.scan_branches = nios2_scan_branches,
	.decode_move = nios2_decode_move,
	.effects = &nios2_effects_decoder,
	.syscalls = &nios2_syscall_decoder,
	.fingerprints = nios2_fingerprints,
	.start_marks = nios2_start_marks,

	.nop_size = nios2_nop_size,
	.short_sled_problem = "it has no nop after its entry; rebuild with -fpatchable-function-entry=1",
	.fixed_pg_site = nios2_fixed_pg_site,
	.move_entry = nios2_move_entry,
	.no_uprobes_problem = "it has no sled, and Linux has no uprobes on Nios II; rebuild with -fpatchable-function-entry=1",
};
