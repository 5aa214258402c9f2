// SPDX-License-Identifier: GPL-2.0
/* 32-bit ARM, with its two instruction sets: A32 and Thumb (T32). */
#include <elf.h>

#include "arch/arm/decode.h"
#include "arch/arm/flow.h"
#include "arch/arm/move.h"
#include "arch/arm/parts.h"
#include "elf/image.h"

/* Without mapping symbols: nearly all ARM instructions are unconditional, and few other words. */
static bool may_be_code(const struct image *image, u64 address)
{
	struct code code = image__code(image, address, false);
	char mapping = image__mapping_at(image, address & ~1ULL);

	if (mapping)
		return mapping == (address & 1 ? 't' : 'a');
	return address & 1 ||
	       (code__u8(code, 3) >> 4 == ARM_ALWAYS &&
		(code__u8(code, 7) >> 4 == ARM_ALWAYS || code__u8(code, 11) >> 4 == ARM_ALWAYS));
}

const struct arch arm_arch = {
	.name = "arm",
	.machine = EM_ARM,
	.has_coresight = true,

	.relative_reloc = R_ARM_RELATIVE,
	.ifunc_reloc = R_ARM_IRELATIVE,
	.call_reloc = R_ARM_JUMP_SLOT,
	.got_reloc = R_ARM_GLOB_DAT,

	.calling = {
		.registers = { 0, 1, 2, 3 },
		.nr_registers = 4,
		.first_float = 64,
		.nr_floats = 16,
		.first_double = 256,
		.float_choice = &arm_floats,
		.aligns_pairs = true,
		.result_bytes = 4,
		.has_float_structures = true,
	},
	.tls = { .header_bytes = 8 },
	.stack_pointer = ARM_SP,
	.frame_pointers = { 7, 11 },
	.link_register = ARM_LR,

	.alignment = 4,
	.branch_size = 4,
	.returns = {
		{ 0x4770, 2, true },		/* bx lr */
		{ 0xe12fff1e, 4, false },	/* bx lr */
		{ 0xe1a0f00e, 4, false },	/* mov pc, lr */
	},
	.has_data_in_code = true,

	.decode_flow = arm_decode_flow,
	.scan_branches = arm_scan_branches,
	.decode_move = arm_decode_move,
	.effects = &arm_effects_decoder,
	.step = arm_step,
	.may_be_code = may_be_code,
	.syscalls = &arm_syscall_decoder,
	.fingerprints = arm_fingerprints,
	.start_marks = arm_start_marks,
	.go = &arm_go_decoder,

	.nop_size = arm_nop_size,
	.short_sled_problem = "its sled is shorter than the 4 bytes of a branch; rebuild with -fpatchable-function-entry=2",
	.thumb_problem = arm_thumb_problem,
	.xray_site = arm_xray_site,
	.xray_exits_complete = arm_xray_exits_complete,
	.move_entry = arm_move_entry,
	.plan_probes = arm_plan_probes,
};
