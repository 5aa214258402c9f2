// SPDX-License-Identifier: GPL-2.0
/* 64-bit Arm, whose instruction set is A64. */
#include <elf.h>

#include "arch/arm64/decode.h"
#include "arch/arm64/flow.h"
#include "arch/arm64/move.h"
#include "arch/arm64/parts.h"

const struct arch arm64_arch = {
	.name = "arm64",
	.machine = EM_AARCH64,
	.is_64bit = true,
	.has_coresight = true,

	.relative_reloc = R_AARCH64_RELATIVE,
	.ifunc_reloc = R_AARCH64_IRELATIVE,
	.call_reloc = R_AARCH64_JUMP_SLOT,
	.got_reloc = R_AARCH64_GLOB_DAT,

	.calling = {
		.registers = { 0, 1, 2, 3, 4, 5, 6, 7 },
		.nr_registers = 8,
		.first_float = 64,
		.nr_floats = 8,
		.structures = STRUCTURES_IF_SMALL,
		.has_float_structures = true,
	},
	.tls = { .header_bytes = 16 },
	.stack_pointer = ARM64_SP,
	.frame_pointers = { ARM64_FP },
	.link_register = ARM64_LR,

	.alignment = 4,
	.branch_size = 4,
	.returns = { { 0xd65f03c0, 4, false } },
	.mcount_is_counter = true,

	.decode_flow = arm64_decode_flow,
	.scan_branches = arm64_scan_branches,
	.decode_move = arm64_decode_move,
	.effects = &arm64_effects_decoder,
	.step = arm64_step,
	.syscalls = &arm64_syscall_decoder,
	.fingerprints = arm64_fingerprints,
	.start_marks = arm64_start_marks,
	.go = &arm64_go_decoder,

	.nop_size = arm64_nop_size,
	.landing_pad_size = arm64_landing_pad_size,
	.short_sled_problem = "it has no nop after its entry; rebuild with -fpatchable-function-entry=1",
	.xray_site = arm64_xray_site,
	.xray_exits_complete = arm64_xray_exits_complete,
	.move_entry = arm64_move_entry,
	.plan_probes = arm64_plan_probes,
};
