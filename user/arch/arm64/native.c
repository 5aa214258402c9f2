// SPDX-License-Identifier: GPL-2.0
#include <asm/ptrace.h>
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

#include "abi/layout.h"
#include "arch/arm64/encode.h"
#include "arch/arm64/machine.h"
#include "arch/arm64/parts.h"
#include "arch/native.h"

/* Older kernel headers lack these. */
#define HAS_SVE		(getauxval(AT_HWCAP) & 1UL << 22)
#define HAS_PAC		(getauxval(AT_HWCAP) & 1UL << 30)
#define HAS_SME		(getauxval(AT_HWCAP2) & 1UL << 23)

static void arm64_adapt_runtime(u32 *words, size_t count, unsigned long base __maybe_unused)
{
	for (size_t i = 0; i < count; i++) {
		if ((words[i] == SVE_READ_LENGTH && !HAS_SVE) ||
		    (words[i] == SME_READ_SVCR && !HAS_SME))
			words[i] = a64_movz(words[i] & 31, 0);
	}
}

static bool arm64_can_sign(void)
{
	return HAS_PAC;
}

static u8 arm64_signing_keys(struct code code)
{
	static const u32 key_a = A64_PACIASP, key_b = A64_PACIBSP;

	if (!HAS_PAC)
		return 0;
	return (memmem(code.bytes, code.size, &key_a, sizeof(key_a)) ? PAD_KEY(1) : 0) |
	       (memmem(code.bytes, code.size, &key_b, sizeof(key_b)) ? PAD_KEY(2) : 0);
}

/* Calibration compares this with another clock, so it must not be read early. */
static u64 arm64_read_counter(void)
{
	asm volatile("isb" : : : "memory");
	return machine_counter();
}

static u64 arm64_counter_hz(void)
{
	u64 hz;

	asm volatile("mrs %0, cntfrq_el0" : "=r" (hz));
	return hz;
}

static size_t arm64_breakpoint(unsigned long entry, unsigned long *address, u8 *bytes)
{
	u32 instruction = A64_BRK;

	*address = entry;
	memcpy(bytes, &instruction, sizeof(instruction));
	return sizeof(instruction);
}

static size_t arm64_sample_function(u8 *code, struct site *site)
{
	const u32 words[] = { A64_NOP, A64_RET };

	memcpy(code, words, sizeof(words));
	site->address = (unsigned long)code;
	site->next = site->address + 4;
	site->size = 4;
	return sizeof(words);
}

static size_t arm64_sample_profiled(u8 *code, struct site *site)
{
	u64 start = (unsigned long)code;
	const u32 words[] = {
		a64_push(A64_X29, A64_X30, 16), a64_bl(start + 4, start + 12),
		a64_pop(A64_X29, A64_X30, 16), A64_RET,
	};

	memcpy(code, words, sizeof(words));
	*site = (struct site){
		.address = start + 4, .next = start + 8, .callee = start + 12, .size = 4,
		.frame = { .base = A64_SP, .return_slot = 8, .entry_sp = 16 },
		.role = SITE_ENTRY_FRAMED, .resume = RESUME_CALL,
	};
	return sizeof(words);
}

const struct native native = {
	.machine = EM_AARCH64,
	.compat_machine = EM_ARM,
	.compat_arch = "arm",
	.stubs = &arm64_stub_ops,
	.unwind = &arm64_unwind_ops,
	.libunwind = LIBUNWIND_NAMES("aarch64"),
	.sled_flag = "-fpatchable-function-entry=1",
	.adapt_runtime = arm64_adapt_runtime,
	.can_sign = arm64_can_sign,
	.signing_keys = arm64_signing_keys,
	.counter_name = "generic timer",
	.counter_clocksource = "arch_sys_counter",
	.read_counter = arm64_read_counter,
	.counter_hz = arm64_counter_hz,
	.breakpoint = arm64_breakpoint,
	.sample_function = arm64_sample_function,
	.sample_profiled = arm64_sample_profiled,
	.regs_pc = offsetof(struct user_pt_regs, pc),
	.regs_sp = offsetof(struct user_pt_regs, sp),
	.syscall_arguments = { 0, 1, 2, 3, 4 },
	.regs_size = sizeof(struct user_pt_regs),
};
