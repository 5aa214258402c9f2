// SPDX-License-Identifier: GPL-2.0
/* x86-64. Only a build for it has Zydis, which decodes whole functions; see nozydis.c. */
#include <elf.h>

#include "arch/x86_64/decode.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/flow.h"
#include "arch/x86_64/move.h"
#include "arch/x86_64/overlap.h"
#include "arch/x86_64/parts.h"

const struct arch x86_64_arch = {
	.name = "x86_64",
	.machine = EM_X86_64,
	.is_64bit = true,

	.relative_reloc = R_X86_64_RELATIVE,
	.ifunc_reloc = R_X86_64_IRELATIVE,
	.call_reloc = R_X86_64_JUMP_SLOT,
	.got_reloc = R_X86_64_GLOB_DAT,

	.calling = {
		.registers = { 5, 4, 1, 2, 8, 9 },
		.nr_registers = 6,
		.first_float = 17,
		.nr_floats = 8,
		.has_rival = true,
		.stack_start = 1,
		.result_bytes = 16,
		.structures = STRUCTURES_BY_CLASS,
	},
	.tls = { .is_below = true },
	.stack_pointer = X86_64_DWARF_RSP,
	.frame_pointers = { X86_64_DWARF_RBP },

	.alignment = 1,
	.branch_size = 5,
	.returns = {
		{ X86_RET, 1, false },
		{ 0xc3f3, 2, false },	/* rep ret */
	},
	.trap_padding = X86_INT3,

	.decode_flow = x86_64_decode_flow,
	.scan_branches = x86_64_scan_branches,
	.decode_move = x86_64_decode_move,
	.effects = &x86_64_effects_decoder,
	.step = x86_64_step,
	.syscalls = &x86_64_syscall_decoder,
	.fingerprints = x86_64_fingerprints,
	.start_marks = x86_64_start_marks,
	.go = &x86_64_go_decoder,

	.nop_size = x86_64_nop_size,
	.landing_pad_size = x86_64_landing_pad_size,
	.short_sled_problem = "its sled is shorter than the 5 bytes of a jump; rebuild with -fpatchable-function-entry=5",
	.xray_site = x86_64_xray_site,
	.xray_exits_complete = x86_64_xray_exits_complete,
	.move_entry = x86_64_move_entry,
	.move_fewer = x86_64_move_fewer,
	.plan_probes = x86_64_plan_probes,
};
